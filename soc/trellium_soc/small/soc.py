"""The small SoC: LiteX's smallest VexRiscv and the core, around the fabric."""

from pathlib import Path

from amaranth.back import verilog
from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.soc.cores.cpu.vexriscv import VexRiscv
from litex.soc.interconnect import wishbone
from migen import NO_CHANGE, Cat, ClockSignal, Instance, Memory, Record, ResetSignal, Signal

from trellium.isa.profile import Profile
from trellium.wishbone import BUS_BYTES

from ..boards import BAUD_RATE
from ..cpu import write_trimmed_cpu
from ..entropy import add_entropy
from ..layout import Layout
from ..litex_core import core_instance, master_ports, slave_ports
from ..verilog import core_verilog
from .fabric import Fabric
from .flash import PINS
from .memory_map import CORE, FLASH_OFFSET, PERIPHERALS, RAM, REGISTERS, ROM

FABRIC = "trellium_fabric"


class SmallSoC(LiteXModule):
    """Takes the platform's `serial` pins. The caller connects `flash`. Its own Verilog goes into `folder`.

    `family` is as `add_entropy` has it.
    """

    def __init__(
        self,
        platform: GenericPlatform,
        clock_hz: int,
        profile: Profile,
        folder: Path,
        family: str | None = None,
    ) -> None:
        self.platform, self.sys_clk_freq = platform, clock_hz
        self.activity = Signal(len(profile.activities))
        self.flash = Record([(name, member.shape) for name, member in PINS.members.items()], name="flash")

        self.cpu = VexRiscv(platform, "minimal")
        self.cpu.set_reset_address(ROM.start)
        self.cpu.use_external_variant(str(write_trimmed_cpu(folder, RAM.stop)))

        registers, dma = wishbone.Interface(), wishbone.Interface()
        self.specials += core_instance(registers, dma, Signal(), self.activity)
        platform.add_source(str(core_verilog(profile)))

        sram = Memory(8 * BUS_BYTES, len(RAM) // BUS_BYTES, name="sram")
        # The UP5K's large RAMs cannot read while they write.
        ram = sram.get_port(write_capable=True, we_granularity=8, mode=NO_CHANGE)
        self.specials += sram, ram

        entropy = add_entropy(self, family)
        status, word = Signal(32), Signal(32)
        self.comb += [status.eq(Cat(*entropy.status.fields.fields)), word.eq(entropy.word.status)]

        fabric = folder / f"{FABRIC}.v"
        fabric.write_text(verilog.convert(Fabric(clock_hz // BAUD_RATE), name=FABRIC, emit_src=False))
        platform.add_source(str(fabric))
        serial = platform.request("serial")
        self.specials += Instance(
            FABRIC,
            name="fabric",
            i_clk=ClockSignal(),
            i_rst=ResetSignal(),
            i_rx=serial.rx,
            o_tx=serial.tx,
            **slave_ports("fetch", self.cpu.ibus),
            **slave_ports("data", self.cpu.dbus),
            **slave_ports("dma", dma),
            **master_ports("core", registers),
            **{f"o_ram__{name}": getattr(ram, name) for name in ("adr", "we", "dat_w")},
            i_ram__dat_r=ram.dat_r,
            **{
                f"o_flash__{name}": getattr(self.flash, name)
                for name in ("selected", "clocked", "drive", "o")
            },
            i_flash__i=self.flash.i,
            i_entropy__status=status,
            i_entropy__word=word,
            o_entropy__word_read=entropy.word.we,
        )

    def layout(self) -> Layout:
        registers = {name: PERIPHERALS[BUS_BYTES * number] for number, name in enumerate(REGISTERS)}
        memories = {"rom": ROM, "sram": RAM, "trellium": CORE}
        return Layout(memories, registers, {}, trimmed_cpu=True, flash_offset=FLASH_OFFSET)

"""The LiteX SoC for an FPGA with room to spare, and for the simulator."""

import json
from pathlib import Path

from litex.build.generic_platform import GenericPlatform
from litex.soc.integration.export import get_csr_json
from litex.soc.integration.soc import SoCRegion
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone

from trellium.isa.profile import Profile
from trellium.wishbone import BUS_BYTES

from .boards import BAUD_RATE
from .cpu import write_full_cpu
from .entropy import add_entropy
from .layout import Layout
from .litex_core import add_trellium
from .wide_memory import WideMemory


class FullSoC(SoCCore):
    """A VexRiscv, ROM, RAM, a UART, the entropy source and the core. Its own Verilog goes into `folder`.

    A crossbar keeps the CPU's polling off the DMA's path. A DMA that is wider than the CPU's bus has its
    own port on each memory. `uart` is LiteX's name for a kind of UART, and `family` is as
    `add_entropy` has it.
    """

    def __init__(
        self,
        platform: GenericPlatform,
        clock_hz: int,
        profile: Profile,
        folder: Path,
        *,
        rom_bytes: int = 128 << 10,
        ram_bytes: int = 64 << 10,
        uart: str = "serial",
        family: str | None = None,
    ) -> None:
        wide = profile.bus_bytes > BUS_BYTES
        super().__init__(
            platform,
            clock_hz,
            cpu_type="vexriscv",
            cpu_variant="full",
            bus_bursting=True,
            bus_interconnect="crossbar",
            cpu_reset_address=0,
            integrated_rom_size=0 if wide else rom_bytes,
            integrated_sram_size=0 if wide else ram_bytes,
            uart_name=uart,
            uart_baudrate=BAUD_RATE,
            with_timer=False,
            with_ctrl=False,
        )
        self.cpu.use_external_variant(str(write_full_cpu(folder)))
        memories = {"rom": (rom_bytes, "rx"), "sram": (ram_bytes, "rwx")} if wide else {}
        ports = {name: self._add_wide_memory(name, *kind, profile) for name, kind in memories.items()}
        self.rom.mem.init = self.sram.mem.init = None
        self.activity = add_trellium(self, profile, ports).activity
        add_entropy(self, family)

    def _add_wide_memory(self, name: str, size: int, mode: str, profile: Profile) -> wishbone.Interface:
        """Returns the DMA's port."""
        memory = WideMemory(name, size, profile.bus_bytes, writable="w" in mode)
        self.add_module(name, memory)
        self.bus.add_slave(name, memory.narrow.bus, SoCRegion(self.mem_map[name], size, mode))
        return memory.wide.bus

    def layout(self) -> Layout:
        export = json.loads(get_csr_json(self.csr.regions, self.constants, self.bus.regions))
        return Layout(
            {name: range(at["base"], at["base"] + at["size"]) for name, at in export["memories"].items()},
            {name: csr["addr"] for name, csr in export["csr_registers"].items()},
            {f"{name}_interrupt": number for name, number in self.irq.locs.items()},
        )

"""The LiteX SoC that the simulator runs."""

import logging
import re
from pathlib import Path

from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration.export import get_csr_json
from litex.soc.integration.soc_core import SoCCore
from pythondata_cpu_vexriscv import data_location as vexriscv_folder

from trellium.isa.profile import Profile

from .litex_core import add_trellium

ROM_BYTES = 256 << 10
RAM_BYTES = 256 << 10
# Nothing in the simulation depends on it, but LiteX wants one.
NOMINAL_CLOCK_HZ = 75_000_000
COMBINATIONAL_BLOCK = re.compile(r"^assign .*?;$|^always @\(\*\) begin$.*?^end$", re.MULTILINE | re.DOTALL)


class SimulatedSoC(SoCCore):
    """A VexRiscv, ROM, RAM, a UART and the core. A crossbar keeps the CPU's polling off the DMA's path."""

    def __init__(self, profile: Profile) -> None:
        stream = {"valid": 1, "ready": 1, "data": 8}
        uart = [
            Subsignal(f"{end}_{name}", Pins(width))
            for end in ("source", "sink")
            for name, width in stream.items()
        ]
        pins = [("clock", 0, Pins(1)), ("activity", 0, Pins(len(profile.activities))), ("serial", 0, *uart)]
        platform = SimPlatform("SIM", pins)
        self.crg = CRG(platform.request("clock"))
        super().__init__(
            platform,
            NOMINAL_CLOCK_HZ,
            cpu_type="vexriscv",
            cpu_variant="full",
            bus_bursting=True,
            bus_interconnect="crossbar",
            integrated_rom_size=ROM_BYTES,
            integrated_sram_size=RAM_BYTES,
            uart_name="sim",
            with_timer=False,
            with_ctrl=False,
        )
        # The harness fills the memories, so the Verilog needs no files to read.
        self.rom.mem.init = self.sram.mem.init = None
        self.comb += platform.request("activity").eq(add_trellium(self, profile).activity)


def _repeatable(verilog: str) -> str:
    """LiteX's comments hold the date, and it takes combinational blocks from sets, in an order that depends
    on how many signals the process made before. Either would defeat the build cache."""
    verilog = re.sub(r"(?m)^//.*\n", "", verilog)
    blocks = iter(sorted(COMBINATIONAL_BLOCK.findall(verilog)))
    return COMBINATIONAL_BLOCK.sub(lambda _: next(blocks), verilog)


def write_soc(profile: Profile, folder: Path) -> None:
    """Writes `soc.v`, `cpu.v`, and the addresses as `layout.json`."""
    logging.disable(logging.INFO)
    soc = SimulatedSoC(profile)
    soc.finalize()
    fragment = soc.get_fragment()
    soc.platform.finalize(fragment)
    verilog = soc.platform.get_verilog(fragment, name="soc", regular_comb=False).main_source
    (folder / "soc.v").write_text(_repeatable(verilog))
    # Verilator neither inlines nor optimises what is marked public.
    cpu = (Path(vexriscv_folder) / "VexRiscv_Full.v").read_text()
    (folder / "cpu.v").write_text(cpu.replace("/* verilator public */", ""))
    (folder / "layout.json").write_text(get_csr_json(soc.csr.regions, soc.constants, soc.bus.regions))

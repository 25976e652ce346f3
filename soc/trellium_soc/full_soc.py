"""The LiteX SoC for an FPGA with room to spare, and for the simulator."""

import json
from pathlib import Path

from litex.build.generic_platform import GenericPlatform
from litex.soc.integration.export import get_csr_json
from litex.soc.integration.soc_core import SoCCore

from trellium.isa.profile import Profile

from .boards import BAUD_RATE
from .cpu import write_full_cpu
from .entropy import add_entropy
from .layout import Layout
from .litex_core import add_trellium


class FullSoC(SoCCore):
    """A VexRiscv, ROM, RAM, a UART, the entropy source and the core. Its own Verilog goes into `folder`.

    A crossbar keeps the CPU's polling off the DMA's path. `uart` is LiteX's name for a kind of UART, and
    `family` is as `add_entropy` has it.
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
        super().__init__(
            platform,
            clock_hz,
            cpu_type="vexriscv",
            cpu_variant="full",
            bus_bursting=True,
            bus_interconnect="crossbar",
            integrated_rom_size=rom_bytes,
            integrated_sram_size=ram_bytes,
            uart_name=uart,
            uart_baudrate=BAUD_RATE,
            with_timer=False,
            with_ctrl=False,
        )
        self.cpu.use_external_variant(str(write_full_cpu(folder)))
        self.rom.mem.init = self.sram.mem.init = None
        self.activity = add_trellium(self, profile).activity
        add_entropy(self, family)

    def layout(self) -> Layout:
        export = json.loads(get_csr_json(self.csr.regions, self.constants, self.bus.regions))
        return Layout(
            {name: range(at["base"], at["base"] + at["size"]) for name, at in export["memories"].items()},
            {name: csr["addr"] for name, csr in export["csr_registers"].items()},
            {f"{name}_interrupt": number for name, number in self.irq.locs.items()},
        )

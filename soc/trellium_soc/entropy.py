"""The entropy source as a LiteX peripheral."""

from pathlib import Path

from amaranth.back import verilog
from litex.build.generic_platform import Pins, Subsignal
from litex.gen import LiteXModule
from litex.soc.integration.soc import SoC
from litex.soc.interconnect.csr import CSRField, CSRStatus
from migen import ClockSignal, Instance, ResetSignal, Signal

import trellium.entropy
from trellium.entropy.claim import CLAIM, WORD_SAMPLES
from trellium.entropy.health import HealthyWords
from trellium.entropy.oscillators import RING_NAME, RingOscillators
from trellium.entropy.status import STATUS_FIELDS

from .cache import cached

# A ring has no clock, so nextpnr and Vivado must leave it out of their timing.
NEXTPNR_OPTIONS = ("--ignore-loops",)
VIVADO_CONSTRAINT = f"set_false_path -through [get_pins -hierarchical {RING_NAME}_*/O]"
NOISE_PINS = ("noise", 0, Subsignal("present", Pins(1)), Subsignal("sample", Pins(1)))
# What a cached build of a SoC with this peripheral depends on.
SOURCES = (Path(__file__), Path(trellium.entropy.__file__).parent)


def _instance(soc: SoC, module: str, block: HealthyWords | RingOscillators, **ports: Signal) -> Instance:
    text = verilog.convert(block, name=module, emit_src=False)

    def write(folder: Path) -> None:
        (folder / f"{module}.v").write_text(text)

    soc.platform.add_source(str(cached(module, [text], write, f"Writing {module}") / f"{module}.v"))
    return Instance(module, i_clk=ClockSignal(), i_rst=ResetSignal(), **ports)


class Entropy(LiteXModule):
    def __init__(self, soc: SoC, family: str | None) -> None:
        self.status = CSRStatus(
            fields=[CSRField(name, description=meaning) for name, meaning in STATUS_FIELDS.items()]
        )
        self.word = CSRStatus(WORD_SAMPLES, description="Samples. Reading takes them, if they are ready.")
        status = self.status.fields
        valid, sample = Signal(), Signal()
        if family is None:
            soc.platform.add_extension([NOISE_PINS])
            pins = soc.platform.request("noise")
            self.comb += [status.present.eq(pins.present), valid.eq(pins.present), sample.eq(pins.sample)]
        else:
            rings = RingOscillators(family, int(soc.sys_clk_freq))
            self.comb += status.present.eq(1)
            self.specials += _instance(
                soc, "trellium_noise", rings, o_samples__valid=valid, o_samples__payload=sample
            )
        if family == "xc7":
            soc.platform.add_platform_command(VIVADO_CONSTRAINT)
        self.specials += _instance(
            soc,
            "trellium_health",
            HealthyWords(CLAIM),
            i_samples__valid=valid,
            i_samples__payload=sample,
            o_words__valid=status.ready,
            o_words__payload=self.word.status,
            i_words__ready=self.word.we,
            o_failed=status.failed,
        )


def add_entropy(soc: SoC, family: str | None = None) -> Entropy:
    """Adds the source's two registers to a SoC, under the name `entropy`.

    `family` is that of the FPGA: `ecp5`, `ice40` or `xc7`. A simulation has none, and no oscillator. While
    its input `noise_present` is high, the health tests take `noise_sample` in each cycle.
    """
    soc.entropy = Entropy(soc, family)
    return soc.entropy

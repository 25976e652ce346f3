"""The noise: the jitter that free-running rings of LUTs gather between two samples."""

from typing import Any, NamedTuple

from amaranth import Const, Instance, Module, ResetSignal, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import Out

from .health import SAMPLES

# Lengths with no common factor, so that the rings are less apt to lock to each other.
RING_STAGES = (3, 5, 7)
# Jitter grows with the square root of the time between samples. Here a ring turns thousands of times.
SAMPLE_HZ = 10_000
RING_NAME = "trellium_ring"
# Four inputs, of which the first is inverted unless the second is high.
GATED_INVERTER = sum(1 << inputs for inputs in range(16) if inputs & 0b11 == 0)


class Lut(NamedTuple):
    """A vendor's four-input LUT."""

    cell: str
    table: str
    inputs: tuple[str, ...]
    output: str


LUTS = {
    "ecp5": Lut("LUT4", "INIT", ("A", "B", "C", "D"), "Z"),
    "ice40": Lut("SB_LUT4", "LUT_INIT", ("I0", "I1", "I2", "I3"), "O"),
    "xc7": Lut("LUT4", "INIT", ("I0", "I1", "I2", "I3"), "O"),
}


class RingOscillators(wiring.Component):
    """The XOR of the rings, sampled at `SAMPLE_HZ`. A reset stops them."""

    def __init__(self, family: str, clock_hz: int) -> None:
        if family not in LUTS:
            raise ValueError(f"no ring oscillator for {family!r}; choose from {', '.join(LUTS)}")
        self.lut = LUTS[family]
        self.period = clock_hz // SAMPLE_HZ
        super().__init__({"samples": Out(SAMPLES)})

    def _inverter(self, source: Value, stop: Value, target: Value) -> Instance:
        lut = self.lut
        inputs = zip(lut.inputs, (source, stop, Const(0), Const(0)), strict=True)
        return Instance(
            lut.cell,
            ("p", lut.table, Const(GATED_INVERTER, 16)),
            *(("i", name, value) for name, value in inputs),
            ("o", lut.output, target),
            a_keep=1,
            a_dont_touch="true",
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        taps = Signal(len(RING_STAGES))
        for tap, stages in zip(taps, RING_STAGES, strict=True):
            # Vivado makes no bitstream of a loop that lacks this attribute.
            attributes = {"allow_combinatorial_loops": "true", "dont_touch": "true"}
            nodes = [Signal(name=f"node_{stages}_{k}", attrs=attributes) for k in range(stages)]
            for k, node in enumerate(nodes):
                # Only one stage stops, so that a single edge goes round when it starts again.
                stop = ResetSignal() if k == 0 else Const(0)
                m.submodules[f"{RING_NAME}_{stages}_{k}"] = self._inverter(nodes[k - 1], stop, node)
            m.submodules[f"tap_{stages}"] = FFSynchronizer(nodes[0], tap)

        wait = Signal(range(self.period))
        due = wait == self.period - 1
        m.d.sync += [wait.eq(wait + 1), self.samples.valid.eq(due), self.samples.payload.eq(taps.xor())]
        with m.If(due):
            m.d.sync += wait.eq(0)
        return m

"""The health tests, and the word of samples that has passed them."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .claim import WORD_SAMPLES, Claim

# Noise does not wait, so there is no `ready`.
SAMPLES = wiring.Signature({"valid": Out(1), "payload": Out(1)})


class HealthTests(wiring.Component):
    """The repetition count and adaptive proportion tests, on every sample.

    `failed` rises in the cycle after the sample that reaches a cut-off, and only a reset clears it. `healthy`
    is high from the end of the first window until then.
    """

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        super().__init__({"samples": In(SAMPLES), "healthy": Out(1), "failed": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sample = self.samples.payload
        most_repeats, most_matches = self.claim.repetition_cutoff - 1, self.claim.proportion_cutoff - 1
        previous = Signal()
        repeats = Signal(range(most_repeats + 1))
        first = Signal()
        matches = Signal(range(most_matches + 1))
        position = Signal(range(self.claim.window))
        started = Signal()

        with m.If(self.samples.valid):
            m.d.sync += [previous.eq(sample), repeats.eq(1), position.eq(position + 1)]
            with m.If(sample == previous):
                m.d.sync += repeats.eq(repeats + 1)
                with m.If(repeats == most_repeats):
                    m.d.sync += self.failed.eq(1)
            with m.If(position == 0):
                m.d.sync += [first.eq(sample), matches.eq(1)]
            with m.Elif(sample == first):
                m.d.sync += matches.eq(matches + 1)
                with m.If(matches == most_matches):
                    m.d.sync += self.failed.eq(1)
            with m.If(position.all()):
                m.d.sync += started.eq(1)
        m.d.comb += self.healthy.eq(started & ~self.failed)
        return m


class HealthyWords(wiring.Component):
    """Words of consecutive samples, the oldest lowest, while the source is healthy.

    Samples that come while a word waits are tested and dropped. Taking a word erases it. A failure erases it
    too, so unlike other streams this one may withdraw an offer.
    """

    def __init__(self, claim: Claim) -> None:
        self.tests = HealthTests(claim)
        super().__init__(
            {"samples": In(SAMPLES), "words": Out(stream.Signature(WORD_SAMPLES)), "failed": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.tests = tests = self.tests
        wiring.connect(m, wiring.flipped(self.samples), tests.samples)
        # A one leads the samples down the register, in place of a counter.
        held = Signal(WORD_SAMPLES + 1, init=1 << WORD_SAMPLES)
        full = held[0]
        m.d.comb += [
            self.words.valid.eq(full & tests.healthy),
            self.words.payload.eq(held[1:]),
            self.failed.eq(tests.failed),
        ]
        with m.If(~tests.healthy | (full & self.words.ready)):
            m.d.sync += held.eq(held.init)
        with m.Elif(self.samples.valid & ~full):
            m.d.sync += held.eq(Cat(held[1:], self.samples.payload))
        return m

"""The entropy source's health tests, and the words that it gives."""

from collections.abc import Iterator
from fractions import Fraction

from amaranth import Cat, Module, Mux, Signal

from trellium.entropy.claim import CLAIM, WORD_SAMPLES, Claim
from trellium.entropy.health import HealthTests, HealthyWords
from trellium.pipeline import low_bits, wire

from ..harness import Harness
from ..proof import Proof

# With the shipped claim a failure lies hundreds of cycles from reset, too far to search for a cover or a
# counterexample. With this one the same properties reach both.
BRIEF_CLAIM = Claim(Fraction(1), alarm_bits=4, window=8)


class Health(Harness):
    """The tests fail if and only if the last samples were all equal, or too many of a window's equal its
    first. The failure lasts, and nothing is healthy before a whole window has passed."""

    def __init__(self, name: str, claim: Claim) -> None:
        super().__init__(name)
        self.claim = claim

    def state(self, m: Module) -> None:
        claim = self.claim
        inside = self.add(dut := HealthTests(claim))
        valid, sample = dut.samples.valid, dut.samples.payload
        # A bit for each of the last samples, the newest lowest: that it was a one, and that it was a zero.
        ones, zeros = Signal(claim.repetition_cutoff), Signal(claim.repetition_cutoff)
        seen, high = Signal(range(claim.window + 1)), Signal(range(claim.window + 1))
        first, whole_window = Signal(), Signal()
        with m.If(valid):
            m.d.sync += [ones.eq(Cat(sample, ones)), zeros.eq(Cat(~sample, zeros))]
            m.d.sync += [seen.eq(seen + 1), high.eq(high + sample)]
            with m.If(seen.matches(0, claim.window)):
                m.d.sync += [seen.eq(1), high.eq(sample), first.eq(sample)]
            with m.If(seen == claim.window - 1):
                m.d.sync += whole_window.eq(1)
        like_first = wire(m, Mux(first, high, seen - high), "like_first")
        stuck, biased = ones.all() | zeros.all(), like_first >= claim.proportion_cutoff
        self.check("a failure is a cut-off reached", dut.failed == (stuck | biased | self.past(dut.failed)))
        self.check("healthy from start-up to failure", dut.healthy == (whole_window & ~dut.failed))

        self.check("the window", high <= seen, seen <= claim.window, inside["position"] == seen[:-1])
        self.check("the start-up", inside["started"] == whole_window)
        with m.If(~dut.failed):
            repeats, previous = inside["repeats"], inside["previous"]
            same, other = Mux(previous, ones, zeros), Mux(previous, zeros, ones)
            self.check("the run", (same & ~(same + 1)) == low_bits(repeats, len(same)), ~other[0])
            self.check("the run is short", repeats < claim.repetition_cutoff)
            self.check("the proportion", inside["matches"] == like_first, inside["first"] == first)
        self.cover("a run", inside["repeats"] == 3)
        if claim.window < self.reach:
            self.cover("stuck alone", stuck & ~biased & ~self.past(dut.failed))
            self.cover("biased alone", biased & ~stuck & ~self.past(dut.failed))
            self.cover("healthy", dut.healthy)


class Words(Harness):
    """A word is consecutive samples that came while the tests were healthy, and no sample is given twice."""

    reach = WORD_SAMPLES + 4

    def state(self, m: Module) -> None:
        dut = HealthyWords(CLAIM)
        dut.tests = tests = self.stub(dut.tests)
        inside = self.add(dut)
        samples, words = dut.samples, dut.words
        count, word = Signal(range(WORD_SAMPLES + 1)), Signal(WORD_SAMPLES)
        with m.If(~tests.healthy | (words.valid & words.ready)):
            m.d.sync += [count.eq(0), word.eq(0)]
        with m.Elif(samples.valid & (count < WORD_SAMPLES)):
            m.d.sync += [count.eq(count + 1), word.bit_select(count, 1).eq(samples.payload)]
        self.check("every sample is tested", tests.samples.valid == samples.valid)
        self.check("as it is", tests.samples.payload == samples.payload)
        self.check("a failure is shown", dut.failed == tests.failed)
        self.check("a whole word, if healthy", words.valid == (tests.healthy & (count == WORD_SAMPLES)))
        with m.If(words.valid):
            self.check("a word is its samples", words.payload == word)
        self.check("only new samples are held", Cat(1, word) << WORD_SAMPLES >> count == inside["held"])
        self.check("no more than a word", count <= WORD_SAMPLES)
        self.narrow_search(tests.healthy, samples.valid)
        self.cover("a word is taken", self.past(words.valid & words.ready))


def proofs() -> Iterator[Proof]:
    yield Health("health-tests", CLAIM)
    yield Health("brief-health-tests", BRIEF_CLAIM)
    yield Words("entropy-words")

"""Sparse mode, after Choi, Kim and Kim (2019): sums of shifted copies of v, with no multiplier."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arith.word import add_or_subtract
from ..pipeline import any_of, carry, cut, delay, gate, wire
from .design import Design
from .scan import MARKS, step_layout
from .store import READ_LATENCY

# From a step to its word of v, and to its sums.
WORD_LATENCY = 2 * READ_LATENCY + 1
LATENCY = WORD_LATENCY + 2


def _rotated(m: Module, word: Value, shift: Value, bits: int) -> list[Value]:
    for stage, chosen in enumerate(shift):
        word = wire(m, Mux(chosen, word.rotate_left(bits << stage), word), "rotated")
    return cut(word, bits)


class SparseSums(wiring.Component):
    """Pass k takes each term X^(a ways + b) times word k - a of v. That lands b places into word k of the
    product, and spills into word k + 1. So each lane has a sum for both, and no coefficient is read in vain.

    With masking, each coefficient has a fresh mask added before it reaches a register, and a second share
    sums the masks. With hiding, the terms start at a random one. `closed` is `LATENCY` cycles after its step.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        bits, ways = design.sparse_bits, design.ways
        self.index = Signal(design.log_terms)
        self.shares = [
            {name: [Signal(bits, name=f"{name}{lane}") for lane in range(ways)] for name in ("own", "spill")}
            for _ in range(1 + design.masking)
        ]
        super().__init__(
            {
                "order": In(design.order),
                "step": In(step_layout(design)),
                "random": In(design.random_bits),
                "term_address": Out(design.log_terms),
                "term": In(design.log_n + 1),
                "word_address": Out(design.log_n - design.log_ways),
                "word": In(ways * design.factor_bits),
                "closed": Out(1),
                "sums": Out(data.ArrayLayout(bits, ways)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, order, bits = self.design, self.order, self.design.sparse_bits
        self._choose_term(m)
        minus, shift, words = self.term[0], self.term[1:][: design.log_ways], self.term[1 + design.log_ways :]
        outer = carry(m, self.step.outer[: len(words) + 1], READ_LATENCY, "outer")
        source = wire(m, (outer - words)[: len(outer)], "source")
        address = carry(m, source & order.last[design.log_ways :], name="address")
        m.d.comb += self.word_address.eq(address)
        negative = carry(m, minus ^ (source[-1] & ~order.cyclic), READ_LATENCY + 2, "negative")
        shift = carry(m, shift, READ_LATENCY + 1, "shift")

        coefficients = _rotated(m, self.word, shift, design.factor_bits)
        masks = cut(self.random[: design.mask_bits], bits) or [Const(0)] * design.ways
        addends = [[(x + mask)[:bits] for x, mask in zip(coefficients, masks, strict=True)], masks]
        spills = carry(m, Cat(lane < shift for lane in range(design.ways - 1)), name="spills")
        marks = MARKS(delay(m, self.step.marks.as_value(), LATENCY - 1, "marks"))
        for share, values in zip(self.shares, addends, strict=False):
            for lane, (own, spill) in enumerate(zip(share["own"], share["spill"], strict=True)):
                addend = carry(m, values[lane], name="addend")
                if lane == design.ways - 1:
                    with m.If(marks.valid):
                        m.d.sync += own.eq(add_or_subtract(gate(~marks.first, own), addend, negative))
                    continue
                # A new pass takes up what the last one spilled.
                before = Mux(marks.first, gate(~spills[lane], spill), Mux(spills[lane], spill, own))
                total = wire(m, add_or_subtract(before, addend, negative), "total")
                with m.If(marks.valid & (marks.first | spills[lane])):
                    m.d.sync += spill.eq(Mux(spills[lane], total, 0))
                with m.If(marks.valid & (marks.first | ~spills[lane])):
                    m.d.sync += own.eq(Mux(spills[lane], spill, total))

        m.d.sync += self.closed.eq(marks.closes)
        with m.If(self.closed):
            for lane, result in enumerate(self.sums):
                masked, *mask = (share["own"][lane] for share in self.shares)
                m.d.sync += result.eq(masked - sum(mask))
        return m

    def _choose_term(self, m: Module) -> None:
        index, last = self.index, self.order.last_term
        start: Any = 0
        if self.design.hiding:
            below = Cat(any_of(last[place:]) for place in range(len(last)))
            drawn = carry(m, self.random[: len(last)] & below, name="drawn")
            start = Mux(drawn > last, drawn + ~last, drawn)
        m.d.sync += index.eq(Mux(self.step.marks.valid, Mux(index == last, 0, index + 1), start))
        m.d.comb += self.term_address.eq(index)

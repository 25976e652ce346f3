"""Dense mode, after Zhang and others (2020): each multiplier takes two small coefficients at once."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arith.word import add_or_subtract
from ..isa.table import SMALL_BITS, SMALL_OFFSET
from ..pipeline import carry, cut, delay, wire
from .design import Design
from .scan import MARKS, step_layout
from .store import READ_LATENCY


class TwinProduct(wiring.Component):
    """`factor` times each of two magnitudes, from one multiplication: they are set so far apart that their
    products do not meet. That is one DSP block of an Artix-7 for a factor of up to 14 bits."""

    LATENCY = 2

    def __init__(self, bits: int) -> None:
        product = Out(bits + SMALL_BITS)
        super().__init__(
            {"factor": In(bits), "magnitudes": In(2 * SMALL_BITS), "low": product, "high": product}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        low, high = cut(self.magnitudes, SMALL_BITS)
        product = carry(m, self.factor * Cat(low, Const(0, len(self.factor)), high), name="product")
        m.d.comb += Cat(self.low, self.high).eq(carry(m, product, name="product"))
        return m


# From a step to its operands, and to its sums.
OPERAND_LATENCY = READ_LATENCY + 1
LATENCY = OPERAND_LATENCY + TwinProduct.LATENCY + 3


class DenseSums(wiring.Component):
    """Pass k keeps the sums of coefficients 2k to 2k + ways of the product. It takes each word of v times the
    two coefficients of u that bring it there. The lowest two sums are then whole, and the others move down.

    u's coefficients have `SMALL_OFFSET` added. `closed` is `LATENCY` cycles after its step.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.products: list[wiring.Component] = [TwinProduct(design.factor_bits) for _ in range(design.ways)]
        self.totals = [Signal(design.dense_bits, name=f"total{k}") for k in range(design.ways + 1)]
        super().__init__(
            {
                "order": In(design.order),
                "step": In(step_layout(design)),
                "pair_address": Out(design.log_n - 1),
                "pair": In(SMALL_BITS + 1).array(2),
                "word_address": Out(design.log_n - design.log_ways),
                "word": In(design.ways * design.factor_bits),
                "closed": Out(1),
                "sums": Out(data.ArrayLayout(design.dense_bits, 2)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, order, step = self.design, self.order, self.step
        word = step.inner[: len(self.word_address)]
        source = wire(m, (step.outer - word.shift_left(design.log_ways - 1))[: design.log_n], "source")
        m.d.comb += [
            self.pair_address.eq(carry(m, source & order.last[1:], name="pair_address")),
            self.word_address.eq(carry(m, word, name="word_address")),
        ]
        wraps = carry(m, source[-1] & ~order.cyclic, OPERAND_LATENCY, "wraps")
        minus = [x < SMALL_OFFSET for x in self.pair]
        magnitudes = Cat(Mux(sign, -x, x)[:SMALL_BITS] for sign, x in zip(minus, self.pair, strict=True))
        # Sparse mode's words stay out of the multipliers, where they would be bare of their masks.
        with m.If(~order.sparse):
            magnitudes, factors = carry(m, magnitudes, name="magnitudes"), carry(m, self.word, name="factors")
            signs = carry(m, Cat(minus[0] ^ wraps, minus[0] ^ minus[1]), name="signs")
        for lane, (product, factor) in enumerate(
            zip(self.products, cut(factors, design.factor_bits), strict=True)
        ):
            m.submodules[f"product{lane}"] = product
            m.d.comb += [product.factor.eq(factor), product.magnitudes.eq(magnitudes)]

        negative, opposed = carry(m, signs, TwinProduct.LATENCY, "signs")
        negative = carry(m, negative, name="negative")
        marks = MARKS(delay(m, step.marks.as_value(), LATENCY - 1, "marks"))
        zero = Const(0, 1)
        lows, highs = [*(x.low for x in self.products), zero], [zero, *(x.high for x in self.products)]
        moved: list[Value] = [*self.totals[2:], zero, zero]
        for total, low, high, above in zip(self.totals, lows, highs, moved, strict=True):
            widened = Cat(low, Const(0, design.factor_bits + SMALL_BITS + 2 - len(low)))
            addend = carry(m, add_or_subtract(widened, high, opposed).as_signed(), name="addend")
            with m.If(marks.valid):
                m.d.sync += total.eq(add_or_subtract(Mux(marks.first, above, total), addend, negative))

        m.d.sync += self.closed.eq(marks.closes)
        with m.If(self.closed):
            m.d.sync += self.sums.eq(Cat(self.totals[:2]))
        return m

"""The folded lane's one multiplier."""

from typing import Any

from amaranth import Cat, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arith.word import halves
from ..pipeline import wire

# Half an operand, times another, plus an addend, fits the 32 bits of an iCE40's DSP block.
PRODUCT_HALF = 14


class ChainedProduct(wiring.Component):
    """a * b + c. Combinational, in a chain of four DSP blocks with their own adders, and no other logic."""

    a: In(2 * PRODUCT_HALF)
    b: In(2 * PRODUCT_HALF)
    c: In(2 * PRODUCT_HALF)
    result: Out(4 * PRODUCT_HALF)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        (a_low, a_high), (b_low, b_high), half = halves(self.a), halves(self.b), PRODUCT_HALF
        low = wire(m, a_low * b_low + self.c, "low")
        cross = wire(m, a_high * b_low + low[half:], "cross")
        middle = wire(m, a_low * b_high + cross, "middle")
        high = wire(m, a_high * b_high + middle[half:], "high")
        m.d.comb += self.result.eq(Cat(low[:half], middle[:half], high))
        return m

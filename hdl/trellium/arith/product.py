"""Integer products of whole words, or of their halves side by side."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import delay, one_hot_select
from .word import halves

# The longer unsigned input of an Artix-7's DSP block.
DSP_BITS = 24


def _ports(half: int) -> dict[str, wiring.Member]:
    return {"narrow": In(1), "a": In(2 * half), "b": In(2 * half), "product": Out(4 * half)}


class SplitProduct(wiring.Component):
    """a * b, or in narrow mode the halves' two products, each in its half of `product`.

    Operands have 2 * `half` bits. The DSP blocks' outputs are registered and their sum is not, so the
    latency is 1. Takes two DSP blocks if a whole operand fits one, or else four.
    """

    def __init__(self, half: int) -> None:
        self.half = half
        super().__init__(_ports(half))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        (a_low, a_high), (b_low, b_high) = halves(self.a), halves(self.b)
        if len(self.a) <= DSP_BITS:
            lower = delay(m, Cat(a_low, Mux(self.narrow, 0, a_high)) * b_low, name="lower")
            upper = delay(m, Cat(Mux(self.narrow, 0, a_low), a_high) * b_high, name="upper")
        else:
            lower = delay(m, Cat(a_low * b_low, a_high * b_high), name="straight")
            upper = delay(m, Mux(self.narrow, 0, a_low * b_high), name="cross")
            upper += delay(m, Mux(self.narrow, 0, a_high * b_low), name="cross")
        m.d.comb += self.product.eq(Cat(lower[: self.half], lower[self.half :] + upper))
        return m


def signed_digits(constant: int) -> list[tuple[int, int]]:
    """The fewest (sign, power) terms that sum to the constant, highest first."""
    digits, power = [], 0
    while constant:
        if constant & 1:
            sign = 2 - constant % 4
            digits.append((sign, power))
            constant -= sign
        constant, power = constant >> 1, power + 1
    return digits[::-1]


class ConstantProduct(wiring.Component):
    """A `SplitProduct` by shifts and adds, for a `b` that is one of a few (word, narrow) constants."""

    def __init__(self, half: int, constants: list[tuple[int, bool]]) -> None:
        self.half, self.constants = half, constants
        super().__init__(_ports(half))

    def elaborate(self, platform: Any) -> Module:
        m = Module()

        def times(a: Value, constant: int) -> Value:
            total = Const(0)
            for sign, power in signed_digits(constant):
                total = total + a.shift_left(power) if sign > 0 else total - a.shift_left(power)
            return (total | Const(0, 2 * len(a)))[: 2 * len(a)]

        def product(constant: int, narrow: bool) -> Value:
            if narrow:
                return Cat(times(half, constant % (1 << self.half)) for half in halves(self.a))
            return times(self.a, constant)

        m.d.sync += self.product.eq(
            one_hot_select(
                ((self.b == constant) & (self.narrow == narrow), product(constant, narrow))
                for constant, narrow in self.constants
            )
        )
        return m

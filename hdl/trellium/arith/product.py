"""Integer products of whole words, or of their halves side by side."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import carry, one_hot_select
from .word import halves

# The longer unsigned input of an Artix-7's DSP block.
DSP_BITS = 24
PRODUCT_LATENCY = 2


def _ports(half: int) -> dict[str, wiring.Member]:
    return {"narrow": In(1), "a": In(2 * half), "b": In(2 * half), "product": Out(4 * half)}


class SplitProduct(wiring.Component):
    """a * b, or in narrow mode the halves' two products, each in its half of `product`.

    Operands have 2 * `half` bits. The DSP blocks have registers on both sides, and their sum has none, so
    the latency is 2. Takes two DSP blocks if a whole operand fits one, or else four. If `biased`, those two
    add `bias` to the product, or a narrow one to both.
    """

    def __init__(self, half: int, biased: bool = False) -> None:
        self.half, self.biased = half, biased
        super().__init__(_ports(half) | ({"bias": In(2 * half)} if biased else {}))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        a = carry(m, self.a, name="a")
        (a_low, a_high), (b_low, b_high) = halves(a), halves(carry(m, self.b, name="b"))
        # The cross terms take a copy of `a` that is 0 in narrow mode.
        cross_low, cross_high = halves(carry(m, Mux(self.narrow, 0, self.a), name="a_if_wide"))
        if len(a) <= DSP_BITS:
            lower, upper = Cat(a_low, cross_high) * b_low, Cat(cross_low, a_high) * b_high
            if self.biased:
                lower += carry(m, self.bias, name="bias")
                upper += carry(m, Mux(self.narrow, self.bias[: self.half], 0), name="bias").shift_left(
                    self.half
                )
            lower, upper = (carry(m, part[: 3 * self.half], name="part") for part in (lower, upper))
        else:
            lower = carry(m, Cat(a_low * b_low, a_high * b_high), name="straight")
            upper = carry(m, cross_low * b_high, name="cross") + carry(m, cross_high * b_low, name="cross")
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


def times(a: Value, constant: int, width: int) -> Value:
    """The low bits of a product, by shifts and adds."""
    digits, zero = signed_digits(constant), Const(0, width)
    plus, minus = (sum((a.shift_left(k) for s, k in digits if s == sign), zero) for sign in (1, -1))
    return (plus - minus)[:width]


class ConstantProduct(wiring.Component):
    """A `SplitProduct` by shifts and adds, for a `b` that is one of a few (word, narrow) constants."""

    def __init__(self, half: int, constants: list[tuple[int, bool]]) -> None:
        self.half, self.constants = half, constants
        super().__init__(_ports(half))

    def elaborate(self, platform: Any) -> Module:
        m = Module()

        a, b = carry(m, self.a, name="a"), carry(m, self.b, name="b")

        def product(constant: int, narrow: bool) -> Value:
            if narrow:
                return Cat(times(half, constant % (1 << self.half), len(a)) for half in halves(a))
            return times(a, constant, 2 * len(a))

        cases = (
            ((b == word) & (self.narrow == narrow), product(word, narrow)) for word, narrow in self.constants
        )
        m.d.comb += self.product.eq(carry(m, one_hot_select(cases), name="product"))
        return m

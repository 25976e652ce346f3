"""Modular multiplication by Barrett's method, which gives quotients too."""

from enum import Enum
from functools import partial
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import HALF_BITS, WORD_BITS
from ..isa.rings import GUARD_BITS, Modulus
from ..isa.table import AMOUNT
from ..pipeline import carry, wire
from .product import ConstantProduct, SplitProduct
from .word import MODULUS, broadcast, choose, halves, split_add

# The leading bits of a product, and the reciprocal, are two bits longer than a coefficient.
LEADING_HALF = HALF_BITS + 2


class Result(Enum):
    REMAINDER = 0  # p mod q
    QUOTIENT = 1  # p / q, rounded down
    SHIFTED = 2  # p / 2^amount, rounded down


class Multiplier(wiring.Component):
    """Reduces p = a * b + bias. `a` is below q, and so is `bias` unless the result is `SHIFTED`; `b` may
    be any coefficient-sized number. One `bias` serves both halves.

    A result every cycle, `LATENCY` cycles after its operands, and not registered. `modulus` holds still
    meanwhile.
    """

    LATENCY = 8

    modulus: In(MODULUS)
    a: In(WORD_BITS)
    b: In(WORD_BITS)
    bias: In(WORD_BITS)
    kind: In(Result)
    amount: In(AMOUNT.width)
    result: Out(WORD_BITS)

    def fields(self, value: Value, start: int, width: int, wide_start: int, wide_width: int) -> Value:
        """One field of a wide product, or one of each of two narrow ones."""
        pair = Cat(half[start : start + width] for half in halves(value))
        return Mux(self.modulus.narrow, pair, value[wide_start : wide_start + wide_width])

    def kind_is(self, m: Module, kind: Result, stage: int) -> Value:
        return carry(m, self.kind == kind, stage, "kind")

    def correct(self, m: Module, t: Value, r: Value) -> None:
        """The last stage, from a quotient that is at most one short, and its remainder."""
        q, narrow, coefficients = self.modulus.q, self.modulus.narrow, (0, HALF_BITS, 0, WORD_BITS)
        q_padded = carry(
            m, Mux(narrow, Cat(Cat(half, Const(0, 1)) for half in halves(q)), q), name="q_padded"
        )
        reduced, reaches_q = split_add(m, r, q_padded, 1, narrow)
        one_more = split_add(m, t, broadcast(Const(1, WORD_BITS), narrow), 0, narrow)[0]
        remainder, quotient = (
            self.kind_is(m, kind, self.LATENCY) for kind in (Result.REMAINDER, Result.QUOTIENT)
        )
        short = Mux(remainder, self.fields(reduced, *coefficients), Mux(quotient, one_more, t))
        right = Mux(remainder, self.fields(r, *coefficients), t)
        m.d.comb += self.result.eq(choose(reaches_q, short, right))


class ModularMultiplier(Multiplier):
    """With a run-time modulus it takes eight DSP blocks. Given `moduli` it knows only those, narrow if they
    fit, and takes two.

        p = a * b + bias  ->  x = p >> shift  ->  t = x * reciprocal >> 27  ->  r = p - t * q  ->  r < q?
    """

    def __init__(self, moduli: tuple[int, ...] | None = None) -> None:
        self.moduli = moduli
        self.product: wiring.Component = SplitProduct(HALF_BITS)
        self.estimate: wiring.Component
        self.multiple: wiring.Component
        if moduli is None:
            self.estimate, self.multiple = SplitProduct(LEADING_HALF), SplitProduct(HALF_BITS)
        else:
            reciprocals, multiples = zip(*(constant_words(Modulus(q)) for q in moduli), strict=True)
            self.estimate = ConstantProduct(LEADING_HALF, list(reciprocals))
            self.multiple = ConstantProduct(HALF_BITS, list(multiples))
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.product = product = self.product
        m.submodules.estimate = estimate = self.estimate
        m.submodules.multiple = multiple = self.multiple
        q, narrow, reciprocal = self.modulus.q, self.modulus.narrow, self.modulus.reciprocal
        m.d.comb += [unit.narrow.eq(narrow) for unit in (product, estimate, multiple)]

        fields, kind_is = self.fields, partial(self.kind_is, m)

        m.d.comb += [product.a.eq(self.a), product.b.eq(self.b)]
        bias = carry(m, self.bias, name="bias")
        bias = carry(m, Cat(bias, Mux(narrow, bias[:HALF_BITS], 0)), name="bias")
        p = carry(m, (product.product + bias)[: 2 * WORD_BITS], name="p")

        shift = carry(
            m, Mux(kind_is(Result.SHIFTED, 1), carry(m, self.amount), self.modulus.shift), 2, "shift"
        )
        x = wire(m, fields(wire(m, p >> shift), 0, LEADING_HALF, 0, WORD_BITS + 2), "x")

        m.d.comb += [
            estimate.a.eq(x),
            estimate.b.eq(Mux(narrow, reciprocal[-LEADING_HALF:].replicate(2), reciprocal)),
        ]
        rough = fields(estimate.product, HALF_BITS + GUARD_BITS, HALF_BITS, WORD_BITS + GUARD_BITS, WORD_BITS)
        exact = carry(m, fields(carry(m, x, name="x"), 0, HALF_BITS, 0, WORD_BITS), name="exact")
        t = wire(m, Mux(kind_is(Result.SHIFTED, 5), exact, rough), "t")

        # t is at most one short, so r is below 2q and one bit more than a coefficient holds it.
        m.d.comb += [multiple.a.eq(t), multiple.b.eq(q)]
        r_bits = (0, HALF_BITS + 1, 0, WORD_BITS + 2)
        p_low = carry(m, fields(p, *r_bits), 4, "p_low")
        r = carry(m, split_add(m, p_low, fields(multiple.product, *r_bits), 1, narrow)[0], name="r")

        self.correct(m, carry(m, t, 3, "t"), r)
        return m


def constant_words(modulus: Modulus) -> tuple[tuple[int, bool], tuple[int, bool]]:
    """What the second and third products multiply by."""
    if not modulus.fits_narrow:
        return (modulus.reciprocal, False), (modulus.q, False)
    reciprocal = modulus.reciprocal >> HALF_BITS
    return (reciprocal << LEADING_HALF | reciprocal, True), (modulus.q << HALF_BITS | modulus.q, True)

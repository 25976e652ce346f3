"""Modular multiplication by Barrett's method, which gives rounded quotients too."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import HALF_BITS, WORD_BITS
from ..isa.rings import GUARD_BITS, Modulus
from ..isa.table import AMOUNT
from ..pipeline import delay, one_hot_select, wire
from .product import ConstantProduct, SplitProduct
from .word import MODULUS, broadcast, choose, halves, split_add

# The leading bits of a product, and the reciprocal, are two bits longer than a coefficient.
LEADING_HALF = HALF_BITS + 2


class Result(enum.Enum, shape=2):
    REMAINDER = 0  # a * b mod q
    QUOTIENT = 1  # a * b / q, rounded to nearest
    SHIFTED = 2  # a * b / 2^amount, rounded to nearest


class ModularMultiplier(wiring.Component):
    """Multiplies `a`, which is below q, by `b`, which may be any coefficient-sized number.

    A result every cycle, `LATENCY` cycles after its operands; `modulus` holds still meanwhile. With a
    run-time modulus it takes eight DSP blocks. Given `moduli` it knows only those, narrow if they fit, and
    takes two.

        p = a * b + bias  ->  x = p >> shift  ->  t = x * reciprocal >> 27  ->  r = p - t * q  ->  r < q?
    """

    LATENCY = 8

    modulus: In(MODULUS)
    a: In(WORD_BITS)
    b: In(WORD_BITS)
    kind: In(Result)
    amount: In(AMOUNT.width)
    result: Out(WORD_BITS)

    def __init__(self, moduli: tuple[int, ...] | None = None) -> None:
        self.moduli = moduli
        self.product = SplitProduct(HALF_BITS)
        self.estimate: wiring.Component
        self.multiple: wiring.Component
        if moduli is None:
            self.estimate, self.multiple = SplitProduct(LEADING_HALF), SplitProduct(HALF_BITS)
        else:
            reciprocals, multiples = zip(*(_constant_words(Modulus(q)) for q in moduli), strict=True)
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

        def fields(value: Value, start: int, width: int, wide_start: int, wide_width: int) -> Value:
            """One field of a wide product, or one of each of two narrow ones."""
            pair = Cat(half[start : start + width] for half in halves(value))
            return Mux(narrow, pair, value[wide_start : wide_start + wide_width])

        kinds = [self.kind]
        for _ in range(self.LATENCY - 1):
            kinds.append(delay(m, kinds[-1], name="kind"))

        m.d.comb += [product.a.eq(self.a), product.b.eq(self.b)]
        p = delay(m, (product.product + delay(m, self._bias(m), name="bias"))[: 2 * WORD_BITS], name="p")

        shift = delay(m, Mux(self.kind == Result.SHIFTED, self.amount, self.modulus.shift), 2, "shift")
        x = delay(m, fields(wire(m, p >> shift), 0, LEADING_HALF, 0, WORD_BITS + 2), name="x")

        m.d.comb += [
            estimate.a.eq(x),
            estimate.b.eq(Mux(narrow, reciprocal[-LEADING_HALF:].replicate(2), reciprocal)),
        ]
        rough = fields(estimate.product, HALF_BITS + GUARD_BITS, HALF_BITS, WORD_BITS + GUARD_BITS, WORD_BITS)
        exact = delay(m, fields(x, 0, HALF_BITS, 0, WORD_BITS), name="exact")
        t = delay(m, Mux(kinds[4] == Result.SHIFTED, exact, rough), name="t")

        # t is at most one short, so r is below 2q and one bit more than a coefficient holds it.
        m.d.comb += [multiple.a.eq(t), multiple.b.eq(q)]
        r_bits = (0, HALF_BITS + 1, 0, WORD_BITS + 2)
        p_low = delay(m, fields(p, *r_bits), 4, "p_low")
        r = delay(m, split_add(m, p_low, fields(multiple.product, *r_bits), 1, narrow)[0], name="r")

        q_padded = Mux(narrow, Cat(Cat(half, Const(0, 1)) for half in halves(q)), q)
        reduced, reaches_q = split_add(m, r, q_padded, 1, narrow)
        remainder = fields(wire(m, choose(reaches_q, reduced, r)), 0, HALF_BITS, 0, WORD_BITS)
        t = delay(m, t, 2, "t")
        one_more = split_add(m, t, broadcast(Const(1, WORD_BITS), narrow), 0, narrow)[0]
        quotient = choose(reaches_q & (kinds[7] == Result.QUOTIENT).replicate(2), one_more, t)
        m.d.sync += self.result.eq(Mux(kinds[7] == Result.REMAINDER, remainder, quotient))
        return m

    def _bias(self, m: Module) -> Value:
        """Half the divisor, beside each product, which turns rounding down into rounding to nearest."""
        narrow, q = self.modulus.narrow, self.modulus.q
        divisors = [
            (self.kind == Result.QUOTIENT, Mux(narrow, q[:HALF_BITS], q)),
            (self.kind == Result.SHIFTED, (Const(1) << self.amount)[: WORD_BITS + 1]),
        ]
        half = wire(m, one_hot_select(divisors)[1:], "half")
        return Cat(half, Mux(narrow, half[:HALF_BITS], 0))


def _constant_words(modulus: Modulus) -> tuple[tuple[int, bool], tuple[int, bool]]:
    """What the second and third products multiply by."""
    if not modulus.fits_narrow:
        return (modulus.reciprocal, False), (modulus.q, False)
    reciprocal = modulus.reciprocal >> HALF_BITS
    return (reciprocal << LEADING_HALF | reciprocal, True), (modulus.q << HALF_BITS | modulus.q, True)

"""A multiplier for the standards' two moduli alone, with nearly all of its adders inside DSP blocks."""

from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import HALF_BITS, WORD_BITS
from ..isa.table import AMOUNT
from ..pipeline import carry, delay
from ..spec.ntt import ML_DSA_RING, ML_KEM_RING
from .multiplier import Multiplier, Result
from .product import SplitProduct, times
from .word import halves

NARROW_Q, WIDE_Q = ML_KEM_RING.q, ML_DSA_RING.q
WIDE_BITS = WIDE_Q.bit_length()
# What one DSP block takes on either FPGA: so many leading bits of a product, times a factor of as many.
LEADING_BITS = 17
# A quotient is the bits of that from here up. The leading bits of a product of 24 start `DROPPED` up.
POINT, DROPPED = 19, WORD_BITS - LEADING_BITS
NARROW_FACTOR = (1 << POINT + DROPPED) // NARROW_Q
# The wide modulus is just below 2^23. So p / q is p / 2^23, and a little more, which is all that is
# multiplied.
WIDE_DROPPED = WIDE_BITS + WORD_BITS - LEADING_BITS
WIDE_FACTOR = (1 << POINT + WIDE_DROPPED) // WIDE_Q - (1 << POINT + WIDE_DROPPED - WIDE_BITS)
FRACTION_BITS = 2


class StandardReducer(wiring.Component):
    """Barrett's estimate `t` of p / q, which is at most one short, and r = p - t * q, each half with a bit to
    spare. With `shifted`, t is p / 2^amount, for a p below 2^24 and an amount of 10 or more.

    `p` is below q words. Takes three DSP blocks, and `LATENCY` cycles to registers.
    """

    LATENCY = 5

    narrow: In(1)
    p: In(2 * WORD_BITS)
    shifted: In(1)
    amount: In(AMOUNT.width)
    t: Out(WORD_BITS)
    r: Out(WORD_BITS + 2)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        narrow, p, (p_low, p_high) = self.narrow, self.p, halves(self.p)
        short = narrow | self.shifted
        power = Cat(self.amount == POINT + DROPPED - bit for bit in range(LEADING_BITS))
        factor = Mux(self.shifted, power, Mux(narrow, NARROW_FACTOR, WIDE_FACTOR))[:LEADING_BITS]
        factor = carry(m, factor, name="factor")
        x = carry(m, Mux(short, p_low[DROPPED:], p[WIDE_DROPPED:][:LEADING_BITS]), name="x")
        whole = carry(m, Mux(short, 0, p[WIDE_BITS - FRACTION_BITS : -1]), name="whole")
        t = carry(m, x * factor + whole.shift_left(POINT - FRACTION_BITS), name="estimate")[POINT:][
            :WORD_BITS
        ]
        x_high = carry(m, p_high[DROPPED:], name="x_high")
        t_high = carry(m, x_high * factor, name="estimate_high")[POINT:][:HALF_BITS]

        # Only r's low bits are needed, so q's top bit, or for the narrow one a power of two, hardly counts.
        spare = HALF_BITS + 1
        minus_q = carry(m, Mux(narrow, -NARROW_Q % (1 << spare), (1 << WIDE_BITS) - WIDE_Q), name="minus_q")
        r = carry(
            m,
            carry(m, t, name="t") * minus_q + carry(m, delay(m, p_low, name="p_low"), 2, "p_low"),
            name="r_low",
        )
        top = r[WIDE_BITS] + carry(m, t[0], 2, "odd")
        above = ((NARROW_Q - 1) & (1 - NARROW_Q)).bit_length() - 1
        multiple = t_high + times(t_high[: spare - above], NARROW_Q >> above, spare - above).shift_left(above)
        multiple = carry(m, multiple[:spare], name="multiple")
        r_high = carry(m, (carry(m, p_high[:spare], 3, "p_high") - multiple)[:spare], name="r_high")
        r_word = Cat(r[:spare], Mux(narrow, r_high, Cat(r[spare:WIDE_BITS], top[0])))
        t_word = Cat(t[:HALF_BITS], Mux(narrow, t_high, t[HALF_BITS:]))
        m.d.comb += [
            self.r.eq(carry(m, r_word, name="r")),
            self.t.eq(carry(m, delay(m, t_word, name="t_word"), 2, "t_word")),
        ]
        return m


class StandardMultiplier(Multiplier):
    """Five DSP blocks. A `SHIFTED` result needs an amount of 10 or more, and a product below 2^24."""

    def __init__(self) -> None:
        self.product: wiring.Component = SplitProduct(HALF_BITS, biased=True)
        self.reducer: wiring.Component = StandardReducer()
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.product = product = self.product
        m.submodules.reducer = reducer = self.reducer
        narrow, lead = self.modulus.narrow, self.LATENCY - StandardReducer.LATENCY
        m.d.comb += [
            product.narrow.eq(narrow),
            product.a.eq(self.a),
            product.b.eq(self.b),
            product.bias.eq(self.bias),
            reducer.narrow.eq(narrow),
            reducer.p.eq(carry(m, product.product, name="p")),
            reducer.shifted.eq(self.kind_is(m, Result.SHIFTED, lead)),
            reducer.amount.eq(carry(m, self.amount, lead, "amount")),
        ]
        self.correct(m, reducer.t, reducer.r)
        return m

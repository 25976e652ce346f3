"""The ROM that gives the folded lane's multiplier its twiddles and its other constants."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import FOLDED_LOG_N, HALF_BITS, WORD_BITS, Profile
from ..isa.rings import GUARD_BITS, Modulus, built_in_tables
from ..isa.table import AMOUNT
from ..job import INSTRUCTION, is_one_of
from .product import PRODUCT_HALF
from .ram import look_up
from .routines import Constant

# A quotient is a product's bits from here up.
QUOTIENT_SHIFT = WORD_BITS + GUARD_BITS
# These rows lie between the two rings' tables.
POWERS_ROW = 3 << (FOLDED_LOG_N - 1)
OTHERS_ROW = POWERS_ROW + (1 << AMOUNT.width)


def leading_shift(modulus: Modulus) -> int:
    """How many low bits of a product Barrett's method drops. A narrow product is short enough as it is."""
    return 0 if modulus.fits_narrow else modulus.shift


def _rows(profile: Profile) -> list[int]:
    tables = built_in_tables(profile)
    rows = list(tables.words)
    assert not any(rows[POWERS_ROW : OTHERS_ROW + 16])
    for ring, places in tables.places.items():
        modulus, words = Modulus(ring.q), ring.n >> ring.paired
        for start in places.values() if ring.paired else ():
            rows[start : start + words] = [word % (1 << HALF_BITS) for word in rows[start : start + words]]
        for constant, value in (
            (Constant.ONE, 1),
            (Constant.RECIPROCAL, modulus.reciprocal >> modulus.shift - leading_shift(modulus)),
            (Constant.MINUS_Q, (1 << WORD_BITS) - ring.q),
        ):
            rows[OTHERS_ROW + 2 * constant.value + ring.paired] = value
    for amount in range(WORD_BITS + 1):
        rows[POWERS_ROW + amount] = 1 << QUOTIENT_SHIFT - amount
    return rows


class Constants(wiring.Component):
    """`value` follows the other ports by a cycle. A twiddle is that of butterfly `index` of `layer`, or for
    a `twist` that of coefficient `index`."""

    instruction: In(INSTRUCTION)
    narrow: In(1)
    kind: In(Constant)
    layer: In(range(FOLDED_LOG_N))
    index: In(FOLDED_LOG_N)
    value: Out(2 * PRODUCT_HALF)

    def __init__(self, profile: Profile) -> None:
        self.rows = _rows(profile)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, twist = self.instruction, is_one_of(self.instruction, "twist")
        word = Mux(self.narrow, self.index >> 1, self.index)
        twiddle = Cat(Mux(twist | (self.layer > k), bit, self.layer == k) for k, bit in enumerate(word[:-1]))
        twiddle = Cat(twiddle, ~twist & (self.layer == len(twiddle)))
        row = Signal(range(len(self.rows)))
        m.d.comb += row.eq(OTHERS_ROW | Cat(self.narrow, self.kind))
        with m.If(self.kind == Constant.POWER):
            m.d.comb += row.eq(POWERS_ROW | i.amount)
        with m.Elif((self.kind == Constant.TWIDDLE) & twist & self.index[0]):
            m.d.comb += row.eq(OTHERS_ROW | Cat(self.narrow, Const(Constant.ONE)))
        with m.Elif(self.kind == Constant.TWIDDLE):
            m.d.comb += row.eq(Cat(Const(0, FOLDED_LOG_N - 1), i.table[FOLDED_LOG_N - 1 :]) | twiddle)
        m.d.comb += self.value.eq(look_up(m, "rows", len(self.value), self.rows, row))
        return m

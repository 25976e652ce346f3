"""A word is one wide coefficient or two narrow ones. These helpers work on both at once."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data

from ..isa.profile import HALF_BITS, WORD_BITS
from ..isa.table import RECIPROCAL, SHIFT
from ..pipeline import cut, wire

# The numbers of `isa.rings.Modulus`. In narrow mode `q` stands in both halves.
MODULUS = data.StructLayout(
    {"q": WORD_BITS, "reciprocal": RECIPROCAL.width, "shift": SHIFT.width, "narrow": 1}
)


def halves(word: Value) -> list[Value]:
    return cut(word, len(word) // 2)


def broadcast(value: Value, narrow: Value) -> Value:
    """The word in which every coefficient is `value`."""
    return Mux(narrow, value[:HALF_BITS].replicate(2), value[:WORD_BITS])


def choose(conditions: Value, when_set: Value, when_clear: Value) -> Value:
    """A multiplexer with a condition for each half."""
    return Cat(Mux(*half) for half in zip(conditions, halves(when_set), halves(when_clear), strict=True))


def add_or_subtract(a: Value, b: Value, subtract: Value) -> Value:
    """a ± b on one carry chain, in the width of `a`. It is written as in `split_add`."""
    extended = (b | Const(0, len(a)))[: len(a)]
    return (Cat(subtract, a) - ~Cat(Const(0), extended ^ subtract.replicate(len(a))))[1:][: len(a)]


def split_add(m: Module, a: Value, b: Value, subtract: Any, narrow: Value) -> tuple[Value, Value]:
    """a ± b on one carry chain, and for each half the carry out of the coefficient that it belongs to.

    After a subtraction a carry means that there was no borrow. A guard bit between the halves passes the
    carry on in wide mode; in narrow mode it catches the carry and gives the upper half its own carry in.
    """
    subtract = Value.cast(subtract)
    (a_low, a_high), (b_low, b_high) = halves(a), halves(b ^ subtract.replicate(len(b)))
    left = Cat(subtract, a_low, ~narrow | subtract, a_high)
    right = Cat(Const(0), b_low, narrow & subtract, b_high)
    if isinstance(subtract, Const) and not subtract.value:
        total = wire(m, left + right, "total")[1:]
    else:
        # The same sum. In this form synthesis keeps the operands apart, and inverts `b` inside the chain's
        # LUTs.
        difference = wire(m, left - ~right, "difference")
        total = Cat(difference[1:-1], ~difference[-1])
    half = len(a_low)
    return Cat(total[:half], total[half + 1 : -1]), Cat(Mux(narrow, total[half], total[-1]), total[-1])

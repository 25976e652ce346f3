"""Barrett's method as the folded lane does it: three uses of one multiplier."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import z3

from trellium.arith.multiplier import Result
from trellium.folded.constants import QUOTIENT_SHIFT, leading_shift
from trellium.folded.routines import Constant
from trellium.isa.profile import TINY, WORD_BITS
from trellium.isa.rings import Modulus

from ..contracts import Barrett, Multiplication, all_of, choose, shift_down
from ..integers import Claim, IntegerProof
from ..proof import Proof
from .constants import constant

# What the multiplier's operand `a` has room for.
OPERAND_LIMIT = 1 << WORD_BITS + 2


def coefficient_bits(q: int) -> int:
    return WORD_BITS >> Modulus(q).fits_narrow


def shift_limit(q: int) -> int:
    """The decoder passes no `shift` that multiplies by this much."""
    return 1 << coefficient_bits(q) if Modulus(q).fits_narrow else TINY.wide_shift_limit


def reduction(p: Any, q: int, multiply_add: Callable[[int, Any, Any, Any], Any]) -> Barrett:
    """`multiply_add` is given each later product's number and operands."""

    def low(value: Any) -> Any:
        return value % (1 << WORD_BITS) if isinstance(value, z3.ArithRef) else value & (1 << WORD_BITS) - 1

    x = shift_down(p, leading_shift(Modulus(q)))
    t = shift_down(multiply_add(1, x, constant(Constant.RECIPROCAL, q), 0), QUOTIENT_SHIFT)
    r = low(multiply_add(2, t, constant(Constant.MINUS_Q, q), low(p)))
    facts = [x < OPERAND_LIMIT, t < 1 << WORD_BITS, r < 2 * q]
    return Barrett(p, choose(r >= q, t + 1, t), choose(r >= q, r - q, r), facts)


class Reducing(IntegerProof):
    """The formula gives the quotient and the remainder for both moduli, and its facts hold."""

    effort = 2

    def claims(self, folder: Path) -> Iterator[Claim]:
        a, b, bias, p, t, r = z3.Ints("a b bias p t r")
        for q in (ring.q for ring in TINY.rings):
            bits = coefficient_bits(q)
            asked = Multiplication(z3.IntVal(Result.QUOTIENT.value), a, b, bias, z3.IntVal(0))
            given = [a >= 0, b >= 0, b < 1 << bits, bias >= 0, asked.allowed(q, bits)]
            yield Claim(f"a product is below {q} words", given, a * b + bias < q << bits)
            yield Claim("a product to shift fits", [*given, b < shift_limit(q)], a * b < OPERAND_LIMIT)
            divided = [*given, a * b + bias == t * q + r, r >= 0, r < q]
            yield Claim("what a quotient promises", divided, asked.promises(t, q))

            product = [p >= 0, p < q << bits]
            formula = reduction(p, q, lambda _, x, y, z: x * y + z)
            exact = all_of(p == formula.quotient * q + formula.remainder, formula.remainder >= 0)
            yield Claim(f"Barrett's results, for {q}", product, all_of(exact, *formula.facts))


def proofs() -> Iterator[Proof]:
    yield Reducing("folded-barrett")

"""What each datapath promises, for one coefficient.

A block's own proof asserts its contract, and the proof of the block around it relies on the same one. The
formulas take Python integers, Amaranth values or z3 integers alike, so that the tests can compare them with
`spec`, Boolector with the gateware, and z3 with the mathematics.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any

import z3
from amaranth import Mux, Value

from trellium.arith.butterfly import HINT_BITS, Butterfly, Mode
from trellium.arith.multiplier import ModularMultiplier, Result
from trellium.arith.product import PRODUCT_LATENCY
from trellium.isa.profile import WORD_BITS
from trellium.isa.rings import GUARD_BITS
from trellium.isa.table import Map


def choose(condition: Any, if_so: Any, otherwise: Any) -> Any:
    if isinstance(condition, Value):
        return Mux(condition, if_so, otherwise)
    if isinstance(condition, z3.BoolRef):
        return z3.If(condition, if_so, otherwise)
    return if_so if condition else otherwise


def shift_down(value: Any, amount: Any) -> Any:
    return value / (1 << amount) if isinstance(value, z3.ArithRef) else value >> amount


def is_odd(value: Any) -> Any:
    return (value % 2 if isinstance(value, z3.ArithRef) else value & 1) != 0


def all_of(*conditions: Any) -> Any:
    return reduce(and_, conditions)


@dataclass(frozen=True)
class Coefficient:
    """One of the three places that a coefficient can have in a word."""

    narrow: bool
    index: int

    @property
    def bits(self) -> int:
        return WORD_BITS >> self.narrow

    def of(self, word: Any) -> Any:
        """Its part of a word, or of a product of words."""
        return Value.cast(word).word_select(self.index, len(word) >> self.narrow)

    @staticmethod
    def each(narrow: bool) -> Iterator[Coefficient]:
        return (Coefficient(narrow, index) for index in range(1 + narrow))


@dataclass(frozen=True)
class Addition:
    """What an adder is asked. Its result is below q."""

    a: Any
    b: Any
    subtract: Any
    q: Any

    def allowed(self) -> Any:
        a, b, q = self.a, self.b, self.q
        return choose(self.subtract, (a < b + q) & (b <= a + q), a + b < 2 * q)

    def result(self) -> Any:
        a, b, q = self.a, self.b, self.q
        return choose(self.subtract, choose(a < b, a - b + q, a - b), choose(a + b >= q, a + b - q, a + b))


def halve(a: Any, q: Any) -> Any:
    """a / 2 mod q, for odd q and a below it. The result is below q."""
    return shift_down(choose(is_odd(a), a + q, a), 1)


class ProductContract:
    latency = PRODUCT_LATENCY

    @staticmethod
    def result(a: Any, b: Any) -> Any:
        return a * b


@dataclass(frozen=True)
class Barrett:
    """The multiplier's word-level formula. `multiply` is given each product's number and operands.

    `facts[k]` is what the mathematics says once products 0 to k are right. z3 proves the facts, and that the
    results are p's quotient and remainder; Boolector proves the gateware equal to the formula, given the
    facts.
    """

    p: Any
    quotient: Any
    remainder: Any
    facts: list[Any]

    @classmethod
    def of(
        cls, a: Any, b: Any, bias: Any, modulus: Any, bits: int, multiply: Callable[[int, Any, Any], Any]
    ) -> Barrett:
        q = modulus.q
        p = multiply(0, a, b) + bias
        x = shift_down(p, modulus.shift)
        t = shift_down(multiply(1, x, modulus.reciprocal), bits + GUARD_BITS)
        r = p - multiply(2, t, q)
        quotient = choose(r >= q, t + 1, t)
        facts = [
            all_of(p < 1 << 2 * bits, x < 1 << bits + 2),
            t < 1 << bits,
            all_of(r >= 0, r < 2 * q, quotient < 1 << bits),
        ]
        return cls(p, quotient, choose(r >= q, r - q, r), facts)


@dataclass(frozen=True)
class Multiplication:
    """What a multiplier is asked. It answers with p = a * b + bias reduced as `kind` says."""

    kind: Any
    a: Any
    b: Any
    bias: Any
    amount: Any

    latency = ModularMultiplier.LATENCY

    def allowed(self, q: Any, bits: int) -> Any:
        shifted = self.kind == Result.SHIFTED.value
        return (self.a < q) & choose(shifted, (self.amount <= bits) & (self.bias < 1 << bits), self.bias < q)

    def promises(self, result: Any, q: Any) -> Any:
        """What a block around the multiplier may use, knowing nothing else of the result."""
        remainder, quotient = self.kind == Result.REMAINDER.value, self.kind == Result.QUOTIENT.value
        return choose(remainder, result < q, choose(quotient, result <= self.b, result >= 0))


class Blocks:
    """The blocks of a butterfly, as their contracts have them."""

    def add(self, name: str, asked: Addition) -> Any:
        return asked.result()

    def halve(self, a: Any, q: Any) -> Any:
        return halve(a, q)

    def multiply(self, asked: Multiplication, q: Any) -> Any:
        p = ProductContract.result(asked.a, asked.b) + asked.bias
        return [p % q, p // q, p >> asked.amount][asked.kind]

    def given(self, value: Any, condition: Any) -> Any:
        """`value`, where the caller has seen to the condition."""
        return value


@dataclass(frozen=True)
class LaneOperation:
    """What a butterfly is asked, and its results in terms of its blocks."""

    mode: Mode
    u: Any
    v: Any
    w: Any
    subtract: Any
    down: Any
    amount: Any

    latency = Butterfly.LATENCY

    def allowed(self, q: Any, bits: int) -> Any:
        odd, operands = is_odd(q), (self.u < q) & (self.v < q)
        return {
            Mode.DIT: operands,
            Mode.DIF: operands & odd,
            Mode.DIVIDE: operands & (self.w != 0),
            Mode.SHIFT: operands & (self.amount <= bits),
            Mode.HINT: all_of(
                *(self.v < q, odd, self.amount < 8, bits == WORD_BITS),
                *(self.w != 0, self.w < 1 << HINT_BITS, (self.w & 1) == 0),
            ),
        }[self.mode]

    def results(self, q: Any, blocks: Blocks) -> tuple[Any, ...]:
        """y0, and y1 where the mode has one."""
        mode, u, v, w = self.mode, self.u, self.v, self.w
        subtracts = True if mode == Mode.DIF else self.subtract != 0
        x = blocks.add("before", Addition(v, 0 if mode in (Mode.DIT, Mode.HINT) else u, subtracts, q))

        def multiply(kind: Result, bias: Any) -> Any:
            return blocks.multiply(Multiplication(kind.value, x, w, bias, self.amount), q)

        def upper(a: Any, b: Any, modulus: Any) -> Any:
            return blocks.add("upper", Addition(a, b, False, modulus))

        if mode == Mode.DIVIDE:
            return (upper(0, multiply(Result.QUOTIENT, q >> 1), w),)
        if mode == Mode.SHIFT:
            shifted = multiply(Result.SHIFTED, ((1 << self.amount) - self.down) >> 1)
            return (upper(0, blocks.given(shifted, shifted < q), q),)
        if mode == Mode.HINT:
            half_arc, buckets = multiply(Result.QUOTIENT, q - 1), w >> 1
            step = choose(is_odd(u >> self.amount), choose(is_odd(half_arc), 1, buckets - 1), 0)
            return (upper(step, half_arc >> 1, buckets),)
        product = multiply(Result.REMAINDER, 0)
        y0 = upper(u, product if mode == Mode.DIT else blocks.halve(x, q), q)
        return y0, blocks.add("lower", Addition(u if mode == Mode.DIT else 0, product, True, q))


@dataclass(frozen=True)
class MappedField:
    """`allowed` is what the map needs of its operands. A field that is not kept is a rejection."""

    allowed: Any
    coefficient: Any
    in_range: Any
    is_kept: Any


def map_field(kind: Map, field: Any, width: Any, value: Any, q: Any, bits: int) -> MappedField:
    always = field >= 0
    match kind:
        case Map.REDUCE:
            return MappedField(field < 2 * q, Addition(field, 0, False, q).result(), field < q, always)
        case Map.REJECT:
            return MappedField(value < 1 << bits, field, field < value, field < value)
        case Map.CENTRE:
            difference = Addition(value, field, True, q)
            return MappedField((value < q) & (field < q), difference.result(), field <= 2 * value, always)
        case Map.BOUNDED:
            kept = field <= 2 * value
            return MappedField(2 * value < q, Addition(value, field, True, q).result(), kept, kept)
        case Map.BINOMIAL:
            eta = width >> 1
            halves = (field & ((1 << eta) - 1), field >> eta)
            low, high = (sum((half >> bit) & 1 for bit in range(bits // 2)) for half in halves)
            return MappedField(
                ((width & 1) == 0) & (eta < q), Addition(low, high, True, q).result(), always, always
            )
    kept = choose(value == 2, field < 15, field < 9)
    drawn = choose((value == 2) & (field >= 5), choose(field >= 10, field - 10, field - 5), field)
    allowed = (field < 16) & ((value == 2) | (value == 4)) & (2 * value < q)
    return MappedField(allowed, Addition(value, drawn, True, q).result(), kept, kept)


def reaches(coefficient: Any, bound: Any, q: Any) -> Any:
    """Whether a coefficient is `bound` or more away from 0."""
    return (coefficient >= bound) & (coefficient <= q - bound)

"""What the lanes compute."""

from collections.abc import Sequence
from typing import Any

from ...spec.modular import rescale
from ..emitter import Index, extremes
from ..graph import Block, Flag, Register, Slot, Storage
from ..profile import WORD_BITS, Profile
from ..table import Accumulate, Bitwise, Operator, ProgramError, Spread
from .ring import InRing, Poly

Factor = int | Register


class Arithmetic(InRing):
    """Slices of one length can be used together, wherever they start."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._twisted: dict[tuple[Slot, Block], Poly] = {}
        self._total = Storage()

    def _aligned(self, operands: dict[str, Any]) -> tuple[Poly, dict[str, Any]]:
        """Where the instruction works. Only `a` can be read from another place."""
        given = [operands[name] for name in "cba" if operands.get(name) is not None]
        if len({len(f) for f in given}) > 1:
            raise ProgramError(f"polynomials of {[len(f) for f in given]} coefficients are used together")
        place, b = given[0], operands.get("b")
        if b is not None and b.start != place.start:
            self.assign(moved := self._room(len(b), b.slot.bound, place.start), b)
            operands = operands | {"b": moved}
        return place, operands | ({"source": operands["a"].start} if "a" in operands else {})

    def _elementwise(self, mnemonic: str, bound: int | None = None, **operands: Any) -> Poly:
        reduced = (operands.get(name) for name in ("a" if mnemonic == "logic" else "ac"))
        if any(f is not None and f.slot.bound > self.q for f in reduced):
            raise ProgramError(f"a polynomial may reach the modulus {self.q}: `reduce` it first")
        place, operands = self._aligned(operands)
        self._on(mnemonic, place, d=(result := self._room(len(place), bound, place.start)), **operands)
        return result

    def _accumulating(
        self, mnemonic: str, plus: Poly | None, accumulate: Accumulate, **operands: Any
    ) -> Poly:
        return self._elementwise(mnemonic, c=plus, accumulate=accumulate if plus else None, **operands)

    def _number(self, number: Factor, modulus: int) -> dict[str, Any]:
        if isinstance(number, Register):
            return self._naming(number) | {"scalar": 1}
        return {"value": number % modulus}

    def _naming(self, register: Register) -> dict[str, Any]:
        return {"extra": {"scalar": register}, "register": register.number or None}

    # Sums and products

    def _with_table(self, mnemonic: str, f: Poly, **operands: Any) -> Poly:
        self._whole("a transform", f)
        if mnemonic not in self._tables:
            raise ProgramError(f"{self.layout.ring} has no root of unity, so it has no transform")
        row, table = self._tables[mnemonic]
        return self._elementwise(mnemonic, extra={"table": table}, a=f, table=row, **operands)

    def ntt(self, f: Poly) -> Poly:
        return self._with_table("ntt", f, c=self._room(bound=0), mirrored=self.layout.mirrored or None)

    def intt(self, f: Poly) -> Poly:
        return self._with_table("intt", f, c=self._room(bound=0), mirrored=self.layout.mirrored or None)

    def scale(
        self, f: Poly, factor: Factor, *, plus: Poly | None = None, accumulate: Accumulate = Accumulate.ADD
    ) -> Poly:
        return self._accumulating("scale", plus, accumulate, a=f, **self._number(factor, self.q))

    def multiply(self, f: Poly, g: Poly, *, plus: Poly | None = None) -> Poly:
        """MultiplyNTTs, or coefficient by coefficient in a ring with no pairs. Let `g` be what recurs."""
        if not self.layout.ring.paired:
            return self._accumulating("multiply", plus, Accumulate.ADD, a=g, b=f)
        # (f0 + f1 X)(g0 + g1 X) is f0 (g0, g1) + f1 (gamma g1, g0), and the last pair serves every f.
        key = (g.slot, self.blocks[-1])
        if key not in self._twisted:
            self._twisted[key] = self._with_table("twist", g)
        even = self._accumulating("multiply", plus, Accumulate.ADD, a=g, b=f, spread=Spread.EVEN)
        return self._accumulating(
            "multiply", even, Accumulate.ADD, a=self._twisted[key], b=f, spread=Spread.ODD
        )

    def dot(self, row: Sequence[Poly], vector: Sequence[Poly], *, plus: Poly | None = None) -> Poly:
        """The sum of the products."""
        if len(row) != len(vector) or not row:
            raise ProgramError(f"there is no dot product of {len(row)} and {len(vector)} polynomials")
        total = self.multiply(row[0], vector[0], plus=plus)
        return self.dot(row[1:], vector[1:], plus=total) if row[1:] else total

    def offset(self, f: Poly, amount: Factor, accumulate: Accumulate = Accumulate.ADD) -> Poly:
        """Adds to each coefficient."""
        self._require_wide("an offset")
        return self._accumulating("offset", f, accumulate, **self._number(amount, self.q))

    def filled(self, value: Factor, length: int | None = None, *, bound: int | None = None) -> Poly:
        """Every coefficient is `value`."""
        self._require_wide("a filled polynomial")
        self._on("offset", result := self._room(length, bound), d=result, **self._number(value, self.q))
        return result

    # Rounding and norms

    def rescale(self, f: Poly, numerator: int, denominator: int, *, ties_down: bool = False) -> Poly:
        """Each coefficient times a fraction whose denominator is a power of two, rounded to nearest."""
        bits = self.layout.coefficient_bits
        if denominator.bit_count() != 1 or denominator > 1 << bits:
            raise ProgramError(f"a denominator is a power of two up to 2^{bits}, not {denominator}")
        largest = rescale(f.slot.bound - 1, numerator, denominator, ties_down)
        if largest >= self.q or not 0 < numerator < 1 << bits:
            raise ProgramError(
                f"coefficients below {f.slot.bound}, times {numerator}/{denominator}, do not fit"
            )
        if f.slot.bound <= 2:
            return self.scale(f, largest)
        if not self.layout.narrow and numerator >= (limit := self.profile.wide_shift_limit):
            raise ProgramError(f"profile {self.profile.name} rescales wide lanes by numerators below {limit}")
        amount = denominator.bit_length() - 1
        if (missing := self.profile.least_shift - amount) > 0:
            if (f.slot.bound - 1) << missing >= self.q:
                raise ProgramError(
                    f"profile {self.profile.name} cannot divide such coefficients by {denominator}"
                )
            f, amount = f * (1 << missing), amount + missing
        return self._elementwise("shift", largest + 1, a=f, value=numerator, amount=amount, down=ties_down)

    def bucket(self, f: Poly, buckets: int) -> Poly:
        """Compress, or HighBits: see `spec.modular.bucket`."""
        if not 0 < buckets <= self.q:
            raise ProgramError(f"the modulus {self.q} cannot be cut into {buckets} buckets")
        return self._elementwise("divide", buckets, a=f, value=buckets)

    def use_hint(self, hints: Poly, row: int, f: Poly, buckets: int) -> Poly:
        """UseHint, with a row of `decode_hint`'s result."""
        self._require_wide("a hint")
        self._whole("a hint", hints, f)
        if not (0 < buckets < min(64, self.q) and 0 <= row < 8 and self.q % 2):
            raise ProgramError("a hint needs an odd modulus, fewer than 64 buckets and a row below 8")
        return self._elementwise("hint", buckets, a=f, c=hints, amount=row, value=2 * buckets)

    def below(self, f: Poly, bound: int, *, otherwise: Flag) -> Poly:
        """`f` again, having set the flag unless its infinity norm is below the bound."""
        self._require_wide("a norm")
        if not 0 < bound <= self.q // 2:
            raise ProgramError(f"a norm's bound is from 1 to {self.q // 2}, not {bound}")
        return self._elementwise("limit", a=f, value=bound, flag=otherwise)

    def compare(
        self, f: Poly, threshold: int | Index, *, times: Register | None = None, plus: Poly | None = None
    ) -> Poly:
        """1 for each coefficient that is below the threshold, and -1 for the others. Coefficients count from
        0 to q - 1."""
        self._require_wide("a comparison")
        factor = self._number(times, self.q) if times else {}
        return self._accumulating("compare", plus, Accumulate.ADD, a=f, value=threshold, ones=1, **factor)

    def magnitude(self, f: Poly, *, plus: Poly | None = None) -> Poly:
        """Each coefficient's distance from 0."""
        self._require_wide("a magnitude")
        half = self.q // 2 + 1
        return self._accumulating(
            "compare", plus, Accumulate.ADD, bound=None if plus else half, a=f, value=half
        )

    # Bits

    def bitwise(self, f: Poly, operation: Bitwise, number: Factor) -> Poly:
        """On each coefficient, and then modulo q."""
        self._require_wide("a bitwise operation")
        operands = self._number(number, 1 << WORD_BITS)
        bound = (
            min(f.slot.bound, operands.get("value", self.q) + 1, self.q) if operation == Bitwise.AND else None
        )
        return self._elementwise("logic", bound, c=f, bitwise=operation, **operands)

    def reduce(self, f: Poly) -> Poly:
        """For a polynomial from a larger modulus."""
        return f if f.slot.bound <= self.q else self.bitwise(f, Bitwise.AND, -1)

    def bits(self, f: Poly, lowest: int, count: int = WORD_BITS) -> Poly:
        """So many bits of each coefficient, shifted down."""
        kept = self.bitwise(f, Bitwise.AND, (1 << count) - 1 << lowest)
        return self.rescale(kept, 1, 1 << lowest) if lowest else kept

    def reverse_bits(self, f: Poly, width: int) -> Poly:
        self._require_wide("a bitwise operation")
        if not f.slot.bound <= 1 << width <= self.q:
            raise ProgramError(
                f"coefficients below {f.slot.bound} cannot be reversed in {width} bits, modulo {self.q}"
            )
        return self._elementwise("reverse", 1 << width, c=f, amount=WORD_BITS - width)

    # Changing a polynomial in place

    def _changed(self, f: Poly, bound: int) -> None:
        if bound > f.slot.bound:
            raise ProgramError(
                f"coefficients below {f.slot.bound} cannot be replaced by larger ones; use `f * 1`"
            )
        self._twisted = {key: value for key, value in self._twisted.items() if key[0] is not f.slot}

    def assign(self, f: Poly, value: Poly) -> None:
        """Overwrites `f`, which is how a loop carries a polynomial to its next round."""
        if len(f) != len(value):
            raise ProgramError(f"{len(value)} coefficients cannot take the place of {len(f)}")
        if value.slot is f.slot and value.start != f.start:
            value = value * 1
        self._changed(f, value.slot.bound)
        self._on("scale", f, value.start, d=f, a=value, value=1)

    def join(self, parts: Sequence[Poly]) -> Poly:
        """One after another."""
        whole, start = self._room(sum(map(len, parts)), max(f.slot.bound for f in parts)), 0
        for part in parts:
            self.assign(whole[start : (start := start + len(part))], part)
        return whole

    # Single coefficients, and scalar registers

    def _at(self, mnemonic: str, f: Poly, index: int | Index, register: Register) -> None:
        low, high = extremes(index)
        if low < 0 or high >= len(f):
            raise ProgramError(f"a polynomial of {len(f)} has no coefficient {low if low < 0 else high}")
        slot: dict[str, Any] = {"a" if mnemonic == "get" else "d": f}
        self._on(mnemonic, None, value=index + f.start, **slot, **self._naming(register))

    def coefficient(self, f: Poly, index: int | Index, *, into: Register | None = None) -> Register:
        """f[index]. Without `into` it is in a spare register, and must be used at once."""
        self._at("get", f, index, register := into or self.spare_register())
        return register

    def set_coefficient(self, f: Poly, index: int | Index, register: Register) -> None:
        """f[index] = the register, modulo q."""
        self._changed(f, self.q)
        self._at("put", f, index, register)

    def copy_coefficient(self, f: Poly, place: int | Index, g: Poly, index: int | Index) -> None:
        """f[place] = g[index]."""
        self._changed(f, g.slot.bound)
        self._at("put", f, place, self.coefficient(g, index))

    def scale_by_coefficient(self, f: Poly, g: Poly, index: int | Index, *, plus: Poly | None = None) -> Poly:
        """f * g[index]."""
        return self.scale(f, self.coefficient(g, index), plus=plus)

    def inner_product(
        self, left: Sequence[Poly], right: Sequence[Poly], *, into: Register | None = None
    ) -> Register:
        """The sum of the products of all their coefficients, modulo q, in a register as for `coefficient`."""
        self._require_wide("an inner product")
        if len(left) != len(right) or not left:
            raise ProgramError(f"there is no inner product of {len(left)} and {len(right)} polynomials")
        naming = self._naming(register := into or self.spare_register())
        naming["extra"]["total"] = self._total
        for remaining, (f, g) in zip(reversed(range(len(left))), zip(left, right, strict=True), strict=True):
            place, operands = self._aligned({"a": f, "c": g})
            self._on("dot", place, keep=remaining > 0, **operands, **naming)
        return register

    def total(self, f: Poly, *, into: Register | None = None) -> Register:
        """The sum of the coefficients, modulo q."""
        return self.inner_product([f], [self.filled(1, len(f))], into=into)

    def compute(
        self, register: Register, operator: Operator, number: Factor | Index, *, nonzero: Flag | None = None
    ) -> Register:
        """register = register `operator` number, modulo 2^24. Sets the flag unless that is 0."""
        self._require_wide("a register's arithmetic")
        operands = self._naming(register)
        if isinstance(number, Register):
            operands["extra"]["other"] = number
            operands |= {"with_other": 1, "other": number.number}
        else:
            operands["value"] = number if isinstance(number, Index) else number % (1 << WORD_BITS)
        self._on("compute", None, operator=operator, flag=nonzero, **operands)
        return register

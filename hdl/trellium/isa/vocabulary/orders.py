"""Moving coefficients about, and what is built on that."""

from collections.abc import Sequence
from itertools import chain

from ..graph import Register
from ..profile import WORD_BITS
from ..table import GROUP, ProgramError
from .arithmetic import Arithmetic
from .ring import Poly

# Every magnitude under any other modulus is at most half of this one.
LARGEST_MODULUS = (1 << WORD_BITS) - 1


class Orders(Arithmetic):
    def _pick(self, into: Poly, f: Poly, odds: int, **operands: int) -> None:
        self._require_wide("moving coefficients")
        self._on("pick", into, f.start, d=into, a=f, evens=1 - odds, odds=odds, **operands)

    def deal(self, parts: Sequence[Poly], hands: int) -> list[list[Poly]]:
        """Deals out the parts' coefficients, in turn. Each hand is whole polynomials, and then any rest.

        `hands` is a power of two, and every part but the last is whole.
        """
        if hands == 1:
            return [list(parts)]
        if hands.bit_count() != 1 or any(len(f) % (2 * GROUP) for f in parts):
            raise ProgramError(f"{sum(map(len, parts))} coefficients cannot be dealt into {hands} slices")
        self._whole("each part but the last", *parts[:-1])
        halves: list[list[Poly]] = [[], []]
        for start in range(0, len(parts), 2):
            pair = parts[start : start + 2]
            for odds, half in enumerate(halves):
                half.append(self._room(sum(map(len, pair)) // 2, max(f.slot.bound for f in pair)))
                for into, f in zip(half[-1].pieces(self.n // 2), pair, strict=True):
                    self._pick(into, f, odds)
        return list(chain(*zip(*(self.deal(half, hands // 2) for half in halves), strict=True)))

    def reverse_order(self, f: Poly) -> Poly:
        """Coefficient i goes to the place whose number has i's bits in reverse."""
        self._whole("bit reversal", f)
        lanes = self.profile.lanes
        if not 2 <= lanes <= self.n // GROUP:
            raise ProgramError(f"{lanes} lanes cannot reverse the order of {self.n} coefficients")
        # Reading the rows in reversed order leaves only the bits that number the lanes to be dealt out.
        for level in range(self.profile.log_lanes):
            result = self._room(bound=f.slot.bound)
            for into, block in zip(*(g.pieces(self.n >> level) for g in (result, f)), strict=True):
                for odds, half in enumerate(into.pieces(len(into) // 2)):
                    self._pick(half, block, odds, reversed=level == 0)
            f = result
        return f

    def times_x(self, f: Poly, *, cyclic: bool = False) -> Poly:
        """Modulo X^n + 1, or if `cyclic` X^n - 1."""
        self._require_wide("moving coefficients")
        self._whole("a shift", f)
        result = self._elementwise("slide", a=f)
        if not cyclic:
            self.copy_coefficient(result, 0, f[-GROUP:] * -1, GROUP - 1)
        return result

    def largest_magnitude(self, f: Poly, *, into: Register | None = None) -> Register:
        """The infinity norm, in constant time."""
        self._whole("a norm", f)
        f = self.magnitude(f)

        def larger(x: Poly, y: Poly) -> Poly:
            return self.rescale(self.magnitude(x - y, plus=x) + y, 1, 2)

        with self.modulo(LARGEST_MODULUS):
            while len(f) > GROUP:
                f = larger(*f.pieces(len(f) // 2))
            for _ in range(GROUP.bit_length() - 1):
                (evens,), (odds,) = self.deal([self.join([f, f])], 2)
                f = larger(evens, odds)
            return self.coefficient(f, 0, into=into)

"""Products with no transform, where one factor is small or sparse."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..graph import Block, Bytes, Flag, Storage
from ..hashes import Hash
from ..profile import WORD_BITS, Profile
from ..table import (
    DENSE_SUM_BITS,
    FACTOR_BITS,
    GROUP,
    SMALL_OFFSET,
    SPARSE_SUM_BITS,
    TERM_BYTES,
    Accumulate,
    Feed,
    ProgramError,
)
from .ring import Poly
from .samplers import Samplers

Addend = Poly | Callable[[], Poly] | None


@dataclass(frozen=True, eq=False)
class SmallFactor:
    """The polynomial u that the convolver holds. It lasts until the next one, or a loop's edge."""

    program: Convolution
    terms: int | None
    block: Block

    def times(self, v: Poly, *, plus: Addend = None, cyclic: bool = False) -> Poly:
        """u * v + plus, modulo X^n + 1, or if `cyclic` X^n - 1. `plus` may be a function that makes it, whose
        work then runs beside the product."""
        return self.program._times(self, v, plus, cyclic)


class Convolution(Samplers):
    """A coefficient or a position that is too large ends the program with `CHECK_FAILED`."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._convolver: dict[str, Storage] = {"convolver": Storage()}
        self._too_large = Flag()
        self._held: SmallFactor | None = None
        self._multiplying = False

    def _feed(self, kind: Feed, f: Poly, value: int = 0) -> None:
        if self._multiplying:
            raise ProgramError("a `plus` cannot use the convolver, which is at work meanwhile")
        self._require_wide("a convolution")
        flag = self._too_large
        self._on("feed", f, extra=self._convolver, c=self.reduce(f), kind=kind, value=value, flag=flag)

    def small_factor(self, u: Poly) -> SmallFactor:
        """For coefficients from -31 to 31."""
        self._whole("a convolution", u)
        if self.q < 2 * SMALL_OFFSET:
            raise ProgramError(f"a small factor needs a modulus of at least {2 * SMALL_OFFSET}, not {self.q}")
        self._feed(Feed.SMALL, u, SMALL_OFFSET)
        self._held = SmallFactor(self, None, self.blocks[-1])
        return self._held

    def sparse_factor(self, terms: Bytes, masks: Hash) -> SmallFactor:
        """For a list of little-endian numbers of 2 bytes: twice a position, plus 1 for minus. `masks` seeds
        the countermeasures, so it should be of something secret and fresh."""
        count, rest = divmod(len(terms), TERM_BYTES)
        if rest or not GROUP <= count < self.n:
            raise ProgramError(
                f"a list has from {GROUP} to {self.n - 1} terms of {TERM_BYTES} bytes, not {len(terms)} bytes"
            )
        length = count + -count % GROUP
        padded = replace(terms, length=TERM_BYTES * length)
        terms.region.length = max(terms.region.length, padded.offset + len(padded))
        with self.modulo(1 << 8 * TERM_BYTES):
            self._feed(Feed.SEED, self.decode(masks, 8, length=GROUP))
            words = self.decode(padded, 8 * TERM_BYTES, length=length)
            if length > count:
                words = self.multiply(words, self.polynomial([k < count for k in range(self.n)])[:length])
            self._feed(Feed.TERMS, words)
        self._held = SmallFactor(self, count, self.blocks[-1])
        return self._held

    def _limb_bits(self, u: SmallFactor) -> int:
        """The widest part of v whose sums are exact, or wrap round by a multiple of q."""
        bits, norm = (SPARSE_SUM_BITS, u.terms) if u.terms else (DENSE_SUM_BITS, self.n * (SMALL_OFFSET - 1))
        largest = ((1 << bits - 1) - 1) // norm
        return FACTOR_BITS if (1 << bits) % self.q == 0 else min(FACTOR_BITS, (largest + 1).bit_length() - 1)

    def _times(self, u: SmallFactor, v: Poly, plus: Addend, cyclic: bool) -> Poly:
        passed = self.blocks[self.blocks.index(u.block) : -1]
        if u is not self._held or any([x.mnemonic for x in block.closing] != ["modulus"] for block in passed):
            raise ProgramError("a small or sparse factor lasts only until the next one, or a loop's edge")
        self._whole("a convolution", v)
        v, step = self.reduce(v), self._limb_bits(u)
        places = range(0, max((v.slot.bound - 1).bit_length(), 1), step)
        for place in places:
            self._feed(Feed.FACTOR, v if len(places) == 1 else self.bits(v, place, step))
            operands = {"sparse": 1, "value": u.terms} if u.terms else {}
            self._on("convolve", None, extra=self._convolver, cyclic=cyclic, **operands)
            self.check(self._too_large, declassify=True)
            if callable(plus):
                self._multiplying = True
                plus, self._multiplying = plus(), False
            plus = self.scale(self._sums(None), 1 << place, plus=plus) if place else self._sums(plus)
        assert isinstance(plus, Poly)
        return plus

    def _sums(self, plus: Poly | None) -> Poly:
        self._whole("a convolution", *[plus] if plus else [])
        added: dict[str, Any] = {"c": self.reduce(plus), "accumulate": Accumulate.ADD} if plus else {}
        self._on("collect", None, extra=self._convolver, d=(low := self._room()), **added)
        if (1 << WORD_BITS) % self.q == 0:
            return low
        self._on("collect", None, extra=self._convolver, d=(high := self._room()), high=1)
        return self.scale(high, 1 << WORD_BITS, plus=low) - (1 << DENSE_SUM_BITS - 1)

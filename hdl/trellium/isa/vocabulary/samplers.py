"""Polynomials drawn from a hash, or from its bytes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce
from operator import add

from ..graph import Bytes
from ..hashes import Hash
from ..profile import HALF_BITS, WORD_BITS
from ..table import ARRAY_BYTES, DRAW_BYTES, DRAWS, DROP, STREAM_BYTES, TERM_BYTES, Map, ProgramError, Sign
from .codecs import Codecs, Source
from .ring import Poly

MAX_ETA = 32


class Samplers(Codecs):
    """The time of a sampler that rejects shows which fields it rejected, so a secret source must be
    declassified. Such a sampler finds zeros after the last of its `Bytes`."""

    def _rejecting(self, source: Source, declassify: bool) -> None:
        if isinstance(source, Sequence):
            for each in source:
                self._rejecting(each, declassify)
        elif not declassify and not (isinstance(source, Bytes) and source.public):
            storage = source.message if isinstance(source, Hash) else source.region
            self.require_public(storage, "the time that rejection sampling takes")

    def uniform(
        self,
        source: Source,
        width: int | None = None,
        *,
        bound: int | None = None,
        length: int | None = None,
        declassify: bool = False,
    ) -> Poly:
        """SampleNTT: fields of `width` bits, cut to the bound's length, that are below it. The bound is q by
        default. In wide lanes it may be a multiple of q, and the fields are then reduced."""
        bound = self.q if bound is None else bound
        bits = (bound - 1).bit_length()
        width = bound.bit_length() if width is None else width
        scaled = bound % self.q == 0 and bound < 1 << WORD_BITS and not self.layout.narrow
        if not (2 <= bound <= self.q or scaled) or not 0 <= width - bits < 1 << DROP.width:
            raise ProgramError(f"cannot sample below {bound}, modulo {self.q}, from fields of {width} bits")
        self._rejecting(source, declassify)
        return self.reduce(
            self._unpack(source, width, bound, length, map=Map.REJECT, value=bound, drop=width - bits)
        )

    def bounded(
        self, source: Bytes | Hash, eta: int, width: int, *, bits: int | None = None, declassify: bool = False
    ) -> Poly:
        """Uniform from -eta to eta: eta less each field that is at most twice eta. Only the low `bits` of a
        field count."""
        self._require_wide("a centred field")
        bits = width if bits is None else bits
        if not (0 <= 2 * eta < min(self.q, 1 << bits) and 0 <= width - bits < 1 << DROP.width):
            raise ProgramError(f"cannot sample up to {eta}, modulo {self.q}, from {bits} of {width} bits")
        self._rejecting(source, declassify)
        return self._unpack(source, width, self.q, map=Map.BOUNDED, value=eta, drop=width - bits)

    def small(self, source: Hash, eta: int, *, declassify: bool = False) -> Poly:
        """RejBoundedPoly."""
        self._require_wide("a small coefficient")
        if eta not in (2, 4) or self.q <= 2 * eta:
            raise ProgramError(f"eta must be 2 or 4, and below half the modulus, not {eta}")
        self._rejecting(source, declassify)
        return self._unpack(source, 4, self.q, map=Map.SMALL, value=eta)

    def binomial(self, source: Source, eta: int, *, length: int | None = None) -> Poly:
        """SamplePolyCBD. An eta too large for one field takes a hash, and sums several polynomials of it."""
        most = self.layout.coefficient_bits // 2
        if not 0 < eta < min(self.q, 1 + (most if isinstance(source, Bytes) else MAX_ETA)):
            raise ProgramError(
                f"eta must be below the modulus {self.q}, and at most {MAX_ETA} from a hash, not {eta}"
            )
        etas = (min(most, left) for left in range(eta, 0, -most))
        return reduce(add, [self._unpack(source, 2 * k, self.q, length, map=Map.BINOMIAL) for k in etas])

    def in_ball(self, source: Hash, tau: int, *, declassify: bool = False) -> Poly:
        """SampleInBall. Its time and its addresses show the result, so the source must be public."""
        self._require_positions(tau, 64)
        if not declassify:
            self.require_public(source.message, "the positions of a ball")
        array = self.new_bytes(ARRAY_BYTES)
        self.emit("ball", source.output(final=True), address=array, weight=tau)
        return self.decode_centred(array, 8, 1)

    # Ternary

    def _draw(self, steps: Sequence[tuple[Hash, int, Sign, int]], declassify: bool, terms: int = 0) -> Bytes:
        """Each step is a source, the weight to reach, the sign, and the most draws. The result has the array,
        the count, and any terms."""
        self._require_wide("a ternary polynomial")
        room = self.new_bytes(self.n + STREAM_BYTES + (TERM_BYTES * terms + 1 if terms else 0))
        for number, (source, weight, sign, draws) in enumerate(steps):
            if not (0 <= weight < self.n and self.q > 2 and 0 <= draws < 1 << DRAWS.width):
                raise ProgramError(f"cannot give {weight} of {self.n} coefficients a sign, modulo {self.q}")
            self._rejecting(source, declassify)
            operands = {"value": weight, "sign": sign, "draws": draws, "resume": number > 0}
            operands |= {"listed": 1} if terms else {}
            self.emit("place", source.output(final=True), address=room, **operands).layout = self.layout
        return room

    def _place(self, steps: Sequence[tuple[Hash, int, Sign, int]], declassify: bool) -> Poly:
        return self._unpack(
            self._draw(steps, declassify).split(self.n)[0], 8, self.q, map=Map.CENTRE, value=1
        )

    def terms(self, source: Hash, weight: int, *, declassify: bool = False) -> Bytes:
        """`fixed_weight` as a list for `sparse_factor`."""
        room = self._draw([(source, weight, Sign.DRAWN, 0)], declassify, weight)
        return replace(room, offset=self.n + STREAM_BYTES, length=TERM_BYTES * weight)

    def fixed_weight(self, *sources: Hash, weight: int, declassify: bool = False) -> Poly:
        """`weight` coefficients are 1 or -1, at random. Each source but the last gives at most one block."""
        draws = [source.rate // DRAW_BYTES for source in sources[:-1]] + [0]
        return self._place(
            [(x, weight, Sign.DRAWN, most) for x, most in zip(sources, draws, strict=True)], declassify
        )

    def fixed_counts(
        self, first: Hash, second: Hash, *, plus: int, minus: int, declassify: bool = False
    ) -> Poly:
        """`plus` coefficients are 1, drawn from the first source, and `minus` are -1, from the second."""
        return self._place([(first, plus, Sign.PLUS, 0), (second, plus + minus, Sign.MINUS, 0)], declassify)

    def sparse(self, source: Bytes | Hash, bits: int) -> Poly:
        """A field of so many bits gives 1 if it is 0, -1 if it is 1, and otherwise 0. In constant time."""
        if not 0 < bits < HALF_BITS:
            raise ProgramError(f"a sparse coefficient is drawn from 1 to {HALF_BITS - 1} bits, not {bits}")
        with self.modulo(1 << HALF_BITS):
            fields = self.decode(source, bits)
            first, second = (self.count_reached([fields], bits, [least]) for least in (1, 2))
        return self.scale(first, -2, plus=second) + 1

    # By a table

    def count_reached(self, limbs: Sequence[Poly], limb_bits: int, thresholds: Sequence[int]) -> Poly:
        """How many of the thresholds each number reaches, in constant time. A number's limbs, the lowest
        first, are coefficients of the polynomials. It takes a pass for each limb of each threshold, but none
        for a threshold's leading limbs of all ones."""
        top = (1 << limb_bits) - 1
        if (len(limbs) > 1 and 2 * top + 4 >= self.q) or not 0 < 2 * len(thresholds) < self.q:
            raise ProgramError(
                f"the modulus {self.q} is too small for {len(thresholds)} thresholds or their limbs"
            )

        @cache
        def leading(place: int) -> Poly:
            """The limb plus 1, or 0 unless every higher limb is all ones."""
            if place == len(limbs) - 1:
                return limbs[place] + 1
            return self.multiply(
                self.count_reached([leading(place + 1)], limb_bits, [top + 1]), limbs[place] + 1
            )

        @cache
        def doubled(place: int, leads: bool, flipped: bool) -> Poly:
            twice = (leading(place) if leads else limbs[place]) * (-2 if flipped else 2)
            return twice + (2 * top + 3 if flipped else 1)

        # Sums of 1 for each threshold that a number is below, or if `flipped` that it reaches, and else -1.
        sums = {flipped: self.filled(0, len(limbs[0])) for flipped in (False, True)[: len(limbs)]}
        for threshold in thresholds:
            digits = [threshold >> limb_bits * place & top for place in range(len(limbs) - 1)]
            digits.append(threshold >> limb_bits * len(digits))
            while len(digits) > 1 and digits[-1] == top:
                digits.pop()
            leads = len(digits) < len(limbs)
            digits[-1] += leads
            # Each limb's comparison lends a borrow to the next, and turns its sense round.
            f, bound, flipped = leading(0) if leads and len(digits) == 1 else limbs[0], digits[0], False
            for place, digit in enumerate(digits[1:], 1):
                flipped = not flipped
                f = self.compare(f, bound, plus=doubled(place, leads and place == len(digits) - 1, flipped))
                bound = 2 * (top + 2 - digit) if flipped else 2 * digit + 2
            sums[flipped] = self.compare(f, bound, plus=sums[flipped])
        balance = sums[True] - sums[False] if len(sums) > 1 else sums[False] * -1
        count = self.rescale(balance + len(thresholds), 1, 2)
        count.slot.bound = len(thresholds) + 1
        return count

    def with_signs(self, magnitudes: Poly, minus: Poly) -> Poly:
        """Negated where `minus` is 1."""
        return self.scale(self.multiply(minus, magnitudes), -2, plus=magnitudes)

    def gaussian(self, source: Hash, table: Sequence[int], precision: int) -> Poly:
        """By a cumulative table, in constant time: how many of its entries a random number of `precision`
        bits exceeds, with a random sign. It draws a polynomial for each 22 bits, lowest first, then the
        signs."""
        bits, q = WORD_BITS - 2, self.q
        if precision < 1 or not table or min(table) < 0 or max(table) >> precision or 2 * len(table) >= q:
            raise ProgramError(f"a table has from 1 to {(q - 1) // 2} entries, each of {precision} bits")
        with self.modulo((1 << WORD_BITS) - 1):
            limbs = [self.decode(source, min(bits, left)) for left in range(precision, 0, -bits)]
            magnitudes = self.count_reached(limbs, bits, [entry + 1 for entry in table])
        return self.with_signs(magnitudes, self.decode(source, 1))

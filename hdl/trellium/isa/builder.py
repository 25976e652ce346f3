"""The program builder. A scheme says what to compute; slots, banks and order are chosen here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..spec import keccak
from ..spec.codec import byte_encode
from ..spec.modular import rescale
from ..spec.ntt import Ring
from .buffers import Input, Output
from .emitter import Emitter, Index, extremes
from .graph import Block, Bytes, Flag, Node, Slot, Storage
from .hashes import Hash, Nonce, Part
from .image import BufferSpec, Image
from .link import link
from .profile import Profile
from .registers import BUFFERS, LENGTH_BITS
from .rings import RingLayout, built_in_tables
from .table import ARRAY_BYTES, DROP, LIST_BYTES, STREAM_BYTES, Accumulate, Map, ProgramError, Sink, Spread

__all__ = ["Bytes", "Flag", "Hash", "Index", "Input", "Nonce", "Output", "Poly", "Program"]


@dataclass(frozen=True)
class Poly:
    """A polynomial in the core. `+` and `-` are the ring's, and `*` is by an integer."""

    program: "Program"
    slot: Slot

    def __add__(self, other: "Poly") -> "Poly":
        return self.program.scale(other, 1, plus=self)

    def __sub__(self, other: "Poly") -> "Poly":
        return self.program.scale(other, 1, plus=self, accumulate=Accumulate.SUBTRACT)

    def __mul__(self, factor: int) -> "Poly":
        return self.program.scale(self, factor)

    __rmul__ = __mul__


class Program(Emitter):
    """Records what a scheme asks for, and `build`s it for a profile. Errors are `ProgramError`s."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.buffers: list[Input | Output] = []
        self._layout: RingLayout | None = None
        self._tables: dict[str, tuple[int, Storage]] = {}
        self._twisted: dict[tuple[Slot, Block], Poly] = {}

    def build(self) -> Image:
        for buffer in self.buffers:
            if isinstance(buffer, Output):
                buffer.require_written()
        setup = Block()
        if layout := self._layout:
            modulus = layout.modulus
            setup.closing = [
                Node(
                    "modulus", {"value": modulus.q, "shift": modulus.shift, "reciprocal": modulus.reciprocal}
                ),
                Node("ring", {"log_n": layout.log_n, "narrow": layout.narrow}),
            ]
        blocks = [setup, *self.blocks, Block(closing=[Node("halt", {})])]
        return link(blocks, [buffer.spec for buffer in self.buffers], self.profile, self._layout)

    # Buffers

    def _declare(self, name: str, length: int | None, output: bool) -> tuple[int, BufferSpec]:
        if len(self.buffers) + 1 == BUFFERS:
            raise ProgramError(f"a program has at most {BUFFERS - 1} buffers")
        if any(buffer.spec.name == name for buffer in self.buffers):
            raise ProgramError(f"two buffers are named {name}")
        if length is not None and not 0 < length < 1 << LENGTH_BITS:
            raise ProgramError(f"{name} must have from 1 to {(1 << LENGTH_BITS) - 1} bytes, not {length}")
        return len(self.buffers) + 1, BufferSpec(name, length or 0, output)

    def input(self, name: str, length: int | None = None, *, secret: bool = True) -> Input:
        """Without a length it is streamed: it can be of any length, and only be hashed."""
        self.buffers.append(buffer := Input(self, *self._declare(name, length, output=False), secret))
        return buffer

    def output(self, name: str, length: int | None = None) -> Output:
        """Without a length it is streamed, and only a hash can write it."""
        self.buffers.append(buffer := Output(self, *self._declare(name, length, output=True)))
        return buffer

    # Bytes

    def declassify(self, data: Bytes) -> Bytes:
        """The same bytes, which from here on may show in the timing."""
        return replace(data, public=True)

    def hash(self, function: keccak.HashFunction, *parts: Part, saved: Bytes | Input | None = None) -> Hash:
        return Hash(self, function, saved).absorb(*parts)

    def sha3_256(self, *parts: Part) -> Bytes:
        return self.hash(keccak.SHA3_256, *parts).read(32)

    def sha3_512(self, *parts: Part) -> Bytes:
        return self.hash(keccak.SHA3_512, *parts).read(64)

    def shake128(self, *parts: Part) -> Hash:
        return self.hash(keccak.SHAKE128, *parts)

    def shake256(self, *parts: Part) -> Hash:
        return self.hash(keccak.SHAKE256, *parts)

    def differs(self, computed: Sequence[Bytes], expected: Sequence[Bytes]) -> Flag:
        """Compares every byte. `computed` comes straight from `encode` or a hash, and is never stored."""
        flag = self.flag()
        self._require_same_words(computed, expected)
        for ours, theirs in zip(computed, expected, strict=True):
            self.redirect(ours, address=theirs, sink=Sink.COMPARE, flag=flag)
        return flag

    def select(self, flag: Flag, if_set: Bytes, if_clear: Bytes) -> Bytes:
        """One or the other, with no branch. `if_set` comes straight from `encode` or a hash. The result takes
        the place of `if_clear`, so a later use of that sees the result."""
        self._require_same_words([if_set], [if_clear])
        result = replace(if_clear, public=False)
        self.redirect(if_set, address=result, sink=Sink.IF_SET, flag=flag)
        return result

    def _require_same_words(self, left: Sequence[Bytes], right: Sequence[Bytes]) -> None:
        lengths = [[len(data) for data in side] for side in (left, right)]
        if lengths[0] != lengths[1] or any(length % STREAM_BYTES for length in lengths[0]):
            raise ProgramError(
                f"lengths {lengths[0]} and {lengths[1]} must be equal multiples of {STREAM_BYTES}"
            )

    # The ring

    def use_ring(self, ring: Ring) -> None:
        """Chooses the program's one ring, and loads its twiddles unless the profile has them built in."""
        if self._layout is not None or self.loops:
            raise ProgramError("a program chooses its ring once, outside any loop")
        self._layout = layout = RingLayout(ring, self.profile)
        built_in = built_in_tables(self.profile)
        if ring in built_in.places:
            self._tables = {name: (row, Storage()) for name, row in built_in.places[ring].items()}
        elif ring.zeta is not None:
            self._tables = {
                name: (row, Storage()) for name, row in layout.place_tables(built_in.rows).items()
            }
            width = ring.q.bit_length()
            for name, twiddles in layout.tables().items():
                row, table = self._tables[name]
                data = self.constant(byte_encode(twiddles, width))
                self.emit("twiddles", {"table": table}, table=row, address=data, width=width)

    @property
    def layout(self) -> RingLayout:
        if self._layout is None:
            raise ProgramError("call `use_ring` before working on polynomials")
        return self._layout

    @property
    def q(self) -> int:
        return self.layout.ring.q

    def _polynomial(self, mnemonic: str, bound: int | None = None, **operands: Any) -> Poly:
        slot = Slot(bound=self.q if bound is None else bound)
        slots = {name: value.slot for name, value in operands.items() if isinstance(value, Poly)}
        operands |= slots
        self.emit(mnemonic, d=slot, **operands)
        return Poly(self, slot)

    def _require_width(self, width: int) -> None:
        if not 0 < width <= self.layout.coefficient_bits:
            raise ProgramError(f"a field has from 1 to {self.layout.coefficient_bits} bits here, not {width}")

    # Between bytes and polynomials

    def _unpack(self, source: Bytes | Hash, width: int, bound: int, **operands: Any) -> Poly:
        self._require_width(width)
        if isinstance(source, Hash):
            if operands.get("flag"):
                raise ProgramError("only bytes, not a hash, can be checked for range")
            sponge = source.output(final=operands.get("map") in (Map.REJECT, Map.SMALL))
            return self._polynomial("sample", bound, extra=sponge, width=width, **operands)
        if len(source) * 8 != self.layout.ring.n * width:
            raise ProgramError(f"{self.layout.ring.n} fields of {width} bits are not {len(source)} bytes")
        return self._polynomial("decode", bound, address=source, width=width, **operands)

    def decode(self, source: Bytes | Hash, width: int, *, out_of_range: Flag | None = None) -> Poly:
        """ByteDecode. A field that reaches q is reduced, and sets the flag."""
        if 1 << width > 2 * self.q:
            raise ProgramError(f"a field of {width} bits can be more than twice the modulus {self.q}")
        return self._unpack(source, width, min(1 << width, self.q), flag=out_of_range)

    def decode_centred(
        self, source: Bytes | Hash, width: int, top: int, *, out_of_range: Flag | None = None
    ) -> Poly:
        """BitUnpack: `top` less each field. One that lands below `-top` sets the flag."""
        self._require_wide("a centred field")
        if max(1 << width, top + 1) > self.q:
            raise ProgramError(f"fields of {width} bits, taken off {top}, do not fit the modulus {self.q}")
        return self._unpack(source, width, self.q, map=Map.CENTRE, value=top, flag=out_of_range)

    def small(self, source: Hash, eta: int, *, declassify: bool = False) -> Poly:
        """RejBoundedPoly. The time shows which half-bytes were rejected, as in `uniform`."""
        self._require_wide("a small coefficient")
        if eta not in (2, 4) or self.q <= 2 * eta:
            raise ProgramError(f"eta must be 2 or 4, and below half the modulus, not {eta}")
        if not declassify:
            self.require_public(source.message, "the time that rejection sampling takes")
        return self._unpack(source, 4, self.q, map=Map.SMALL, value=eta)

    def in_ball(self, source: Hash, tau: int) -> Poly:
        """SampleInBall. Its time and its addresses show the result, so the source must be public."""
        self._require_positions(tau, 64)
        self.require_public(source.message, "the positions of a ball")
        array = self.new_bytes(ARRAY_BYTES)
        self.emit("ball", source.output(final=True), address=array, weight=tau)
        return self.decode_centred(array, 8, 1)

    def decode_hint(self, source: Input, omega: int, rows: int, *, malformed: Flag) -> Poly:
        """HintBitUnpack of the next bytes. Bit i of each coefficient is row i's hint."""
        array, positions = self._hint_bytes(omega, rows)
        source.read_into(positions)
        self.require_public(array.region, "the time that a hint takes to decode")
        self.emit("scatter", address=array, weight=omega, rows=rows, flag=malformed)
        return self.decode(array, 8)

    def encode_hint(self, rows: Sequence[Poly], omega: int, *, too_many: Flag) -> Bytes:
        """HintBitPack, with a hint at each odd coefficient."""
        array, positions = self._hint_bytes(omega, len(rows))
        for f, bitmap in zip(rows, array.split(*[ARRAY_BYTES // 8] * len(rows)), strict=False):
            self.emit("encode", d=f.slot, address=bitmap, width=1)
        self.emit("gather", address=array, weight=omega, rows=len(rows), flag=too_many)
        return positions

    def _hint_bytes(self, omega: int, rows: int) -> list[Bytes]:
        self._require_positions(omega, LIST_BYTES - 8)
        if not 0 < rows <= 8:
            raise ProgramError(f"a hint is for 1 to 8 polynomials, not {rows}")
        array, positions = self.new_bytes(ARRAY_BYTES + LIST_BYTES).split(ARRAY_BYTES)
        return [array, replace(positions, length=omega + rows)]

    def _require_positions(self, count: int, most: int) -> None:
        self._require_wide("a list of positions")
        if self.layout.ring.n != ARRAY_BYTES or not 0 < count <= most:
            raise ProgramError(
                f"a list has from 1 to {most} positions, in a ring of {ARRAY_BYTES} coefficients"
            )

    def _require_wide(self, what: str) -> None:
        if self.layout.narrow:
            raise ProgramError(f"{what} needs wide lanes, and {self.layout.ring} runs in narrow ones")

    def binomial(self, source: Bytes | Hash, eta: int) -> Poly:
        """SamplePolyCBD."""
        if eta >= self.q:
            raise ProgramError(f"eta must be below the modulus {self.q}, not {eta}")
        return self._unpack(source, 2 * eta, self.q, map=Map.BINOMIAL)

    def uniform(
        self, source: Hash, width: int | None = None, *, bound: int | None = None, declassify: bool = False
    ) -> Poly:
        """SampleNTT: fields of `width` bits, cut to the bound's length, that are below it. The bound is q by
        default. The time shows which fields were rejected, so a secret source must be declassified."""
        bound = self.q if bound is None else bound
        bits = (bound - 1).bit_length()
        width = bound.bit_length() if width is None else width
        if not 2 <= bound <= self.q or not 0 <= width - bits < 1 << DROP.width:
            raise ProgramError(f"cannot sample below {bound}, modulo {self.q}, from fields of {width} bits")
        if not declassify:
            self.require_public(source.message, "the time that rejection sampling takes")
        return self._unpack(source, width, bound, map=Map.REJECT, value=bound, drop=width - bits)

    def encode_low_bits(self, f: Poly, width: int) -> Bytes:
        """BitPack of what Power2Round leaves when it drops `width` bits, straight from the whole of `f`."""
        self._require_wide("a centred field")
        top = -(-self.q >> width) << width | 1 << width - 1
        if top >> self.layout.coefficient_bits:
            raise ProgramError(f"the modulus {self.q} leaves no room above it for {width} low bits")
        return self._encode(f, width, centred=1, value=top)

    def encode(self, f: Poly, width: int, *, top: int | None = None) -> Bytes:
        """ByteEncode, of each coefficient modulo 2^width. Given `top` it is BitPack, of `top` less each."""
        if top is None:
            return self._encode(f, width)
        self._require_wide("a centred field")
        return self._encode(f, width, centred=1, value=top % self.q)

    def _encode(self, f: Poly, width: int, **centred: Any) -> Bytes:
        self._require_width(width)
        result = self.new_bytes(self.layout.ring.n * width // 8)
        self.emit("encode", d=f.slot, address=result, width=width, **centred)
        return result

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
        return self._polynomial("shift", largest + 1, a=f, value=numerator, amount=amount, down=ties_down)

    def bucket(self, f: Poly, buckets: int) -> Poly:
        """Compress, or HighBits: see `spec.modular.bucket`."""
        if not 0 < buckets <= self.q:
            raise ProgramError(f"the modulus {self.q} cannot be cut into {buckets} buckets")
        return self._polynomial("divide", buckets, a=f, value=buckets)

    def use_hint(self, hints: Poly, row: int, f: Poly, buckets: int) -> Poly:
        """UseHint, with a row of `decode_hint`'s result."""
        self._require_wide("a hint")
        if not (0 < buckets < min(64, self.q) and 0 <= row < 8 and self.q % 2):
            raise ProgramError("a hint needs an odd modulus, fewer than 64 buckets and a row below 8")
        return self._polynomial("hint", buckets, a=f, c=hints, amount=row, value=2 * buckets)

    def below(self, f: Poly, bound: int, *, otherwise: Flag) -> Poly:
        """`f` again, having set the flag unless its infinity norm is below the bound."""
        self._require_wide("a norm")
        if not 0 < bound <= self.q // 2:
            raise ProgramError(f"a norm's bound is from 1 to {self.q // 2}, not {bound}")
        return self._polynomial("limit", a=f, value=bound, flag=otherwise)

    def compress(self, f: Poly, d: int) -> Bytes:
        """ByteEncode_d(Compress_d(f))."""
        return self.encode(self.bucket(f, 1 << d), d)

    def decompress(self, data: Bytes, d: int) -> Poly:
        """Decompress_d(ByteDecode_d(data))."""
        return self.rescale(self.decode(data, d), self.q, 1 << d)

    # Arithmetic

    def _with_table(self, mnemonic: str, f: Poly, **operands: Any) -> Poly:
        if mnemonic not in self._tables:
            raise ProgramError(f"{self.layout.ring} has no root of unity, so it has no transform")
        row, table = self._tables[mnemonic]
        return self._polynomial(mnemonic, extra={"table": table}, a=f, table=row, **operands)

    def ntt(self, f: Poly) -> Poly:
        return self._with_table("ntt", f, c=Slot())

    def intt(self, f: Poly) -> Poly:
        return self._with_table("intt", f, c=Slot())

    def _accumulating(
        self, mnemonic: str, plus: Poly | None, accumulate: Accumulate, **operands: Any
    ) -> Poly:
        return self._polynomial(mnemonic, c=plus, accumulate=accumulate if plus else None, **operands)

    def scale(
        self, f: Poly, factor: int, *, plus: Poly | None = None, accumulate: Accumulate = Accumulate.ADD
    ) -> Poly:
        return self._accumulating("scale", plus, accumulate, a=f, value=factor % self.q)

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

    # Changing a polynomial in place

    def _changed(self, f: Poly, bound: int) -> None:
        if bound > f.slot.bound:
            raise ProgramError(
                f"coefficients below {f.slot.bound} cannot be replaced by larger ones; use `f * 1`"
            )
        self._twisted = {key: value for key, value in self._twisted.items() if key[0] is not f.slot}

    def assign(self, f: Poly, value: Poly) -> None:
        """Overwrites `f`, which is how a loop carries a polynomial to its next round."""
        self._changed(f, value.slot.bound)
        self.emit("scale", d=f.slot, a=value.slot, value=1)

    def _get(self, f: Poly, index: int | Index) -> dict[str, Storage]:
        self._require_coefficient(index)
        self.emit("get", {"scalar": self.scalar}, a=f.slot, value=index)
        return {"scalar": self.scalar}

    def _require_coefficient(self, index: int | Index) -> None:
        low, high = extremes(index)
        if low < 0 or high >= self.layout.ring.n:
            raise ProgramError(
                f"a polynomial of {self.layout.ring.n} has no coefficient {low if low < 0 else high}"
            )

    def copy_coefficient(self, f: Poly, place: int | Index, g: Poly, index: int | Index) -> None:
        """f[place] = g[index]."""
        self._require_coefficient(place)
        self._changed(f, g.slot.bound)
        self.emit("put", self._get(g, index), d=f.slot, value=place)

    def scale_by_coefficient(self, f: Poly, g: Poly, index: int | Index, *, plus: Poly | None = None) -> Poly:
        """f * g[index]."""
        return self._accumulating("scale", plus, Accumulate.ADD, extra=self._get(g, index), a=f, scalar=1)

"""Between bytes and polynomials."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...spec.codec import byte_encode
from ..buffers import Input
from ..graph import Bytes, Flag
from ..hashes import Hash
from ..table import (
    ARRAY_BYTES,
    GROUP,
    LIST_BYTES,
    REJECTING_MAPS,
    STREAM_BITS,
    STREAM_BYTES,
    Bitwise,
    Map,
    ProgramError,
)
from .orders import Orders
from .ring import Poly

# Several hashes each give an equal share of the coefficients.
Source = Bytes | Hash | Sequence[Hash]


class Codecs(Orders):
    """With a `length`, the result is a slice of so many coefficients. Slices that `start` alike need no move
    to be multiplied or joined."""

    def _require_fields(self, count: int, width: int) -> None:
        if not 0 < width <= self.layout.coefficient_bits:
            raise ProgramError(f"a field has from 1 to {self.layout.coefficient_bits} bits here, not {width}")
        if count * width % STREAM_BITS:
            raise ProgramError(f"{count} fields of {width} bits are not a multiple of {STREAM_BYTES} bytes")

    def _unpack(
        self,
        source: Source,
        width: int,
        bound: int,
        length: int | None = None,
        start: int = 0,
        **operands: Any,
    ) -> Poly:
        result, sources = (
            self._room(length, bound, start),
            source if isinstance(source, Sequence) else [source],
        )
        if not sources or len(result) % len(sources):
            raise ProgramError(f"{len(sources)} sources cannot share {len(result)} coefficients")
        for piece, each in zip(result.pieces(len(result) // len(sources)), sources, strict=True):
            self._unpack_into(piece, each, width, **operands)
        return result

    def _unpack_into(self, result: Poly, source: Bytes | Hash, width: int, **operands: Any) -> None:
        rejects = operands.get("map") in REJECTING_MAPS
        self._require_fields(len(result), width)
        operands |= {"d": result, "width": width}
        if isinstance(source, Hash):
            if operands.get("flag"):
                raise ProgramError("only bytes, not a hash, can be checked for range")
            self._on("sample", result, extra=source.output(final=rejects), **operands)
        elif rejects and len(source) % STREAM_BYTES == 0:
            self._on("decode", result, extent=len(source) // STREAM_BYTES, address=source, **operands)
        elif rejects:
            raise ProgramError(f"rejection takes a multiple of {STREAM_BYTES} bytes, not {len(source)}")
        elif len(source) * 8 == len(result) * width:
            self._on("decode", result, address=source, **operands)
        else:
            raise ProgramError(f"{len(result)} fields of {width} bits are not {len(source)} bytes")

    def decode(
        self,
        source: Bytes | Hash,
        width: int,
        *,
        length: int | None = None,
        start: int = 0,
        out_of_range: Flag | None = None,
    ) -> Poly:
        """ByteDecode. A field that reaches q is reduced, and sets the flag."""
        if 1 << width > 2 * self.q:
            raise ProgramError(f"a field of {width} bits can be more than twice the modulus {self.q}")
        return self._unpack(source, width, min(1 << width, self.q), length, start, flag=out_of_range)

    def decode_centred(
        self, source: Bytes | Hash, width: int, top: int, *, out_of_range: Flag | None = None
    ) -> Poly:
        """BitUnpack: `top` less each field. One that lands below `-top` sets the flag."""
        self._require_wide("a centred field")
        if max(1 << width, top + 1) > self.q:
            raise ProgramError(f"fields of {width} bits, taken off {top}, do not fit the modulus {self.q}")
        return self._unpack(source, width, self.q, map=Map.CENTRE, value=top, flag=out_of_range)

    def decode_signed(self, source: Bytes, width: int) -> Poly:
        """Fields in two's complement."""
        half = 1 << width - 1
        return self.bitwise(self.decode(source, width), Bitwise.XOR, half) - half

    def polynomial(self, coefficients: Sequence[int]) -> Poly:
        """Public coefficients that travel with the program."""
        width = self.q.bit_length()
        return self.decode(self.constant(byte_encode([x % self.q for x in coefficients], width)), width)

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
            self._encode(f, 1, bitmap)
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

    def encode_low_bits(self, f: Poly, width: int) -> Bytes:
        """BitPack of what Power2Round leaves when it drops `width` bits, straight from the whole of `f`."""
        self._require_wide("a centred field")
        top = -(-self.q >> width) << width | 1 << width - 1
        if top >> self.layout.coefficient_bits:
            raise ProgramError(f"the modulus {self.q} leaves no room above it for {width} low bits")
        return self._encode(f, width, centred=1, value=top)

    def encode(self, f: Poly, width: int, *, top: int | None = None, into: Bytes | None = None) -> Bytes:
        """ByteEncode, of each coefficient modulo 2^width. Given `top` it is BitPack, of `top` less each."""
        if top is None:
            return self._encode(f, width, into)
        self._require_wide("a centred field")
        return self._encode(f, width, into, centred=1, value=top % self.q)

    def encode_signed(self, f: Poly, width: int) -> Bytes:
        """In two's complement, for coefficients that fit."""
        if 2 << width > self.q:
            raise ProgramError(f"the modulus {self.q} has no room for signed fields of {width} bits")
        return self.encode(f + (1 << width), width)

    def _encode(self, f: Poly, width: int, into: Bytes | None = None, **centred: Any) -> Bytes:
        self._require_fields(len(f), width)
        result = into or self.new_bytes(len(f) * width // 8)
        if len(result) * 8 != len(f) * width:
            raise ProgramError(f"{len(f)} fields of {width} bits are not {len(result)} bytes")
        self._on("encode", f, d=f, address=result, width=width, **centred)
        return result

    def compress(self, f: Poly, d: int) -> Bytes:
        """ByteEncode_d(Compress_d(f))."""
        return self.encode(self.bucket(f, 1 << d), d)

    def decompress(self, data: Bytes, d: int, *, length: int | None = None, start: int = 0) -> Poly:
        """Decompress_d(ByteDecode_d(data))."""
        return self.rescale(self.decode(data, d, length=length, start=start), self.q, 1 << d)

    def _reverse_each_byte(self, data: Bytes) -> Bytes:
        room = self.new_bytes(len(data) + -len(data) % GROUP)
        for start in range(0, len(room), self.n):
            length = min(self.n, len(room) - start)
            old, new = (replace(x, offset=x.offset + start, length=length) for x in (data, room))
            self.encode(self.reverse_bits(self.decode(old, 8, length=length), 8), 8, into=new)
        data.region.length = max(data.region.length, data.offset + len(room))
        return replace(room, length=len(data))

    def decode_big_endian(self, data: Bytes, width: int) -> Poly:
        """As FrodoKEM packs: each field and each byte has its highest bit first."""
        fields = self.decode(self._reverse_each_byte(data), width, length=len(data) * 8 // width)
        return self.reverse_bits(fields, width)

    def encode_big_endian(self, f: Poly, width: int) -> Bytes:
        """The inverse, of each coefficient modulo 2^width."""
        low = f if f.slot.bound <= 1 << width else self.bits(f, 0, width)
        return self._reverse_each_byte(self.encode(self.reverse_bits(low, width), width))

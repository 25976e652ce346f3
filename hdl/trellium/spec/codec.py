"""Bytes to coefficients and back: FIPS 203, section 4.2.1, and FIPS 204's hints."""

from collections.abc import Iterable, Iterator, Sequence

from .modular import bucket, rescale


def fields(data: Iterable[int], width: int) -> Iterator[int]:
    """Cuts a stream of bytes into fields of `width` bits, least significant first: Algorithm 6."""
    held = count = 0
    for byte in data:
        held |= byte << count
        count += 8
        while count >= width:
            yield held % (1 << width)
            held >>= width
            count -= width


def byte_encode(values: Iterable[int], width: int) -> bytes:
    """Algorithm 5, on the low `width` bits of each value."""
    low_bits = [value % (1 << width) for value in values]
    number = sum(value << (i * width) for i, value in enumerate(low_bits))
    return number.to_bytes(len(low_bits) * width // 8, "little")


def compress(x: int, d: int, q: int) -> int:
    """Equation 4.7."""
    return bucket(x, 1 << d, q)


def decompress(y: int, d: int, q: int) -> int:
    """Equation 4.8."""
    return rescale(y, q, 1 << d)


def pack_hint(rows: Sequence[Sequence[int]], omega: int) -> bytes:
    """FIPS 204, Algorithm 20, on each row's positions. Those beyond the first omega are left out."""
    positions: list[int] = []
    counts = []
    for row in rows:
        positions = [*positions, *row][:omega]
        counts.append(len(positions))
    return bytes(positions).ljust(omega, b"\0") + bytes(counts)


def unpack_hint(data: bytes, omega: int) -> list[list[int]] | None:
    """FIPS 204, Algorithm 21: each row's positions, or None unless this is their one encoding."""
    rows, start = [], 0
    for end in data[omega:]:
        row = list(data[start:end])
        if not start <= end <= omega or row != sorted(set(row)):
            return None
        rows.append(row)
        start = end
    return None if any(data[start:omega]) else rows

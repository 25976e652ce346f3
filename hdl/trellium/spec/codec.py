"""Bytes to coefficients and back: FIPS 203, section 4.2.1."""

from collections.abc import Iterable, Iterator

from .modular import rescale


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
    return rescale(x, 1 << d, q) % (1 << d)


def decompress(y: int, d: int, q: int) -> int:
    """Equation 4.8."""
    return rescale(y, q, 1 << d)

"""Sampling from a stream of bytes: FIPS 203, section 4.2.2, and FIPS 204, section 7.3."""

from collections.abc import Iterable
from itertools import islice

from .codec import fields


def uniform(stream: Iterable[int], width: int, bound: int, n: int) -> list[int]:
    """Algorithm 7: the first n fields that are below the bound."""
    return list(islice((field for field in fields(stream, width) if field < bound), n))


def centred_binomial(field: int, eta: int, q: int) -> int:
    """Algorithm 8, lines 3 to 5, on one field of 2 * eta bits."""
    return ((field % (1 << eta)).bit_count() - (field >> eta).bit_count()) % q


def binomial(stream: Iterable[int], eta: int, q: int, n: int) -> list[int]:
    """Algorithm 8."""
    return [centred_binomial(field, eta, q) for field in islice(fields(stream, 2 * eta), n)]


def small_coefficient(half_byte: int, eta: int) -> int | None:
    """FIPS 204, Algorithm 15: a number from -eta to eta, or None for a rejection."""
    choices = 2 * eta + 1
    return eta - half_byte % choices if half_byte < 16 - 16 % choices else None


def in_ball(stream: Iterable[int], tau: int) -> list[int]:
    """FIPS 204, Algorithm 29: 256 coefficients, of which tau are 1 or -1."""
    stream = iter(stream)
    signs, c = int.from_bytes(bytes(islice(stream, 8)), "little"), [0] * 256
    for i in range(256 - tau, 256):
        j = next(j for j in stream if j <= i)
        c[i] = c[j]
        c[j] = 1 - 2 * (signs & 1)
        signs >>= 1
    return c


def place(stream: Iterable[int], f: list[int], count: int, draws: int | None, sign: int | None) -> list[int]:
    """qTESLA's Enc: sets up to `count` more coefficients of `f` to `sign`, or to a drawn one, in at most so
    many draws. Returns their positions, in turn."""
    stream, placed = iter(stream), list[int]()
    for high, low, odd in islice(zip(stream, stream, stream, strict=False), draws):
        if len(placed) >= count:
            break
        if f[position := (high << 8 | low) % len(f)] == 0:
            f[position] = sign or 1 - 2 * (odd & 1)
            placed.append(position)
    return placed

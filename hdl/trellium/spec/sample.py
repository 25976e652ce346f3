"""Sampling from a stream of bytes: FIPS 203, section 4.2.2."""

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

"""Products of polynomials with no transform, over the integers."""

from collections.abc import Iterable, Sequence


def convolve(u: Sequence[int], v: Sequence[int], cyclic: bool = False) -> list[int]:
    """u * v modulo X^n + 1, or if `cyclic` X^n - 1."""
    wrapped = [x if cyclic else -x for x in v] + list(v)
    f, n = [0] * len(v), len(v)
    for position, factor in enumerate(u):
        if factor:
            f = [total + factor * x for total, x in zip(f, wrapped[n - position :], strict=False)]
    return f


def term(position: int, minus: bool) -> int:
    """How a sparse polynomial lists X^position, or its negative."""
    return 2 * position + minus


def from_terms(terms: Iterable[int], n: int) -> list[int]:
    u = [0] * n
    for position, minus in (divmod(each, 2) for each in terms):
        u[position] += 1 - 2 * minus
    return u

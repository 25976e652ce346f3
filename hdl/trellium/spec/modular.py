"""Arithmetic modulo q. Operands are in [0, q)."""


def add(a: int, b: int, q: int) -> int:
    return (a + b) % q


def subtract(a: int, b: int, q: int) -> int:
    return (a - b) % q


def multiply(a: int, b: int, q: int) -> int:
    return a * b % q


def halve(a: int, q: int) -> int:
    """a / 2, for odd q."""
    return multiply(a, (q + 1) // 2, q)


def rescale(a: int, numerator: int, denominator: int) -> int:
    """The integer nearest to a * numerator / denominator, with ties rounded up."""
    return (a * numerator + denominator // 2) // denominator


def dit_butterfly(u: int, v: int, w: int, q: int) -> tuple[int, int]:
    """Cooley-Tukey: FIPS 203, Algorithm 9, lines 8 to 10."""
    t = multiply(v, w, q)
    return add(u, t, q), subtract(u, t, q)


def dif_butterfly(u: int, v: int, w: int, q: int) -> tuple[int, int]:
    """Gentleman-Sande, with the sum halved: `dit_butterfly(., ., z)` is undone by w = 1 / 2z."""
    return halve(add(u, v, q), q), multiply(subtract(u, v, q), w, q)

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


def rescale(a: int, numerator: int, denominator: int, ties_down: bool = False) -> int:
    """The integer nearest to a * numerator / denominator."""
    return (a * numerator + (denominator - ties_down) // 2) // denominator


def magnitude(a: int, q: int) -> int:
    """The distance from 0."""
    return min(a, q - a)


def bucket(a: int, buckets: int, q: int) -> int:
    """Which of so many equal arcs around the circle holds a, arc 0 being centred on 0.

    This is FIPS 203's Compress, and for (q - 1) / 2 gamma2 arcs it is FIPS 204's HighBits.
    """
    return rescale(a, buckets, q) % buckets


def hinted_bucket(hint: int, a: int, buckets: int, q: int) -> int:
    """`bucket`, or given a hint its nearer neighbour: FIPS 204's UseHint. For odd q."""
    half_arc = (2 * buckets * a + q - 1) // q
    return (half_arc // 2 + hint * (2 * (half_arc % 2) - 1)) % buckets


def dit_butterfly(u: int, v: int, w: int, q: int) -> tuple[int, int]:
    """Cooley-Tukey: FIPS 203, Algorithm 9, lines 8 to 10."""
    t = multiply(v, w, q)
    return add(u, t, q), subtract(u, t, q)


def dif_butterfly(u: int, v: int, w: int, q: int) -> tuple[int, int]:
    """Gentleman-Sande, with the sum halved: `dit_butterfly(., ., z)` is undone by w = 1 / 2z."""
    return halve(add(u, v, q), q), multiply(subtract(u, v, q), w, q)

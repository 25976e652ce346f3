"""The stream cipher Trivium, of De Cannière and Preneel. Bits are integers, or anything with ^ and &."""

from collections.abc import Iterator, Sequence
from typing import Any

KEY_BITS = 80
STATE_BITS = 288
WARM_UP = 4 * STATE_BITS


def initial_state(key: Sequence[Any], iv: Sequence[Any]) -> list[Any]:
    """From each one's bits, lowest first. As in eSTREAM's vectors, the highest is the cipher's first."""
    return [*key[::-1], *[0] * 13, *iv[::-1], *[0] * 112, 1, 1, 1]


def clock(state: Sequence[Any]) -> tuple[list[Any], Any]:
    """The next state, and a bit of the key stream."""
    s: list[Any] = [None, *state]
    t1, t2, t3 = (s[a] ^ s[b] for a, b in ((66, 93), (162, 177), (243, 288)))
    z = t1 ^ t2 ^ t3
    t1, t2, t3 = (t ^ (s[a] & s[a + 1]) ^ s[b] for t, a, b in ((t1, 91, 171), (t2, 175, 264), (t3, 286, 69)))
    return [t3, *s[1:93], t1, *s[94:177], t2, *s[178:288]], z


def key_stream(key: int, iv: int) -> Iterator[int]:
    state = initial_state(*([x >> place & 1 for place in range(KEY_BITS)] for x in (key, iv)))
    for _ in range(WARM_UP):
        state, _ = clock(state)
    while True:
        state, bit = clock(state)
        yield bit

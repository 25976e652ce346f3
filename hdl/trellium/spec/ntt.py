"""The number-theoretic transform over Z_q[X] / (X^n + 1): FIPS 203, section 4.3, for any q and n."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from .modular import dif_butterfly, dit_butterfly

Butterfly = Callable[[int, int, int, int], tuple[int, int]]


def bit_reverse(value: int, bits: int) -> int:
    return int(f"{value:0{bits}b}"[::-1], 2)


@dataclass(frozen=True)
class Ring:
    """Z_q[X] / (X^n + 1).

    `zeta` is a root of unity of order 2n, for a transform down to single coefficients, or of order n, for
    one that stops at pairs as ML-KEM's does. Without it the ring has no transform.
    """

    q: int
    n: int
    zeta: int | None = None

    def __post_init__(self) -> None:
        if self.q < 2:
            raise ValueError(f"the modulus must be at least 2, not {self.q}")
        if self.n < 4 or self.n.bit_count() != 1:
            raise ValueError(f"n must be a power of two, at least 4, not {self.n}")
        if self.zeta is not None and self.q % 2 == 0:
            raise ValueError(f"a transform needs an odd modulus, not {self.q}")
        if self.zeta is not None and not (self.paired or pow(self.zeta, self.n, self.q) == self.q - 1):
            raise ValueError(
                f"{self.zeta} is not a root of unity of order {self.n} or {2 * self.n} modulo {self.q}"
            )

    @property
    def paired(self) -> bool:
        """Whether the transform stops at polynomials of degree one."""
        return self.zeta is not None and pow(self.zeta, self.n // 2, self.q) == self.q - 1

    @property
    def layers(self) -> int:
        return self.n.bit_length() - 1 - self.paired

    @cached_property
    def zetas(self) -> list[int]:
        """FIPS 203, Appendix A: the twiddles in the order that the forward transform uses them."""
        if self.zeta is None:
            raise ValueError(f"the ring with q = {self.q} and n = {self.n} was given no root of unity")
        return [pow(self.zeta, bit_reverse(i, self.layers), self.q) for i in range(1 << self.layers)]

    @cached_property
    def gammas(self) -> list[int]:
        """The roots of the factors of X^n + 1, in the transform's order."""
        last_layer = self.zetas[len(self.zetas) // 2 :]
        return [sign * zeta % self.q for zeta in last_layer for sign in (1, -1)]

    def ntt(self, f: Sequence[int], butterfly: Butterfly = dit_butterfly) -> list[int]:
        """FIPS 203, Algorithm 9."""
        f = list(f)
        for i in range(1, 1 << self.layers):
            for j, k in self._pairs(i):
                f[j], f[k] = butterfly(f[j], f[k], self.zetas[i], self.q)
        return f

    def intt(self, f: Sequence[int], butterfly: Butterfly = dif_butterfly) -> list[int]:
        """FIPS 203, Algorithm 10, with its last scaling done as a halving in each layer."""
        f = list(f)
        for i in reversed(range(1, 1 << self.layers)):
            twiddle = pow(2 * self.zetas[i], -1, self.q)
            for j, k in self._pairs(i):
                f[j], f[k] = butterfly(f[j], f[k], twiddle, self.q)
        return f

    def multiply_ntts(self, f: Sequence[int], g: Sequence[int]) -> list[int]:
        """FIPS 203, Algorithms 11 and 12."""
        if not self.paired:
            return [a * b % self.q for a, b in zip(f, g, strict=True)]
        h = []
        for a0, a1, b0, b1, gamma in zip(f[::2], f[1::2], g[::2], g[1::2], self.gammas, strict=True):
            h += [(a0 * b0 + a1 * b1 * gamma) % self.q, (a0 * b1 + a1 * b0) % self.q]
        return h

    def _pairs(self, i: int) -> list[tuple[int, int]]:
        """The positions that twiddle i combines."""
        layer = i.bit_length() - 1
        length = self.n >> (layer + 1)
        start = (i - (1 << layer)) * 2 * length
        return [(j, j + length) for j in range(start, start + length)]


def reverse_order(f: Sequence[int]) -> list[int]:
    bits = len(f).bit_length() - 1
    return [f[bit_reverse(i, bits)] for i in range(len(f))]


@dataclass(frozen=True)
class MirroredRing(Ring):
    """As NewHope has it: coefficients stand in bit-reversed order, and a transform's values in natural
    order."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.zeta is None or self.paired:
            raise ValueError(f"a mirrored ring needs a root of unity of order {2 * self.n} modulo {self.q}")

    def ntt(self, f: Sequence[int], butterfly: Butterfly = dit_butterfly) -> list[int]:
        return reverse_order(super().ntt(reverse_order(f), butterfly))

    def intt(self, f: Sequence[int], butterfly: Butterfly = dif_butterfly) -> list[int]:
        return reverse_order(super().intt(reverse_order(f), butterfly))


@dataclass(frozen=True)
class CyclicRing(Ring):
    """Z_q[X] / (X^n - 1). `zeta` is as for X^n + 1, and its square is the transform's root."""

    @cached_property
    def zetas(self) -> list[int]:
        if self.zeta is None or self.paired:
            raise ValueError(
                f"a cyclic transform needs a root of unity of order {2 * self.n} modulo {self.q}"
            )
        blocks = (i - (1 << i.bit_length() >> 1) for i in range(self.n))
        return [pow(self.zeta, 2 * bit_reverse(block, self.layers - 1), self.q) for block in blocks]


def root_of_unity(q: int, order: int) -> int:
    """The least whose order is this power of two, for a prime q."""
    candidates = (pow(x, (q - 1) // order, q) for x in range(2, min(q, 1000)))
    root = next((x for x in candidates if pow(x, order // 2, q) == q - 1), None)
    if root is None or (q - 1) % order:
        raise ValueError(
            f"there is no root of unity of order {order} modulo {q}: q must be a prime, 1 mod {order}"
        )
    return min(pow(root, odd, q) for odd in range(1, order, 2))


ML_KEM_RING = Ring(q=3329, n=256, zeta=17)
ML_DSA_RING = Ring(q=8380417, n=256, zeta=1753)
NEWHOPE_RINGS = (MirroredRing(q=12289, n=512, zeta=10968), MirroredRing(q=12289, n=1024, zeta=7))

"""Ring-LWE encryption of 256 bits, as in Algorithm 1 of Zhang and others (2020), with no transform.

The message is the start of `coins`, and comes back as `ss`. About one in a hundred has a wrong bit.
"""

from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import accumulate
from math import pi
from typing import ClassVar

from trellium.isa.builder import Bytes, Poly, Program
from trellium.spec.ntt import Ring

RING = Ring(7681, 256)
SEED_BYTES = MESSAGE_BYTES = 32
WIDTH, SECRET_WIDTH = 13, 6
POLY_BYTES, SK_BYTES = (RING.n * width // 8 for width in (WIDTH, SECRET_WIDTH))
PK_BYTES = POLY_BYTES + SEED_BYTES
S, LARGEST, PRECISION = Decimal("11.31"), 31, 44


@dataclass(frozen=True)
class Parameters:
    title: ClassVar[str] = "RLWE-256"
    # Five or more are wrong less often than once in 10^11 messages.
    wrong_bits: ClassVar[int] = 4


PARAMETER_SETS = {"rlwe-256": Parameters()}


def cumulative_table() -> list[int]:
    """Of the magnitude of x, whose weight is exp(-pi x^2 / s^2)."""
    weights = [(2 if x else 1) * (-Decimal(pi) * x * x / S**2).exp() for x in range(LARGEST + 1)]
    *sums, total = accumulate(weights)
    return [round(each / total * (1 << PRECISION)) - 1 for each in sums]


def noise(p: Program, seed: Bytes, nonce: int) -> Poly:
    return p.gaussian(p.shake256(seed, bytes([nonce])), cumulative_table(), PRECISION)


def expand(p: Program, rho: Bytes) -> Poly:
    return p.uniform(p.shake128(rho), 16)


def decode_checked(p: Program, *parts: Bytes) -> list[Poly]:
    out_of_range = p.flag()
    polynomials = [p.decode(part, WIDTH, out_of_range=out_of_range) for part in parts]
    p.check(out_of_range)
    return polynomials


def keygen(p: Program, params: Parameters) -> None:
    p.use_ring(RING)
    rho, sigma = p.sha3_512(p.input("seed", SEED_BYTES).read()).split(SEED_BYTES)
    r2 = noise(p, sigma, 0)
    public = p.small_factor(r2).times(expand(p, p.declassify(rho)) * -1, plus=partial(noise, p, sigma, 1))
    p.output("pk", PK_BYTES).write(p.encode(public, WIDTH), rho)
    p.output("sk", SK_BYTES).write(p.encode(r2, SECRET_WIDTH, top=LARGEST))


def encaps(p: Program, params: Parameters) -> None:
    p.use_ring(RING)
    packed, rho = p.input("pk", PK_BYTES, secret=False).read().split(POLY_BYTES)
    m, seed = p.input("coins", MESSAGE_BYTES + SEED_BYTES).read().split(MESSAGE_BYTES)
    e1 = p.small_factor(noise(p, seed, 0))
    (public,) = decode_checked(p, packed)
    c1 = e1.times(expand(p, rho), plus=partial(noise, p, seed, 1))
    c2 = e1.times(public, plus=lambda: noise(p, seed, 2) + p.decode(m, 1) * (p.q // 2))
    p.output("ct", 2 * POLY_BYTES).write(p.encode(c1, WIDTH), p.encode(c2, WIDTH))
    p.output("ss", MESSAGE_BYTES).write(m)


def decaps(p: Program, params: Parameters) -> None:
    p.use_ring(RING)
    r2 = p.small_factor(p.decode_centred(p.input("sk", SK_BYTES).read(), SECRET_WIDTH, LARGEST))
    ct = p.input("ct", 2 * POLY_BYTES, secret=False)
    (c1,) = decode_checked(p, ct.read(POLY_BYTES))
    c = r2.times(c1, plus=lambda: decode_checked(p, ct.read())[0])
    p.output("ss", MESSAGE_BYTES).write(p.compress(c, 1))


SOURCES = (keygen, encaps, decaps)

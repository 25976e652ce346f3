"""NewHope's CPA and CCA key encapsulation, as in round 2 of NIST's process.

Polynomials are packed, multiplied and added in quarters, so that one part is on its way out while the next is
made.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import reduce
from itertools import cycle
from operator import add
from typing import ClassVar

from trellium.isa.builder import Bitwise, Bytes, Input, Poly, Program
from trellium.spec.ntt import NEWHOPE_RINGS, Ring

SEED_BYTES = 32
# Each hash gives this many coefficients.
BLOCK = 64
PARTS = 4
MESSAGE_BITS = 8 * SEED_BYTES
WIDTH, COMPRESSED_WIDTH = 14, 3
ETA = 8
MULTIPLE = 5


@dataclass(frozen=True)
class Parameters:
    ring: Ring
    cca: bool

    draw_bytes: ClassVar[int] = SEED_BYTES

    @property
    def title(self) -> str:
        return f"NewHope{self.ring.n}-{'CCA' if self.cca else 'CPA'}KEM"

    def parts(self, width: int) -> list[int]:
        return [self.ring.n // PARTS * width // 8] * PARTS

    @property
    def pk_bytes(self) -> int:
        return sum(self.parts(WIDTH)) + SEED_BYTES

    @property
    def sk_bytes(self) -> int:
        return sum(self.parts(WIDTH)) + self.cca * (self.pk_bytes + 2 * SEED_BYTES)

    @property
    def ciphertext_parts(self) -> list[int]:
        return self.parts(WIDTH) + self.parts(COMPRESSED_WIDTH) + [SEED_BYTES] * self.cca


PARAMETER_SETS = {
    f"newhope-{ring.n}-{kind}": Parameters(ring, kind == "cca")
    for ring in NEWHOPE_RINGS
    for kind in ("cpa", "cca")
}


def digest(p: Program, *parts: Bytes | list[Bytes], count: int = 1) -> list[Bytes]:
    return p.shake256(*parts).read(count * SEED_BYTES).split(*[SEED_BYTES] * count)


def noise(p: Program, seed: Bytes, nonce: int) -> Poly:
    return p.binomial([p.shake256(seed, bytes([nonce, block])) for block in range(p.n // BLOCK)], ETA)


def quarters(f: Poly) -> list[Poly]:
    return f.pieces(len(f) // PARTS)


def decode(p: Program, packed: list[Bytes], width: int = WIDTH) -> list[Poly]:
    length = p.n // PARTS
    return [p.decode(part, width, length=length, start=k * length) for k, part in enumerate(packed)]


def ring_lwe_sample(p: Program, seed: Bytes, s: Poly, e: Poly) -> list[Bytes]:
    """a s + e, from transforms."""
    a = p.uniform(
        [p.shake128(seed, bytes([block])) for block in range(p.n // BLOCK)], 16, bound=MULTIPLE * p.q
    )
    parts = zip(quarters(a), quarters(s), quarters(e), strict=True)
    return [p.encode(p.multiply(a, s, plus=e), WIDTH) for a, s, e in parts]


def product(p: Program, left: list[Poly], right: list[Poly]) -> Poly:
    """Of two transforms. The scheme's noise stands in the ring's mirrored order, but its messages do not."""
    return p.reverse_order(p.intt(p.join(list(map(p.multiply, left, right, strict=True)))))


def encrypt(p: Program, pk: list[Bytes], m: Bytes, coins: Bytes) -> list[Bytes]:
    *b, seed = pk
    s = p.ntt(noise(p, coins, 0))
    v = product(p, decode(p, b), quarters(s))
    u = ring_lwe_sample(p, seed, s, p.ntt(noise(p, coins, 1)))
    bits = cycle(p.decode(m, 1, length=MESSAGE_BITS).pieces(p.n // PARTS))
    added = [p.scale(next(bits), p.q // 2, plus=e) for e in quarters(noise(p, coins, 2))]
    return u + [p.compress(f + g, COMPRESSED_WIDTH) for f, g in zip(quarters(v), added, strict=True)]


def decrypt(p: Program, s: list[Bytes], c: list[Bytes]) -> Bytes:
    """A bit is 1 if its coefficients are on average nearer than q / 4 to q / 2."""
    u, v = c[: len(s)], c[len(s) : 2 * len(s)]
    x = product(p, decode(p, u), decode(p, s))
    # A field of v, decompressed and moved by q / 2, is (q - 1) / 8 times that field with its top bit flipped.
    eighths = [p.bitwise(f, Bitwise.XOR, 4) for f in decode(p, v, COMPRESSED_WIDTH)]
    errors = [p.scale(g, -(p.q // 8), plus=f) for f, g in zip(quarters(x), eighths, strict=True)]
    pairs = [p.magnitude(errors[k + PARTS // 2], plus=p.magnitude(errors[k])) for k in range(PARTS // 2)]
    m, copies = p.new_bytes(SEED_BYTES), p.n // MESSAGE_BITS
    parts = m.split(*[len(pairs[0]) // 8] * (PARTS // copies))
    # Four distances may sum to more than q. Modulo any odd number, 1 is odd and -1 is even.
    threshold = copies * p.q // 4
    with p.modulo(2 * threshold + 1) if copies > 2 else nullcontext():
        for k, part in enumerate(parts):
            p.encode(p.compare(reduce(add, pairs[k :: len(parts)]), threshold), 1, into=part)
    return m


def read_pk(p: Program, params: Parameters, source: Input) -> list[Bytes]:
    return [*map(source.read, params.parts(WIDTH)), p.declassify(source.read(SEED_BYTES))]


def keygen(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    d, *z = p.input("seed", SEED_BYTES * (1 + params.cca)).read().split(SEED_BYTES)
    seed, noise_seed = digest(p, d, count=2)
    s, e = (p.ntt(noise(p, noise_seed, nonce)) for nonce in range(2))
    pk = [*ring_lwe_sample(p, p.declassify(seed), s, e), seed]
    sk = [p.encode(f, WIDTH) for f in quarters(s)]
    p.output("pk", params.pk_bytes).write(*pk)
    p.output("sk", params.sk_bytes).write(*sk, *([*pk, *digest(p, pk), *z] if params.cca else []))


def encaps(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    pk = read_pk(p, params, p.input("pk", params.pk_bytes, secret=False))
    drawn = p.input("coins", SEED_BYTES).read()
    if params.cca:
        (m,) = digest(p, drawn)
        secret, coins, tag = digest(p, m, digest(p, pk), count=3)
        c = [*encrypt(p, pk, m, coins), tag]
        key = digest(p, secret, digest(p, c))
    else:
        m, coins = digest(p, drawn, count=2)
        c, key = encrypt(p, pk, m, coins), digest(p, m)
    p.output("ct", sum(params.ciphertext_parts)).write(*c)
    p.output("ss", SEED_BYTES).write(*key)


def decaps(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    sk, ciphertext = p.input("sk", params.sk_bytes), p.input("ct", sum(params.ciphertext_parts), secret=False)
    s, c = [*map(sk.read, params.parts(WIDTH))], [*map(ciphertext.read, params.ciphertext_parts)]
    m = decrypt(p, s, c)
    if params.cca:
        pk = read_pk(p, params, sk)
        h, z = sk.read().split(SEED_BYTES)
        expansion = p.shake256(m, h)
        secret, coins, tag = (expansion.read(SEED_BYTES) for _ in range(3))
        mismatch = p.differs([*encrypt(p, pk, m, coins), tag], c)
        ciphertext_hash = digest(p, c)
        key = p.select(mismatch, *digest(p, z, ciphertext_hash), *digest(p, secret, ciphertext_hash))
    else:
        (key,) = digest(p, m)
    p.output("ss", SEED_BYTES).write(key)


SOURCES = (keygen, encaps, decaps)

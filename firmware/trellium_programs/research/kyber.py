"""CRYSTALS-Kyber, as in rounds 1 and 2 of NIST's process. Its encryption is nearly ML-KEM's."""

from dataclasses import dataclass
from itertools import product
from typing import ClassVar

from trellium.isa.builder import Bytes, Hash, Input, Poly, Program
from trellium.spec.ntt import ML_KEM_RING, Ring

from .. import ml_kem
from ..ml_kem import SEED_BYTES, Matrix, noise

ROUND_1_RING = Ring(q=7681, n=256, zeta=62)
# Round 2 keeps a 16-bit number that is below this multiple of q.
MULTIPLE = 19


@dataclass(frozen=True)
class Parameters(ml_kem.Parameters):
    title: str
    round: int

    draw_bytes: ClassVar[int] = SEED_BYTES

    @property
    def t_bytes(self) -> int:
        return 32 * (self.du if self.round == 1 else 12)

    @property
    def s_bytes(self) -> int:
        return 32 * (13 if self.round == 1 else 12)

    @property
    def ek_bytes(self) -> int:
        return self.k * self.t_bytes + SEED_BYTES

    @property
    def dk_bytes(self) -> int:
        return self.k * self.s_bytes + self.ek_bytes + 2 * SEED_BYTES


PARAMETER_SETS = {
    f"kyber-r{number}-{256 * k}": Parameters(k, eta, eta, du, dv, f"Kyber{256 * k}", number)
    for number, k, eta, du, dv in (
        *((1, 2, 5, 11, 3), (1, 3, 4, 11, 3), (1, 4, 3, 11, 3)),
        *((2, 2, 2, 10, 3), (2, 3, 2, 10, 4), (2, 4, 2, 11, 5)),
    )
}


def expand_matrix(p: Program, params: Parameters, rho: Bytes) -> Matrix:
    """Also chooses the ring."""

    def source(i: int, j: int) -> Hash:
        return p.shake128(rho, bytes([j, i]))

    if params.round == 1:
        p.use_ring(ROUND_1_RING)
        return lambda i, j: p.uniform(source(i, j), 16)
    # A 16-bit number needs a wide lane, and the transform narrow ones.
    p.use_ring(Ring(ML_KEM_RING.q, ML_KEM_RING.n), wide=True)
    places = product(range(params.k), repeat=2)
    entries = {place: p.encode(p.uniform(source(*place), 16, bound=MULTIPLE * p.q), 12) for place in places}
    p.use_ring(ML_KEM_RING)
    return lambda i, j: p.decode(entries[i, j], 12)


def pke_generate_keys(
    p: Program, params: Parameters, a: Matrix, sigma: Bytes
) -> tuple[list[Bytes], list[Bytes]]:
    if params.round == 2:
        return ml_kem.pke_generate_keys(p, params, a, sigma)
    k = params.k
    s = [p.ntt(noise(p, sigma, i, params.eta1)) for i in range(k)]
    t = [
        p.intt(p.dot([a(i, j) for j in range(k)], s)) + noise(p, sigma, k + i, params.eta1) for i in range(k)
    ]
    return [p.compress(f, params.du) for f in t], [p.encode(f, 13) for f in s]


def read_pk(p: Program, params: Parameters, source: Input) -> tuple[list[Bytes], list[Poly], Matrix]:
    pk = [*(source.read(params.t_bytes) for _ in range(params.k)), p.declassify(source.read(SEED_BYTES))]
    a = expand_matrix(p, params, pk[-1])
    t = [
        p.ntt(p.decompress(part, params.du)) if params.round == 1 else p.decode(part, 12) for part in pk[:-1]
    ]
    return pk, t, a


def derive_key(p: Program, params: Parameters, secret: Bytes, ciphertext_hash: Bytes) -> Bytes:
    parts = secret, ciphertext_hash
    return p.sha3_256(*parts) if params.round == 1 else p.shake256(*parts).read(SEED_BYTES)


def keygen(p: Program, params: Parameters) -> None:
    d, z = p.input("seed", 2 * SEED_BYTES).read().split(SEED_BYTES)
    rho, sigma = p.sha3_512(d).split(SEED_BYTES)
    t, s = pke_generate_keys(p, params, expand_matrix(p, params, rho := p.declassify(rho)), sigma)
    p.output("pk", params.ek_bytes).write(*t, rho)
    p.output("sk", params.dk_bytes).write(*s, *t, rho, p.sha3_256(t, rho), z)


def encaps(p: Program, params: Parameters) -> None:
    pk, t, a = read_pk(p, params, p.input("pk", params.ek_bytes, secret=False))
    m = p.sha3_256(p.input("coins", SEED_BYTES).read())
    secret, r = p.sha3_512(m, p.sha3_256(pk)).split(SEED_BYTES)
    c = ml_kem.pke_encrypt(p, params, t, a, m, r)
    p.output("ct", sum(params.ciphertext_parts)).write(*c)
    p.output("ss", SEED_BYTES).write(derive_key(p, params, secret, p.sha3_256(c)))


def decaps(p: Program, params: Parameters) -> None:
    sk, ciphertext = p.input("sk", params.dk_bytes), p.input("ct", sum(params.ciphertext_parts), secret=False)
    s = [sk.read(params.s_bytes) for _ in range(params.k)]
    _, t, a = read_pk(p, params, sk)
    h, z = sk.read().split(SEED_BYTES)
    c = [ciphertext.read(length) for length in params.ciphertext_parts]
    m = ml_kem.pke_decrypt(p, params, s, c)
    secret, r = p.sha3_512(m, h).split(SEED_BYTES)
    ciphertext_hash = p.sha3_256(c)
    key, rejection_key = (derive_key(p, params, each, ciphertext_hash) for each in (secret, z))
    mismatch = p.differs(ml_kem.pke_encrypt(p, params, t, a, m, r), c)
    p.output("ss", SEED_BYTES).write(p.select(mismatch, rejection_key, key))


SOURCES = (keygen, encaps, decaps)

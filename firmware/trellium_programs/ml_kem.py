"""ML-KEM: FIPS 203. Names follow the standard's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from trellium.isa.builder import Bytes, Input, Poly, Program
from trellium.isa.registers import Status
from trellium.spec.ntt import ML_KEM_RING

SEED_BYTES = 32
POLY_BYTES = 384

# The entry in row i and column j.
Matrix = Callable[[int, int], Poly]


@dataclass(frozen=True)
class Parameters:
    """Table 2."""

    k: int
    eta1: int
    eta2: int
    du: int
    dv: int

    @property
    def ek_bytes(self) -> int:
        return POLY_BYTES * self.k + SEED_BYTES

    @property
    def dk_bytes(self) -> int:
        return POLY_BYTES * self.k + self.ek_bytes + 2 * SEED_BYTES

    @property
    def ciphertext_parts(self) -> list[int]:
        return [32 * self.du] * self.k + [32 * self.dv]


class PrivateKey(NamedTuple):
    dk_pke: list[Bytes]
    ek: list[Bytes]
    h: Bytes
    z: Bytes


PARAMETER_SETS = {
    "ML-KEM-512": Parameters(k=2, eta1=3, eta2=2, du=10, dv=4),
    "ML-KEM-768": Parameters(k=3, eta1=2, eta2=2, du=10, dv=4),
    "ML-KEM-1024": Parameters(k=4, eta1=2, eta2=2, du=11, dv=5),
}


def matrix_entry(p: Program, rho: Bytes, i: int, j: int) -> Poly:
    return p.uniform(p.shake128(rho, bytes([j, i])))


def noise(p: Program, seed: Bytes, nonce: int, eta: int) -> Poly:
    return p.binomial(p.shake256(seed, bytes([nonce])), eta)


def pke_generate_keys(
    p: Program, params: Parameters, a: Matrix, sigma: Bytes
) -> tuple[list[Bytes], list[Bytes]]:
    """Algorithm 13, from line 8: t and s."""
    k = params.k
    s = [p.ntt(noise(p, sigma, i, params.eta1)) for i in range(k)]
    e = [p.ntt(noise(p, sigma, k + i, params.eta1)) for i in range(k)]
    t = [p.dot([a(i, j) for j in range(k)], s, plus=e[i]) for i in range(k)]
    return [p.encode(f, 12) for f in t], [p.encode(f, 12) for f in s]


def pke_encrypt(p: Program, params: Parameters, t: list[Poly], a: Matrix, m: Bytes, r: Bytes) -> list[Bytes]:
    """Algorithm 14, with the key already decoded."""
    k = params.k
    y = [p.ntt(noise(p, r, i, params.eta1)) for i in range(k)]
    u = [p.intt(p.dot([a(j, i) for j in range(k)], y)) + noise(p, r, k + i, params.eta2) for i in range(k)]
    mu = p.decompress(m, 1)
    v = p.intt(p.dot(t, y)) + (noise(p, r, 2 * k, params.eta2) + mu)
    return [*(p.compress(f, params.du) for f in u), p.compress(v, params.dv)]


def pke_decrypt(p: Program, params: Parameters, dk_pke: list[Bytes], c: list[Bytes]) -> Bytes:
    """Algorithm 15."""
    u = [p.decompress(part, params.du) for part in c[:-1]]
    v = p.decompress(c[-1], params.dv)
    s = [p.decode(part, p.q.bit_length()) for part in dk_pke]
    w = v - p.intt(p.dot([p.ntt(f) for f in u], s))
    return p.compress(w, 1)


def read_ek(p: Program, params: Parameters, source: Input) -> list[Bytes]:
    return [*(source.read(POLY_BYTES) for _ in range(params.k)), p.declassify(source.read(SEED_BYTES))]


def read_checked_ek(p: Program, params: Parameters) -> tuple[list[Bytes], list[Poly]]:
    """Section 7.2's modulus check. Returns the key, and its decoded vector."""
    p.use_ring(ML_KEM_RING)
    ek = read_ek(p, params, p.input("ek", params.ek_bytes, secret=False))
    out_of_range = p.flag()
    t = [p.decode(part, 12, out_of_range=out_of_range) for part in ek[:-1]]
    p.check(out_of_range, Status.BAD_PUBLIC_KEY)
    return ek, t


def read_checked_dk(p: Program, params: Parameters) -> PrivateKey:
    """Section 7.3's hash check."""
    p.use_ring(ML_KEM_RING)
    dk = p.input("dk", params.dk_bytes)
    dk_pke = [dk.read(POLY_BYTES) for _ in range(params.k)]
    ek = read_ek(p, params, dk)
    h, z = dk.read().split(SEED_BYTES)
    p.check(p.differs([p.sha3_256(ek)], [h]), Status.BAD_PRIVATE_KEY, declassify=True)
    return PrivateKey(dk_pke, ek, h, z)


def expand_seed(p: Program, params: Parameters) -> PrivateKey:
    """Algorithm 16."""
    p.use_ring(ML_KEM_RING)
    d, z = p.input("seed", 2 * SEED_BYTES).read().split(SEED_BYTES)
    rho, sigma = p.sha3_512(d, bytes([params.k])).split(SEED_BYTES)
    rho = p.declassify(rho)
    t, dk_pke = pke_generate_keys(p, params, partial(matrix_entry, p, rho), sigma)
    ek = [*t, rho]
    return PrivateKey(dk_pke, ek, p.sha3_256(ek), z)


def keygen(p: Program, params: Parameters) -> None:
    dk_pke, ek, h, z = expand_seed(p, params)
    p.output("ek", params.ek_bytes).write(*ek)
    p.output("dk", params.dk_bytes).write(*dk_pke, *ek, h, z)


def encaps(p: Program, params: Parameters) -> None:
    """Algorithm 17."""
    ek, t = read_checked_ek(p, params)
    m = p.input("m", SEED_BYTES).read()
    key, r = p.sha3_512(m, p.sha3_256(ek)).split(SEED_BYTES)
    a = partial(matrix_entry, p, ek[-1])
    p.output("c", sum(params.ciphertext_parts)).write(*pke_encrypt(p, params, t, a, m, r))
    p.output("k", SEED_BYTES).write(key)


def decapsulate(p: Program, params: Parameters, private_key: PrivateKey) -> None:
    """Algorithm 18."""
    dk_pke, ek, h, z = private_key
    ciphertext = p.input("c", sum(params.ciphertext_parts), secret=False)
    c = [ciphertext.read(length) for length in params.ciphertext_parts]
    m = pke_decrypt(p, params, dk_pke, c)
    key, r = p.sha3_512(m, h).split(SEED_BYTES)
    rejection_key = p.shake256(z, c).read(SEED_BYTES)
    t = [p.decode(part, 12) for part in ek[:-1]]
    mismatch = p.differs(pke_encrypt(p, params, t, partial(matrix_entry, p, ek[-1]), m, r), c)
    p.output("k", SEED_BYTES).write(p.select(mismatch, rejection_key, key))


def decaps(p: Program, params: Parameters) -> None:
    decapsulate(p, params, read_checked_dk(p, params))


def decaps_from_seed(p: Program, params: Parameters) -> None:
    decapsulate(p, params, expand_seed(p, params))


def check_public_key(p: Program, params: Parameters) -> None:
    read_checked_ek(p, params)


def check_private_key(p: Program, params: Parameters) -> None:
    read_checked_dk(p, params)


SOURCES = (keygen, encaps, decaps, decaps_from_seed, check_public_key, check_private_key)

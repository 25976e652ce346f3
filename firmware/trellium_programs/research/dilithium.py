"""CRYSTALS-Dilithium, as in round 2 of NIST's process: ML-DSA with other samplers and another challenge."""

from dataclasses import dataclass
from typing import ClassVar

from trellium.isa.builder import Bytes, Nonce, Poly, Program
from trellium.isa.registers import Status
from trellium.isa.table import Accumulate
from trellium.spec.ntt import ML_DSA_RING

from .. import ml_dsa
from ..ml_dsa import SEED_BYTES, PrivateKey, Q, packed

TAU = 60
SIGN_BYTES = 8
GAMMA1 = (Q - 1) // 16


@dataclass(frozen=True)
class Parameters(ml_dsa.Parameters):
    title: str
    margin: int

    d: ClassVar[int] = 14
    hash_bytes: ClassVar[int] = 48

    @property
    def beta(self) -> int:
        return self.margin

    @property
    def z_top(self) -> int:
        return self.gamma1 - 1

    @property
    def signature_bytes(self) -> int:
        return self.l * packed(self.z_bits) + self.omega + self.k + packed(1) + SIGN_BYTES


# The expected attempts are the specification's repetitions.
PARAMETER_SETS = {
    f"dilithium-r2-{k - 2}": Parameters(
        k, k - 1, eta, TAU, 0, GAMMA1, GAMMA1 // 2, omega, attempts, f"Dilithium{k - 2}", beta
    )
    for k, eta, beta, omega, attempts in (
        (3, 7, 375, 64, 4.3),
        (4, 6, 325, 80, 5.9),
        (5, 5, 275, 96, 6.6),
        (6, 3, 175, 120, 4.3),
    )
}


def small(p: Program, params: Parameters, seed: Bytes, nonce: int) -> Poly:
    source = p.shake128(seed, Nonce(nonce, 2))
    if params.s_bits == 4:
        return p.bounded(source, params.eta, 4, declassify=True)
    # A byte's fields are its three lowest and its three highest bits. Fewer than 256 of these 512 pass with a
    # probability below 2^-300.
    octets = p.decode(source, 8)
    fields = p.scale(p.bits(octets, 5), 8, plus=p.bits(octets, 0, 3))
    return p.bounded(p.encode(fields, 6), params.eta, 3, declassify=True)


def hash_to_ball(p: Program, mu: Bytes, w1: list[Bytes]) -> Poly:
    return p.in_ball(p.shake256(mu, w1), TAU, declassify=True)


def pack_challenge(p: Program, c: Poly) -> tuple[Bytes, Bytes]:
    """A bit for each coefficient that is not 0, and then the signs of those."""
    present = p.magnitude(c)
    # 0 for 1, 1 for -1, and 3 for 0. Rejecting the threes closes the gaps.
    codes = p.scale(present, -5 * pow(2, -1, Q), plus=c * -pow(2, -1, Q)) + 3
    signs = p.uniform(p.encode(codes, 2), 2, bound=3, length=8 * SIGN_BYTES, declassify=True)
    return p.encode(present, 1), p.encode(signs, 1)


def unpack_challenge(p: Program, bitmap: Bytes, sign_bytes: Bytes) -> Poly:
    """Right where the bitmap has TAU bits. Any other is refused later, since no challenge packs to it."""
    present = p.decode(bitmap, 1)
    # Times 1 + X + X^2 + ..., a coefficient is the bits up to its own, less those after it: twice its rank,
    # less TAU.
    ranks = p.intt(p.multiply(p.ntt(present), p.ntt(p.filled(1)))) + TAU
    minus = p.join([p.decode(sign_bytes, 1, length=8 * SIGN_BYTES)] * (p.n // (8 * SIGN_BYTES)))
    # Sign k is 1 less the first and the last bit, less the changes up to k, plus the changes after it.
    changes = minus - p.times_x(minus, cyclic=True)
    signs = p.filled(1)
    for k in (0, TAU - 1):
        signs = p.offset(signs, p.coefficient(minus, k), Accumulate.SUBTRACT)
    for k in range(1, TAU):
        signs = p.compare(ranks, 2 * k + 2, times=p.coefficient(changes, k), plus=signs)
    return p.multiply(present, signs)


def keygen(p: Program, params: Parameters) -> None:
    p.use_ring(ML_DSA_RING)
    rho, seed, key = p.input("seed", 3 * SEED_BYTES).read().split(SEED_BYTES, SEED_BYTES)
    rho = p.declassify(rho)
    s = [small(p, params, seed, nonce) for nonce in range(params.l + params.k)]
    s1, s2 = s[: params.l], s[params.l :]
    pk, t0, packed_t0 = ml_dsa.public_half(p, params, rho, s1, s2)
    tr = p.shake256(pk).read(params.hash_bytes)
    ml_dsa.write_keys(p, params, pk, PrivateKey(rho, key, tr, s1, s2, t0, packed_t0))


def sign(p: Program, params: Parameters) -> None:
    sk = ml_dsa.read_sk(p, params)
    key = ml_dsa.transform_key(p, params, sk)
    mu = p.shake256(sk.tr, p.input("message")).read(params.hash_bytes)
    # The C library gives every scheme its coins, and this one's are empty.
    p.input("coins")
    mask_seed = p.shake256(sk.key, mu).read(params.hash_bytes)

    def mask(nonce: Nonce) -> Poly:
        return p.bounded(p.shake256(mask_seed, nonce), params.z_top, params.z_bits, declassify=True)

    c, z, h = ml_dsa.find_signature(p, params, key, mask, lambda w1: (c := hash_to_ball(p, mu, w1), c))
    p.output("signature", params.signature_bytes).write(*z, h, *pack_challenge(p, c))


def verify(p: Program, params: Parameters) -> None:
    p.use_ring(ML_DSA_RING)
    pk, message = ml_dsa.read_pk(params, p.input("pk", params.pk_bytes, secret=False)), p.input("message")
    signature, invalid = p.input("signature", params.signature_bytes, secret=False), p.flag()
    z_hat, hints = ml_dsa.read_response(p, params, signature, invalid)
    challenge = signature.read().split(packed(1))
    w1 = ml_dsa.recover_w1(p, params, pk, z_hat, hints, unpack_challenge(p, *challenge))
    mu = p.shake256(p.shake256(pk).read(params.hash_bytes), message).read(params.hash_bytes)
    p.check(invalid, Status.BAD_SIGNATURE)
    p.check(
        p.differs(pack_challenge(p, hash_to_ball(p, mu, w1)), challenge),
        Status.BAD_SIGNATURE,
        declassify=True,
    )


SOURCES = (keygen, sign, verify)

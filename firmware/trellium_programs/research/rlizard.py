"""RLizard's encryption of 1,024 bits, as in Table 1 of Choi, Kim and Kim (2019), with no multiplier.

The message is the start of `coins`, and comes back as `ss`.
"""

from dataclasses import dataclass
from typing import ClassVar

from trellium.isa.builder import Bytes, Hash, Poly, Program
from trellium.isa.table import TERM_BYTES
from trellium.spec.ntt import Ring

N, LOG_Q, LOG_P, WEIGHT = 1024, 10, 8, 128
SEED_BYTES, MESSAGE_BYTES, TERMS_BYTES = 32, N // 8, WEIGHT * TERM_BYTES
PUBLIC_BYTES, ROUNDED_BYTES = N * LOG_Q // 8, N * LOG_P // 8
# The noise of the submission's first category.
TABLE, PRECISION = (190, 437, 504), 9
SECRET, NOISE, ENCRYPTION_MASKS, DECRYPTION_MASKS = range(4)


@dataclass(frozen=True)
class Parameters:
    title: ClassVar[str] = "RLizard.PKE"


PARAMETER_SETS = {"rlizard-pke": Parameters()}


def prf(p: Program, seed: Bytes, purpose: int) -> Hash:
    return p.shake256(seed, bytes([purpose]))


def use_modulus(p: Program, bits: int) -> None:
    p.use_ring(Ring(1 << bits, N), wide=True)


def encrypt(p: Program, a: Poly, b: Poly, m: Bytes, terms: Bytes, masks: Bytes) -> list[Bytes]:
    r = p.sparse_factor(terms, prf(p, masks, ENCRYPTION_MASKS))
    c1 = p.compress(r.times(a), LOG_P)
    return [c1, p.compress(r.times(b, plus=lambda: p.decode(m, 1) * (p.q // 2)), LOG_P)]


def decrypt(p: Program) -> None:
    """A program's whole body, from `sk`'s terms, `ct` and `masks` to `ss`."""
    use_modulus(p, LOG_P)
    terms, ct = p.input("sk", TERMS_BYTES).read(), p.input("ct", 2 * ROUNDED_BYTES, secret=False)
    s = p.sparse_factor(terms, prf(p, p.input("masks", SEED_BYTES).read(), DECRYPTION_MASKS))
    c1 = p.decode(ct.read(ROUNDED_BYTES), LOG_P)
    m = s.times(c1 * -1, plus=lambda: p.decode(ct.read(), LOG_P))
    p.output("ss", MESSAGE_BYTES).write(p.compress(m, 1))


def keygen(p: Program, params: Parameters) -> None:
    use_modulus(p, LOG_Q)
    rho, sigma = p.sha3_512(p.input("seed", SEED_BYTES).read()).split(SEED_BYTES)
    terms = p.terms(prf(p, sigma, SECRET), WEIGHT, declassify=True)
    a = p.decode(p.shake128(rho), LOG_Q)
    s = p.sparse_factor(terms, prf(p, sigma, ENCRYPTION_MASKS))
    b = s.times(a, plus=lambda: p.gaussian(prf(p, sigma, NOISE), TABLE, PRECISION))
    p.output("pk", PUBLIC_BYTES + SEED_BYTES).write(p.encode(b, LOG_Q), rho)
    p.output("sk", TERMS_BYTES).write(terms)


def encaps(p: Program, params: Parameters) -> None:
    use_modulus(p, LOG_Q)
    packed, rho = p.input("pk", PUBLIC_BYTES + SEED_BYTES, secret=False).read().split(PUBLIC_BYTES)
    m, seed = p.input("coins", MESSAGE_BYTES + SEED_BYTES).read().split(MESSAGE_BYTES)
    a, b = p.decode(p.shake128(rho), LOG_Q), p.decode(packed, LOG_Q)
    c = encrypt(p, a, b, m, p.terms(prf(p, seed, SECRET), WEIGHT, declassify=True), seed)
    p.output("ct", 2 * ROUNDED_BYTES).write(*c)
    p.output("ss", MESSAGE_BYTES).write(m)


def decaps(p: Program, params: Parameters) -> None:
    decrypt(p)


SOURCES = (keygen, encaps, decaps)

"""The polynomial work of RLizard.KEM, as in round 1 of NIST's process. `rlizard.c` has the rest."""

from dataclasses import dataclass
from typing import ClassVar

from trellium.isa.builder import Program

from . import rlizard
from .rlizard import LOG_Q, MESSAGE_BYTES, PRECISION, ROUNDED_BYTES, SEED_BYTES, TERMS_BYTES, N

# The reference keeps each coefficient at the top of a word.
WORD_BITS = 16
SPARE_BITS, POLY_BYTES = WORD_BITS - LOG_Q, N * WORD_BITS // 8
# Its draws for a key, in turn. That for the positions is repeated.
A_DRAW, POSITIONS_DRAW, T_DRAW, NOISE_DRAW = POLY_BYTES, 32, MESSAGE_BYTES, 2 * POLY_BYTES
POSITION_DRAWS = range(16, 25)


@dataclass(frozen=True)
class Parameters:
    title: ClassVar[str] = "RLizard.KEM_CATEGORY1"
    # Its calls are its own, and so are their lengths.
    api: ClassVar[str] = "research/rlizard"
    key_draws: ClassVar[list[list[int]]] = [
        [A_DRAW, *[POSITIONS_DRAW] * count, T_DRAW, NOISE_DRAW] for count in POSITION_DRAWS
    ]
    lengths: ClassVar[dict[str, int]] = {
        "seed": sum(key_draws[-1]),
        "pk": 2 * POLY_BYTES,
        "sk": TERMS_BYTES + T_DRAW + 1,
        "coins": MESSAGE_BYTES,
        "ct": 2 * ROUNDED_BYTES + SEED_BYTES,
        "ss": SEED_BYTES,
        "work": A_DRAW + NOISE_DRAW,
    }


PARAMETER_SETS = {"rlizard-category1": Parameters()}


def make_key(p: Program, params: Parameters) -> None:
    """The noise's draw is fresh and secret, so its start also seeds the masks."""
    rlizard.use_modulus(p, LOG_Q)
    drawn, terms = p.input("a", A_DRAW).read(), p.input("terms", TERMS_BYTES).read()
    noise, pk = p.input("noise", NOISE_DRAW).read(), p.output("pk", 2 * POLY_BYTES)
    with p.modulo(1 << WORD_BITS):
        a = p.bits(p.decode(drawn, WORD_BITS), 0, LOG_Q)
        (numbers,), (signs,) = p.deal([p.decode(part, WORD_BITS) for part in noise.split(POLY_BYTES)], 2)
        thresholds = [entry + 1 for entry in rlizard.TABLE]
        magnitudes = p.count_reached([p.bits(numbers, 0, PRECISION)], PRECISION, thresholds)
        e = p.with_signs(magnitudes, p.bits(signs, 0, 1)) * -1
    masks = rlizard.prf(p, noise.split(SEED_BYTES)[0], rlizard.ENCRYPTION_MASKS)
    b = p.sparse_factor(terms, masks).times(a, plus=e)
    with p.modulo(1 << WORD_BITS):
        pk.write(*(p.encode_big_endian(f * (1 << SPARE_BITS), WORD_BITS) for f in (a, b)))


def encrypt(p: Program, params: Parameters) -> None:
    rlizard.use_modulus(p, LOG_Q)
    pk, malformed = p.input("pk", 2 * POLY_BYTES, secret=False), p.flag()
    with p.modulo(1 << WORD_BITS):
        words = [p.decode_big_endian(pk.read(POLY_BYTES), WORD_BITS) for _ in range(2)]
        a, b = (p.bits(f, SPARE_BITS, LOG_Q) for f in words)
        for f in words:
            p.below(p.bits(f, 0, SPARE_BITS), 1, otherwise=malformed)
    p.check(malformed)
    inputs = {"m": MESSAGE_BYTES, "terms": TERMS_BYTES, "masks": SEED_BYTES}
    c = rlizard.encrypt(p, a, b, *(p.input(name, length).read() for name, length in inputs.items()))
    p.output("ct", 2 * ROUNDED_BYTES).write(*c)


def decrypt(p: Program, params: Parameters) -> None:
    rlizard.decrypt(p)


SOURCES = (make_key, encrypt, decrypt)

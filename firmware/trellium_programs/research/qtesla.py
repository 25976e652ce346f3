"""qTESLA 2.4, as in round 2 of NIST's process, with the Gaussian sampler of its 32-bit build."""

from dataclasses import dataclass
from decimal import Decimal, localcontext
from itertools import accumulate, count, takewhile

from trellium.isa.builder import Bytes, Hash, Index, Nonce, Operator, Poly, Program, Register
from trellium.isa.emitter import Attempt
from trellium.isa.registers import Status
from trellium.isa.table import Accumulate
from trellium.spec import keccak
from trellium.spec.keccak import HashFunction
from trellium.spec.ntt import Ring

SEED_BYTES = 32
MESSAGE_HASH_BYTES = 64
# A domain's high byte is the attempt, so there are no more than these.
ATTEMPT_STEP, ATTEMPTS = 256, 255
# A Gaussian hash gives this many samples, each from some 32-bit words of which 31 bits count.
CHUNK, WORD_BITS = 512, 31
# The most that leaves room below q for a limb, twice over.
LIMB_BITS = 21
# With these after its first hash, `a` runs short with a probability below 2^-128.
SPARE_BLOCKS = {512: 10, 1024: 13}


@dataclass(frozen=True)
class Parameters:
    """`words` is how many a Gaussian sample takes, and `blocks` how many the first hash of `a` gives."""

    title: str
    ring: Ring
    sigma: str
    words: int
    h: int
    e_bound: int
    s_bound: int
    s_bits: int
    d: int
    blocks: int
    expected_attempts: float

    @property
    def shake(self) -> HashFunction:
        return keccak.SHAKE128 if self.words == 2 else keccak.SHAKE256

    @property
    def cshake(self) -> HashFunction:
        return keccak.CSHAKE128 if self.words == 2 else keccak.CSHAKE256

    @property
    def b(self) -> int:
        return (1 << self.d - 1) - 1

    def packed(self, bits: int) -> int:
        return self.ring.n * bits // 8

    @property
    def pk_bytes(self) -> int:
        return self.packed(self.ring.q.bit_length()) + SEED_BYTES

    @property
    def sk_bytes(self) -> int:
        return 2 * self.packed(self.s_bits) + 2 * SEED_BYTES

    @property
    def signature_bytes(self) -> int:
        return self.packed(self.d) + SEED_BYTES


def _parameters(
    title: str, ring: Ring, sigma: str, words: int, h: int, e_bound: int, s_bound: int, s_bits: int, d: int
) -> Parameters:
    """An attempt passes if z is short, and no coefficient of w is within `e_bound` of where its rounding
    changes."""
    passes = ((1 - (s_bound + 0.5) / (1 << d - 1)) * (1 - 6 * e_bound / ring.q)) ** ring.n
    return Parameters(
        title, ring, sigma, words, h, e_bound, s_bound, s_bits, d, 19 * ring.n // 512, 1 / passes
    )


PARAMETER_SETS = {
    each.title.lower(): each
    for each in (
        _parameters("qTesla-I", Ring(4205569, 512, 3768668), "22.93", 2, 30, 1586, 1586, 10, 21),
        _parameters("qTesla-III-size", Ring(4206593, 1024, 207446), "7.64", 4, 48, 910, 910, 8, 21),
        _parameters("qTesla-III-speed", Ring(8404993, 1024, 5216957), "10.2", 4, 48, 1147, 1233, 9, 22),
    )
}


def gaussian_table(params: Parameters) -> list[int]:
    """For 1, 2, 3 and so on, the probability of a smaller magnitude, as long as it rounds to less than 1."""
    scale = 1 << WORD_BITS * params.words
    with localcontext(prec=60):
        twice_variance = 2 * Decimal(params.sigma) ** 2
        weights = (((-z * z) / twice_variance).exp() * min(z + 1, 2) for z in count())
        sums = list(accumulate(takewhile(lambda weight: weight * scale * scale > 1, weights)))
        return list(takewhile(lambda entry: entry < scale, (round(part / sums[-1] * scale) for part in sums)))


class Domains:
    """cSHAKE with no name, and a number of 2 bytes as its customisation."""

    def __init__(self, p: Program, function: HashFunction) -> None:
        self._p, self._function = p, function
        self._head = p.constant(bytes([1, function.rate, 1, 0, 1, 16]))
        self._padding = p.constant(bytes(function.rate - 8))

    def __call__(self, domain: int | Index, seed: Bytes) -> Hash:
        return self._p.hash(self._function, self._head, Nonce(domain, 2), self._padding, seed)


def expand_a(p: Program, params: Parameters, cshake128: Domains, seed: Bytes) -> Poly:
    rate, spare = keccak.CSHAKE128.rate, SPARE_BLOCKS[p.n]
    stream = p.new_bytes(rate * (params.blocks + spare))
    for domain, part in enumerate(stream.split(rate * params.blocks, *[rate] * spare)):
        cshake128(domain, seed).read_into(part)
    return p.uniform(stream, 24)


def gaussian(
    p: Program, params: Parameters, cshake: Domains, seed: Bytes, domain: Index
) -> tuple[Poly, Poly]:
    """Magnitudes, and 1 for each that is negative. A sample's first word is its highest, and has the sign."""
    halves = 2 * params.words
    sources = (cshake(domain + chunk, seed) for chunk in range(p.n // CHUNK))
    stream = [p.decode(source, 16) for source in sources for _ in range(halves * CHUNK // p.n)]
    hands = [hand for (hand,) in p.deal(stream, halves)]
    limbs: dict[int, Poly] = {}
    for number, half in enumerate(hands):
        lowest, width = WORD_BITS * (params.words - 1 - number // 2) + 16 * (number % 2), 16 - number % 2
        for place in range(lowest // LIMB_BITS, (lowest + width - 1) // LIMB_BITS + 1):
            start, end = max(lowest, LIMB_BITS * place), min(lowest + width, LIMB_BITS * (place + 1))
            part = half if end - start == 16 else p.bits(half, start - lowest, end - start)
            limbs[place] = p.scale(part, 1 << start % LIMB_BITS, plus=limbs.get(place))
    # Ones above the number make its highest limb as wide as the others.
    above = (1 << LIMB_BITS * len(limbs)) - (1 << WORD_BITS * params.words)
    limbs[len(limbs) - 1] += above >> LIMB_BITS * (len(limbs) - 1)
    table = [above + entry for entry in gaussian_table(params)]
    return p.count_reached([limbs[place] for place in sorted(limbs)], LIMB_BITS, table), p.bits(hands[1], 15)


def sum_of_largest(p: Program, magnitudes: Poly, how_many: int, most: int) -> Register:
    """For any t, that sum is at most `how_many` times t plus what the magnitudes have above t. It is just
    that where t is the least of the largest, which a bisection finds, up to `most`."""
    least, trial = p.register(), p.register()
    p.compute(least, Operator.MOVE, 0)
    for bit in reversed(range(most.bit_length())):
        p.compute(least, Operator.ADD, 1 << bit)
        # 2 for each magnitude that reaches it, and otherwise 0.
        reached = p.compare(p.offset(magnitudes, least, Accumulate.SUBTRACT), p.q // 2, plus=p.filled(1))
        p.compute(p.total(reached, into=trial), Operator.LESS, 2 * how_many)
        p.compute(least, Operator.SUBTRACT, p.compute(trial, Operator.LEFT, bit))
    above = p.offset(magnitudes, least, Accumulate.SUBTRACT)
    p.compute(p.total(p.magnitude(above, plus=above), into=trial), Operator.RIGHT, 1)
    return p.compute(trial, Operator.ADD, p.compute(least, Operator.MULTIPLY, how_many))


def short_gaussian(
    p: Program, params: Parameters, cshake: Domains, seed: Bytes, bound: int, attempt: Attempt
) -> Poly:
    magnitudes, minus = gaussian(p, params, cshake, seed, attempt.index + ATTEMPT_STEP)
    f = p.with_signs(magnitudes, minus)
    fits = p.compute(sum_of_largest(p, magnitudes, params.h, bound // params.h + 1), Operator.LESS, bound + 1)
    p.compute(fits, Operator.XOR, 1, nonzero=(failed := attempt.flag()))
    attempt.again_if(failed, declassify=True)
    return f


def commitment_hash(p: Program, params: Parameters, v: Poly, ones: Poly, message_hash: Bytes) -> Bytes:
    """Of each centred coefficient over 2^d, rounded with ties down: -1, 0 or 1, since q is below 3 * 2^d."""
    half, shifted = 1 << params.d - 1, v + p.q // 2
    one_half, one_less = p.compute(p.spare_register(), Operator.MOVE, pow(2, -1, p.q)), ones
    for boundary in (-half, half):
        one_less = p.compare(shifted, p.q // 2 + boundary + 1, times=one_half, plus=one_less)
    return p.declassify(p.hash(params.shake, p.encode(one_less, 8, top=257), message_hash).read(SEED_BYTES))


def challenge(p: Program, params: Parameters, cshake128: Domains, c: Bytes) -> Poly:
    """Its transform. The scheme would go on to a third hash with a probability below 2^-128."""
    return p.ntt(p.fixed_weight(cshake128(0, c), cshake128(1, c), weight=params.h))


def keygen(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    seeds = p.hash(params.shake, p.input("seed", SEED_BYTES).read()).read(4 * SEED_BYTES)
    e_seed, s_seed, a_seed, y_seed = seeds.split(*[SEED_BYTES] * 4)
    cshake = Domains(p, params.cshake)
    with p.retry(ATTEMPTS // 2, ATTEMPT_STEP) as first:
        e = short_gaussian(p, params, cshake, e_seed, params.e_bound, first)
    with p.retry(ATTEMPTS, ATTEMPT_STEP, after=first) as second:
        s = short_gaussian(p, params, cshake, s_seed, params.s_bound, second)
    a = expand_a(p, params, Domains(p, keccak.CSHAKE128), p.declassify(a_seed))
    t = p.intt(p.multiply(a, p.ntt(s))) + e
    p.output("pk", params.pk_bytes).write(p.encode(t, p.q.bit_length()), a_seed)
    p.output("sk", params.sk_bytes).write(
        *(p.encode_signed(f, params.s_bits) for f in (s, e)), a_seed, y_seed
    )


def sign(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    sk = p.input("sk", params.sk_bytes)
    s, e = (p.ntt(p.decode_signed(sk.read(params.packed(params.s_bits)), params.s_bits)) for _ in range(2))
    a_seed, y_seed = sk.read().split(SEED_BYTES)
    message_hash = p.hash(params.shake, p.input("message")).read(MESSAGE_HASH_BYTES)
    seed = p.hash(params.shake, y_seed, p.input("coins", SEED_BYTES).read(), message_hash).read(SEED_BYTES)
    cshake, cshake128 = Domains(p, params.cshake), Domains(p, keccak.CSHAKE128)
    # The sampler gives B less a field, and y is the field less B.
    minus_a = expand_a(p, params, cshake128, p.declassify(a_seed)) * -1
    ones, half_way = p.filled(1), p.filled((p.q + 1) // 2 - (params.b + 1))

    with p.retry(ATTEMPTS, ATTEMPT_STEP) as attempt:

        def require_below(f: Poly, bound: int) -> Poly:
            f = p.below(f, bound, otherwise=(failed := attempt.flag()))
            attempt.again_if(failed, declassify=True)
            return f

        minus_y = p.bounded(
            cshake(attempt.index + ATTEMPT_STEP, seed), params.b, 24, bits=params.d, declassify=True
        )
        v = p.intt(p.multiply(minus_a, p.ntt(minus_y)))
        c = commitment_hash(p, params, v, ones, message_hash)
        c_hat = challenge(p, params, cshake128, c)
        w = require_below(v - p.intt(p.multiply(e, c_hat)), p.q // 2 - params.e_bound)
        # Its magnitude is at least `e_bound` + 1 away from 2^(d - 1), where its rounding changes.
        require_below(p.magnitude(w, plus=half_way), p.q // 2 - params.e_bound)
        z = require_below(p.intt(p.multiply(s, c_hat)) - minus_y, params.b - params.s_bound + 1)

    p.output("signature", params.signature_bytes).write(p.encode_signed(z, params.d), c)


def verify(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    pk, message = p.input("pk", params.pk_bytes, secret=False), p.input("message")
    signature, invalid = p.input("signature", params.signature_bytes, secret=False), p.flag()
    z = p.decode_signed(signature.read(params.packed(params.d)), params.d)
    z_hat, c = p.ntt(p.below(z, params.b - params.s_bound + 1, otherwise=invalid)), signature.read()
    t = p.decode(pk.read(params.pk_bytes - SEED_BYTES), p.q.bit_length())
    cshake128 = Domains(p, keccak.CSHAKE128)
    tc = p.multiply(p.ntt(t), challenge(p, params, cshake128, c))
    w = p.intt(p.multiply(expand_a(p, params, cshake128, pk.read()), z_hat) - tc)
    message_hash = p.hash(params.shake, message).read(MESSAGE_HASH_BYTES)
    p.check(invalid, Status.BAD_SIGNATURE)
    p.check(
        p.differs([commitment_hash(p, params, w, p.filled(1), message_hash)], [c]),
        Status.BAD_SIGNATURE,
        declassify=True,
    )


SOURCES = (keygen, sign, verify)

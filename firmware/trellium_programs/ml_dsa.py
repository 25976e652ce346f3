"""ML-DSA: FIPS 204. Names follow the standard's.

The standard's M' is the streamed inputs `prefix`, `context` and `message`, one after another.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from trellium.isa.builder import Bytes, Flag, Input, Nonce, Poly, Program
from trellium.isa.registers import Status
from trellium.spec.ntt import ML_DSA_RING

Q = ML_DSA_RING.q
SEED_BYTES = 32
HASH_BYTES = 64
# Appendix C asks for no fewer than 814.
ATTEMPTS = 1000


def packed(bits: int) -> int:
    """Bytes of a polynomial."""
    return ML_DSA_RING.n * bits // 8


@dataclass(frozen=True)
class Parameters:
    """Table 1. `strength` is lambda, and `expected_attempts` is the table's repetitions."""

    k: int
    l: int  # noqa: E741
    eta: int
    tau: int
    strength: int
    gamma1: int
    gamma2: int
    omega: int
    expected_attempts: float

    d: ClassVar[int] = 13
    hash_bytes: ClassVar[int] = HASH_BYTES

    @property
    def t1_bits(self) -> int:
        return Q.bit_length() - self.d

    @property
    def z_top(self) -> int:
        """What z is packed about."""
        return self.gamma1

    @property
    def beta(self) -> int:
        return self.tau * self.eta

    @property
    def buckets(self) -> int:
        """How many values HighBits has."""
        return (Q - 1) // (2 * self.gamma2)

    @property
    def s_bits(self) -> int:
        return (2 * self.eta).bit_length()

    @property
    def z_bits(self) -> int:
        return (2 * self.gamma1 - 1).bit_length()

    @property
    def pk_bytes(self) -> int:
        return SEED_BYTES + self.k * packed(self.t1_bits)

    @property
    def sk_bytes(self) -> int:
        return (
            2 * SEED_BYTES
            + self.hash_bytes
            + (self.k + self.l) * packed(self.s_bits)
            + self.k * packed(self.d)
        )

    @property
    def signature_bytes(self) -> int:
        return self.strength // 4 + self.l * packed(self.z_bits) + self.omega + self.k


PARAMETER_SETS = {
    "ML-DSA-44": Parameters(4, 4, 2, 39, 128, 1 << 17, (Q - 1) // 88, 80, expected_attempts=4.25),
    "ML-DSA-65": Parameters(6, 5, 4, 49, 192, 1 << 19, (Q - 1) // 32, 55, expected_attempts=5.1),
    "ML-DSA-87": Parameters(8, 7, 2, 60, 256, 1 << 19, (Q - 1) // 32, 75, expected_attempts=3.85),
}


class PrivateKey(NamedTuple):
    rho: Bytes
    key: Bytes
    tr: Bytes
    s1: list[Poly]
    s2: list[Poly]
    t0: list[Poly]
    packed_t0: list[Bytes]


class TransformedKey(NamedTuple):
    s1: list[Poly]
    s2: list[Poly]
    t0: list[Poly]
    a: list[list[Poly]]


def matrix_row(p: Program, params: Parameters, rho: Bytes, r: int) -> list[Poly]:
    """Algorithm 32."""
    return [p.uniform(p.shake128(rho, bytes([s, r])), 24) for s in range(params.l)]


def public_half(
    p: Program, params: Parameters, rho: Bytes, s1: list[Poly], s2: list[Poly]
) -> tuple[list[Bytes], list[Poly], list[Bytes]]:
    """Algorithm 6, lines 5 to 8: the public key, t0, and t0 packed."""
    s1_hat = [p.ntt(f) for f in s1]
    pk, t0, packed_t0 = [rho], [], []
    for r in range(params.k):
        t = p.intt(p.dot(matrix_row(p, params, rho, r), s1_hat)) + s2[r]
        t1 = p.rescale(t, 1, 1 << params.d, ties_down=True)
        pk.append(p.encode(t1, params.t1_bits))
        t0.append(t - t1 * (1 << params.d))
        packed_t0.append(p.encode_low_bits(t, params.d))
    return pk, t0, packed_t0


def expand_seed(p: Program, params: Parameters) -> tuple[list[Bytes], PrivateKey]:
    """Algorithm 6."""
    p.use_ring(ML_DSA_RING)
    xi = p.input("seed", SEED_BYTES).read()
    seeds = p.shake256(xi, bytes([params.k, params.l])).read(2 * SEED_BYTES + HASH_BYTES)
    rho, rho_prime, key = seeds.split(SEED_BYTES, HASH_BYTES)
    rho = p.declassify(rho)
    s = [
        p.small(p.shake256(rho_prime, Nonce(r, 2)), params.eta, declassify=True)
        for r in range(params.l + params.k)
    ]
    s1, s2 = s[: params.l], s[params.l :]
    pk, t0, packed_t0 = public_half(p, params, rho, s1, s2)
    return pk, PrivateKey(rho, key, p.shake256(pk).read(HASH_BYTES), s1, s2, t0, packed_t0)


def read_sk(p: Program, params: Parameters) -> PrivateKey:
    """Algorithm 25. A coefficient beyond eta would break the bounds that keep a signature from leaking."""
    p.use_ring(ML_DSA_RING)
    sk, out_of_range = p.input("sk", params.sk_bytes), p.flag()
    rho, key, tr = sk.read(2 * SEED_BYTES + params.hash_bytes).split(SEED_BYTES, SEED_BYTES)
    s = [
        p.decode_centred(sk.read(packed(params.s_bits)), params.s_bits, params.eta, out_of_range=out_of_range)
        for _ in range(params.l + params.k)
    ]
    p.check(out_of_range, Status.BAD_PRIVATE_KEY, declassify=True)
    packed_t0 = [sk.read(packed(params.d)) for _ in range(params.k)]
    t0 = [p.decode_centred(data, params.d, 1 << (params.d - 1)) for data in packed_t0]
    return PrivateKey(p.declassify(rho), key, tr, s[: params.l], s[params.l :], t0, packed_t0)


def message_inputs(p: Program) -> list[Input]:
    return [p.input(name) for name in ("prefix", "context", "message")]


def representative(p: Program, tr: Bytes, message: list[Input] | Input) -> Bytes:
    """Mu: Algorithm 7, line 6, unless the caller has computed it."""
    return message.read() if isinstance(message, Input) else p.shake256(tr, *message).read(HASH_BYTES)


def commitment_hash(p: Program, params: Parameters, mu: Bytes, w1: list[Bytes]) -> Bytes:
    return p.shake256(mu, w1).read(params.strength // 4)


def encode_w1(p: Program, params: Parameters, w1: list[Poly]) -> list[Bytes]:
    return [p.encode(f, (params.buckets - 1).bit_length()) for f in w1]


def transform_key(p: Program, params: Parameters, sk: PrivateKey) -> TransformedKey:
    """Algorithm 7, lines 2 to 5."""
    s1_hat, s2_hat, t0_hat = ([p.ntt(f) for f in vector] for vector in (sk.s1, sk.s2, sk.t0))
    return TransformedKey(s1_hat, s2_hat, t0_hat, [matrix_row(p, params, sk.rho, r) for r in range(params.k)])


# `Kept` is what a signature keeps of its challenge.
def find_signature[Kept](
    p: Program,
    params: Parameters,
    key: TransformedKey,
    mask: Callable[[Nonce], Poly],
    challenge: Callable[[list[Bytes]], tuple[Kept, Poly]],
) -> tuple[Kept, list[Bytes], Bytes]:
    """Algorithm 7's loop: what `challenge` keeps, and z and h packed. The low bits of w - c s2 are taken
    about w1, which passes and fails alike."""
    s1_hat, s2_hat, t0_hat, a_hat = key
    arc = 2 * params.gamma2

    with p.retry(ATTEMPTS, step=params.l) as attempt:

        def require_below(f: Poly, bound: int) -> Poly:
            f = p.below(f, bound, otherwise=(failed := attempt.flag()))
            attempt.again_if(failed, declassify=True)
            return f

        y = [mask(Nonce(attempt.index + r, 2)) for r in range(params.l)]
        y_hat = [p.ntt(f) for f in y]
        w_hat = [p.dot(row, y_hat) for row in a_hat]
        w1 = [p.bucket(p.intt(f), params.buckets) for f in w_hat]
        kept, c = challenge(encode_w1(p, params, w1))
        c_hat = p.ntt(c)

        def times_c(f_hat: Poly) -> Poly:
            return p.intt(p.multiply(f_hat, c_hat))

        # The check that fails most often goes first.
        r = []
        for i in range(params.k):
            r.append(p.intt(w_hat[i] - p.multiply(s2_hat[i], c_hat)))
            require_below(r[i] - w1[i] * arc, params.gamma2 - params.beta)
        z = [require_below(y[i] + times_c(s1_hat[i]), params.gamma1 - params.beta) for i in range(params.l)]
        packed_z = [p.encode(f, params.z_bits, top=params.z_top) for f in z]
        moved = []
        for i in range(params.k):
            ct0 = times_c(t0_hat[i])
            if params.tau << (params.d - 1) >= params.gamma2:
                ct0 = require_below(ct0, params.gamma2)
            # Adding c t0 moves the high bits by one at most, and there is an even number of them. So the sum
            # of the old and the new is odd just where MakeHint is 1.
            moved.append(w1[i] + p.bucket(r[i] + ct0, params.buckets))
        h = p.encode_hint(moved, params.omega, too_many=(too_many := attempt.flag()))
        attempt.again_if(too_many, declassify=True)
    return kept, packed_z, h


def make_signature(p: Program, params: Parameters, sk: PrivateKey, message: list[Input] | Input) -> None:
    """Algorithm 7."""
    key, mu = transform_key(p, params, sk), representative(p, sk.tr, message)
    mask_seed = p.shake256(sk.key, p.input("rnd", SEED_BYTES).read(), mu).read(HASH_BYTES)

    def mask(nonce: Nonce) -> Poly:
        return p.decode_centred(p.shake256(mask_seed, nonce), params.z_bits, params.gamma1)

    def challenge(w1: list[Bytes]) -> tuple[Bytes, Poly]:
        c_tilde = p.declassify(commitment_hash(p, params, mu, w1))
        return c_tilde, p.in_ball(p.shake256(c_tilde), params.tau)

    c_tilde, z, h = find_signature(p, params, key, mask, challenge)
    p.output("signature", params.signature_bytes).write(c_tilde, *z, h)


def read_pk(params: Parameters, source: Input) -> list[Bytes]:
    return [source.read(SEED_BYTES), *(source.read(packed(params.t1_bits)) for _ in range(params.k))]


def read_response(p: Program, params: Parameters, signature: Input, invalid: Flag) -> tuple[list[Poly], Poly]:
    """The transform of z, and the hints."""
    z = [
        p.decode_centred(signature.read(packed(params.z_bits)), params.z_bits, params.z_top)
        for _ in range(params.l)
    ]
    for f in z:
        p.below(f, params.gamma1 - params.beta, otherwise=invalid)
    hints = p.decode_hint(signature, params.omega, params.k, malformed=invalid)
    return [p.ntt(f) for f in z], hints


def recover_w1(
    p: Program, params: Parameters, pk: list[Bytes], z_hat: list[Poly], hints: Poly, c: Poly
) -> list[Bytes]:
    """Algorithm 8, lines 9 and 10."""
    (rho, *t1), vector = pk, [*z_hat, p.ntt(c) * -(1 << params.d)]
    w1 = []
    for r in range(params.k):
        row = [*matrix_row(p, params, rho, r), p.ntt(p.decode(t1[r], params.t1_bits))]
        w1.append(p.use_hint(hints, r, p.intt(p.dot(row, vector)), params.buckets))
    return encode_w1(p, params, w1)


def check_signature(p: Program, params: Parameters, external_mu: bool) -> None:
    """Algorithm 8."""
    p.use_ring(ML_DSA_RING)
    source = p.input("pk", params.pk_bytes, secret=False)
    message = p.input("mu", HASH_BYTES) if external_mu else message_inputs(p)
    signature, invalid = p.input("signature", params.signature_bytes, secret=False), p.flag()
    pk, c_tilde = read_pk(params, source), signature.read(params.strength // 4)
    z_hat, hints = read_response(p, params, signature, invalid)
    packed_w1 = recover_w1(p, params, pk, z_hat, hints, p.in_ball(p.shake256(c_tilde), params.tau))
    mu = representative(p, p.shake256(pk).read(HASH_BYTES), message)
    p.check(invalid, Status.BAD_SIGNATURE)
    p.check(
        p.differs([commitment_hash(p, params, mu, packed_w1)], [c_tilde]),
        Status.BAD_SIGNATURE,
        declassify=True,
    )


def write_keys(p: Program, params: Parameters, pk: list[Bytes], sk: PrivateKey) -> None:
    small = [p.encode(f, params.s_bits, top=params.eta) for f in sk.s1 + sk.s2]
    p.output("pk", params.pk_bytes).write(*pk)
    p.output("sk", params.sk_bytes).write(sk.rho, sk.key, sk.tr, *small, *sk.packed_t0)


def keygen(p: Program, params: Parameters) -> None:
    write_keys(p, params, *expand_seed(p, params))


def public_key(p: Program, params: Parameters) -> None:
    """The public key of an expanded private key, once its tr and t0 are found to match."""
    sk = read_sk(p, params)
    pk, _, packed_t0 = public_half(p, params, sk.rho, sk.s1, sk.s2)
    computed = [p.shake256(pk).read(HASH_BYTES), *packed_t0]
    p.check(p.differs(computed, [sk.tr, *sk.packed_t0]), Status.BAD_PRIVATE_KEY, declassify=True)
    p.output("pk", params.pk_bytes).write(*pk)


def tr_from_seed(p: Program, params: Parameters) -> None:
    """The public key's hash, which starts a streamed message, for a caller with no room for the keys."""
    _, sk = expand_seed(p, params)
    p.output("tr", HASH_BYTES).write(sk.tr)


def sign(p: Program, params: Parameters) -> None:
    make_signature(p, params, read_sk(p, params), message_inputs(p))


def sign_mu(p: Program, params: Parameters) -> None:
    make_signature(p, params, read_sk(p, params), p.input("mu", HASH_BYTES))


def sign_from_seed(p: Program, params: Parameters) -> None:
    make_signature(p, params, expand_seed(p, params)[1], message_inputs(p))


def sign_mu_from_seed(p: Program, params: Parameters) -> None:
    make_signature(p, params, expand_seed(p, params)[1], p.input("mu", HASH_BYTES))


def verify(p: Program, params: Parameters) -> None:
    check_signature(p, params, external_mu=False)


def verify_mu(p: Program, params: Parameters) -> None:
    check_signature(p, params, external_mu=True)


SOURCES = (
    keygen,
    public_key,
    sign,
    sign_mu,
    sign_from_seed,
    sign_mu_from_seed,
    verify,
    verify_mu,
    tr_from_seed,
)

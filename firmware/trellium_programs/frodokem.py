"""FrodoKEM and eFrodoKEM with SHAKE: draft-longa-cfrg-frodokem. Names follow the draft's.

The arithmetic is modulo 2^16, and packing drops the bit that FrodoKEM-640 does not have. A is made a row at a
time and never kept. Each input byte is read once.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate, chain

from trellium.isa.builder import Bytes, Hash, Index, Input, Nonce, Poly, Program
from trellium.spec import keccak
from trellium.spec.keccak import HashFunction
from trellium.spec.ntt import Ring

WIDTH = 16
N_BAR = 8
SMALL = N_BAR * N_BAR
SEED_A_BYTES = 16
KEYGEN_DOMAIN, ENCAPS_DOMAIN = b"\x5f", b"\x96"
# Rows of A in one round of a loop. All but the first are drawn while the lanes work on the one before.
UNROLLED = 4

# A vector of n numbers, in pieces that each fit a slot.
Vector = list[Poly]


@dataclass(frozen=True)
class Parameters:
    """`table` is T_chi without its last entry, which no number exceeds."""

    n: int
    d: int
    b: int
    table: tuple[int, ...]
    salted: bool

    @property
    def title(self) -> str:
        return f"FrodoKEM-{self.n}-SHAKE"

    @property
    def shake(self) -> HashFunction:
        return keccak.SHAKE128 if self.n == 640 else keccak.SHAKE256

    @property
    def secret_bytes(self) -> int:
        return self.b * SMALL // 8

    @property
    def salt_bytes(self) -> int:
        return 2 * self.secret_bytes * self.salted

    @property
    def seed_se_bytes(self) -> int:
        return self.secret_bytes * (1 + self.salted)

    @property
    def pieces(self) -> list[int]:
        """Sixteen vectors and two rows of A have to fit the memory."""
        return [self.n] if self.n <= 1024 else [self.n // 3] * 3

    @property
    def ring(self) -> Ring:
        return Ring(1 << WIDTH, 1 << (self.pieces[0] - 1).bit_length())

    def packed(self, count: int) -> int:
        return count * self.d // 8

    @property
    def pk_bytes(self) -> int:
        return SEED_A_BYTES + self.packed(self.n * N_BAR)

    @property
    def sk_bytes(self) -> int:
        return 2 * self.secret_bytes + self.pk_bytes + 2 * self.n * N_BAR

    @property
    def ct_bytes(self) -> int:
        return self.packed(self.n * N_BAR + SMALL) + self.salt_bytes


PARAMETER_SETS = {
    f"{'' if salted else 'e'}frodokem-{n}-shake": Parameters(n, d, b, table, salted)
    for salted in (True, False)
    for n, d, b, table in (
        (640, 15, 2, (4643, 13363, 20579, 25843, 29227, 31145, 32103, 32525, 32689, 32745, 32762, 32766)),
        (976, 16, 3, (5638, 15915, 23689, 28571, 31116, 32217, 32613, 32731, 32760, 32766)),
        (1344, 16, 4, (9142, 23462, 30338, 32361, 32725, 32765)),
    )
}


def slot_lengths(p: Program, count: int) -> list[int]:
    return [min(p.n, count - start) for start in range(0, count, p.n)]


def sample(p: Program, params: Parameters, source: Hash, lengths: Iterable[int]) -> Vector:
    """A number's lowest bit is the sign, and the rest are looked up in the table."""

    def piece(r: Poly) -> Poly:
        return p.with_signs(
            p.count_reached([r], WIDTH, [2 * entry + 2 for entry in params.table]), p.bits(r, 0, 1)
        )

    return [piece(p.decode(source, WIDTH, length=length)) for length in lengths]


def row_of_a(p: Program, params: Parameters, seed_a: Bytes, i: Index) -> Vector:
    source = p.shake128(Nonce(i, 2), seed_a)
    return [p.decode(source, WIDTH, length=length) for length in params.pieces]


def read_columns(p: Program, params: Parameters, source: Input) -> tuple[list[Bytes], list[Vector]]:
    """The next rows of B, as many as a piece is long: their bytes, and their columns."""
    packed, parts = [], []
    # Each is decoded before the next is read, since all together can fill the scratch RAM.
    for size in slot_lengths(p, params.pieces[0] * N_BAR):
        packed.append(source.read(params.packed(size)))
        parts.append(p.decode_big_endian(packed[-1], params.d))
    return packed, p.deal(parts, N_BAR)


def small_product(p: Program, rows: list[Vector], columns: Iterable[Vector]) -> Poly:
    result = p.filled(0, SMALL)
    for m, column in enumerate(columns):
        for k, row in enumerate(rows):
            p.set_coefficient(result, k * N_BAR + m, p.inner_product(row, column))
    return result


def add_product_with_a(
    p: Program, params: Parameters, seed_a: Bytes, s: list[Vector], sums: list[Vector]
) -> None:
    for piece, (start, length) in enumerate(
        zip(accumulate(params.pieces, initial=0), params.pieces, strict=False)
    ):
        with p.repeat(length // UNROLLED, UNROLLED) as first:
            for i in (first + k for k in range(UNROLLED)):
                row = row_of_a(p, params, seed_a, i + start)
                for factors, total in zip(s, sums, strict=True):
                    factor = p.coefficient(factors[piece], i)
                    for f, part in zip(row, total, strict=True):
                        p.assign(part, p.scale(f, factor, plus=part))


def derive(p: Program, params: Parameters, pkh: Bytes, u: Bytes, salt: list[Bytes]) -> tuple[Hash, Bytes]:
    """The source of S', E' and E'', and k."""
    output = p.hash(params.shake, pkh, u, salt).read(params.seed_se_bytes + params.secret_bytes)
    seed_se, k = output.split(params.seed_se_bytes)
    return p.hash(params.shake, ENCAPS_DOMAIN, seed_se), k


def encode(p: Program, params: Parameters, u: Bytes) -> Poly:
    return p.decode(u, params.b, length=SMALL) * (1 << params.d - params.b)


def keygen(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    seed = p.input("seed", params.secret_bytes + params.seed_se_bytes + SEED_A_BYTES).read()
    s, seed_se, z = seed.split(params.secret_bytes, params.seed_se_bytes)
    pk, sk = p.output("pk", params.pk_bytes), p.output("sk", params.sk_bytes)
    seed_a = p.hash(params.shake, z).read(SEED_A_BYTES)
    source = p.hash(params.shake, KEYGEN_DOMAIN, seed_se)
    columns = [sample(p, params, source, params.pieces) for _ in range(N_BAR)]
    b = sample(p, params, source, slot_lengths(p, params.n * N_BAR))

    unrolled = UNROLLED // len(params.pieces)
    for number, part in enumerate(b):
        products = p.filled(0, len(part))
        with p.repeat_in_step(len(part) // N_BAR // unrolled, unrolled, unrolled * N_BAR) as (i, place):
            for k in range(unrolled):
                row = row_of_a(p, params, seed_a, i + (k + number * p.n // N_BAR))
                for m, column in enumerate(columns):
                    p.set_coefficient(products, place + (k * N_BAR + m), p.inner_product(row, column))
        p.assign(part, part + products)

    sk.write(s)
    pkh = p.hash(params.shake)
    for packed in chain([seed_a], (p.encode_big_endian(part, params.d) for part in b)):
        pkh.absorb(packed)
        pk.write(packed)
        sk.write(packed)
    for column in columns:
        sk.write(*(p.encode(part, WIDTH) for part in column))
    sk.write(pkh.read(params.secret_bytes))


def encaps(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    pk = p.input("pk", params.pk_bytes, secret=False)
    u, *salt = p.input("coins", params.secret_bytes + params.salt_bytes).read().split(params.secret_bytes)
    ct = p.output("ct", params.ct_bytes)
    seed_a = pk.read(SEED_A_BYTES)
    pkh = p.hash(params.shake, seed_a)
    b: list[Vector] = [[] for _ in range(N_BAR)]
    for _ in params.pieces:
        rows, columns = read_columns(p, params, pk)
        pkh.absorb(rows)
        b = [column + more for column, more in zip(b, columns, strict=True)]
    source, k = derive(p, params, pkh.read(params.secret_bytes), u, salt)
    s = [sample(p, params, source, params.pieces) for _ in range(N_BAR)]
    v = small_product(p, s, b)
    b_prime = [sample(p, params, source, params.pieces) for _ in range(N_BAR)]
    (e,) = sample(p, params, source, [SMALL])
    c = v + e + encode(p, params, u)
    add_product_with_a(p, params, seed_a, s, b_prime)

    ss = p.hash(params.shake)
    for part in [*chain(*b_prime), c]:
        ss.absorb(packed := p.encode_big_endian(part, params.d))
        ct.write(packed)
    ct.write(*salt)
    p.output("ss", params.secret_bytes).write(ss.absorb(salt, k).read(params.secret_bytes))


def read_ciphertext(
    p: Program, params: Parameters, ct: Input
) -> tuple[list[Poly], list[Bytes], Callable[[], Hash]]:
    """The pieces of B' and then C, the salt, and a way to go on with the hash of it all. The ciphertext is
    larger than the scratch RAM, so its hash is set aside after its last whole block."""
    ss, whole = p.hash(params.shake), params.packed(params.n * N_BAR) // params.shake.rate * params.shake.rate
    parts, rest = [], []
    for length in [*params.pieces * N_BAR, SMALL]:
        packed = ct.read(params.packed(length))
        parts.append(p.decode_big_endian(packed, params.d))
        if whole:
            hashed, *later = packed.split(min(whole, len(packed)))
            ss.absorb(hashed)
            whole, rest = whole - len(hashed), later
        else:
            rest.append(packed)
    state, salt = ss.save(), [ct.read()] if params.salted else []
    return parts, salt, lambda: p.hash(params.shake, rest, salt, saved=state)


def decaps(p: Program, params: Parameters) -> None:
    p.use_ring(params.ring)
    sk = p.input("sk", params.sk_bytes)
    (*parts, c), salt, after_ciphertext = read_ciphertext(
        p, params, p.input("ct", params.ct_bytes, secret=False)
    )
    count, unused = len(params.pieces), 1 << WIDTH - params.d
    b_prime = [parts[start : start + count] for start in range(0, len(parts), count)]
    starts = accumulate(
        (2 * length for length in params.pieces * N_BAR), initial=params.secret_bytes + params.pk_bytes
    )
    columns = (
        [p.decode(sk.read(2 * length, at=next(starts)), WIDTH, length=length) for length in params.pieces]
        for _ in range(N_BAR)
    )
    u = p.compress((c - small_product(p, b_prime, columns)) * unused, params.b)
    source, k = derive(p, params, sk.read(), u, salt)
    s = [sample(p, params, source, params.pieces) for _ in range(N_BAR)]

    # What is left of each sum is 0 if the ciphertext is the one that u gives.
    sums = [
        [e - f for e, f in zip(sample(p, params, source, params.pieces), row, strict=True)] for row in b_prime
    ]
    (e,) = sample(p, params, source, [SMALL])
    rejection_secret, seed_a = sk.read(params.secret_bytes + SEED_A_BYTES, at=0).split(params.secret_bytes)
    left = e + encode(p, params, u) - c
    for piece in range(count):
        left += small_product(p, [row[piece : piece + 1] for row in s], read_columns(p, params, sk)[1])
    add_product_with_a(p, params, seed_a, s, sums)
    mismatch = p.flag()
    for f in [*chain(*sums), left]:
        p.below(f * unused if unused > 1 else f, 1, otherwise=mismatch)
    rejection_key, key = (
        after_ciphertext().absorb(x).read(params.secret_bytes) for x in (rejection_secret, k)
    )
    p.output("ss", params.secret_bytes).write(p.select(mismatch, rejection_key, key))


SOURCES = (keygen, encaps, decaps)

"""Programs from the builder, on the model and on the RTL, against the specification."""

import hashlib
from random import Random

import pytest

from hdl.bench import bench_for
from trellium.isa import model
from trellium.isa.builder import Nonce, Program
from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium.isa.table import ProgramError
from trellium.spec import keccak
from trellium.spec.codec import byte_encode, fields
from trellium.spec.ntt import ML_DSA_RING, ML_KEM_RING, Ring

RINGS = [
    ML_KEM_RING,
    ML_DSA_RING,
    Ring(257, 64, 9),
    Ring(257, 128, 9),
    Ring(7681, 256, 62),
    Ring(12289, 2048, 41),
]


def run(p, **inputs):
    image = p.build()
    expected, result = model.run(image, inputs), bench_for(FLEX).run(image, inputs)
    assert expected.status == result.status == Status.OK, expected.reason
    assert expected.outputs == result.outputs
    return result.outputs


class Polynomials:
    """A program with random polynomials for inputs, and polynomials for outputs."""

    def __init__(self, ring, count):
        self.p, self.ring, self.width = Program(FLEX), ring, ring.q.bit_length()
        self.p.use_ring(ring)
        self.size = ring.n * self.width // 8
        self.values = [Random(seed).choices(range(ring.q), k=ring.n) for seed in range(count)]
        source = self.p.input("f", count * self.size)
        self.polys = [self.p.decode(source.read(self.size), self.width) for _ in range(count)]

    def results(self, *polys):
        self.p.output("g", len(polys) * self.size).write(*(self.p.encode(f, self.width) for f in polys))
        data = run(self.p, f=b"".join(byte_encode(f, self.width) for f in self.values))["g"]
        return [list(fields(data[k * self.size :][: self.size], self.width)) for k in range(len(polys))]


@pytest.mark.parametrize("ring", RINGS, ids=str)
def test_transforms_and_products(ring):
    t = Polynomials(ring, 2)
    p, (f, g) = t.p, t.polys
    f_hat = p.ntt(f)
    x, y = (ring.ntt(value) for value in t.values)
    assert t.results(f_hat, p.intt(p.multiply(f_hat, p.ntt(g)))) == [x, ring.intt(ring.multiply_ntts(x, y))]


@pytest.mark.parametrize("ring", [ML_KEM_RING, Ring(1 << 15, 64)], ids=str)
def test_fused_sums(ring):
    t = Polynomials(ring, 2)
    p, (f, g), q = t.p, t.polys, ring.q
    pairs = list(zip(*t.values, strict=True))
    assert t.results(f - 5 * g, 3 * f + g, p.bucket(f - g, 16), p.rescale(f + 2 * g, 3, 4)) == [
        [(x - 5 * y) % q for x, y in pairs],
        [(3 * x + y) % q for x, y in pairs],
        [((x - y) % q * 16 + q // 2) // q % 16 for x, y in pairs],
        [((x + 2 * y) % q * 3 + 2) // 4 for x, y in pairs],
    ]


@pytest.mark.parametrize("ring", [ML_KEM_RING, ML_DSA_RING], ids=str)
def test_loops_and_single_coefficients(ring):
    t = Polynomials(ring, 3)
    p, (f, g, total) = t.p, t.polys
    with p.repeat(5, step=3) as i:
        with p.repeat(2):
            p.assign(total, p.scale_by_coefficient(g, f, i + 1, plus=total))
        p.copy_coefficient(g, i + 100, f, i)
    x, y, z = (list(value) for value in t.values)
    for i in range(0, 15, 3):
        z = [(c + 2 * a * x[i + 1]) % ring.q for a, c in zip(y, z, strict=True)]
        y[i + 100] = x[i]
    assert t.results(g, total) == [y, z]


def test_a_streamed_hash_survives_another():
    p = Program(FLEX)
    source, out = p.input("message", 40 * 136 + 5), p.output("digests", 32 + 28 + 3 * 8)
    first = p.shake256()
    with p.repeat(20, step=272) as i:
        first.absorb(source.read(272, at=i))
    saved = first.save()
    out.write(p.sha3_256(b"between"), p.hash(keccak.SHAKE256, source.read(), saved=saved).read(28))
    with p.repeat(3, step=8) as i:
        out.write(p.shake128(b"abcde", Nonce(i + 250, 2)).read(8), at=i + 60)
    message = Random(0).randbytes(source.spec.length)
    nonces = [hashlib.shake_128(b"abcde" + (250 + i).to_bytes(2, "little")).digest(8) for i in (0, 8, 16)]
    expected = (
        hashlib.sha3_256(b"between").digest() + hashlib.shake_256(message).digest(28) + b"".join(nonces)
    )
    assert run(p, message=message) == {"digests": expected}


def test_more_polynomials_than_slots_pass_through():
    p = Program(FLEX)
    p.use_ring(Ring(12289, 2048))
    seed = p.input("seed", 32).read()
    total = p.binomial(p.shake256(seed), 4)
    for nonce in range(20):
        total += p.binomial(p.shake256(seed, bytes([nonce])), 4)
    p.output("sum", 3584).write(p.encode(total, 14))
    assert len(set(fields(run(p, seed=bytes(32))["sum"], 14))) > 20


@pytest.mark.parametrize(("limit", "status"), [(60, Status.OK), (3, Status.TOO_MANY_ATTEMPTS)])
def test_a_retry_ends_with_its_first_good_attempt(limit, status):
    p = Program(FLEX)
    p.use_ring(ML_DSA_RING)
    with p.retry(limit, step=2) as attempt:
        f = p.decode_centred(p.shake256(Nonce(attempt.index, 2)), 10, 512)
        f = p.below(f, 510, otherwise=(failed := attempt.flag()))
        attempt.again_if(failed)
    p.output("f", 320).write(p.encode(f, 10, top=512))
    image = p.build()
    drawn = [hashlib.shake_256((2 * k).to_bytes(2, "little")).digest(320) for k in range(60)]
    good = next(k for k, data in enumerate(drawn) if all(abs(512 - x) < 510 for x in fields(data, 10)))
    for result in (model.run(image, {}), bench_for(FLEX).run(image, {})):
        assert (result.status, result.retries) == (status, min(good, limit))
        assert status != Status.OK or result.outputs == {"f": drawn[good]}


def secret(p):
    return p.input("secret", 32).read()


def check_on_a_secret(p):
    p.check(p.differs([p.sha3_256(secret(p))], [p.constant(bytes(32))]))


def secret_carried_back_by_a_loop(p):
    f, hidden = p.decode(p.constant(bytes(384)), 12), p.decode(secret(p), 1)
    with p.repeat(2):
        p.check(p.differs([p.encode(f, 1)], [p.constant(bytes(32))]))
        p.assign(f, hidden)


def read_in_every_round(p):
    source = p.input("data", 8)
    with p.repeat(2):
        source.read(8)


def read_twice(p):
    source = p.input("data", 16)
    source.read(8), source.read(8, at=4)


def hashes_in_a_knot(p):
    first = p.shake128(b"a")
    second = p.shake128(first.read(8))
    p.output("out", 8).write(p.select(p.flag(), first.read(8), second.read(8)))


def too_many_polynomials(p):
    fs = [p.uniform(p.shake128(bytes([i]))) for i in range(130)]
    p.output("out", 384).write(p.encode(p.dot(fs, [sum(fs[1:], fs[0])] * len(fs)), 12))


def retry_on_a_secret(p):
    hidden = secret(p)
    with p.retry(2) as attempt:
        attempt.again_if(p.differs([p.sha3_256(b"")], [hidden]))


def output_in_an_attempt(p):
    out = p.output("out", 32)
    with p.retry(1):
        out.write(p.sha3_256(b""))


def use_after_comparing(p):
    digest = p.sha3_256(b"")
    p.differs([digest], [p.constant(bytes(32))])
    p.sha3_256(digest)


REFUSALS = {
    "a check would depend on a secret": check_on_a_secret,
    "depend on a secret that was not declassified": secret_carried_back_by_a_loop,
    "rejection sampling takes would depend on a secret": lambda p: p.uniform(p.shake128(secret(p))),
    "same bytes of data twice, from 0": read_in_every_round,
    "same bytes of data twice, from 4": read_twice,
    "data has 8 bytes": lambda p: p.input("data", 8).read(9),
    "8 bytes of output out are never written": lambda p: p.output("out", 8),
    "at most 7 buffers": lambda p: [p.input(str(i), 1) for i in range(8)],
    "only one can be open": hashes_in_a_knot,
    "more than the 128 polynomials": too_many_polynomials,
    "a retry would depend on a secret": retry_on_a_secret,
    "must outlast the attempt": output_in_an_attempt,
    "needs wide lanes": lambda p: p.small(p.shake256(), 2),
    "has a fixed length": lambda p: p.shake256(p.input("data", 8)),
    "output out is never written": lambda p: p.output("out"),
    "no longer exist": use_after_comparing,
    "not 32 bytes": lambda p: p.decode(secret(p), 12),
    "from 1 to 12 bits": lambda p: p.encode(p.binomial(p.shake256(), 2), 13),
    "at most 32": lambda p: p.binomial(p.shake256(), 33),
    "do not fit": lambda p: p.rescale(p.binomial(p.shake256(), 2), 3, 2),
    "multiples of 8": lambda p: secret(p).split(3),
    "only after whole blocks": lambda p: p.shake256(b"abc").save(),
    "has given way": lambda p: [f := p.binomial(p.shake256(), 2), p.use_ring(ML_DSA_RING), p.ntt(f)],
}


@pytest.mark.parametrize(("cause", "source"), REFUSALS.items(), ids=list(REFUSALS))
def test_mistakes_are_refused(cause, source):
    p = Program(FLEX)
    p.use_ring(ML_KEM_RING)
    with pytest.raises(ProgramError, match=cause):
        source(p)
        p.build()


@pytest.mark.parametrize(
    ("ring", "cause"),
    [
        (Ring(1 << 24, 256), "2 to 24 bits"),
        (Ring(3329, 32), "n must be"),
        (Ring(7681, 512, 62), "below 4096"),
    ],
)
def test_impossible_rings_are_refused(ring, cause):
    with pytest.raises(ProgramError, match=cause):
        Program(FLEX).use_ring(ring)

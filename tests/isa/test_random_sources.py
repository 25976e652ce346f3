"""Random sources through the whole builder, against the same steps done with the specification."""

import hashlib
from random import Random

import pytest

from hdl.bench import bench_for
from trellium.isa.builder import Program
from trellium.isa.profile import FLEX, TINY
from trellium.isa.registers import Status
from trellium.spec import codec, modular, sample
from trellium.spec.ntt import ML_DSA_RING, ML_KEM_RING, Ring

RINGS = {FLEX: [ML_KEM_RING, Ring(257, 64, 9), Ring(12289, 1024, 7)], TINY: [ML_KEM_RING, ML_DSA_RING]}


class Twins:
    """Each value is a pair: the builder's polynomial, and its coefficients."""

    def __init__(self, profile, ring, random):
        self.p, self.ring, self.random, self.width = Program(profile), ring, random, ring.q.bit_length()
        self.p.use_ring(ring)
        self.seed = (self.p.input("seed", 32).read(), random.randbytes(32))
        self.values = [self.noise() for _ in range(3)]

    def any(self):
        return self.random.choice(self.values[-4:])

    def noise(self):
        nonce, (seed, known) = self.random.randbytes(2), self.seed
        stream = hashlib.shake_256(known + nonce).digest(self.ring.n)
        return self.p.binomial(self.p.shake256(seed, nonce), 2), sample.binomial(
            stream, 2, self.ring.q, self.ring.n
        )

    def linear(self):
        (f, x), (g, y), k, q = self.any(), self.any(), self.random.choice((1, -1, 77)), self.ring.q
        result = f + g if k == 1 else f - g if k == -1 else g * k + f
        return result, [(a + k * b) % q for a, b in zip(x, y, strict=True)]

    def product(self):
        (f, x), (g, y) = self.any(), self.any()
        return self.p.multiply(f, g), self.ring.multiply_ntts(x, y)

    def transform(self):
        (f, x), name = self.any(), self.random.choice(("ntt", "intt"))
        return getattr(self.p, name)(f), getattr(self.ring, name)(x)

    def rounded(self):
        f, x = self.any()
        return self.p.decode(self.p.compress(f, 4), 4), [modular.bucket(a, 16, self.ring.q) for a in x]

    def reseeded(self):
        f, x = self.any()
        digest = hashlib.sha3_256(codec.byte_encode(x, self.width)).digest()
        self.seed = (self.p.sha3_256(self.p.encode(f, self.width)), digest)
        return self.noise()

    def looped(self):
        (f, x), (g, y) = self.any(), self.any()
        total = f * 1
        with self.p.repeat(3):
            self.p.assign(total, total * 2 - g)
        return total, [(8 * a - 7 * b) % self.ring.q for a, b in zip(x, y, strict=True)]


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(k, marks=pytest.mark.slow) for k in range(12, 60))]
)
@pytest.mark.parametrize("profile", RINGS, ids=lambda profile: profile.name)
def test_a_random_source(profile, seed):
    random = Random(seed)
    t = Twins(profile, RINGS[profile][seed % len(RINGS[profile])], random)
    inputs = {"seed": t.seed[1]}
    steps = (t.noise, t.linear, t.linear, t.linear, t.product, t.transform, t.rounded, t.reseeded, t.looped)
    for _ in range(random.randint(1, 30)):
        t.values.append(random.choice(steps)())
    results = t.values[-3:]
    expected = b"".join(codec.byte_encode(x, t.width) for _, x in results)
    t.p.output("out", len(expected)).write(*(t.p.encode(f, t.width) for f, _ in results))
    result = bench_for(profile).run(t.p.build(), inputs)
    assert (result.status, result.outputs) == (Status.OK, {"out": expected})

"""Each sampler's distribution, on the RTL."""

from collections import Counter
from itertools import pairwise
from math import comb, exp
from statistics import NormalDist

import pytest

from hdl.bench import bench_for
from trellium.isa.builder import Program
from trellium.isa.profile import FLEX
from trellium.spec.codec import fields
from trellium.spec.ntt import Ring
from trellium_programs import frodokem
from trellium_programs.research import qtesla

N, DRAWS = 1024, 16


def draw(sampler, q=12289):
    """So many polynomials, centred. The sampler is given a maker of hashes."""
    p = Program(FLEX)
    p.use_ring(Ring(q, N), wide=True)
    seed = p.input("seed", 32, secret=False).read()
    p.output("f", 3 * N).write(p.encode(sampler(p, lambda nonce=0: p.shake256(seed, bytes([nonce]))), 24))
    image = p.build()
    outputs = (bench_for(FLEX).run(image, {"seed": bytes([k]) * 32}).outputs["f"] for k in range(DRAWS))
    return [[x - q * (x > q // 2) for x in fields(data, 24)] for data in outputs]


def follows(values, weights):
    """Pearson's test at a level of 1 in 10,000, with the rare values in one class."""
    counts, total = Counter(values), sum(weights.values())
    expected = {x: counts.total() * weight / total for x, weight in weights.items() if weight}
    classes = [[x] for x in expected if expected[x] >= 10] + [[x for x in expected if expected[x] < 10]]
    sums = [(sum(counts[x] for x in each), sum(expected[x] for x in each)) for each in classes if each]
    statistic, freedom = sum((seen - due) ** 2 / due for seen, due in sums), len(sums) - 1
    # Wilson and Hilferty's approximation.
    spread = 2 / (9 * freedom)
    normal = NormalDist(1 - spread, spread**0.5).cdf((statistic / freedom) ** (1 / 3))
    return set(counts) <= set(expected) and normal < 0.9999


def flat(polynomials):
    return [x for f in polynomials for x in f]


def binomial(k):
    return {x: comb(2 * k, x + k) for x in range(-k, k + 1)}


def by_table(table, precision):
    """Of a magnitude that is how many entries a random number exceeds, and a random sign."""
    steps = [y - x for x, y in pairwise([-1, *table, (1 << precision) - 1])]
    return {sign * x: step / (2 if x else 1) for x, step in enumerate(steps) for sign in (1, -1)}


def test_the_test_can_fail():
    values = flat(draw(lambda p, source: p.binomial(source(), 8)))
    assert not follows(values, binomial(9))


@pytest.mark.parametrize("k", [1, 3, 8, 12, 13, 32])
def test_binomial(k):
    assert follows(flat(draw(lambda p, source: p.binomial(source(), k))), binomial(k))


@pytest.mark.parametrize(("q", "multiple"), [(257, 1), (257, 7), (12289, 5), (8380417, 2), (1 << 15, 1)])
def test_rejection(q, multiple):
    values = flat(draw(lambda p, source: p.uniform(source(), bound=multiple * q), q))
    step = -(-q // 300)
    weights = {start // step: min(step, q - start) for start in range(0, q, step)}
    assert follows([x % q // step for x in values], weights)


@pytest.mark.parametrize(("eta", "width"), [(1, 2), (5, 4), (100, 11)])
def test_bounded(eta, width):
    values = flat(draw(lambda p, source: p.bounded(source(), eta, width)))
    assert follows(values, dict.fromkeys(range(-eta, eta + 1), 1))


@pytest.mark.parametrize("precision", [8, 22, 32])
def test_gaussian(precision):
    table = [int((2 * NormalDist(0, 2.75).cdf(x + 0.5) - 1) * ((1 << precision) - 1)) for x in range(12)]
    values = flat(draw(lambda p, source: p.gaussian(source(), table, precision)))
    assert follows(values, by_table(table, precision))


@pytest.mark.parametrize("n", [640, 976, 1344])
def test_frodokem_s_errors(n):
    params = frodokem.PARAMETER_SETS[f"frodokem-{n}-shake"]
    values = flat(draw(lambda p, source: frodokem.sample(p, params, source(), [N])[0], 1 << 16))
    assert follows(values, by_table(params.table, 15))


def test_qtesla_s_gaussian():
    params = qtesla.PARAMETER_SETS["qtesla-iii-size"]

    def sampler(p, source):
        return p.with_signs(
            *qtesla.gaussian(p, params, qtesla.Domains(p, params.cshake), source().read(32), 0)
        )

    weights = {x: exp(-x * x / 2 / float(params.sigma) ** 2) for x in range(-100, 101)}
    assert follows(flat(draw(sampler, params.ring.q)), weights)


@pytest.mark.parametrize("bits", [2, 5, 8])
def test_sparse(bits):
    values = flat(draw(lambda p, source: p.sparse(source(), bits)))
    assert follows(values, {1: 1, -1: 1, 0: (1 << bits) - 2})


def test_a_fixed_weight():
    polynomials = draw(lambda p, source: p.fixed_weight(source(), weight=300))
    assert [N - f.count(0) for f in polynomials] == [300] * DRAWS
    places = [(i % 16, i // 256, x) for f in polynomials for i, x in enumerate(f) if x]
    assert follows(places, {(low, high, x): 1 for low in range(16) for high in range(4) for x in (1, -1)})


def test_fixed_counts():
    polynomials = draw(lambda p, source: p.fixed_counts(source(0), source(1), plus=100, minus=200))
    assert [Counter(f) for f in polynomials] == [{1: 100, -1: 200, 0: N - 300}] * DRAWS
    for sign in (1, -1):
        places = [i // 32 for f in polynomials for i, x in enumerate(f) if x == sign]
        assert follows(places, dict.fromkeys(range(N // 32), 1))

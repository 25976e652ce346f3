"""Products with no transform, through the builder, on the model and on the RTL."""

import re
from pathlib import Path
from random import Random

import pytest

from hdl.bench import bench_for
from trellium.isa import model
from trellium.isa.builder import Program
from trellium.isa.profile import FAST, FLEX
from trellium.isa.registers import Status
from trellium.isa.table import ProgramError
from trellium.spec.codec import byte_encode, fields
from trellium.spec.convolution import convolve, from_terms
from trellium.spec.ntt import Ring
from trellium_programs import EXTRA_SCHEMES
from trellium_programs.research import rlwe


def product_program(q, n, weight=None, cyclic=False):
    p, width = Program(FLEX), (q - 1).bit_length()
    p.use_ring(Ring(q, n), wide=True)
    u = p.input("u", 2 * weight if weight else n * width // 8).read()
    v, w = (p.decode(p.input(name, n * width // 8).read(), width) for name in "vw")
    masks = p.shake256(p.input("masks", 8).read())
    factor = p.sparse_factor(u, masks) if weight else p.small_factor(p.decode(u, width))
    p.output("f", 3 * n).write(p.encode(factor.times(v, plus=w, cyclic=cyclic), 24))
    return p.build()


def run(image, q, u, v, w, sparse, masks=bytes(8)):
    width = (q - 1).bit_length()
    packed = byte_encode(u, 16) if sparse else byte_encode([x % q for x in u], width)
    inputs = {"u": packed, "v": byte_encode(v, width), "w": byte_encode(w, width), "masks": masks}
    result, expected = bench_for(FLEX).run(image, inputs), model.run(image, inputs)
    assert result.status == expected.status
    assert result.status != Status.OK or result.outputs == expected.outputs
    return result


@pytest.mark.parametrize(
    ("q", "n", "weight", "cyclic"),
    [
        (7681, 256, None, False),
        (8192, 256, None, True),
        (251, 64, None, True),
        (8380417, 1024, None, False),
        (1024, 1024, 128, False),
        (2048, 512, 254, True),
        (1 << 16, 64, 16, False),
        (8380417, 256, 39, False),
        (3, 2048, 17, True),
    ],
)
def test_a_product_is_the_specification_s_and_takes_one_time(q, n, weight, cyclic):
    image, random, cycles = product_program(q, n, weight, cyclic), Random(1), set()
    for extreme in (False, True):
        u = random.choices(range(2 * n), k=weight) if weight else random.choices(range(-31, 32), k=n)
        v, w = (random.choices(range(q), k=n) for _ in range(2))
        if extreme:
            u, v = [2 * n - 1] * weight if weight else [31] * n, [q - 1] * n
        result = run(image, q, u, v, w, bool(weight), random.randbytes(8))
        product = convolve(from_terms(u, n) if weight else u, v, cyclic)
        assert list(fields(result.outputs["f"], 24)) == [(x + y) % q for x, y in zip(product, w, strict=True)]
        cycles.add(result.cycles)
    assert len(cycles) == 1


@pytest.mark.parametrize(("weight", "words"), [(None, [32, -32, 33, 3840]), (17, [128, 129, 4096, 65535])])
def test_what_is_too_large_is_an_error_wherever_it_is(weight, words):
    image = product_program(7681, 64, weight)
    for word in words:
        for place in (0, 5, -1):
            u = [1] * (weight or 64)
            u[place] = word
            result = run(image, 7681, u, [1] * 64, [0] * 64, bool(weight))
            assert result.status == Status.CHECK_FAILED


def test_drawn_terms_are_those_of_the_fixed_weight_sampler():
    p = Program(FLEX)
    p.use_ring(Ring(12289, 512))
    seed = p.input("seed", 8, secret=False).read()
    p.output("terms", 2 * 99).write(p.terms(p.shake256(seed), 99))
    p.output("f", 1024).write(p.encode(p.fixed_weight(p.shake256(seed), weight=99) + 1, 16))
    outputs = bench_for(FLEX).run(p.build(), {"seed": bytes(8)}).outputs
    assert from_terms(fields(outputs["terms"], 16), 512) == [x - 1 for x in fields(outputs["f"], 16)]


def replaced(p, f):
    first = p.small_factor(f)
    p.small_factor(f)
    first.times(f)


def across_a_loop(p, f):
    factor = p.small_factor(f)
    with p.repeat(2):
        factor.times(f)


@pytest.mark.parametrize(
    ("q", "source", "cause"),
    [
        (7681, replaced, "lasts only until the next one"),
        (7681, across_a_loop, "or a loop's edge"),
        (7681, lambda p, f: (u := p.small_factor(f)).times(f, plus=lambda: u.times(f)), "at work meanwhile"),
        (7681, lambda p, f: p.small_factor(f[:16]), "not of a slice"),
        (61, lambda p, f: p.small_factor(f), "a modulus of at least 64"),
        (7681, lambda p, f: p.sparse_factor(p.constant(bytes(30)), p.shake256(b"")), "from 16 to 63 terms"),
    ],
)
def test_a_mistake_is_refused(q, source, cause):
    p = Program(FLEX)
    p.use_ring(Ring(q, 64), wide=True)
    with pytest.raises(ProgramError, match=cause):
        source(p, p.decode(p.input("f", 8).read(), 1))


def test_it_needs_the_option():
    p = Program(FAST)
    p.use_ring(Ring(8380417, 256))
    f = p.decode(p.input("f", 32).read(), 1)
    p.output("g", 32).write(p.encode(p.small_factor(f).times(f), 1))
    with pytest.raises(ProgramError, match="lacks the option CONVOLVER"):
        p.build()


class Transformed:
    """A small factor's stand-in, in a ring that has a transform."""

    def __init__(self, p, u):
        self.p, self.u = p, p.ntt(u)

    def times(self, v, plus):
        return self.p.intt(self.p.multiply(self.p.ntt(v), self.u)) + plus()


def test_the_manual_has_the_cost_of_the_transform_s_route(monkeypatch):
    def exchange():
        values, cycles = {"seed": bytes(32), "coins": bytes(range(64))}, []
        for operation in scheme.operations:
            result = bench_for(FLEX).run(scheme.build(operation, FLEX), values)
            values |= result.outputs
            cycles.append(result.cycles)
        return values, cycles

    scheme = EXTRA_SCHEMES["rlwe-256"]
    direct, _ = exchange()
    monkeypatch.setattr(rlwe, "RING", Ring(7681, 256, 62))
    monkeypatch.setattr(Program, "small_factor", lambda p, u: Transformed(p, u))
    values, cycles = exchange()
    assert values == direct

    # RLizard's sums are below this prime's half, so its product there is exact.
    p, q = Program(FLEX), 520_193
    p.use_ring(Ring(q, 1024, next(z for z in range(q) if pow(z, 1024, q) == q - 1)))
    u = p.decode_centred(p.input("u", 256).read(), 2, 1)
    v, w = (p.decode(p.input(name, 1280).read(), 10) for name in "vw")
    p.output("f", 1280).write(p.encode(Transformed(p, u).times(v, lambda: w + (1 << 17)), 10))
    terms, f = range(0, 2048, 15)[:128], Random(1).choices(range(1024), k=1024)
    inputs = {"u": byte_encode([1 - x for x in from_terms(terms, 1024)], 2), "v": byte_encode(f, 10)}
    result = bench_for(FLEX).run(p.build(), inputs | {"w": inputs["v"]})
    product = convolve(from_terms(terms, 1024), f)
    assert result.outputs["f"] == byte_encode([x + y for x, y in zip(product, f, strict=True)], 10)

    manual = (Path(__file__).parents[2] / "docs" / "convolver.md").read_text()
    (row,) = (line for line in manual.splitlines() if line.startswith("| By transforms"))
    stated = [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", row)]
    assert stated == pytest.approx([*cycles, result.cycles], rel=0.02)

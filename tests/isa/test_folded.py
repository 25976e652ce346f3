"""What the builder does for the folded core."""

import hashlib

import pytest

from hdl.bench import bench_for
from trellium.isa.builder import Program
from trellium.isa.profile import TINY
from trellium.isa.table import ProgramError
from trellium.spec import sample
from trellium.spec.codec import byte_encode
from trellium.spec.ntt import ML_DSA_RING, ML_KEM_RING, Ring

SEED = bytes(range(32))


def summing(count, rounds):
    """A program that adds up `count` uniform polynomials in each round of a loop."""
    p = Program(TINY)
    p.use_ring(ML_KEM_RING)
    seed = p.input("seed", 32, secret=False).read()
    first, *others = (p.uniform(p.shake128(seed, bytes([k]))) for k in range(count + 1))
    with p.repeat(rounds):
        for f in others:
            p.assign(first, first + f)
    p.output("sum", 384).write(p.encode(first, 12))
    return p.build()


@pytest.mark.parametrize(("count", "resampled"), [(60, range(1)), (80, range(18, 22))])
def test_a_loop_samples_again_only_what_does_not_fit(count, resampled):
    image = summing(count, rounds=2)
    names = [i.mnemonic for i in image.instructions]
    assert names[names.index("set") :].count("sample") in resampled

    streams = (hashlib.shake_128(SEED + bytes([k])).digest(840) for k in range(count + 1))
    first, *others = (sample.uniform(stream, 12, 3329, 256) for stream in streams)
    expected = [(x + 2 * sum(column)) % 3329 for x, *column in zip(first, *others, strict=True)]
    assert bench_for(TINY).run(image, {"seed": SEED}).outputs == {"sum": byte_encode(expected, 12)}


def test_too_many_polynomials_that_cannot_be_sampled_again():
    p = Program(TINY)
    p.use_ring(ML_KEM_RING)
    source = p.input("bits", 32 * 70)
    first, *others = (p.decode(source.read(32), 1) * 1 for _ in range(70))
    with p.repeat(2):
        for f in others:
            p.assign(first, first + f)
    p.output("sum", 384).write(p.encode(first, 12))
    with pytest.raises(ProgramError, match="more than the 64 polynomials"):
        p.build()


def test_another_ring_is_refused():
    with pytest.raises(ProgramError, match="only the standards' rings"):
        Program(TINY).use_ring(Ring(7681, 256, 62))


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (lambda p, f: p.scale_by_coefficient(f, f, 0), "`get`: the folded core has no such instruction"),
        (lambda p, f: p.rescale(f, 8, 16), "numerators below 8"),
    ],
)
def test_what_the_folded_core_leaves_out_is_refused(step, reason):
    p = Program(TINY)
    p.use_ring(ML_DSA_RING)
    with pytest.raises(ProgramError, match=reason):
        p.output("g", 736).write(p.encode(step(p, p.decode(p.input("f", 320).read(), 10)), 23))
        p.build()

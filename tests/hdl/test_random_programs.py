"""The RTL against the model."""

from random import Random

import pytest

from hdl.bench import bench_for
from hdl.random_programs import RandomProgram, random_input
from trellium.isa import model
from trellium.isa.profile import FAST, FLEX, TINY, Profile
from trellium.isa.registers import Status

# Each is a modulus, a size, and whether the lanes are narrow.
RINGS = [
    (3329, 256, True),
    (8380417, 256, False),
    (3329, 128, False),
    (4095, 64, True),
    (2, 64, True),
    (3, 64, False),
    (2048, 2048, True),
    (12289, 1024, False),
    (1 << 23, 512, False),
    ((1 << 24) - 1, 2048, False),
]
SMALL = Profile(
    "small",
    lanes=1,
    threads=1,
    banks=2,
    words=16384,
    queue_depth=2,
    twiddle_rows=4096,
    moduli=(3329, 8380417, 1 << 15),
)
OTHER_PROFILES = [
    SMALL,
    pytest.param(Profile("pair", lanes=2, rings=(), scratch_bytes=8192), marks=pytest.mark.slow),
    pytest.param(Profile("eight", lanes=8, banks=8, twiddle_rows=1024), marks=pytest.mark.slow),
    pytest.param(
        Profile("wide", lanes=16, threads=4, queue_depth=3, channels=2, twiddle_rows=512),
        marks=pytest.mark.slow,
    ),
]


def check(profile, ring, seed):
    random = Random(f"{ring} {seed}")
    image = RandomProgram(random, profile, *ring).image(40)
    inputs = random_input(random)
    expected = model.run(image, inputs)
    assert expected.status == Status.OK, expected.reason
    result = bench_for(profile).run(image, inputs, offset=seed % 4, wait_percent=random.choice((0, 0, 50)))
    assert (result.status, result.outputs) == (Status.OK, expected.outputs)


@pytest.mark.parametrize("ring", RINGS, ids=str)
@pytest.mark.parametrize("seeds", [range(8), pytest.param(range(8, 150), marks=pytest.mark.slow)], ids=str)
def test_flex(ring, seeds):
    for seed in seeds:
        check(FLEX, ring, seed)


@pytest.mark.parametrize("ring", RINGS[:2], ids=str)
@pytest.mark.parametrize("seeds", [range(16), pytest.param(range(16, 200), marks=pytest.mark.slow)], ids=str)
@pytest.mark.parametrize("profile", [TINY, FAST], ids=lambda profile: profile.name)
def test_the_standards_rings(profile, ring, seeds):
    for seed in seeds:
        check(profile, ring, seed)


@pytest.mark.parametrize("profile", OTHER_PROFILES, ids=lambda profile: profile.name)
def test_other_configurations(profile):
    for ring in RINGS[:2] if profile.moduli else RINGS:
        for seed in range(4):
            check(profile, ring, seed)

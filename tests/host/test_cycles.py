"""The speed of every profile: against its record, and against its targets."""

import json
from itertools import product
from pathlib import Path
from random import Random

import pytest
from filelock import FileLock

from trellium.isa.profile import FAST, FLEX, PROFILES, TINY
from trellium_host.benchmark import measure, measure_hash, run_operations
from trellium_host.device import open_device
from trellium_host.families import find_scheme
from trellium_host.peers import CORTEX_M4, GMU_DILITHIUM, HOPE_MLKEM

RECORD = Path(__file__).with_name("cycles.json")
TOLERANCE = 0.02
# As many as the manual's figures have.
RUNS = 20
SETS = list(CORTEX_M4.cycles)
HASHES = ["SHA3-256", "SHAKE128"]
OTHERS = ["newhope-1024-cpa", "kyber-r2-768", "dilithium-r2-2", "rlwe-256", "rlizard-pke"]


def cycles_of(profile, name):
    """Core and call cycles of each operation, back to back, on fixed seeds."""
    scheme = find_scheme(name, profile)
    with open_device(profile) as device:
        device.seed(bytes(32))
        if name in HASHES:
            measured = measure_hash(device, scheme, 1, Random(1))
            return {"hash": [round(measured.core_cycles), round(measured.call_cycles)]}
        results = run_operations(device, scheme, 1, Random(1), plain=False, warm_up=not profile.folded)
    return {operation: [result.core_cycles, result.call_cycles] for operation, (result,) in results.items()}


@pytest.mark.parametrize(
    ("profile", "name"),
    [*product(PROFILES, [*SETS, *HASHES]), *product([FLEX.name], OTHERS)],
)
def test_no_count_has_grown_by_more_than_2_percent(request, profile, name):
    """After a change that is meant to move them, run this with --record-cycles."""
    measured = cycles_of(PROFILES[profile], name)
    if request.config.getoption("--record-cycles"):
        with FileLock(request.config.cache.mkdir("cycles") / "lock"):
            record = json.loads(RECORD.read_text()) | {f"{profile} {name}": measured}
            lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(record.items()))
            RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    recorded = json.loads(RECORD.read_text())[f"{profile} {name}"]
    # A gain must be recorded too, or it could be lost again unnoticed.
    assert measured == {
        operation: pytest.approx(counts, rel=TOLERANCE) for operation, counts in recorded.items()
    }


def cases(profile, target, quick):
    return [
        pytest.param(
            profile, name, target, id=f"{profile.name}-{name}", marks=[pytest.mark.slow] * (name not in quick)
        )
        for name in SETS
    ]


@pytest.mark.parametrize(
    ("profile", "name", "target"),
    [
        *cases(FLEX, 1.0, ["ML-KEM-768", "ML-DSA-44"]),
        *cases(FAST, 0.5, ["ML-KEM-512"]),
        *cases(TINY, 0.5, ["ML-KEM-512"]),
    ],
)
def test_the_ratio_to_the_peer(profile, name, target):
    with open_device(profile) as device:
        measurements = measure(device, find_scheme(name, profile), 1 if profile.folded else RUNS, Random(1))
    peer = CORTEX_M4 if profile.folded else HOPE_MLKEM if name in HOPE_MLKEM.cycles else GMU_DILITHIUM
    assert 0 < peer.ratio(measurements) <= target
    if not profile.folded:
        for ours, theirs in zip(measurements, peer.cycles[name], strict=True):
            assert ours.core_cycles <= 1.4 * target * theirs, ours
            assert 0 < ours.call_cycles - ours.core_cycles <= 600, ours

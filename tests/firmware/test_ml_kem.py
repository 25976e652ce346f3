"""ML-KEM through the C library on the RTL, against kyber-py."""

from dataclasses import replace
from random import Random

import pytest

from trellium.isa.registers import Status

pytestmark = pytest.mark.every_profile


@pytest.mark.parametrize("runs", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_seeded_runs_match_kyber_py(device, kem, oracle, runs):
    random = Random(runs)
    calls, expected = [], []
    for _ in range(runs):
        seed, m, forged = map(random.randbytes, (kem.seed_bytes, kem.m_bytes, kem.c_bytes))
        ek, dk = oracle.key_derive(seed)
        k, c = oracle._encaps_internal(ek, m)
        calls += [kem.keygen(seed), kem.encaps(ek, m), kem.decaps(dk, c), kem.decaps(dk, forged)]
        calls += [kem.check_public_key(ek), kem.check_private_key(dk)]
        expected += [(ek, dk), (c, k), (k,), (oracle.decaps(dk, forged),), (), ()]
    assert [result.checked() for result in device.call_all(calls)] == expected


def test_plain_forms_take_their_seeds_from_the_random_source(device, kem, oracle):
    seed, m = bytes(range(64)), bytes(range(100, 132))
    ek, dk = oracle.key_derive(seed)
    k, c = oracle._encaps_internal(ek, m)
    results = device.call_all([replace(kem.keygen(), entropy=seed), replace(kem.encaps(ek), entropy=m)])
    assert [result.checked() for result in results] == [(ek, dk), (c, k)]


@pytest.mark.every_profile(quick=True)
def test_a_seed_serves_as_the_private_key(device, kem, oracle):
    seed, forged = map(Random(5).randbytes, (kem.seed_bytes, kem.c_bytes))
    ek, dk = oracle.key_derive(seed)
    k, c = oracle.encaps(ek)
    assert device.outputs(kem.decaps(seed, c)) == (k,)
    assert device.outputs(kem.decaps(seed, forged)) == (oracle.decaps(dk, forged),)
    assert device.call(kem.check_private_key(seed)).status == Status.OK
    assert device.call(kem.check_private_key(seed[1:])).status == Status.BAD_LENGTH


def test_plain_forms_differ_each_time(device, kem):
    first, second = device.call_all([kem.keygen(), kem.keygen()])
    assert first.checked() != second.checked()


def test_decapsulation_time_depends_only_on_the_public_key(device, kem, oracle):
    random = Random(1)
    ek, dk = oracle.key_derive(random.randbytes(kem.seed_bytes))
    secret_bytes = len(ek) - 32
    public_part = dk[secret_bytes:-32]
    other_secret = oracle.key_derive(random.randbytes(kem.seed_bytes))[1][:secret_bytes]
    secrets = [bytes(secret_bytes), b"\xff" * secret_bytes, other_secret]
    keys = [secret + public_part + random.randbytes(32) for secret in secrets]
    valid = [oracle._encaps_internal(ek, m)[1] for m in (bytes(32), b"\xff" * 32, random.randbytes(32))]
    c = valid[-1]
    invalid = [
        bytes([c[0] ^ 1]) + c[1:],
        c[:-1] + bytes([c[-1] ^ 128]),
        bytes(len(c)),
        random.randbytes(len(c)),
    ]
    calls = [kem.decaps(dk, each) for each in valid + invalid] + [kem.decaps(key, c) for key in keys]

    # Each call runs at the same addresses, after the same calls have filled the CPU's caches.
    results = [device.call_all([calls[0], calls[0], call])[-1] for call in calls]
    assert {result.status for result in results} == {Status.OK}
    assert len({result.outputs for result in results}) == len(calls)
    assert len({(result.core_cycles, result.call_cycles) for result in results}) == 1


@pytest.mark.parametrize("operation", ["keygen", "encaps", "decaps"])
def test_the_first_call_after_reset_costs_at_most_600_cycles_more_than_the_core(
    device, kem, oracle, operation
):
    """The instruction cache is cold, which a mean over many calls would hide."""
    if device.profile.folded:
        pytest.skip("its CPU has no cache")
    ek, dk = oracle.key_derive(bytes(64))
    arguments = {"keygen": [bytes(64)], "encaps": [ek, bytes(32)], "decaps": [dk, bytes(kem.c_bytes)]}
    result = device.call(getattr(kem, operation)(*arguments[operation]))
    assert result.status == Status.OK
    assert 0 < result.call_cycles - result.core_cycles <= 600

"""The random generator, and the entropy source's real health tests fed from the simulator's pins."""

import hashlib
from dataclasses import replace
from random import Random

import pytest

from firmware.generator import Generator
from firmware.memory import run_guarded, traces_of
from trellium.entropy.claim import CLAIM, WORD_SAMPLES
from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium_host.calls import random_bytes
from trellium_host.device import Device
from trellium_host.ml_dsa import Message, MlDsa
from trellium_host.ml_kem import MlKem
from trellium_soc.stack import deepest_stack, paint_stack, wait_for_boot

pytestmark = pytest.mark.every_profile(quick=True)

SEED, OTHER = Random(0).randbytes(32), Random(1).randbytes(200)
GOOD = bytes(Random(2).choices((0, 1), k=4099))
# Each window starts with a one sooner or later, and no run is long.
BIASED = b"\1" * 19 + b"\0"
smallest = pytest.mark.parametrize(("kem", "dsa"), [("ML-KEM-512", "ML-DSA-44")], indirect=True)


def listen(simulator, samples, windows=4):
    simulator.set_noise(samples)
    simulator.receive(b"\0", windows * CLAIM.window)


def assert_no_entropy(device):
    calls = [random_bytes(40), MlKem("ML-KEM-512", FLEX).keygen()]
    calls.append(MlDsa("ML-DSA-44", FLEX).sign(SEED, Message(b"")))
    assert [run_guarded(device, call, None) for call in calls] == [Status.NO_ENTROPY] * len(calls)


def test_it_is_the_manual_s_construction_and_keeps_only_what_it_has_not_given(simulator, device):
    device.seed(SEED)
    generator, spent, keys = Generator(SEED), SEED + hashlib.shake_256(SEED).digest(32), []
    for length in (1, 32, 191, 224, 225, 500):
        keys.append(generator.key)
        output = generator.draw(length)
        assert run_guarded(device, random_bytes(length), [output], offsets=[length % 4]) == Status.OK
        spent += output
    device.arena.write(0, bytes(600))
    assert traces_of(generator.key, simulator)
    assert not traces_of(spent + b"".join(keys), simulator)
    device.seed(OTHER)
    generator.mix(OTHER)
    assert device.outputs(random_bytes(32)) == (generator.draw(32),)


@smallest
def test_plain_forms_draw_on_it_and_leave_nothing(simulator, device, kem, oracle, dsa):
    """A pre-hash lies beside `rnd` in the driver while the generator runs the core."""
    device.seed(SEED)
    generator = Generator(SEED)
    key, seed = generator.key, generator.draw(64)
    assert device.outputs(kem.keygen()) == oracle.key_derive(seed)
    assert device.outputs(random_bytes(160)) == (generator.draw(160),)
    rnd, message = generator.draw(32), Message(OTHER[:64], form="SHA2-512")
    signed = device.outputs(dsa.sign(SEED, message))
    assert not traces_of(key + seed + rnd + message.data, simulator)
    assert signed == device.outputs(dsa.sign(SEED, message, rnd))


def test_each_session_is_seeded_afresh_by_the_host(simulator):
    drawn = {Device(None, simulator, simulator).outputs(random_bytes(32)) for _ in range(2)}
    assert len(drawn) == 2


@pytest.mark.parametrize("cause", ["power-on", "a reset", "a new session"])
def test_it_starts_unseeded(simulator, device, cause):
    if cause != "power-on":
        device.seed(SEED)
        if cause == "a reset":
            simulator.reset()
            wait_for_boot(simulator)
        device = Device(None, simulator, simulator)
    assert_no_entropy(device)


def test_a_good_source_seeds_it_alone(simulator):
    paint_stack(simulator)
    device = Device(None, simulator, simulator)
    simulator.set_noise(GOOD)
    unseeded_by_the_host = replace(random_bytes(32), random_bytes=0)
    first, second = (result.checked() for result in device.call_all([unseeded_by_the_host] * 2))
    assert len({first, second, (bytes(32),)}) == 3
    assert deepest_stack(simulator) <= 2048
    runs = (GOOD[start : start + WORD_SAMPLES] for start in range(len(GOOD) - WORD_SAMPLES))
    words = [sum(bit << place for place, bit in enumerate(run)).to_bytes(4, "little") for run in runs]
    ram = simulator.read(simulator.layout.memories["sram"].start, 4096)
    assert not any(word in ram for word in words)


def test_the_source_s_samples_and_the_host_s_seed_both_count(simulator, device):
    """The key that the source alone gave is found in RAM, by what the host's seed makes of it."""
    listen(simulator, GOOD)
    device.outputs(random_bytes(0))
    ram = simulator.layout.memories["sram"]
    before = simulator.read(ram.start, len(ram) - device.arena_size)
    device.seed(SEED)
    (output,) = device.outputs(random_bytes(32))
    keys = {before[start : start + 32] for start in range(0, len(before), 16)} - {bytes(32)}
    assert output in {Generator(SEED, key).draw(32) for key in keys}


@pytest.mark.parametrize("samples", [b"\0", b"\1", BIASED], ids=["stuck at 0", "stuck at 1", "biased"])
@pytest.mark.parametrize("worked_at_first", [False, True])
def test_a_bad_source_fails_every_call_whatever_the_host_gives(simulator, device, samples, worked_at_first):
    if worked_at_first:
        listen(simulator, GOOD)
        assert device.call(random_bytes(32)).status == Status.OK
    listen(simulator, samples)
    assert_no_entropy(device)
    listen(simulator, GOOD)
    device.seed(SEED)
    assert_no_entropy(device)


def test_only_a_reset_clears_a_failure(simulator, device):
    listen(simulator, b"\0")
    listen(simulator, GOOD)
    assert Device(None, simulator, simulator).call(random_bytes(32)).status == Status.NO_ENTROPY
    simulator.reset()
    wait_for_boot(simulator)
    assert Device(None, simulator, simulator).call(random_bytes(32)).status == Status.OK

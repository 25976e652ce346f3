"""What a call does to the caller's memory, when it succeeds and when it fails."""

from dataclasses import replace
from random import Random

import pytest
from kyber_py.ml_kem import ML_KEM_512

from firmware.memory import GUARD, run_guarded
from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium_host.calls import Call
from trellium_host.ml_kem import MlKem
from trellium_soc.protocol import Function, Job, Span

pytestmark = pytest.mark.every_profile

SEED, M = Random(1).randbytes(64), Random(2).randbytes(32)
EK, DK = ML_KEM_512.key_derive(SEED)
K, C = ML_KEM_512._encaps_internal(EK, M)


@pytest.fixture
def kem():
    return MlKem("ML-KEM-512", FLEX)


def assert_refused(device, kem, call, status):
    assert run_guarded(device, call, None) == status
    assert device.call(kem.decaps(DK, C)).checked() == (K,)


@pytest.mark.parametrize("first", range(4))
def test_every_buffer_works_at_every_offset(device, kem, first):
    offsets = [(first + index) % 4 for index in range(4)]
    assert run_guarded(device, kem.keygen(SEED), (EK, DK), offsets) == Status.OK
    assert run_guarded(device, kem.encaps(EK, M), (C, K), offsets) == Status.OK
    assert run_guarded(device, kem.decaps(DK, C), (K,), offsets) == Status.OK
    assert run_guarded(device, kem.check_public_key(EK), (), offsets) == Status.OK
    assert run_guarded(device, kem.check_private_key(DK), (), offsets) == Status.OK


@pytest.mark.parametrize("index", [0, 255, 256, 511])
def test_a_public_key_with_a_coefficient_at_q(device, kem, index):
    value = int.from_bytes(EK, "little") & ~(0xFFF << 12 * index) | 3329 << 12 * index
    bad = value.to_bytes(len(EK), "little")
    assert run_guarded(device, kem.check_public_key(bad), None) == Status.BAD_PUBLIC_KEY
    assert_refused(device, kem, kem.encaps(bad, M), Status.BAD_PUBLIC_KEY)


@pytest.mark.parametrize("index", [768, -65, -64, -33], ids=["ek start", "ek end", "hash start", "hash end"])
def test_a_private_key_with_a_wrong_hash(device, kem, index):
    bad = bytearray(DK)
    bad[index] ^= 1
    assert run_guarded(device, kem.check_private_key(bytes(bad)), None) == Status.BAD_PRIVATE_KEY
    assert_refused(device, kem, kem.decaps(bytes(bad), C), Status.BAD_PRIVATE_KEY)


@pytest.mark.parametrize("change", [-1, 1])
def test_a_wrong_length_in_any_buffer(device, kem, change):
    device.seed()
    calls = [kem.keygen(), kem.keygen(SEED), kem.encaps(EK), kem.encaps(EK, M), kem.decaps(DK, C)]
    for call in [*calls, kem.check_public_key(EK), kem.check_private_key(DK)]:
        for index, buffer in enumerate(call.buffers):
            wrong = buffer + change if isinstance(buffer, int) else (buffer + b"\0")[: len(buffer) + change]
            buffers = (*call.buffers[:index], wrong, *call.buffers[index + 1 :])
            assert run_guarded(device, replace(call, buffers=buffers), None) == Status.BAD_LENGTH
    assert device.call(kem.decaps(DK, C)).checked() == (K,)


@pytest.mark.parametrize("entropy", [b"", bytes(31)], ids=["unseeded", "too little to replay"])
def test_a_failed_random_source(device, kem, entropy):
    for call in (kem.keygen(), kem.encaps(EK)):
        assert_refused(device, kem, replace(call, entropy=entropy), Status.NO_ENTROPY)


@pytest.mark.parametrize("word", [b"\0" * 8, b"\xff" * 8], ids=["zeros", "ones"])
def test_an_unknown_instruction(device, kem, word):
    call = Call(Job(Function.IMAGE, identity=device.profile.identity, outputs=0b10), (word, 40))
    assert_refused(device, kem, call, Status.BAD_INSTRUCTION)


def test_a_program_for_another_core(device, kem):
    call = Call(Job(Function.IMAGE, identity=device.profile.identity ^ 1, outputs=0b10), (bytes(8), 40))
    assert_refused(device, kem, call, Status.WRONG_CORE)


@pytest.mark.parametrize(
    ("k_offset", "status", "k_is"),
    [
        (32, Status.OK, K),
        (33, Status.OVERLAP, None),
        (100, Status.OVERLAP, None),
        (863, Status.OVERLAP, None),
        (864, Status.OK, K),
        (1000, Status.OVERLAP, None),
        (2767, Status.OVERLAP, bytes(32)),
        (2768, Status.OK, K),
    ],
    ids=[
        "before ek",
        "on ek's start",
        "inside ek",
        "on ek's end",
        "after ek",
        "on m",
        "on c's end",
        "after c",
    ],
)
def test_overlap_is_refused_and_harms_no_input(device, kem, k_offset, status, k_is):
    ek, m, c, k = Span(64, len(EK)), Span(1000, len(M)), Span(2000, len(C)), Span(k_offset, len(K))
    memory = bytearray(GUARD * 3000)

    def put(span, data):
        memory[span.offset : span.offset + span.length] = data

    put(ek, EK)
    put(m, M)
    device.arena.write(0, bytes(memory))
    (report,) = device.execute([replace(kem.encaps(EK, M).job, buffers=(ek, m, c, k))])
    put(c, C if status == Status.OK else bytes(len(C)))
    if k_is:
        put(k, k_is)
    assert (report.status, device.arena.read(Span(0, len(memory)))) == (status, memory)
    assert device.call(kem.decaps(DK, C)).checked() == (K,)

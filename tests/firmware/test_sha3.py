"""Hashing through the C library on the RTL, against hashlib and pycryptodome."""

import hashlib
from dataclasses import replace
from random import Random

import pytest
from Crypto.Hash import cSHAKE128, cSHAKE256

from firmware.memory import run_guarded, traces_of
from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium_host.ml_dsa import Message, MlDsa
from trellium_host.ml_kem import MlKem
from trellium_host.sha3 import Sha3, absorb, finish, squeeze
from trellium_soc.protocol import Span

pytestmark = pytest.mark.every_profile

EXTENDABLE = ["SHAKE128", "SHAKE256", "cSHAKE128", "cSHAKE256"]
DATA = Random(0).randbytes(5000)


@pytest.fixture(params=["SHA3-224", "SHA3-256", "SHA3-384", "SHA3-512", *EXTENDABLE])
def function(request):
    return Sha3(request.param, FLEX)


def strings_for(function):
    return (b"KMAC", b"a purpose") if function.customisable else (b"", b"")


def expected(function, data, length, name=b"", customisation=b""):
    if function.digest_bytes:
        return hashlib.new(function.name.lower().replace("-", "_"), data).digest()
    if not (name or customisation):
        return hashlib.new(f"shake_{function.name[-3:]}", data).digest(length)
    return (
        {"128": cSHAKE128, "256": cSHAKE256}[function.name[-3:]]._new(data, customisation, name).read(length)
    )


def output_of(device, calls):
    return b"".join(part for result in device.call_all(calls) for part in result.checked())


def edges(rate):
    return [0, 1, 7, 8, rate - 1, rate, rate + 1, 2 * rate, 2047, 2048, 2049, 4097]


@pytest.mark.every_profile(quick=True)
def test_messages_of_any_length(device, function):
    length = function.usual_bytes
    for strings in {(b"", b""), strings_for(function)}:
        for size in edges(function.rate):
            call = function.digest(DATA[:size], length, *strings)
            assert device.outputs(call) == (expected(function, DATA[:size], length, *strings),), size


@pytest.mark.parametrize("function", EXTENDABLE[:2], indirect=True)
def test_outputs_of_any_length(device, function):
    for length in edges(function.rate):
        assert device.outputs(function.digest(b"abc", length)) == (expected(function, b"abc", length),)


@pytest.mark.parametrize("function", EXTENDABLE[2:], indirect=True)
def test_names_and_customisations_of_any_length(device, function):
    # With an empty name, the prefix is its customisation and 7 more bytes.
    for name_bytes, size in [
        (0, 1),
        (1, 0),
        (31, 32),
        (300, 1000),
        *((0, function.rate - n) for n in (6, 7, 8)),
    ]:
        strings = DATA[:name_bytes], DATA[::-1][:size]
        assert device.outputs(function.digest(b"abc", 40, *strings)) == (
            expected(function, b"abc", 40, *strings),
        )


def test_any_chunking_equals_one_call(device, function):
    random, rate, strings = Random(1), function.rate, strings_for(function)
    for sizes in ([], [0], [rate], [rate - 1], [rate - 1, 1, 0, 1], random.choices(edges(rate), k=8)):
        parts = [random.randbytes(size) for size in sizes]
        lengths = [function.digest_bytes] if function.digest_bytes else [*sizes, 33]
        calls = [
            function.begin(*strings),
            *map(absorb, parts),
            *map(squeeze, lengths[:-1]),
            finish(lengths[-1]),
        ]
        assert output_of(device, calls) == expected(function, b"".join(parts), sum(lengths), *strings), sizes


def test_data_beyond_one_run_is_split(splitting, function):
    length, strings = function.digest_bytes or 3500, strings_for(function)
    for size in (0, 1000, 1001, 5000):
        wanted = expected(function, DATA[:size], length, *strings)
        assert splitting.outputs(function.digest(DATA[:size], length, *strings)) == (wanted,)
    assert (
        output_of(splitting, [function.begin(*strings), absorb(DATA[:9]), absorb(DATA[9:]), finish(length)])
        == wanted
    )


def test_an_open_hash_survives_other_operations(device):
    shake, dsa = Sha3("SHAKE128", FLEX), MlDsa("ML-DSA-44", FLEX)
    others = [
        MlKem("ML-KEM-512", FLEX).keygen(),
        dsa.sign(bytes(32), Message(b"")),
        shake.digest(b"other", 9),
    ]
    others.append(dsa.verify(bytes(dsa.public_bytes), Message(b""), bytes(dsa.signature_bytes)))
    steps = [shake.begin(), absorb(DATA[:500]), absorb(DATA[500:]), squeeze(200), finish(200)]
    output = b""
    for step, other in zip(steps, [None, *others], strict=True):
        if other:
            assert device.call(other).core_cycles
        output += output_of(device, [step])
    assert output == hashlib.shake_128(DATA).digest(400)


@pytest.mark.parametrize("first", range(4))
def test_every_buffer_works_at_every_offset(device, first):
    function, offsets = Sha3("cSHAKE128", FLEX), [(first + index) % 4 for index in range(4)]
    for strings in ((b"", b""), strings_for(function)):
        wanted = expected(function, DATA[:401], 403, *strings)
        assert run_guarded(device, function.digest(DATA[:401], 403, *strings), [wanted], offsets) == Status.OK
    steps = [function.begin(*strings), absorb(DATA[:401]), squeeze(401), finish(2)]
    for step, outputs in zip(steps, [(), (), [wanted[:401]], [wanted[401:]]], strict=True):
        assert run_guarded(device, step, outputs, offsets) == Status.OK


def test_misuse_is_refused_and_zeroes_the_output(device):
    sha3, shake = Sha3("SHA3-256", FLEX), Sha3("SHAKE256", FLEX)
    for before, call, status in [
        ([], sha3.digest(b"abc", 31), Status.BAD_LENGTH),
        ([], sha3.digest(b"abc", 33), Status.BAD_LENGTH),
        ([], shake.digest(b"abc", 32, b"", b"not for SHAKE"), Status.BAD_LENGTH),
        ([sha3.begin()], finish(64), Status.BAD_LENGTH),
        ([sha3.begin()], squeeze(32), Status.BAD_ACCESS),
        ([shake.begin(), squeeze(1)], absorb(b"late"), Status.BAD_ACCESS),
        ([shake.begin(), finish(1)], absorb(b"closed"), Status.BAD_ACCESS),
    ]:
        output_of(device, before)
        assert run_guarded(device, call, None) == status
        assert run_guarded(device, finish(32), None) == Status.BAD_ACCESS


@pytest.mark.parametrize("size", [100, 2000], ids=["one run", "split"])
def test_a_digest_may_not_overlap_its_message(splitting, size):
    splitting.arena.write(0, DATA)
    buffers = (Span(0, 0), Span(0, 0), Span(0, size), Span(size - 1, 32))
    (report,) = splitting.execute([replace(Sha3("SHA3-256", FLEX).digest(b"", 32).job, buffers=buffers)])
    assert (report.status, splitting.arena.read(Span(0, len(DATA)))) == (Status.OVERLAP, DATA)


def test_nothing_of_a_message_stays_in_ram(simulator, device):
    function, secret = Sha3("cSHAKE256", FLEX), DATA[:100]
    output_of(device, [function.begin(), absorb(secret)])
    assert traces_of(secret, simulator)
    output = output_of(device, [squeeze(100), finish(100), function.digest(secret, 50, b"", secret)])
    assert not traces_of(secret + output, simulator)


def test_time_depends_only_on_lengths(device):
    function = Sha3("cSHAKE256", FLEX)
    calls = [function.digest(data, 300, b"", data[:20]) for data in (bytes(700), b"\xff" * 700, DATA[:700])]
    assert len({device.call_all([calls[0], calls[0], call])[-1].call_cycles for call in calls}) == 1

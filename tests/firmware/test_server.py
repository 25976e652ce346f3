"""The firmware server's frames, commands and housekeeping."""

import hashlib
from dataclasses import replace
from random import Random

import pytest

from firmware.generator import Generator
from firmware.memory import traces_of
from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium_host.device import Device
from trellium_host.errors import DeviceError
from trellium_host.link import DELIMITER, LATENCY_CYCLES, NoSessionError, decode_frame, encode_frame
from trellium_host.ml_kem import MlKem
from trellium_host.sha3 import Sha3, absorb, finish
from trellium_soc.protocol import JOB, MAX_DATA_BYTES, REQUEST, Command, Function, Job, Reply, Span

pytestmark = pytest.mark.every_profile

WRITE = encode_frame(REQUEST.pack(9, Command.WRITE, 0, 4) + b"data")
DAMAGED = {
    "flipped bit": WRITE.replace(b"data", b"dbta"),
    "lost byte": WRITE.replace(b"data", b"dat"),
    "extra byte": WRITE.replace(b"data", b"datas"),
    "cut short": WRITE[:5] + DELIMITER,
    "one byte": b"\x01" + DELIMITER,
    "too long": encode_frame(
        REQUEST.pack(9, Command.WRITE, 0, MAX_DATA_BYTES + 1) + b"x" * (MAX_DATA_BYTES + 1)
    ),
}


def next_reply(simulator):
    assert simulator.receive(DELIMITER, LATENCY_CYCLES) == DELIMITER
    return decode_frame(simulator.receive(DELIMITER, LATENCY_CYCLES))


@pytest.fixture
def kem():
    return MlKem("ML-KEM-512", FLEX)


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_frame_is_reported_and_does_nothing(simulator, device, kem, damage):
    simulator.send(DAMAGED[damage])
    assert next_reply(simulator) == bytes([0, Reply.DAMAGED_FRAME])
    assert device.arena.read(Span(0, 4)) == bytes(4)
    assert device.call(kem.keygen()).status == Status.OK


def test_the_link_recovers_from_noise(simulator):
    device = Device(None, simulator)
    simulator.send(b"noise")
    device.link.request(Command.WRITE, Span(0, 3), b"two")
    assert device.link.request(Command.READ, Span(0, 3)) == b"two"


# A COBS block holds 254 bytes, and a reply has two before its data.
@pytest.mark.parametrize(
    "data",
    [
        b"",
        bytes(40),
        *(b"x" * n for n in (248, 251, 252, 253)),
        b"x" * 252 + b"\0y",
        b"x" * 506,
        bytes(range(256)) * 8,
    ],
    ids=len,
)
def test_bytes_cross_the_uart_unchanged(device, data):
    device.link.request(Command.WRITE, Span(1, len(data)), data)
    assert device.link.request(Command.READ, Span(1, len(data))) == data


def test_malformed_requests_are_refused(device):
    size = device.arena_size
    for command, span, data in [
        (Command.READ, Span(size, 1), b""),
        (Command.READ, Span(0, MAX_DATA_BYTES + 1), b""),
        (Command.CLEAR, Span(0xFFFFFFFF, 2), b""),
        (Command.WRITE, Span(size - 1, 2), b"ab"),
        (Command.WRITE, Span(0, 3), b"ab"),
        (Command.RUN, Span(0, JOB.size - 4), b""),
        (Command.RUN, Span(2, JOB.size), b""),
        (Command.SEED, Span(0, 31), bytes(31)),
        (Command.CLOSE, Span(1, size), b""),
    ]:
        with pytest.raises(DeviceError, match="malformed"):
            device.link.request(command, span, data)
    for job in [
        Job(len(Function)),
        Job(Function.ML_KEM_DECAPS, parameter_set=3),
        Job(Function.ML_KEM_DECAPS, (Span(size - 8, 8),)),
        Job(Function.ML_KEM_KEYGEN, entropy=Span(size, 64)),
        Job(Function.ML_DSA_VERIFY, parameter_set=3),
        Job(Function.SHA3_BEGIN_CUSTOM, parameter_set=8),
        Job(Function.IMAGE),
        Job(Function.IMAGE, (Span(2, 8),)),
    ]:
        with pytest.raises(DeviceError, match="malformed"):
            device.execute([job])


def test_entropy_is_gone_once_it_is_used(device, kem):
    entropy = Span(0, 100)
    device.arena.write(0, b"e" * entropy.length)
    job = replace(kem.keygen().job, buffers=(Span(100, kem.ek_bytes), Span(1000, kem.dk_bytes)))
    reports = device.execute([replace(job, entropy=entropy), job])
    assert [report.status for report in reports] == [Status.OK, Status.NO_ENTROPY]
    assert device.arena.read(entropy) == bytes(entropy.length)


def test_a_call_over_the_uart_alone_leaves_no_secret_in_ram(simulator, kem, oracle):
    """As on a board: buffers too go in frames."""
    device = Device(None, simulator)
    seed, m = Random(3).randbytes(64), Random(4).randbytes(32)
    ek, dk = oracle.key_derive(seed)
    k, c = oracle._encaps_internal(ek, m)

    def assert_gone(secret):
        assert not traces_of(secret, simulator)

    assert device.call(replace(kem.encaps(ek), entropy=m)).checked() == (c, k)
    assert_gone(m)
    assert_gone(k)
    device = Device(None, simulator, memory=simulator)
    assert device.call(replace(kem.keygen(), entropy=seed)).checked() == (ek, dk)
    assert_gone(seed)
    assert device.call(replace(kem.encaps(ek[1:]), entropy=m)).status == Status.BAD_LENGTH
    assert_gone(m)


def test_a_repeated_request_is_answered_but_not_run_again(simulator, device):
    device.outputs(Sha3("SHA3-256", FLEX).begin())
    device.arena.write(0, b"once" + bytes(Job(Function.SHA3_ABSORB, (Span(0, 4),))))
    for _ in range(2):
        simulator.send(encode_frame(REQUEST.pack(200, Command.RUN, 4, JOB.size)))
        assert next_reply(simulator) == bytes([200, Reply.OK])
    assert device.outputs(finish(32)) == (hashlib.sha3_256(b"once").digest(),)


@pytest.mark.parametrize("ending", ["closed", "abandoned"])
def test_nothing_outlives_a_session(simulator, device, ending):
    secret = Random(6).randbytes(32)
    device.seed(secret)
    key = Generator(secret).key
    device.call_all([Sha3("SHA3-256", FLEX).begin(), absorb(secret)])
    assert traces_of(secret, simulator) and traces_of(key, simulator)
    if ending == "closed":
        device.close()
        with pytest.raises(NoSessionError):
            device.link.request(Command.READ, Span(0, 4))
    else:
        device.arena.write(device.arena_size - len(secret), secret)
        Device(None, simulator)
    assert not traces_of(secret + key, simulator)


def test_a_reset_clears_what_was_left_in_ram(simulator, device):
    ram, secret = simulator.layout.memories["sram"], Random(5).randbytes(32)
    for offset in (0, device.arena_size - len(secret)):
        device.arena.write(offset, secret)
    simulator.write(ram.start, secret)
    simulator.reset()
    assert traces_of(secret, simulator)
    Device(None, simulator)
    assert not traces_of(secret, simulator)

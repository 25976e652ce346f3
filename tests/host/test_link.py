"""The link to the iCEBreaker's SoC over a bad line, in simulated time, so that each run is the same."""

import hashlib
from io import BytesIO
from random import Random

import pytest

from firmware.generator import Generator
from firmware.memory import traces_of
from host.line import Line
from trellium.isa.profile import TINY
from trellium_host.calls import random_bytes
from trellium_host.device import Device
from trellium_host.link import NoSessionError, decode_frame
from trellium_host.sha3 import Sha3, absorb, finish, hash_stream
from trellium_soc.protocol import MAX_DATA_BYTES, Command, Span
from trellium_soc.stack import wait_for_boot

SEED, TEXT = Random(0).randbytes(32), Random(1).randbytes(600)
# The generator's output and the hash both change if any request runs twice, or not at all.
EXPECTED = [Generator(SEED).draw(32), hashlib.sha3_256(TEXT).digest()]


@pytest.fixture
def profile():
    return TINY


def converse(line):
    with Device(None, line) as device:
        device.seed(SEED)
        drawn, *_ = device.call_all([random_bytes(32), Sha3("SHA3-256", TINY).begin(), absorb(TEXT[:300])])
        return [*drawn.checked(), *device.call_all([absorb(TEXT[300:]), finish(32)])[-1].checked()]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 30))])
def test_lost_bytes_and_noise_change_nothing(simulator, seed):
    line = Line(simulator, seed, loss=0.001, noise=0.001)
    assert converse(line) == EXPECTED
    assert line.faults
    assert not traces_of(SEED + TEXT + EXPECTED[0], simulator)


class LineThatLosesFirstReplies(Line):
    """Every short request reaches the server twice."""

    def send(self, data):
        if len(data) < 128:
            self.simulator.send(data)
            assert self.simulator.receive(b"\0", 10_000_000) + self.simulator.receive(b"\0", 10_000_000)
        super().send(data)


def test_a_request_that_arrives_twice_runs_once(simulator):
    assert converse(LineThatLosesFirstReplies(simulator)) == EXPECTED


class LineThatResetsBetweenRequests(Line):
    def __init__(self, simulator, requests):
        super().__init__(simulator)
        self.requests_left = requests

    def send(self, data):
        if not self.requests_left:
            self.simulator.reset()
            wait_for_boot(self.simulator)
        self.requests_left -= 1
        super().send(data)


# HELLO and SEED; then WRITE, RUN, READ and CLEAR for each of two batches; then CLOSE.
REQUESTS = 11


@pytest.mark.parametrize("requests", range(1, REQUESTS - 1))
def test_a_reset_between_two_requests_is_an_error(simulator, requests):
    with pytest.raises(NoSessionError, match="was reset"):
        converse(LineThatResetsBetweenRequests(simulator, requests))
    assert not traces_of(SEED + TEXT, simulator)


def test_a_reset_after_the_last_result_is_no_error(simulator):
    line = LineThatResetsBetweenRequests(simulator, REQUESTS - 1)
    assert (converse(line), line.requests_left) == (EXPECTED, -1)


class LineWhoseUserGivesUp(Line):
    """Interrupts the host while it waits for its first jobs."""

    running = False

    def send(self, data):
        self.running = decode_frame(data)[1] == Command.RUN
        super().send(data)

    def receive(self, terminator, cycles):
        if self.running:
            assert not super().receive(terminator, 10_000)
            assert traces_of(TEXT[:300], self.simulator)
            raise KeyboardInterrupt
        return super().receive(terminator, cycles)


def test_an_interrupted_command_leaves_nothing(simulator):
    with pytest.raises(KeyboardInterrupt):
        converse(LineWhoseUserGivesUp(simulator))
    assert not traces_of(SEED + TEXT + EXPECTED[0], simulator)


@pytest.mark.parametrize(
    "data", [bytes(MAX_DATA_BYTES), b"\xff" * MAX_DATA_BYTES, b"\0x" * 999], ids=["zeros", "no zeros", "both"]
)
def test_the_slowest_cpu_keeps_up_with_the_line(simulator, data):
    """No piece is sent again."""
    line = Line(simulator)
    device = Device(None, line)
    for _ in range(2):
        device.arena.write(0, data)
        assert device.arena.read(Span(0, len(data))) == data
    assert line.sent < 2.1 * len(data)


def test_a_message_longer_than_the_arena_is_streamed(simulator):
    device = Device(None, Line(simulator))
    device.arena_size = 400
    parts = hash_stream(device, Sha3("SHAKE128", TINY).begin(), BytesIO(TEXT), 700)
    assert b"".join(parts) == hashlib.shake_128(TEXT).digest(700)

import pytest

from trellium.isa.profile import FLEX
from trellium_host.calls import Call
from trellium_host.device import Device
from trellium_host.errors import DeviceError, InputError
from trellium_host.link import Link, encode_frame
from trellium_host.ml_kem import MlKem
from trellium_soc.protocol import HELLO, VERSION, Command, Function, Job, Reply, Span


class CannedTransport:
    """Gives the same answer to every request."""

    def __init__(self, answer):
        self.answer, self.waiting, self.cycle, self.requests = answer, b"", 0, 0

    def send(self, data):
        self.requests += 1
        self.waiting += self.answer

    def receive(self, terminator, cycles):
        before, found, self.waiting = self.waiting.partition(terminator)
        self.cycle += 1 if found else cycles
        return before + found


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"", "did not answer"),
        (encode_frame(b"\x01\x00data")[:-2], "noise"),
        (encode_frame(b"\x02\x00data"), "did not answer"),
        (encode_frame(b"\x01\x00data").replace(b"data", b"date"), "noise"),
        (b"\x09ab\0", "noise"),
        (encode_frame(bytes([0, Reply.DAMAGED_FRAME])), "noise"),
    ],
    ids=["silence", "cut short", "another request's", "wrong CRC", "not COBS", "damaged on its way there"],
)
def test_a_bad_reply_is_asked_for_again_and_then_an_error(frame, cause):
    transport = CannedTransport(frame)
    with pytest.raises(DeviceError, match=cause):
        Link(transport).request(Command.READ, Span(0, 4))
    assert transport.requests > 5


def test_an_earlier_host_s_greeting_is_not_taken_for_ours():
    stale = encode_frame(b"\x01\x00" + HELLO.pack(VERSION, FLEX.identity, 0, 1000) + b"old host")
    with pytest.raises(DeviceError, match="did not answer"):
        Device(None, CannedTransport(stale))


@pytest.mark.parametrize("warm_up", [False, True])
def test_calls_that_exceed_the_arena_run_in_batches(device, warm_up):
    kem = MlKem("ML-KEM-512", FLEX)
    calls = [kem.keygen(bytes([number]) * 64) for number in range(5)]
    together = [result.checked() for result in device.call_all(calls)]
    device.arena_size = 8000
    assert [result.checked() for result in device.call_all(calls, warm_up)] == together


def test_a_call_larger_than_the_arena_is_refused(device):
    with pytest.raises(InputError, match="do not fit"):
        device.call(Call(Job(Function.IMAGE), (bytes(8), device.arena_size)))

import pytest

from trellium.isa.profile import FLEX
from trellium_host.device import Call
from trellium_host.errors import DeviceError, InputError
from trellium_host.link import Link, encode_frame
from trellium_host.ml_kem import MlKem
from trellium_soc.protocol import Command, Function, Job, Span


class CannedTransport:
    def __init__(self, *frames):
        self.frames = iter(frames)

    def send(self, data):
        pass

    def receive(self, terminator, cycles):
        return next(self.frames, b"")


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"", "did not answer"),
        (encode_frame(b"\x01\x00data")[:-1], "did not answer"),
        (encode_frame(b"\x02\x00data"), "did not answer"),
        (encode_frame(b"\x01\x00data").replace(b"data", b"date"), "reply was damaged"),
        (b"\x09ab\0", "reply was damaged"),
    ],
    ids=["silence", "cut short", "another request's", "wrong CRC", "not COBS"],
)
def test_a_bad_reply_is_an_error(frame, cause):
    with pytest.raises(DeviceError, match=cause):
        Link(CannedTransport(frame)).request(Command.READ, Span(0, 4))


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

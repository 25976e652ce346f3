"""Calls to the firmware's hash functions. The server keeps one hash open between calls."""

from collections.abc import Iterator
from typing import BinaryIO

from trellium.isa.profile import Profile
from trellium.spec.keccak import SHA3_256, STATE_BYTES
from trellium_soc.protocol import CHAIN, DEFAULT_CYCLE_LIMIT, Chain, Function, Job

from .calls import Call
from .device import Device
from .scheme import Scheme

# Long enough that a request's own cycles hardly count.
CHUNK_BYTES = 128 << 10
CYCLE_LIMIT = DEFAULT_CYCLE_LIMIT + 8 * CHUNK_BYTES


class Sha3(Scheme):
    """`digest_bytes` is None where the output may have any length. `usual_bytes` give the full strength."""

    FAMILY = "sha3"

    def __init__(self, name: str, profile: Profile) -> None:
        super().__init__(name, profile)
        self.rate: int = self._entry.parameters["rate"]
        capacity = STATE_BYTES - self.rate
        fixed = self._entry.parameters["suffix"] == SHA3_256.suffix
        self.digest_bytes = capacity // 2 if fixed else None
        self.usual_bytes = self.digest_bytes or capacity
        self.customisable = self.name.startswith("cSHAKE")

    def digest(self, data: bytes, length: int, name: bytes = b"", customisation: bytes = b"") -> Call:
        buffers = name, customisation, data, length
        return self._call(Function.SHA3_DIGEST_CUSTOM, *buffers, cycle_limit=CYCLE_LIMIT)

    def begin(self, name: bytes = b"", customisation: bytes = b"") -> Call:
        return self._call(Function.SHA3_BEGIN_CUSTOM, name, customisation, cycle_limit=CYCLE_LIMIT)

    def monte_carlo(self, chain: Chain, message: bytes, longest: int) -> Call:
        """Outputs the chain to go on with, and the last output, padded to `longest`."""
        buffers = CHAIN.pack(*chain), message, CHAIN.size, longest
        return self._call(Function.SHA3_MONTE_CARLO, *buffers, cycle_limit=chain.links * DEFAULT_CYCLE_LIMIT)


def _on_open_hash(function: Function, buffer: bytes | int) -> Call:
    return Call(Job(function, cycle_limit=CYCLE_LIMIT), (buffer,))


def absorb(data: bytes) -> Call:
    return _on_open_hash(Function.SHA3_ABSORB, data)


def squeeze(length: int) -> Call:
    return _on_open_hash(Function.SHA3_SQUEEZE, length)


def finish(length: int) -> Call:
    return _on_open_hash(Function.SHA3_FINISH, length)


def hash_stream(
    device: Device, begin: Call, stream: BinaryIO, length: int, start: bytes = b""
) -> Iterator[bytes]:
    """The output of the hash that `begin` opens, of `start` and then the stream. The message and the output
    both go a chunk at a time, and short ones in one batch."""
    size = min(CHUNK_BYTES, device.room)
    waiting = [begin, absorb(start)] if start else [begin]

    def run(last: Call) -> tuple[bytes, ...]:
        outputs = [result.checked() for result in device.call_all([*waiting, last])]
        waiting.clear()
        return outputs[-1]

    while chunk := stream.read(size):
        if len(chunk) < size:
            waiting.append(absorb(chunk))
        else:
            run(absorb(chunk))
    while length > size:
        yield from run(squeeze(size))
        length -= size
    yield from run(finish(length))

"""Requests to the firmware server, and its replies, in checked frames over a line that may lose them."""

import os
import zlib
from typing import Protocol

from cobs import cobs

from trellium_soc.protocol import MAX_DATA_BYTES, REQUEST, TOKEN_BYTES, Command, Reply, Span

from .errors import DeviceError

DELIMITER = b"\0"
CRC_BYTES = 4
HEADER_BYTES = 2
LONGEST_FRAME = 2 * MAX_DATA_BYTES
# The wait for a reply: for a USB bridge and a busy host, and for each byte of data.
LATENCY_CYCLES = 1_200_000
BYTE_CYCLES = 1000
# How long a request is repeated, beyond the time that its work may take.
PATIENCE_CYCLES = 100 * LATENCY_CYCLES


class Transport(Protocol):
    """A UART. Time is counted in the device's clock cycles."""

    @property
    def cycle(self) -> int: ...

    def send(self, data: bytes) -> None: ...

    def receive(self, terminator: bytes, cycles: int) -> bytes:
        """What arrives up to and with `terminator`, or without it if `cycles` pass first."""


class NoReplyError(DeviceError):
    """The device may or may not have done what was asked."""


class NoSessionError(DeviceError):
    """The device has dropped all that it was given."""


def _crc(message: bytes) -> bytes:
    return zlib.crc32(message).to_bytes(CRC_BYTES, "little")


def encode_frame(message: bytes) -> bytes:
    """The leading delimiter ends whatever noise came before."""
    return DELIMITER + cobs.encode(message + _crc(message)) + DELIMITER


def decode_frame(frame: bytes) -> bytes | None:
    """The message, or None if it is damaged."""
    try:
        checked = cobs.decode(frame.strip(DELIMITER))
    except cobs.DecodeError:
        return None
    message, crc = checked[:-CRC_BYTES], checked[-CRC_BYTES:]
    return message if len(message) >= HEADER_BYTES and crc == _crc(message) else None


class Link:
    """On a `lossy` line it repeats a request until that is answered, or its patience ends. The server knows a
    repeat by its sequence number, and does not act on it twice.
    """

    def __init__(self, transport: Transport, lossy: bool = True) -> None:
        self._transport = transport
        self._lossy = lossy
        self._sequence = 0
        self._arriving = b""
        self._damaged_frames = 0

    def open_session(self) -> bytes:
        """The reply to HELLO. An earlier host's replies may still be on their way, but lack the token."""
        token = os.urandom(TOKEN_BYTES)
        return self.request(Command.HELLO, Span(0, len(token)), token).removesuffix(token)

    def request(
        self, command: Command, span: Span, data: bytes = b"", cycles: int = 0, repeat: bool = True
    ) -> bytes:
        """The reply's data. `cycles` is how long the command's own work may take."""
        # Sequence number 0 is the server's, for a frame that it could not read.
        self._sequence = self._sequence % 255 + 1
        frame = encode_frame(REQUEST.pack(self._sequence, command, *span) + data)
        wait = LATENCY_CYCLES + BYTE_CYCLES * (span.length if command == Command.READ else len(data))
        if repeat and self._lossy:
            deadline = self._transport.cycle + cycles + PATIENCE_CYCLES
        else:
            wait += cycles
            deadline = self._transport.cycle + wait
        damaged_at_first = self._damaged_frames
        while True:
            damaged = self._damaged_frames
            self._transport.send(frame)
            until = min(self._transport.cycle + wait, deadline)
            if reply := self._await_reply(until, ending=data if command == Command.HELLO else b""):
                return _data_of(reply, command)
            if until == deadline:
                noisy = self._damaged_frames > damaged_at_first
                raise NoReplyError("no reply got through the noise" if noisy else "the device did not answer")
            # Silence may be a device that is busy or slow, and repeats must not pile up before it.
            if self._damaged_frames == damaged:
                wait *= 2

    def _await_reply(self, until: int, ending: bytes) -> bytes | None:
        while (left := until - self._transport.cycle) > 0:
            self._arriving = self._arriving[-LONGEST_FRAME:] + self._transport.receive(DELIMITER, left)
            if not self._arriving.endswith(DELIMITER):
                continue
            frame, self._arriving = self._arriving, b""
            if frame == DELIMITER:
                continue
            message = decode_frame(frame)
            if not message or message[1] == Reply.DAMAGED_FRAME:
                self._damaged_frames += 1
            elif message[0] == self._sequence and message.endswith(ending):
                return message
        return None


def _data_of(reply: bytes, command: Command) -> bytes:
    if reply[1] == Reply.NO_SESSION:
        raise NoSessionError("the device was reset in the middle of the command")
    if reply[1] != Reply.OK:
        raise DeviceError(f"the device refused a malformed {command.name} request")
    return reply[HEADER_BYTES:]

"""Requests to the firmware server, and its replies, in checked frames."""

import zlib
from typing import Protocol

from cobs import cobs

from trellium_soc.protocol import REQUEST, Command, Reply, Span

from .errors import DeviceError

DELIMITER = b"\0"
CRC_BYTES = 4
# Enough for the server to boot, to handle the longest frames, and to clear its whole arena.
OVERHEAD_CYCLES = 500_000


class Transport(Protocol):
    """A UART. Time is counted in the device's clock cycles."""

    def send(self, data: bytes) -> None: ...

    def receive(self, terminator: bytes, cycles: int) -> bytes:
        """What arrives up to and with `terminator`, or without it if `cycles` pass first."""


def _crc(message: bytes) -> bytes:
    return zlib.crc32(message).to_bytes(CRC_BYTES, "little")


def encode_frame(message: bytes) -> bytes:
    """The leading delimiter ends whatever noise came before."""
    return DELIMITER + cobs.encode(message + _crc(message)) + DELIMITER


def decode_frame(frame: bytes) -> bytes:
    try:
        checked = cobs.decode(frame.strip(DELIMITER))
    except cobs.DecodeError:
        checked = b""
    message, crc = checked[:-CRC_BYTES], checked[-CRC_BYTES:]
    if len(message) < 2 or crc != _crc(message):
        raise DeviceError("the device's reply was damaged")
    return message


class Link:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._sequence = 0

    def request(self, command: Command, span: Span, data: bytes = b"", cycles: int = 0) -> bytes:
        """The reply's data. `cycles` is how long the command's own work may take."""
        # Sequence number 0 is the server's, for a frame that it could not read.
        self._sequence = self._sequence % 255 + 1
        self._transport.send(encode_frame(REQUEST.pack(self._sequence, command, *span) + data))
        # Requests that failed earlier may have left their replies ahead of this one's.
        for _ in range(256):
            frame = self._transport.receive(DELIMITER, OVERHEAD_CYCLES + cycles)
            if not frame.endswith(DELIMITER):
                break
            message = decode_frame(frame)
            sequence, reply = message[:2]
            if reply == Reply.DAMAGED_FRAME:
                raise DeviceError("the device received a damaged frame")
            if sequence == self._sequence:
                if reply != Reply.OK:
                    raise DeviceError(f"the device refused a malformed {command.name} request")
                return message[2:]
        raise DeviceError("the device did not answer")

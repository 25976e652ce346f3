"""A board's UART, at a serial port."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EWOULDBLOCK

from serial import Serial, SerialException

from trellium_soc.boards import BAUD_RATE, BOARDS

from .errors import DeviceError, InputError

# Cycles pass at the slowest board's pace, so that every board has time enough.
CLOCK_HZ = min(board.clock_hz for board in BOARDS.values())
POLL_SECONDS = 0.01
WRITE_SECONDS = 10


class SerialPort:
    def __init__(self, path: str) -> None:
        try:
            self._port = Serial(
                path, BAUD_RATE, timeout=POLL_SECONDS, write_timeout=WRITE_SECONDS, exclusive=True
            )
        except SerialException as error:
            # pyserial wraps the system's error, whose last argument is its text.
            cause = (
                "another program has it"
                if error.errno == EWOULDBLOCK
                else (error.__context__ or error).args[-1]
            )
            raise InputError(f"cannot use {path} as a serial port: {cause}") from error
        self._received = b""

    def close(self) -> None:
        self._port.close()

    @property
    def cycle(self) -> int:
        return int(time.monotonic() * CLOCK_HZ)

    @contextmanager
    def _connected(self) -> Iterator[Serial]:
        try:
            yield self._port
        except OSError as error:
            raise DeviceError(f"lost {self._port.name}: {error}") from error

    def send(self, data: bytes) -> None:
        with self._connected() as port:
            port.write(data)

    def receive(self, terminator: bytes, cycles: int) -> bytes:
        deadline = self.cycle + cycles
        with self._connected() as port:
            while terminator not in self._received and self.cycle < deadline:
                self._received += port.read(port.in_waiting or 1)
        before, found, self._received = self._received.partition(terminator)
        return before + found

"""The device's free RAM, where buffers and jobs go: reached over the link, or directly in a simulator."""

from collections.abc import Iterator
from typing import Protocol

from trellium_soc.protocol import MAX_DATA_BYTES, Command, Span

from .link import Link, NoReplyError

SHORTEST_PIECE = 128
PIECE_STEP = 32


class Memory(Protocol):
    """Access to a device's memory by address, without its CPU."""

    def read(self, address: int, length: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...


class LinkedArena:
    """Long pieces save round trips, and short ones get through a bad line. A lost piece is followed by one of
    half its length, and each that arrives by a longer one."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._piece_bytes = MAX_DATA_BYTES

    def _transfer(self, command: Command, span: Span, data: bytes = b"") -> Iterator[bytes]:
        done = 0
        while done < span.length:
            piece = Span(span.offset + done, min(self._piece_bytes, span.length - done))
            shortest = piece.length <= SHORTEST_PIECE
            try:
                yield self._link.request(command, piece, data[done : done + piece.length], repeat=shortest)
            except NoReplyError:
                if shortest:
                    raise
                self._piece_bytes = max(piece.length // (2 * PIECE_STEP) * PIECE_STEP, SHORTEST_PIECE)
            else:
                done += piece.length
                self._piece_bytes = min(self._piece_bytes + PIECE_STEP, MAX_DATA_BYTES)

    def write(self, offset: int, data: bytes) -> None:
        list(self._transfer(Command.WRITE, Span(offset, len(data)), data))

    def read(self, span: Span) -> bytes:
        return b"".join(self._transfer(Command.READ, span))

    def clear(self, span: Span) -> None:
        self._link.request(Command.CLEAR, span)


class DirectArena:
    def __init__(self, memory: Memory, address: int) -> None:
        self._memory = memory
        self._address = address

    def write(self, offset: int, data: bytes) -> None:
        self._memory.write(self._address + offset, data)

    def read(self, span: Span) -> bytes:
        return self._memory.read(self._address + span.offset, span.length)

    def clear(self, span: Span) -> None:
        self.write(span.offset, bytes(span.length))

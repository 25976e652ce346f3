"""The device's free RAM, where buffers and jobs go: reached over the link, or directly in a simulator."""

from typing import Protocol

from trellium_soc.protocol import MAX_DATA_BYTES, Command, Span

from .link import Link


class Memory(Protocol):
    """Access to a device's memory by address, without its CPU."""

    def read(self, address: int, length: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...


class LinkedArena:
    def __init__(self, link: Link) -> None:
        self._link = link

    @staticmethod
    def _pieces(span: Span) -> list[Span]:
        end = span.offset + span.length
        return [
            Span(start, min(MAX_DATA_BYTES, end - start)) for start in range(span.offset, end, MAX_DATA_BYTES)
        ]

    def write(self, offset: int, data: bytes) -> None:
        for piece in self._pieces(Span(offset, len(data))):
            start = piece.offset - offset
            self._link.request(Command.WRITE, piece, data[start : start + piece.length])

    def read(self, span: Span) -> bytes:
        return b"".join(self._link.request(Command.READ, piece) for piece in self._pieces(span))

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

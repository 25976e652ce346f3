"""A message on its way through the sponge."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..spec.keccak import LANE_BYTES, LANES, STATE_BYTES, HashFunction
from .buffers import Input, Output
from .emitter import Emitter, Index, Turn, chunks, extremes
from .graph import Bytes, Message, Node, Storage
from .table import SPAN_BYTES, SPANNED, STREAM_BYTES, VALUE, End, ProgramError

TAIL_BYTES = VALUE.width // 8


@dataclass(frozen=True)
class Nonce:
    """A number as `length` little-endian bytes of a message."""

    value: int | Index
    length: int


Part = Bytes | bytes | Nonce | Input | Iterable[Bytes]


class Hash:
    """Takes parts, then gives bytes or samples. A streamed input is a part too.

    `saved` takes up a message where `save` left it. As a streamed input it may be empty, for a new message.
    """

    def __init__(self, emitter: Emitter, function: HashFunction, saved: Bytes | Input | None = None) -> None:
        self._emitter, self._function, self.message = emitter, function, Message()
        self.rate, self._rate = function.rate, function.rate // LANE_BYTES
        self._last: Node | None = None
        self._length, self._closed, self._exhausted = 0, False, False
        self._loops = list(emitter.loops)
        self._streamed = False
        if isinstance(saved, Input):
            self._stream(saved, LANES)
        elif saved is not None:
            if len(saved) != STATE_BYTES:
                raise ProgramError(f"a saved hash has {STATE_BYTES} bytes, not {len(saved)}")
            self._emitter.emit(
                "absorb", {"sponge": self.message}, address=saved, length=len(saved), rate=LANES
            )

    def absorb(self, *parts: Part) -> Hash:
        if self._closed:
            raise ProgramError("a hash cannot take more input once it has been read")
        for part in parts:
            match part:
                case Bytes():
                    for piece in chunks(part):
                        self._start_absorb(address=piece, length=len(piece))
                        self._count(len(piece))
                case bytes():
                    for byte in part:
                        self._append(byte, 1)
                case Input():
                    self._stream(part, self._rate)
                case Nonce():
                    self._append(part.value, part.length)
                case _:
                    self.absorb(*part)
        return self

    def _stream(self, source: Input, rate: int) -> None:
        def turn(region: Bytes, transfer: dict[str, Any]) -> list[Node]:
            spanned = {"address": region, "length": SPANNED}
            absorb = Node("absorb", spanned | {"rate": rate}, {"sponge": self.message})
            return [Node("load", spanned | transfer), absorb]

        source.stream(SPAN_BYTES, turn)
        self._streamed, self._last = True, None

    def _count(self, length: int) -> None:
        for loop in self._emitter.loops[len(self._loops) :]:
            length *= loop.rounds
        self._length += length

    def _start_absorb(self, **operands: object) -> Node:
        self._last = self._emitter.emit("absorb", {"sponge": self.message}, rate=self._rate, **operands)
        return self._last

    def _open_absorb(self, room: int) -> Node:
        """The last absorb, if its tail can take so many more bytes, or else a new and empty one."""
        last = self._last
        if (
            last in self._emitter.blocks[-1].nodes
            and last
            and last.operands.get("tail", 0) + room <= TAIL_BYTES
        ):
            return last
        return self._start_absorb()

    def _append(self, value: int | Index, length: int) -> None:
        low, high = extremes(value)
        if not 0 < length <= TAIL_BYTES or low < 0 or high >> (8 * length):
            raise ProgramError(f"a nonce of up to {high} does not fit {length} of at most {TAIL_BYTES} bytes")
        self._count(length)
        if isinstance(value, Index):
            # The counter is added at the bottom of the tail.
            self._start_absorb(value=value, tail=length)
            if value in self._emitter.counters:
                # Nothing bounds it, so it could carry into a byte that followed.
                self._last = None
        else:
            operands = self._open_absorb(length).operands
            tail = operands.get("tail", 0)
            operands |= {"value": operands.get("value", 0) + (value << 8 * tail), "tail": tail + length}

    def _close(self, end: End) -> None:
        if self._exhausted:
            raise ProgramError(
                "nothing can be read from a hash after rejection sampling, saving or a part of a word"
            )
        if self._emitter.loops != self._loops:
            raise ProgramError("a hash must be read in the loop where it began")
        if not self._closed:
            if end == End.PAD:
                self._append(self._function.suffix, 1)
            self._open_absorb(0).operands["end"] = end
            self._closed = True

    def output(self, final: bool = False) -> dict[str, Storage]:
        """Ends the input, for an instruction that reads the sponge. A `final` one reads an unknown amount."""
        self._close(End.PAD)
        self._exhausted = final
        return {"sponge": self.message}

    def read(self, length: int) -> Bytes:
        """The next bytes of output."""
        return self.read_into(self._emitter.new_bytes(length))

    def read_into(self, result: Bytes) -> Bytes:
        self._close(End.PAD)
        for piece in chunks(result):
            whole_words = len(piece) + -len(piece) % STREAM_BYTES
            self._emitter.emit("squeeze", {"sponge": self.message}, address=piece, length=whole_words)
        self._exhausted = len(result) % STREAM_BYTES != 0
        return result

    def write_to(self, output: Output) -> None:
        """Fills a streamed output. Nothing can be read after it."""
        sponge = self.output(final=True)
        output.stream(SPAN_BYTES, self._squeezing(SPANNED, SPANNED))
        # Some read has to be the last, and free the sponge.
        self._emitter.emit(
            "squeeze", sponge, address=self._emitter.new_bytes(STREAM_BYTES), length=STREAM_BYTES
        )

    def squeeze_blocks(self, output: Output) -> Bytes:
        """For a state that was saved with its padding in it: permutes it once for each whole block of a
        streamed output, and then once more. Returns that last state, which starts with the next block."""
        self._close(End.SAVE)
        self.read(STATE_BYTES)
        output.stream(self._function.rate, self._squeezing(STATE_BYTES, self._function.rate))
        return self._state()

    def _squeezing(self, squeezed: int, stored: int) -> Turn:
        return lambda region, transfer: [
            Node("squeeze", {"address": region, "length": squeezed}, {"sponge": self.message}),
            Node("store", {"address": region, "length": stored} | transfer),
        ]

    def _state(self) -> Bytes:
        state = self.read(STATE_BYTES)
        self._exhausted = True
        return state

    def save(self) -> Bytes:
        """The state after one or more whole blocks, so that the sponge can do other work. With streamed
        parts, whole blocks are the caller's duty."""
        if self._closed or not (self._streamed or (self._length and self._length % self._function.rate == 0)):
            raise ProgramError(f"a hash can be saved only after whole blocks of {self._function.rate} bytes")
        self._close(End.SAVE)
        return self._state()

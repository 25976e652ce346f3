"""A program's inputs and outputs."""

from .emitter import Emitter, Index, Turn, chunks, extremes
from .graph import Bytes
from .image import BufferSpec
from .table import ProgramError


class _Buffer:
    def __init__(self, emitter: Emitter, number: int, spec: BufferSpec) -> None:
        self._emitter, self._number, self.spec = emitter, number, spec
        self.streamed = False
        self._position = 0
        self._touched = bytearray(spec.length)

    def stream(self, step: int, turn: Turn) -> None:
        """See `Emitter.stream`."""
        if not self.spec.streamed:
            raise ProgramError(f"{self.spec.name} has a fixed length, so it is read or written, not streamed")
        if self.streamed or self._emitter.loops:
            raise ProgramError(f"the program moves the same bytes of {self.spec.name} twice")
        self.streamed = True
        self._emitter.stream(self._number, step, turn)

    def _move(self, mnemonic: str, data: Bytes, at: int | Index | None) -> None:
        """Each byte of a buffer moves at most once."""
        at = self._position if at is None else at
        name, (low, high) = self.spec.name, extremes(at)
        if low < 0 or high + len(data) > self.spec.length:
            raise ProgramError(f"{name} has {self.spec.length} bytes, too few for {high + len(data)}")
        passes = [loop for loop in self._emitter.loops if len(loop.values) > 1]
        repeated = any(not isinstance(at, Index) or loop.counter != at.counter for loop in passes)
        for start in range(low, high + 1, at.values.step if isinstance(at, Index) else 1):
            if repeated or any(self._touched[start : start + len(data)]):
                raise ProgramError(f"the program moves the same bytes of {name} twice, from {start}")
            self._touched[start : start + len(data)] = b"\1" * len(data)
        for piece in chunks(data):
            offset = at + (piece.offset - data.offset)
            self._emitter.emit(mnemonic, buffer=self._number, address=piece, length=len(piece), value=offset)
        self._position = high + len(data)


class Input(_Buffer):
    def __init__(self, emitter: Emitter, number: int, spec: BufferSpec, secret: bool) -> None:
        super().__init__(emitter, number, spec)
        self._secret = secret

    def read(self, length: int | None = None, *, at: int | Index | None = None) -> Bytes:
        """The next bytes, all the rest by default, or those at an offset. The core keeps them."""
        data = self._emitter.new_bytes(
            self.spec.length - self._position if length is None else length, self._secret
        )
        self._move("load", data, at)
        return data

    def read_into(self, data: Bytes) -> None:
        data.region.secret |= self._secret
        self._move("load", data, None)


class Output(_Buffer):
    def write(self, *parts: Bytes, at: int | Index | None = None) -> None:
        """Writes the parts one after another: next, or from an offset."""
        for part in parts:
            self._move("store", part, at)
            at = None if at is None else at + len(part)

    def require_written(self) -> None:
        if self.spec.streamed and not self.streamed:
            raise ProgramError(f"output {self.spec.name} is never written")
        if unwritten := self._touched.count(0):
            raise ProgramError(f"{unwritten} bytes of output {self.spec.name} are never written")

"""A built program, as the core fetches it."""

from dataclasses import dataclass

from .profile import Profile
from .registers import LENGTH_BITS
from .table import Instruction

# A program's offsets run a little past a streamed buffer's end, and must not wrap.
MAX_STREAMED_BYTES = 1 << (LENGTH_BITS - 1)


@dataclass(frozen=True)
class BufferSpec:
    """A streamed buffer may have any length up to `MAX_STREAMED_BYTES`, and 0 stands in for it here."""

    name: str
    length: int
    output: bool

    @property
    def streamed(self) -> bool:
        return self.length == 0


@dataclass(frozen=True)
class Image:
    """The bytes of buffer 0, and the buffers that the caller supplies: `buffers[i]` is buffer i + 1."""

    profile: Profile
    instructions: tuple[Instruction, ...]
    buffers: tuple[BufferSpec, ...]
    constants: bytes = b""

    @property
    def code(self) -> bytes:
        return b"".join(bytes(instruction) for instruction in self.instructions) + self.constants

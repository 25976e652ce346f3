"""A built program, as the core fetches it."""

from dataclasses import dataclass

from .profile import Profile
from .table import Instruction


@dataclass(frozen=True)
class BufferSpec:
    name: str
    length: int
    output: bool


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

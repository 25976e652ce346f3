"""The program builder. A scheme says what to compute; slots, banks and order are chosen here."""

from collections.abc import Sequence
from dataclasses import replace

from ..spec import keccak
from .buffers import Input, Output
from .emitter import Index
from .graph import Block, Bytes, Flag, Node, Register
from .hashes import Hash, Nonce, Part
from .image import BufferSpec, Image
from .link import link
from .profile import Profile
from .registers import BUFFERS, LENGTH_BITS
from .table import STREAM_BYTES, Bitwise, Operator, ProgramError, Sink
from .vocabulary.convolution import Convolution, SmallFactor
from .vocabulary.ring import Poly

__all__ = [
    "Bitwise",
    "Bytes",
    "Flag",
    "Hash",
    "Index",
    "Input",
    "Nonce",
    "Operator",
    "Output",
    "Poly",
    "Program",
    "Register",
    "SmallFactor",
]


class Program(Convolution):
    """Records what a scheme asks for, and `build`s it for a profile. Errors are `ProgramError`s."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.buffers: list[Input | Output] = []

    def build(self) -> Image:
        for buffer in self.buffers:
            if isinstance(buffer, Output):
                buffer.require_written()
        self.settle_secrets()
        blocks = [self.setup, *self.blocks, Block(closing=[Node("halt", {})])]
        largest = max(self.layouts, key=lambda layout: layout.words, default=None)
        return link(blocks, [buffer.spec for buffer in self.buffers], self.profile, largest)

    # Buffers

    def _declare(self, name: str, length: int | None, output: bool) -> tuple[int, BufferSpec]:
        if len(self.buffers) + 1 == BUFFERS:
            raise ProgramError(f"a program has at most {BUFFERS - 1} buffers")
        if any(buffer.spec.name == name for buffer in self.buffers):
            raise ProgramError(f"two buffers are named {name}")
        if length is not None and not 0 < length < 1 << LENGTH_BITS:
            raise ProgramError(f"{name} must have from 1 to {(1 << LENGTH_BITS) - 1} bytes, not {length}")
        return len(self.buffers) + 1, BufferSpec(name, length or 0, output)

    def input(self, name: str, length: int | None = None, *, secret: bool = True) -> Input:
        """Without a length it is streamed: it can be of any length, and only be hashed."""
        self.buffers.append(buffer := Input(self, *self._declare(name, length, output=False), secret))
        return buffer

    def output(self, name: str, length: int | None = None) -> Output:
        """Without a length it is streamed, and only a hash can write it."""
        self.buffers.append(buffer := Output(self, *self._declare(name, length, output=True)))
        return buffer

    # Bytes

    def declassify(self, data: Bytes) -> Bytes:
        """The same bytes, which from here on may show in the timing."""
        return replace(data, public=True)

    def hash(self, function: keccak.HashFunction, *parts: Part, saved: Bytes | Input | None = None) -> Hash:
        return Hash(self, function, saved).absorb(*parts)

    def sha3_256(self, *parts: Part) -> Bytes:
        return self.hash(keccak.SHA3_256, *parts).read(32)

    def sha3_512(self, *parts: Part) -> Bytes:
        return self.hash(keccak.SHA3_512, *parts).read(64)

    def shake128(self, *parts: Part) -> Hash:
        return self.hash(keccak.SHAKE128, *parts)

    def shake256(self, *parts: Part) -> Hash:
        return self.hash(keccak.SHAKE256, *parts)

    def differs(self, computed: Sequence[Bytes], expected: Sequence[Bytes]) -> Flag:
        """Compares every byte. `computed` comes straight from `encode` or a hash, and is never stored."""
        flag = self.flag()
        self._require_same_words(computed, expected)
        for ours, theirs in zip(computed, expected, strict=True):
            self.redirect(ours, address=theirs, sink=Sink.COMPARE, flag=flag)
        return flag

    def select(self, flag: Flag, if_set: Bytes, if_clear: Bytes) -> Bytes:
        """One or the other, with no branch. `if_set` comes straight from `encode` or a hash. The result takes
        the place of `if_clear`, so a later use of that sees the result."""
        self._require_same_words([if_set], [if_clear])
        result = replace(if_clear, public=False)
        self.redirect(if_set, address=result, sink=Sink.IF_SET, flag=flag)
        return result

    def _require_same_words(self, left: Sequence[Bytes], right: Sequence[Bytes]) -> None:
        lengths = [[len(data) for data in side] for side in (left, right)]
        if lengths[0] != lengths[1] or any(length % STREAM_BYTES for length in lengths[0]):
            raise ProgramError(
                f"lengths {lengths[0]} and {lengths[1]} must be equal multiples of {STREAM_BYTES}"
            )

"""The model's units that keep a state of their own."""

from collections.abc import Iterator
from itertools import chain

from ..spec import convolution, keccak
from .profile import MAX_LOG_N, WORD_BITS
from .rules import SpongePhase
from .table import DENSE_SUM_BITS, FACTOR_BITS, SMALL_OFFSET, SPARSE_SUM_BITS, End, Feed


class Sponge:
    """A full block is permuted only once more of the message comes, so that `End.SAVE` can come instead."""

    def __init__(self) -> None:
        self.state, self.block, self.full, self.partial_lane = b"", b"", False, b""
        self.output: Iterator[int] = iter(())
        self.phase = SpongePhase.IDLE

    def absorb(self, data: bytes, rate: int, end: int) -> None:
        data = self.partial_lane + data
        if end != End.MORE:
            data += bytes(-len(data) % keccak.LANE_BYTES)
        whole = len(data) - len(data) % keccak.LANE_BYTES
        for start in range(0, whole, keccak.LANE_BYTES):
            if self.full:
                self.state, self.block = keccak.permute(keccak.xor_block(self.state, self.block)), b""
            self.block += data[start : start + keccak.LANE_BYTES]
            self.full = len(self.block) >= rate
        self.partial_lane = data[whole:]
        if end == End.PAD:
            self.output = keccak.squeeze(keccak.xor_block(self.state, keccak.pad(self.block, rate)), rate)
        elif end == End.SAVE:
            state = keccak.xor_block(self.state, self.block)
            self.output = chain(state, keccak.squeeze(state, keccak.STATE_BYTES))


class Convolver:
    """The masks leave no trace in a result, so it has none. What was too large is kept as it came."""

    def __init__(self) -> None:
        self.u, self.v, self.sums = ([0] * (1 << MAX_LOG_N) for _ in range(3))

    def feed(self, kind: int, words: list[int], n: int) -> bool:
        """Whether a word is too large."""
        if kind == Feed.SEED:
            return False
        (self.v if kind == Feed.FACTOR else self.u)[: len(words)] = words
        allowed = [range(1 << FACTOR_BITS), range(1, 2 * SMALL_OFFSET), range(2 * n)][kind]
        return any(word not in allowed for word in words)

    def convolve(self, n: int, terms: int | None, cyclic: bool) -> None:
        if terms is None:
            u, half = [x - SMALL_OFFSET for x in self.u[:n]], 1 << DENSE_SUM_BITS - 1
        else:
            u, half = (
                convolution.from_terms((x % (2 * n) for x in self.u[:terms]), n),
                1 << SPARSE_SUM_BITS - 1,
            )
        self.sums[:n] = [(x + half) % (2 * half) - half for x in convolution.convolve(u, self.v[:n], cyclic)]

    def collect(self, high: bool) -> list[int]:
        offset = 1 << DENSE_SUM_BITS - 1
        return [x + offset >> WORD_BITS if high else x % (1 << WORD_BITS) for x in self.sums]

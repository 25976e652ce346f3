"""Keccak and its sponge, from FIPS 202. A state is 25 lanes, with lane (x, y) at index x + 5y."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

LANES = 25
LANE_BITS = 64
LANE_BYTES = 8
STATE_BYTES = LANES * LANE_BYTES
ROUNDS = 24
_ONES = (1 << LANE_BITS) - 1


def _lfsr_bits() -> Iterator[int]:
    """Algorithm 5."""
    register = 1
    while True:
        yield register & 1
        register = (register << 1) ^ (0x171 if register & 0x80 else 0)


def _round_constants() -> list[int]:
    """Algorithm 6."""
    bits = _lfsr_bits()
    return [sum(next(bits) << (2**j - 1) for j in range(7)) for _ in range(ROUNDS)]


def _rotation_offsets() -> list[int]:
    """Algorithm 2."""
    offsets = [0] * LANES
    x, y = 1, 0
    for t in range(24):
        offsets[x + 5 * y] = (t + 1) * (t + 2) // 2 % LANE_BITS
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


ROUND_CONSTANTS = _round_constants()
ROTATION_OFFSETS = _rotation_offsets()


def _rotate(lane: Any, amount: int) -> Any:
    return ((lane << amount) | (lane >> (LANE_BITS - amount))) & _ONES


def keccak_round(a: Sequence[Any], constant: Any) -> list[Any]:
    """Section 3.3. Lanes are integers, or anything else that has their bitwise operators."""
    c = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
    d = [c[x - 1] ^ _rotate(c[(x + 1) % 5], 1) for x in range(5)]
    rho = [_rotate(a[i] ^ d[i % 5], ROTATION_OFFSETS[i]) for i in range(LANES)]
    pi = [[rho[(x + 3 * y) % 5 + 5 * x] for x in range(5)] for y in range(5)]
    chi = [row[x] ^ ((row[(x + 1) % 5] ^ _ONES) & row[(x + 2) % 5]) for row in pi for x in range(5)]
    return [chi[0] ^ constant, *chi[1:]]


def permute(state: bytes) -> bytes:
    """Keccak-f[1600]: Algorithm 7."""
    lanes = [int.from_bytes(state[i : i + LANE_BYTES], "little") for i in range(0, STATE_BYTES, LANE_BYTES)]
    for constant in ROUND_CONSTANTS:
        lanes = keccak_round(lanes, constant)
    return b"".join(lane.to_bytes(LANE_BYTES, "little") for lane in lanes)


def xor_block(state: bytes, block: bytes) -> bytes:
    return (int.from_bytes(state, "little") ^ int.from_bytes(block, "little")).to_bytes(STATE_BYTES, "little")


def pad(suffixed: bytes, rate: int) -> bytes:
    """Algorithm 9, for a message whose last byte already holds its suffix and the padding's first bit."""
    padded = bytearray(suffixed + bytes(-len(suffixed) % rate))
    padded[-1] ^= 0x80
    return bytes(padded)


def squeeze(state: bytes, rate: int) -> Iterator[int]:
    """The endless output of a state that has taken its last block and is yet to be permuted."""
    while True:
        state = permute(state)
        yield from state[:rate]


@dataclass(frozen=True)
class HashFunction:
    """One of the functions of section 6. `suffix` is its domain bits and the first bit of the padding."""

    rate: int
    suffix: int

    def stream(self, message: bytes) -> Iterator[int]:
        """Algorithm 8."""
        padded = pad(message + bytes([self.suffix]), self.rate)
        state = xor_block(b"", padded[: self.rate])
        for start in range(self.rate, len(padded), self.rate):
            state = xor_block(permute(state), padded[start : start + self.rate])
        return squeeze(state, self.rate)

    def __call__(self, message: bytes, length: int) -> bytes:
        return bytes(islice(self.stream(message), length))


SHA3_224 = HashFunction(rate=144, suffix=0x06)
SHA3_256 = HashFunction(rate=136, suffix=0x06)
SHA3_384 = HashFunction(rate=104, suffix=0x06)
SHA3_512 = HashFunction(rate=72, suffix=0x06)
SHAKE128 = HashFunction(rate=168, suffix=0x1F)
SHAKE256 = HashFunction(rate=136, suffix=0x1F)
# SP 800-185, section 3.3, for a message that starts with the encoded name and customisation.
CSHAKE128 = HashFunction(rate=168, suffix=0x04)
CSHAKE256 = HashFunction(rate=136, suffix=0x04)

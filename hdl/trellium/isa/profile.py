"""Named configurations of the generator."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import ClassVar

from ..spec.ntt import ML_DSA_RING, ML_KEM_RING, NEWHOPE_RINGS, Ring
from . import table
from .table import Map, Operation, Option, Unit

WORD_BITS = 24
HALF_BITS = WORD_BITS // 2
MIN_LOG_N = 6
MAX_LOG_N = 11
FOLDED_LOG_N = 8
STANDARD_MODULI = (ML_KEM_RING.q, ML_DSA_RING.q)
CHANNEL_UNITS = (Unit.ABSORB, Unit.UNPACK, Unit.PACK)


@dataclass(frozen=True)
class Profile:
    """What the gateware is built with, and so what a program is scheduled for.

    lanes: butterflies working side by side. Each takes one 24-bit word, or two 12-bit halves.
    threads: lane instructions in flight at once, which fill each other's pipeline drains.
    channels: sponges, each with its own absorber, unpacker and packer.
    bus_bytes: the width of the DMA's bus.
    banks: pairs of single-port RAMs in the polynomial memory.
    words: the size of the polynomial memory.
    twiddle_rows: the size of the twiddle RAM, in rows of `lanes` words.
    scratch_bytes: the size of the byte scratch RAM.
    queue_depth: instructions that each unit holds, the running one included.
    rings: rings whose twiddles are built in. A program loads those of any other ring.
    moduli: the only moduli that the lanes know, or None for any, set at run time. The standards' two have a
        smaller multiplier of their own.
    options: gateware that the standards do not need.
    """

    name: str
    lanes: int = 4
    threads: int = 2
    channels: int = 1
    bus_bytes: int = 4
    banks: int = 4
    words: int = 32768
    twiddle_rows: int = 2048
    scratch_bytes: int = 16384
    queue_depth: int = 2
    rings: tuple[Ring, ...] = (ML_KEM_RING, ML_DSA_RING)
    moduli: tuple[int, ...] | None = None
    options: Option = field(default=Option.NONE, repr=False)

    folded: ClassVar[bool] = False

    def __post_init__(self) -> None:
        limits = {
            "lanes": (1, 16),
            "channels": (1, 1 << table.CHANNEL.width),
            "bus_bytes": (4, 8),
            "banks": (2, 8),
            "words": (self.banks << MAX_LOG_N, 1 << 16),
            "twiddle_rows": ((1 << MAX_LOG_N) // self.lanes, 1 << table.TABLE.width),
            "scratch_bytes": (1024, table.STREAM_BYTES << table.ADDRESS.width),
        }
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if value.bit_count() != 1 or not low <= value <= high:
                raise ValueError(f"{name} must be a power of two from {low} to {high}, not {value}")
        if not 1 <= self.threads <= 1 << table.THREAD.width:
            raise ValueError(f"threads must be from 1 to {1 << table.THREAD.width}, not {self.threads}")
        if self.queue_depth < 2:
            raise ValueError(f"queue_depth must be at least 2, not {self.queue_depth}")
        if self.moduli is not None and not (
            self.moduli and all(2 <= q < 1 << WORD_BITS for q in self.moduli)
        ):
            raise ValueError(
                f"moduli must be one or more numbers of 2 to {WORD_BITS} bits, not {self.moduli}"
            )
        if self.options and self.moduli == STANDARD_MODULI:
            raise ValueError("options need a general multiplier, not the one for the standards' moduli alone")
        if Option.CONVOLVER in self.options and (Option.WINDOWS | Option.LOGIC) not in self.options:
            raise ValueError("CONVOLVER needs WINDOWS and LOGIC")
        if Option.SAMPLERS in self.options and self.channels > 1:
            raise ValueError(
                "SAMPLERS needs one channel, since with two a secret position could cause a wait"
            )

    @cached_property
    def operations(self) -> tuple[Operation, ...]:
        """The instruction table, without what the options leave out."""
        return tuple(op.within(self.options) for op in table.OPERATIONS if op.option in self.options)

    def mnemonics(self, unit: Unit | None = None) -> list[str]:
        return [op.mnemonic for op in self.operations if unit in (None, op.unit)]

    @property
    def maps(self) -> list[Map]:
        return [kind for kind in Map if kind != Map.BOUNDED or Option.SAMPLERS in self.options]

    @property
    def scalar_registers(self) -> int:
        return table.SCALAR_REGISTERS if Option.SCALARS in self.options else 1

    @property
    def codec_words(self) -> int:
        """Words that the packer and the unpacker each move in a cycle."""
        return min(self.lanes, 2)

    @property
    def least_shift(self) -> int:
        """The fewest bits that a `shift` can drop."""
        return 10 if self.moduli == STANDARD_MODULI and not self.folded else 0

    @property
    def wide_shift_limit(self) -> int:
        """A wide `shift` multiplies by less than this."""
        return 8 if self.folded else 2 if self.moduli == STANDARD_MODULI else 1 << WORD_BITS

    @property
    def log_lanes(self) -> int:
        return self.lanes.bit_length() - 1

    @property
    def ram_depth(self) -> int:
        """Rows in each of the polynomial memory's RAMs."""
        return self.words // (2 * self.banks * self.lanes)

    def slots(self, words: int) -> int:
        """How many polynomials of this many words a program can use."""
        return min(self.words // words, 1 << table.D.width)

    @property
    def runners(self) -> tuple[tuple[Unit, int], ...]:
        """For each of the sequencer's queues, its unit, and which of that unit's threads or channels."""
        first, *others = ([(unit, k) for unit in CHANNEL_UNITS] for k in range(self.channels))
        threads = [(Unit.LANES, thread) for thread in range(self.threads)]
        return ((Unit.DMA, 0), *first, *threads, *chain(*others))

    @property
    def queues(self) -> tuple[str, ...]:
        return tuple(
            f"{unit.name.lower()}{number if number or unit == Unit.LANES else ''}"
            for unit, number in self.runners
        )

    @property
    def activities(self) -> tuple[str, ...]:
        """The bits of the core's `activity` port: a queue's instruction runs, or a shared resource works."""
        optional = ["convolver"] * (Option.CONVOLVER in self.options)
        return (*self.queues, "bus", "keccak", "butterflies", *optional, "wipe")

    @property
    def identity(self) -> int:
        """What the `identity` register reads. A program runs only on a core with its own identity."""
        encoding = [
            (op.mnemonic, [(x.name, x.offset, x.width) for x in op.operands]) for op in self.operations
        ]
        return zlib.crc32(repr((self, encoding)).encode())


@dataclass(frozen=True)
class FoldedProfile(Profile):
    """The smallest core, in `trellium.folded`. It runs one instruction at a time, on one coefficient or one
    bit at a time, and only in the standards' two rings. Its size is that of two of an iCE40's large RAMs."""

    lanes: int = field(default=1, init=False)
    threads: int = field(default=1, init=False)
    channels: int = field(default=1, init=False)
    bus_bytes: int = field(default=4, init=False)
    banks: int = field(default=1, init=False)
    words: int = field(default=16384, init=False)
    twiddle_rows: int = field(default=1024, init=False)
    scratch_bytes: int = field(default=16384, init=False)
    queue_depth: int = field(default=1, init=False)
    rings: tuple[Ring, ...] = field(default=(ML_KEM_RING, ML_DSA_RING), init=False)
    moduli: tuple[int, ...] | None = field(default=STANDARD_MODULI, init=False)
    options: Option = field(default=Option.NONE, init=False, repr=False)

    folded: ClassVar[bool] = True

    def __post_init__(self) -> None:
        """There is nothing to choose."""

    def slots(self, words: int) -> int:
        """A narrow coefficient has a word to itself."""
        return self.words >> FOLDED_LOG_N


TINY = FoldedProfile("tiny")
FLEX = Profile("flex", rings=(ML_KEM_RING, ML_DSA_RING, *NEWHOPE_RINGS), options=~Option.NONE)
FAST = Profile("fast", lanes=16, threads=3, channels=2, bus_bytes=8, twiddle_rows=256, moduli=STANDARD_MODULI)
PROFILES = {profile.name: profile for profile in (TINY, FLEX, FAST)}
# Those that `trellium.core` builds.
PARALLEL_PROFILES = {name: profile for name, profile in PROFILES.items() if not profile.folded}

"""A program before it is scheduled: instructions whose operands are values, not places."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

from .rings import RingLayout
from .rules import SLOTS
from .table import BY_MNEMONIC, GROUP, STREAM_BYTES, Operation, ProgramError, Sink


@dataclass(eq=False)
class Storage:
    """Anything that instructions read and write. `secret` follows the data."""

    secret: bool = False


@dataclass(eq=False)
class Slot(Storage):
    """Room for a polynomial, whose coefficients are all below `bound`."""

    bound: int = 0


@dataclass(eq=False)
class Region(Storage):
    """Room in the scratch RAM."""

    length: int = 0

    @property
    def words(self) -> int:
        return -(-self.length // STREAM_BYTES)


@dataclass(eq=False)
class Flag(Storage):
    """One bit, which any number of instructions may set."""


@dataclass(eq=False)
class Register(Storage):
    """A scalar register of 24 bits."""

    number: int = 0


@dataclass(eq=False)
class Message(Storage):
    """One use of the sponge, from its first absorb to its last read."""


@dataclass(frozen=True)
class Bytes:
    """Some of a region."""

    region: Region
    offset: int
    length: int
    public: bool = False

    @property
    def secret(self) -> bool:
        return self.region.secret and not self.public

    def __len__(self) -> int:
        return self.length

    def split(self, *lengths: int) -> list[Bytes]:
        """Consecutive pieces of these lengths, and then the rest, if there is any."""
        if sum(lengths) > self.length or min(lengths, default=1) < 1:
            raise ProgramError(f"{self.length} bytes cannot be split into {lengths}")
        starts = [start for start in accumulate(lengths, initial=0) if start < self.length]
        if any(start % STREAM_BYTES for start in starts):
            raise ProgramError(f"bytes can be split only at multiples of {STREAM_BYTES}, not into {lengths}")
        ends = [*starts[1:], self.length]
        return [
            Bytes(self.region, self.offset + a, b - a, self.public) for a, b in zip(starts, ends, strict=True)
        ]


@dataclass(frozen=True)
class Window:
    """The coefficients that an instruction works on, where it reads slot `a`, and the words of the scratch
    RAM that a `decode` with rejection may use."""

    start: int
    length: int
    source: int
    extent: int = 0

    @property
    def operands(self) -> dict[str, int]:
        groups = {"first": self.start, "groups": self.length, "source": self.source}
        return {name: value // GROUP for name, value in groups.items()} | {"extent": self.extent}


@dataclass(eq=False)
class Node:
    """An instruction. `operands` are numbers, values (`address` is `Bytes`), or for `target` a `Block`.

    `extra` is what it uses beyond its operands: a table, the scalar register, a message. A load of the
    program's own data has that in `constant`. A stream is scheduled as its first use of the sponge, and then
    gives way to its `loop`, whose targets count from its own start.
    """

    mnemonic: str
    operands: dict[str, Any]
    extra: dict[str, Storage] = field(default_factory=dict)
    constant: bytes = b""
    loop: list[Node] = field(default_factory=list)
    layout: RingLayout | None = None
    window: Window | None = None

    @property
    def expansion(self) -> list[Node]:
        """The instructions that it stands for."""
        return self.loop or ([Node("window", self.window.operands), self] if self.window else [self])

    @property
    def coefficients(self) -> int:
        return self.window.length if self.window else self.layout.ring.n if self.layout else 0

    @property
    def is_displaced(self) -> bool:
        return self.window is not None and self.window.source != self.window.start

    @property
    def operation(self) -> Operation:
        return BY_MNEMONIC[self.mnemonic]

    @property
    def message(self) -> Storage | None:
        return self.extra.get("sponge")

    def slots(self) -> Iterator[tuple[str, Slot]]:
        return ((name, self.operands[name]) for name in SLOTS if name in self.operands)

    def _named(self, names: Iterable[str]) -> list[Storage]:
        known = dict(self.slots()) | self.extra
        if "address" in self.operands:
            known["scratch"] = self.operands["address"].region
        return [known[name] for name in names if name in known]

    @property
    def sets_flag(self) -> bool:
        selects = self.operands.get("sink") in (Sink.IF_SET, Sink.IF_CLEAR)
        return "flag" in self.operands and not (self.is_exit or selects)

    @property
    def is_exit(self) -> bool:
        """Whether the rest of its block may be skipped, or it has to come before that."""
        return self.mnemonic in ("check", "branch", "await")

    @property
    def stores(self) -> bool:
        return any(node.mnemonic == "store" for node in (self, *self.loop))

    def reads(self) -> list[Storage]:
        names = [*self.operation.reads, "sponge"]
        changes = self.mnemonic in ("put", "scatter", "gather") or self.operands.get("resume")
        if changes or self.operands.get("sink", Sink.WRITE) != Sink.WRITE:
            names += self.operation.writes
        flag = [self.operands["flag"]] if "flag" in self.operands and not self.sets_flag else []
        return self._named(names) + flag

    def writes(self) -> list[Storage]:
        names = {*self.operation.writes, "sponge"}
        if self.operands.get("sink") == Sink.COMPARE:
            names.remove("scratch")
        return self._named(sorted(names)) + ([self.operands["flag"]] if self.sets_flag else [])

    @property
    def is_effect(self) -> bool:
        """Whether it matters even if nothing reads what it writes."""
        return self.stores or not self.writes()


@dataclass(eq=False)
class Block:
    """Instructions that the scheduler may reorder, then `closing` ones that it may not."""

    nodes: list[Node] = field(default_factory=list)
    closing: list[Node] = field(default_factory=list)


def all_nodes(blocks: list[Block]) -> list[Node]:
    return [node for block in blocks for node in block.nodes + block.closing]


@dataclass
class Dependencies:
    """What must come before each node of a block, by its place in the block."""

    nodes: list[Node]

    @cached_property
    def before(self) -> list[set[int]]:
        writers: dict[Storage, list[int]] = defaultdict(list)
        readers: dict[Storage, list[int]] = defaultdict(list)
        checks = {number for number, node in enumerate(self.nodes) if node.is_exit}
        before = []
        for number, node in enumerate(self.nodes):
            earlier = {other for storage in node.reads() for other in writers[storage]}
            for storage in node.writes():
                earlier.update(readers[storage])
                # Setting a flag commutes with setting it elsewhere.
                if isinstance(storage, Flag):
                    writers[storage].append(number)
                else:
                    earlier.update(writers[storage])
                    writers[storage], readers[storage] = [number], []
            for storage in node.reads():
                readers[storage].append(number)
            # Nothing reaches the bus until every check has passed, and checks keep their order.
            if node.stores:
                earlier |= checks
            if node.is_exit:
                earlier |= {check for check in checks if check < number}
            before.append(earlier - {number})
        return before

    @cached_property
    def after(self) -> list[list[int]]:
        after: list[list[int]] = [[] for _ in self.nodes]
        for number, earlier in enumerate(self.before):
            for other in sorted(earlier):
                after[other].append(number)
        return after

"""What every part of the builder stands on: blocks of nodes, loops, and the tracking of secrets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any

from .graph import Block, Bytes, Flag, Message, Node, Region, Register, Slot, Storage
from .profile import Profile
from .registers import Status
from .table import COUNTER, LENGTH, SPAN_BYTES, VALUE, ProgramError

# The most that one instruction moves: whole words, within its length field.
CHUNK_BYTES = 1 << (LENGTH.width - 1)
# One turn of a stream, given room for its bytes, and the operands of a transfer at their offset.
Turn = Callable[[Bytes, dict[str, Any]], list[Node]]


@dataclass(frozen=True)
class Index:
    """A loop's counter, plus a constant. It takes the values `offset + values`, in `rounds` rounds of its
    own."""

    counter: int
    values: range
    offset: int = 0
    rounds: int = 1

    def __add__(self, amount: int) -> Index:
        return replace(self, offset=self.offset + amount)

    __radd__ = __add__


def extremes(number: int | Index) -> tuple[int, int]:
    if isinstance(number, Index):
        return number.offset + number.values[0], number.offset + number.values[-1]
    return number, number


def chunks(data: Bytes) -> list[Bytes]:
    return data.split(*[CHUNK_BYTES] * (len(data) // CHUNK_BYTES))


class Attempt:
    """One round of a `retry` loop."""

    def __init__(self, emitter: Emitter, index: Index, again: Block) -> None:
        self._emitter, self.index, self._again = emitter, index, again
        # With two flags, one check can run while the sequencer looks at the other.
        self._flags = cycle(emitter.attempt_flags)

    def flag(self) -> Flag:
        """A clear flag, to be given to `again_if` before the next but one is asked for."""
        return next(self._flags)

    def again_if(self, failed: Flag, *, declassify: bool = False) -> None:
        """Drops this attempt, with whatever of it is still running, if the flag is set."""
        if not declassify:
            self._emitter.require_public(failed, "a retry")
        self._emitter.emit("branch", flag=failed, target=self._again)


class Emitter:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.blocks = [Block()]
        self.loops: list[Index] = []
        self._public_uses: list[tuple[Storage, str]] = []
        self._flows: list[tuple[list[Storage], list[Storage]]] = []
        self._spent: set[Storage] = set()
        self._retried: set[Storage] = set()
        self.attempt_flags = [Flag(), Flag()]
        self.retrying = False
        self.counters: list[Index] = []
        self._renew_registers()

    def _renew_registers(self) -> None:
        self._spare = [Register(number=number) for number in range(self.profile.scalar_registers)]

    def spare_register(self) -> Register:
        """For a value that is used at once. The spare ones take turns, so that such uses can overlap."""
        self._spare.append(self._spare.pop(0))
        return self._spare[-1]

    def register(self) -> Register:
        """One that keeps its value, until a `retry` starts or ends. It has none yet."""
        if len(self._spare) == 1:
            kept = self.profile.scalar_registers - 1
            raise ProgramError(f"on profile {self.profile.name} a program can keep {kept} scalar registers")
        return self._spare.pop()

    def emit(self, mnemonic: str, extra: dict[str, Storage] | None = None, **operands: Any) -> Node:
        """Appends an instruction. Operands that are None are left out, and `value` may be an `Index`."""
        operands = {name: value for name, value in operands.items() if value is not None}
        if isinstance(index := operands.get("value"), Index):
            if not any(index.values is loop.values for loop in self.loops + self.counters):
                raise ProgramError("a loop's index is used outside its loop")
            operands |= {"value": index.offset % (1 << VALUE.width), "counter": index.counter}
        node = Node(mnemonic, operands, extra or {})
        sources = node.reads()
        if self._spent.intersection(sources):
            raise ProgramError("bytes that were given to `differs` or `select` no longer exist")
        if self._retried.intersection([operands.get("flag"), *node.extra.values()]):
            raise ProgramError(
                "a retry loop clears the flags and registers, so one from before it cannot be used after it"
            )
        if "address" in operands and operands["address"].public:
            sources = [source for source in sources if source is not operands["address"].region]
        self._flows.append((sources, node.writes()))
        self._spread_secrets(self._flows[-1:])
        self.blocks[-1].nodes.append(node)
        return node

    def _spread_secrets(self, flows: list[tuple[list[Storage], list[Storage]]]) -> bool:
        changed = False
        for sources, targets in flows:
            if any(source.secret for source in sources):
                for target in targets:
                    changed |= not target.secret
                    target.secret = True
        return changed

    def require_public(self, storage: Storage, use: str) -> None:
        """Refuses a secret, now or when a loop carries one back to here."""
        self._public_uses.append((storage, use))
        self._check_public_uses()

    def _check_public_uses(self) -> None:
        for storage, use in self._public_uses:
            if storage.secret:
                raise ProgramError(f"{use} would depend on a secret that was not declassified")

    def new_bytes(self, length: int, secret: bool = False) -> Bytes:
        if not 0 < length <= self.profile.scratch_bytes:
            raise ProgramError(f"the core holds from 1 to {self.profile.scratch_bytes} bytes, not {length}")
        return Bytes(Region(secret, length), 0, length)

    def constant(self, data: bytes) -> Bytes:
        """Public bytes that travel with the program."""
        result = self.new_bytes(len(data))
        for piece in chunks(result):
            self.emit("load", address=piece, length=len(piece)).constant = data[piece.offset :][: len(piece)]
        return result

    def flag(self) -> Flag:
        """A flag that is clear until something sets it."""
        return Flag()

    def check(self, failed: Flag, status: Status = Status.CHECK_FAILED, *, declassify: bool = False) -> None:
        """Ends the program if the flag is set. No output is written before every check beside it has passed.

        This is a branch, so a flag that depends on a secret must be declassified.
        """
        if not declassify:
            self.require_public(failed, "a check")
        self.emit("check", flag=failed, status=status)

    def _free_counter(self) -> int:
        used = len(self.loops) + len(self.counters)
        if used + 1 == 1 << COUNTER.width:
            raise ProgramError(f"loops nest at most {used} deep")
        return used + 1

    def _follow(self, block: Block, *closing: Node) -> None:
        self.blocks[-1].closing += closing
        self.blocks.append(block)

    def _counting(self, count: int, step: int, body: Block) -> tuple[Index, Node, list[Node]]:
        """A loop's index, the instruction that starts it, and those that step it and go back to the body."""
        if count < 1 or step < 1 or count * step >= 1 << VALUE.width:
            raise ProgramError(f"a loop cannot run {count} times in steps of {step}")
        counter = self._free_counter()
        stepping = [
            Node("set", {"into": counter, "counter": counter, "value": step}),
            Node("jump", {"target": body, "counter": counter, "value": (1 << VALUE.width) - count * step}),
        ]
        return (
            Index(counter, range(0, count * step, step), rounds=count),
            Node("set", {"into": counter}),
            stepping,
        )

    @contextmanager
    def _inside(self, index: Index) -> Iterator[None]:
        first_flow = len(self._flows)
        self.loops.append(index)
        yield
        self.loops.pop()
        self.settle_secrets(first_flow)

    def settle_secrets(self, first_flow: int = 0) -> None:
        """Follows secrets round the loops."""
        while self._spread_secrets(self._flows[first_flow:]):
            pass
        self._check_public_uses()

    @contextmanager
    def repeat(self, count: int, step: int = 1) -> Iterator[Index]:
        """Runs the body `count` times, with an index of 0, `step`, 2 * `step` and so on."""
        index, start, stepping = self._counting(count, step, body := Block())
        self._follow(body, start)
        with self._inside(index):
            yield index
        self._follow(Block(), *stepping)

    @contextmanager
    def repeat_in_step(self, count: int, step: int, other_step: int) -> Iterator[tuple[Index, Index]]:
        """`repeat` with a second index, which counts as a second loop."""
        with self.repeat(count, step) as index:
            other, start, (stepping, _) = self._counting(count, other_step, self.blocks[-1])
            self.blocks[-2].closing.append(start)
            with self._inside(other := replace(other, rounds=1)):
                yield index, other
            self._follow(Block(), stepping)

    @contextmanager
    def retry(self, limit: int, step: int = 1, *, after: Attempt | None = None) -> Iterator[Attempt]:
        """Runs the body until no `again_if` drops it, with an index as in `repeat`. After `limit` attempts
        the program ends with `TOO_MANY_ATTEMPTS`. An attempt can be dropped at any point, so it may change
        nothing that outlasts it, and move no bytes.

        `after` is the loop just before. The index then goes on from that one's, up to a higher limit.
        """
        index, start, stepping = self._counting(limit, step, body := Block())
        if after:
            if (
                after.index.counter != index.counter
                or after.index.values.step != step
                or after.index.rounds >= limit
            ):
                raise ProgramError("a retry loop goes on from one with the same step and a lower limit")
            start = replace(stepping[0])
        written = {s for block in self.blocks for node in block.nodes for s in node.writes()}
        cleared = {s for s in written if isinstance(s, Flag | Register)}.difference(self.attempt_flags)
        before = {s for s in written if isinstance(s, Slot | Region | Message)}
        self._retried |= cleared
        self._renew_registers()
        self._follow(again := Block(), Node("fence", {}), start, Node("jump", {"target": body, "value": 1}))
        self._follow(body, Node("cancel", {}), *stepping, Node("halt", {"status": Status.TOO_MANY_ATTEMPTS}))
        self.retrying = True
        with self._inside(index):
            yield Attempt(self, index, again)
        self.retrying = False
        for node in (node for block in self.blocks[self.blocks.index(body) :] for node in block.nodes):
            if before.intersection(node.writes()) or ("buffer" in node.operands):
                raise ProgramError(f"an attempt's `{node.mnemonic}` touches what must outlast the attempt")
        self._follow(Block())

    # Control with no structure. Whatever it carries from one label to another must be made before the first
    # and used after the last.

    def counter(self) -> Index:
        """One that starts at 0, and that only `count` changes. The core checks it as an index."""
        self.counters.append(index := Index(self._free_counter(), range(1)))
        return index

    def count(self, counter: Index, value: int | Index) -> None:
        source = (
            {"counter": value.counter, "value": value.offset}
            if isinstance(value, Index)
            else {"value": value}
        )
        source["value"] %= 1 << VALUE.width
        self._follow(Block(), Node("set", {"into": counter.counter} | source))

    def label(self, block: Block) -> None:
        """Goes on in a block that `jump` can name, before or after."""
        self._follow(block)

    def jump(self, block: Block, flag: Flag | None = None) -> None:
        """Given a flag, only if that is set, which clears it."""
        if flag:
            self.require_public(flag, "a jump")
        self._follow(
            Block(),
            Node("branch", {"flag": flag, "target": block})
            if flag
            else Node("jump", {"target": block, "value": 1}),
        )

    @cached_property
    def stream_regions(self) -> list[Bytes]:
        """Two take turns, so that one is on the bus while the other is with the sponge."""
        return self.new_bytes(2 * SPAN_BYTES, secret=True).split(SPAN_BYTES)

    def stream(self, buffer: int, step: int, turn: Turn) -> None:
        """Walks a buffer of any length, `step` bytes at a time."""
        counter = self._free_counter()
        loop = [Node("set", {"into": counter})]
        for number, region in enumerate(self.stream_regions * (1 if step == SPAN_BYTES else 2)):
            offset = {"counter": counter, "value": number * step}
            loop += [Node("span", {"over": buffer} | offset), *turn(region, {"buffer": buffer} | offset)]
        loop.append(Node("set", {"into": counter, "counter": counter, "value": offset["value"] + step}))
        loop.append(Node("jump", {"target": 1, "value": 1}))
        for node in (node for node in loop if node.mnemonic == "span"):
            node.operands["target"] = len(loop)
        first = next(node for node in loop if node.message)
        self.emit(first.mnemonic, first.extra, **first.operands).loop = loop

    def redirect(self, data: Bytes, **operands: Any) -> None:
        """Sends bytes that were just encoded or squeezed to another place, or to the comparator, instead."""
        nodes = self.blocks[-1].nodes
        users = [node for node in nodes if data.region in node.reads() + node.writes()]
        if (
            len(users) != 1
            or users[0].mnemonic not in ("encode", "squeeze")
            or len(data) != data.region.length
        ):
            raise ProgramError("these bytes must come straight from `encode` or a hash, whole and unused")
        node, later = users[0], nodes[nodes.index(users[0]) + 1 :]
        if any(set(other.writes()) & set(node.reads()) for other in later):
            raise ProgramError("what these bytes came from has changed since")
        nodes.remove(node)
        self._spent.add(data.region)
        moved = self.emit(node.mnemonic, node.extra, **(node.operands | operands))
        moved.layout, moved.window = node.layout, node.window

"""What every part of the builder stands on: blocks of nodes, loops, and the tracking of secrets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any

from .graph import Block, Bytes, Flag, Node, Region, Storage
from .profile import Profile
from .registers import Status
from .table import COUNTER, LENGTH, SPAN_BYTES, VALUE, ProgramError

# The most that one instruction moves: whole words, within its length field.
CHUNK_BYTES = 1 << (LENGTH.width - 1)
# One turn of a stream, given room for its bytes, and the operands of a transfer at their offset.
Turn = Callable[[Bytes, dict[str, Any]], list[Node]]


@dataclass(frozen=True)
class Index:
    """A loop's counter, plus a constant. It takes the values `offset + values`."""

    counter: int
    values: range
    offset: int = 0

    def __add__(self, amount: int) -> "Index":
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

    def __init__(self, emitter: "Emitter", index: Index, again: Block) -> None:
        self._emitter, self.index, self._again = emitter, index, again
        # With two flags, one check can run while the sequencer looks at the other.
        self._flags = cycle([Flag(), Flag()])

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
        self._retried_flags: set[Storage] = set()
        self.scalar = Storage()

    def emit(self, mnemonic: str, extra: dict[str, Storage] | None = None, **operands: Any) -> Node:
        """Appends an instruction. Operands that are None are left out, and `value` may be an `Index`."""
        operands = {name: value for name, value in operands.items() if value is not None}
        if isinstance(index := operands.get("value"), Index):
            if not any(index.values is loop.values for loop in self.loops):
                raise ProgramError("a loop's index is used outside its loop")
            operands |= {"value": index.offset % (1 << VALUE.width), "counter": index.counter}
        node = Node(mnemonic, operands, extra or {})
        sources = node.reads()
        if self._spent.intersection(sources):
            raise ProgramError("bytes that were given to `differs` or `select` no longer exist")
        if operands.get("flag") in self._retried_flags:
            raise ProgramError("a retry loop clears the flags, so one from before it cannot be used after it")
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
        if len(self.loops) + 1 == 1 << COUNTER.width:
            raise ProgramError(f"loops nest at most {len(self.loops)} deep")
        return len(self.loops) + 1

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
        return Index(counter, range(0, count * step, step)), Node("set", {"into": counter}), stepping

    @contextmanager
    def _inside(self, index: Index) -> Iterator[None]:
        first_flow = len(self._flows)
        self.loops.append(index)
        yield
        self.loops.pop()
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
    def retry(self, limit: int, step: int = 1) -> Iterator[Attempt]:
        """Runs the body until no `again_if` drops it, with an index as in `repeat`. After `limit` attempts
        the program ends with `TOO_MANY_ATTEMPTS`. An attempt can be dropped at any point, so it may change
        nothing that outlasts it, and move no bytes."""
        index, start, stepping = self._counting(limit, step, body := Block())
        before = {
            s for block in self.blocks for node in block.nodes for s in node.writes() if s is not self.scalar
        }
        self._follow(again := Block(), Node("fence", {}), start, Node("jump", {"target": body, "value": 1}))
        self._follow(body, Node("cancel", {}), *stepping, Node("halt", {"status": Status.TOO_MANY_ATTEMPTS}))
        with self._inside(index):
            yield Attempt(self, index, again)
        for node in (node for block in self.blocks[self.blocks.index(body) :] for node in block.nodes):
            flag = node.operands.get("flag")
            if before.intersection([*node.writes(), flag]) or ("buffer" in node.operands):
                raise ProgramError(f"an attempt's `{node.mnemonic}` touches what must outlast the attempt")
        self._follow(Block())
        self._retried_flags |= {storage for storage in before if isinstance(storage, Flag)}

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
        self.emit(node.mnemonic, node.extra, **(node.operands | operands))

"""What every part of the builder stands on: blocks of nodes, loops, and the tracking of secrets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from .graph import Block, Bytes, Flag, Node, Region, Storage
from .profile import Profile
from .registers import Status
from .table import COUNTER, LENGTH, VALUE, ProgramError

# The most that one instruction moves: whole words, within its length field.
CHUNK_BYTES = 1 << (LENGTH.width - 1)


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


class Emitter:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.blocks = [Block()]
        self.loops: list[Index] = []
        self._public_uses: list[tuple[Storage, str]] = []
        self._flows: list[tuple[list[Storage], list[Storage]]] = []
        self._spent: set[Storage] = set()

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

    @contextmanager
    def repeat(self, count: int, step: int = 1) -> Iterator[Index]:
        """Runs the body `count` times, with an index of 0, `step`, 2 * `step` and so on."""
        if count < 1 or step < 1 or count * step >= 1 << VALUE.width:
            raise ProgramError(f"a loop cannot run {count} times in steps of {step}")
        index = Index(len(self.loops) + 1, range(0, count * step, step))
        if index.counter == 1 << COUNTER.width:
            raise ProgramError(f"loops nest at most {index.counter - 1} deep")
        body, first_flow = Block(), len(self._flows)
        self.blocks[-1].closing.append(Node("set", {"into": index.counter}))
        self.blocks.append(body)
        self.loops.append(index)
        yield index
        self.loops.pop()
        self.blocks[-1].closing += [
            Node("set", {"into": index.counter, "counter": index.counter, "value": step}),
            Node(
                "jump", {"target": body, "counter": index.counter, "value": (1 << VALUE.width) - count * step}
            ),
        ]
        self.blocks.append(Block())
        while self._spread_secrets(self._flows[first_flow:]):
            pass
        self._check_public_uses()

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

"""Takes work out of a program before it is scheduled."""

from collections import Counter, defaultdict

from .graph import Block, Node, Slot, Storage, all_nodes
from .table import Accumulate


def simplify(blocks: list[Block]) -> None:
    skip_round_trips(blocks)
    drop_unused(blocks)
    fuse(blocks)


def _counts(blocks: list[Block]) -> tuple[Counter[Storage], Counter[Storage]]:
    """How many instructions read each thing, and how many write it."""
    nodes = all_nodes(blocks)
    return Counter(s for node in nodes for s in node.reads()), Counter(
        s for node in nodes for s in node.writes()
    )


def skip_round_trips(blocks: list[Block]) -> None:
    """Decoding what has just been encoded gives the polynomial that is already there."""
    _, writes = _counts(blocks)
    same: dict[Slot, Slot] = {}
    for block in blocks:
        encoded = {}
        for node in block.nodes:
            node.operands |= {
                name: same[slot] for name, slot in node.slots() if slot in same and slot not in node.writes()
            }
            plain = node.operands.keys() == {"d", "address", "width"}
            if plain and all(writes[storage] == 1 for storage in node.reads() + node.writes()):
                slot, data, width = (node.operands[name] for name in ("d", "address", "width"))
                if node.mnemonic == "encode" and slot.bound <= 1 << width:
                    encoded[data, width] = slot
                elif node.mnemonic == "decode" and (data, width) in encoded:
                    same[slot] = encoded[data, width]


def drop_unused(blocks: list[Block]) -> None:
    writers = defaultdict(list)
    for node in all_nodes(blocks):
        for storage in node.writes():
            writers[storage].append(node)
    waiting = [node for node in all_nodes(blocks) if node.is_effect]
    needed = set(waiting)
    while waiting:
        for storage in waiting.pop().reads():
            found = [node for node in writers.pop(storage, []) if node not in needed]
            needed.update(found)
            waiting += found
    for block in blocks:
        block.nodes = [node for node in block.nodes if node in needed]


def fuse(blocks: list[Block]) -> None:
    """Lets additions ride on the pass before or after them."""
    uses, writes = _counts(blocks)

    def is_sum(node: Node) -> bool:
        return node.mnemonic == "scale" and node.operands.get("value") == 1 and "c" in node.operands

    for block in blocks:
        # Moving a pass later is safe only if nothing that it reads is ever overwritten.
        movable: dict[Slot, Node] = {}
        for node in list(block.nodes):
            operands = node.operands
            if is_sum(node) and operands["accumulate"] == Accumulate.ADD and operands["a"] not in movable:
                operands["a"], operands["c"] = operands["c"], operands["a"]
            inner = movable.get(operands.get("a"))  # type: ignore[arg-type]
            if inner and is_sum(node) and "c" not in inner.operands:
                kept = {name: operands[name] for name in ("d", "c", "accumulate")}
                node.mnemonic, node.operands = inner.mnemonic, inner.operands | kept
                block.nodes.remove(inner)
            elif inner and is_sum(inner) and node.mnemonic in ("divide", "shift") and "c" not in operands:
                operands |= {"a": inner.operands["c"], "c": inner.operands["a"]}
                operands["accumulate"] = inner.operands["accumulate"]
                block.nodes.remove(inner)
            elif inner and is_sum(inner) and node.mnemonic == "limit" and "c" not in operands:
                operands |= {name: inner.operands[name] for name in ("a", "c", "accumulate")}
                block.nodes.remove(inner)
            constant_inputs = all(writes[storage] == 1 for storage in node.reads()) and not node.extra
            if node.mnemonic in ("scale", "multiply") and constant_inputs:
                result = node.operands["d"]
                if uses[result] == writes[result] == 1:
                    movable[result] = node

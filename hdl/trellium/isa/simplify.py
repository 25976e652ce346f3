"""Takes work out of a program before it is scheduled."""

from collections import Counter, defaultdict

from .graph import Block, Bytes, Node, Region, Slot, Storage, all_nodes
from .rings import RingLayout
from .table import Accumulate, Map


def simplify(blocks: list[Block]) -> None:
    skip_round_trips(blocks)
    drop_unused(blocks)
    fuse(blocks)
    drop_unused(blocks)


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


def _movable_results(blocks: list[Block]) -> dict[Slot, Node]:
    """Each polynomial that one instruction makes, from others that never change, for one other."""
    uses, writes = _counts(blocks)
    return {
        node.operands["d"]: node
        for node in all_nodes(blocks)
        if node.mnemonic == "scale"
        and not node.extra
        and uses[node.operands["d"]] == 1
        and all(writes[storage] == 1 for storage in node.reads() + node.writes())
    }


def fuse_scaled_norms(blocks: list[Block], layout: RingLayout) -> None:
    """Lets a multiple ride on the norm check after it, where a block checks the same multiple several times.

    A `limit` has no room for a factor, and takes it from the scalar register. That is loaded from a constant
    polynomial, since an attempt may not move bytes.
    """
    scalings = _movable_results(blocks)
    for block in blocks:
        checks = [n for n in block.nodes if n.mnemonic == "limit" and "c" not in n.operands]
        pairs = [
            (n, scalings[n.operands["a"]]) for n in checks if scalings.get(n.operands["a"]) in block.nodes
        ]
        factors = {(scaling.operands["value"], scaling.operands.get("counter")) for _, scaling in pairs}
        if len(pairs) < 3 or len(factors) > 1 or any("scalar" in node.extra for node in block.nodes):
            continue
        zeros, constant = (
            Bytes(Region(length=layout.ring.n // 8), 0, layout.ring.n // 8),
            Slot(bound=layout.ring.q),
        )
        filling = {"d": constant, "address": zeros, "width": 1, "map": Map.CENTRE}
        blocks[1].nodes[:0] = [
            Node("load", {"address": zeros, "length": len(zeros)}, constant=bytes(len(zeros))),
            Node("decode", filling | {"value": pairs[0][1].operands["value"]}),
        ]
        scalar: dict[str, Storage] = {"scalar": Storage()}
        block.nodes.insert(block.nodes.index(pairs[0][0]), Node("get", {"a": constant}, scalar))
        for check, scaling in pairs:
            terms = {name: x for name, x in scaling.operands.items() if name in ("a", "c", "accumulate")}
            check.operands, check.extra = check.operands | terms | {"scalar": 1}, scalar


def fuse(blocks: list[Block]) -> None:
    """Lets additions ride on the pass before or after them."""
    uses, writes = _counts(blocks)

    def is_sum(node: Node) -> bool:
        return node.mnemonic == "scale" and node.operands.get("value") == 1 and "c" in node.operands

    for block in blocks:
        # Moving a pass later is safe only if nothing that it reads is ever overwritten.
        movable: dict[Slot, Node] = {}
        sums: dict[Slot, Node] = {}
        for node in list(block.nodes):
            operands = node.operands
            if is_sum(node) and operands["accumulate"] == Accumulate.ADD and operands["a"] not in movable:
                operands["a"], operands["c"] = operands["c"], operands["a"]
            inner = movable.get(operands.get("a"))  # type: ignore[arg-type]
            if inner and is_sum(node) and "c" not in inner.operands:
                kept = {name: operands[name] for name in ("d", "c", "accumulate")}
                node.mnemonic, node.operands = inner.mnemonic, inner.operands | kept
                block.nodes.remove(inner)
            elif operands.get("a") in sums and node.mnemonic in ("divide", "shift") and "c" not in operands:
                # If the sum is needed elsewhere too, the two passes can at least run side by side.
                terms = sums[operands["a"]].operands
                operands |= {"a": terms["c"], "c": terms["a"], "accumulate": terms["accumulate"]}
            elif inner and is_sum(inner) and node.mnemonic == "limit" and "c" not in operands:
                operands |= {name: inner.operands[name] for name in ("a", "c", "accumulate")}
                block.nodes.remove(inner)
            constant_inputs = all(writes[storage] == 1 for storage in node.reads()) and not node.extra
            if node.mnemonic in ("scale", "multiply") and constant_inputs:
                result = node.operands["d"]
                if uses[result] == writes[result] == 1:
                    movable[result] = node
                if writes[result] == 1 and is_sum(node):
                    sums[result] = node

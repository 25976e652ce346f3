"""Takes work out of a program before it is scheduled."""

from collections import Counter, defaultdict
from dataclasses import replace

from .graph import Block, Bytes, Node, Region, Slot, Storage, all_nodes
from .profile import WORD_BITS
from .rings import RingLayout
from .table import Accumulate, Bitwise, Map


def simplify(blocks: list[Block]) -> None:
    skip_round_trips(blocks)
    drop_unused(blocks)
    skip_reductions(blocks)
    fuse(blocks)
    drop_unused(blocks)
    skip_copies(blocks)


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
            plain = node.operands.keys() == {"d", "address", "width"} and not node.window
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


def skip_reductions(blocks: list[Block]) -> None:
    """The second factor of a `multiply` need not be below q."""
    _, writes = _counts(blocks)
    for block in blocks:
        unreduced = {}
        for node in block.nodes:
            operands = node.operands
            identity = (
                operands.get("bitwise") == Bitwise.AND and operands.get("value") == (1 << WORD_BITS) - 1
            )
            if identity and writes[operands["d"]] == 1:
                unreduced[operands["d"]] = operands["c"]
            elif node.mnemonic == "multiply":
                operands["b"] = unreduced.get(operands["b"], operands["b"])
            unreduced = {new: old for new, old in unreduced.items() if old not in node.writes()}


def _can_write_for(maker: Node, copy: Node, between: list[Node]) -> bool:
    target, place = copy.operands["d"], copy.window
    made = (maker.window.start, maker.window.length) if maker.window else None
    if made != ((place.source, place.length) if place else None) or maker.mnemonic in ("ntt", "intt", "put"):
        return False
    if copy.is_displaced and ({"b", "c"} & maker.operands.keys() or target in maker.reads()):
        return False
    if maker.operands.get("a") is target and (maker.is_displaced or maker.mnemonic in ("pick", "slide")):
        return False
    # Another slice of the target may be written meanwhile.
    return not any(
        target in node.reads() or (target in node.writes() and not _apart(node, copy)) for node in between
    )


def _apart(first: Node, second: Node) -> bool:
    x, y = first.window, second.window
    return bool(x and y and (x.start + x.length <= y.start or y.start + y.length <= x.start))


def skip_copies(blocks: list[Block]) -> None:
    """What is made only to be copied is made in its place."""
    uses, writes = _counts(blocks)
    for block in blocks:
        makers: dict[Storage, Node] = {}
        for node in list(block.nodes):
            operands = node.operands
            is_copy = (
                node.mnemonic == "scale" and operands.keys() == {"d", "a", "value"} and operands["value"] == 1
            )
            maker = makers.get(operands["a"]) if is_copy else None
            if maker and uses[operands["a"]] == writes[operands["a"]] == 1:
                between = block.nodes[block.nodes.index(maker) + 1 : block.nodes.index(node)]
                if _can_write_for(maker, node, between):
                    maker.operands["d"] = operands["d"]
                    if maker.window and node.window:
                        source = maker.window.source if "a" in maker.operands else node.window.start
                        maker.window = replace(maker.window, start=node.window.start, source=source)
                    block.nodes.remove(node)
                    node = maker
            if "d" in node.operation.writes:
                makers[node.operands["d"]] = node


def _movable_results(blocks: list[Block]) -> dict[Slot, Node]:
    """Each polynomial that one instruction makes, from others that never change, for one other."""
    uses, writes = _counts(blocks)
    return {
        node.operands["d"]: node
        for node in all_nodes(blocks)
        if node.mnemonic == "scale"
        and not (node.extra or node.window)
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
        checks = [n for n in block.nodes if n.mnemonic == "limit" and "c" not in n.operands and not n.window]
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
            Node("decode", filling | {"value": pairs[0][1].operands["value"]}, layout=layout),
        ]
        scalar: dict[str, Storage] = {"scalar": Storage()}
        block.nodes.insert(
            block.nodes.index(pairs[0][0]), Node("get", {"a": constant}, scalar, layout=layout)
        )
        for check, scaling in pairs:
            terms = {name: x for name, x in scaling.operands.items() if name in ("a", "c", "accumulate")}
            check.operands, check.extra = check.operands | terms | {"scalar": 1}, scalar


def fuse(blocks: list[Block]) -> None:
    """Lets additions ride on the pass before or after them."""
    uses, writes = _counts(blocks)

    def is_sum(node: Node) -> bool:
        return node.mnemonic == "scale" and node.operands.get("value") == 1 and "c" in node.operands

    for block in blocks:
        # Moving a pass later is safe only if nothing that it reads is overwritten after it.
        unwritten = Counter(storage for node in block.nodes for storage in node.writes())
        movable: dict[Slot, Node] = {}
        sums: dict[Slot, Node] = {}
        for node in list(block.nodes):
            operands = node.operands
            unwritten.subtract(node.writes())
            if node.is_displaced:
                continue
            if is_sum(node) and operands["accumulate"] == Accumulate.ADD and operands["a"] not in movable:
                operands["a"], operands["c"] = operands["c"], operands["a"]
            inner, summed = (
                other if (other := made.get(operands.get("a"))) and other.window == node.window else None  # type: ignore[arg-type]
                for made in (movable, sums)
            )
            if inner and is_sum(node) and "c" not in inner.operands:
                kept = {name: operands[name] for name in ("d", "c", "accumulate")}
                node.mnemonic, node.operands = inner.mnemonic, inner.operands | kept
                block.nodes.remove(inner)
            elif summed and node.mnemonic in ("divide", "shift") and "c" not in operands:
                # If the sum is needed elsewhere too, the two passes can at least run side by side.
                terms = summed.operands
                operands |= {"a": terms["c"], "c": terms["a"], "accumulate": terms["accumulate"]}
            elif inner and is_sum(inner) and node.mnemonic == "limit" and "c" not in operands:
                operands |= {name: inner.operands[name] for name in ("a", "c", "accumulate")}
                block.nodes.remove(inner)
            constant_inputs = not (any(unwritten[storage] for storage in node.reads()) or node.extra)
            if node.mnemonic in ("scale", "multiply") and constant_inputs:
                result = node.operands["d"]
                if uses[result] == writes[result] == 1:
                    movable[result] = node
                if writes[result] == 1 and is_sum(node):
                    sums[result] = node

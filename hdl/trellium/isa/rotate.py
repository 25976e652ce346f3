"""Starts each attempt of a retry loop during the one before.

An attempt draws polynomials from its index and transforms them, works towards a hash, and only then has
something to check. The lanes would idle during the first draw, and again during the hash. So each attempt
finds its transforms ready, and makes the next one's during its own hash.
"""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

from .graph import Block, Message, Node, Slot, Storage, all_nodes
from .table import VALUE

AWAITED = ("a", "b", "c")


def _draws(body: Block, writes: Counter[Storage]) -> list[list[Node]]:
    """Each message of the index that gives one polynomial, followed by that one's transform. Only what comes
    before the first branch may use the transform."""
    found = []
    written_here = {storage for node in body.nodes for storage in node.writes()}
    first_exit = next(place for place, node in enumerate(body.nodes) if node.is_exit)
    read_late = {storage for node in body.nodes[first_exit:] for storage in node.reads()}
    sampled = {node.operands["d"]: node for node in body.nodes if node.mnemonic == "sample"}
    for transform in (node for node in body.nodes[:first_exit] if node.mnemonic == "ntt"):
        source, result = transform.operands["a"], transform.operands["d"]
        if source not in sampled or writes[source] != 1 or writes[result] != 1 or result in read_late:
            continue
        *absorbs, sample = (node for node in body.nodes if node.message is sampled[source].message)
        needed = {storage for node in (*absorbs, transform) for storage in node.reads()}
        if (
            sample is sampled[source]
            and writes[sample.extra["sponge"]] == len(absorbs) + 1
            and all(node.mnemonic == "absorb" and not node.loop for node in absorbs)
            and needed & written_here == {source, sample.message}
        ):
            found.append([*absorbs, sample, transform])
    return found


def _copy(draw: list[Node], counter: int, index: int | None) -> list[Node]:
    """For the attempt that is `index` further on, or for the first. It writes the same transform."""
    transform = draw[-1].operands
    fresh = {slot: Slot(slot.secret, slot.bound) for slot in (transform["a"], transform["c"])}
    message, nodes = Message(), []
    for node in draw:
        operands: dict[str, Any] = node.operands | {
            name: fresh[slot] for name, slot in node.slots() if slot in fresh
        }
        if operands.get("counter") == counter and index is None:
            del operands["counter"]
        elif operands.get("counter") == counter:
            operands["value"] = (operands["value"] + index) % (1 << VALUE.width)
        nodes.append(
            replace(
                node,
                operands=operands,
                extra=node.extra | dict.fromkeys(node.extra.keys() & {"sponge"}, message),
            )
        )
    return nodes


def rotate_attempts(blocks: list[Block]) -> None:
    """The original draws stay where an attempt needs the polynomial itself; the caller drops the others."""
    writes = Counter(storage for node in all_nodes(blocks) for storage in node.writes())
    for before, (again, body) in zip(blocks, pairwise(blocks[1:]), strict=False):
        if not any(node.operands.get("target") is again for node in body.nodes):
            continue
        elsewhere = {s for block in blocks if block is not body for node in block.nodes for s in node.reads()}
        draws = [draw for draw in _draws(body, writes) if draw[-1].operands["d"] not in elsewhere]
        (stepping,) = (node.operands for node in again.closing if node.mnemonic == "set")
        body.nodes = [node for node in body.nodes if not any(node is draw[-1] for draw in draws)]
        before.nodes += [node for draw in draws for node in _copy(draw, stepping["counter"], None)]
        ahead = [node for draw in draws for node in _copy(draw, stepping["counter"], stepping["value"])]
        # A failed attempt drops whatever is unfinished, so the next one's transforms must be whole by then.
        results = [draw[-1].operands["d"] for draw in draws]
        for start in range(0, len(results), len(AWAITED)):
            ahead.append(Node("await", dict(zip(AWAITED, results[start:] + results[-1:] * 2, strict=False))))
        place = next(place for place, node in enumerate(body.nodes) if node.is_exit)
        body.nodes[place:place] = ahead

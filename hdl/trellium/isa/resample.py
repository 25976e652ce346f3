"""Where memory is short, a loop samples a polynomial again in each round, and does not keep it."""

from collections import defaultdict

from .graph import Block, Node, Storage, all_nodes
from .ordering.allocate import lifetimes, most_alive
from .ordering.draft import Draft

# Slots that are left for the scheduler to run ahead with.
SPARE_SLOTS = 2


def _movable(blocks: list[Block]) -> list[tuple[list[Node], Node]]:
    """Each message that only gives a polynomial to one instruction of a later block, with that instruction.
    The message must be the same there, and the sponge free."""
    readers, writers = defaultdict[Storage, list[Node]](list), defaultdict[Storage, list[Node]](list)
    for node in all_nodes(blocks):
        for users, used in ((readers, node.reads()), (writers, node.writes())):
            for storage in used:
                users[storage].append(node)
    homes = {node: block for block in blocks for node in block.nodes}
    found = []
    for sample in (node for node in homes if node.mnemonic == "sample" and node.message):
        *absorbs, last = message = writers[sample.extra["sponge"]]
        slot = sample.operands["d"]
        if last is not sample or len(readers[slot]) != 1 or len(writers[slot]) != 1:
            continue
        (user,) = readers[slot]
        unchanged = all(
            node.mnemonic == "absorb"
            and "counter" not in node.operands
            and all(len(writers[source]) == 1 for source in node.reads() if source is not node.message)
            for node in absorbs
        )
        shared = any(
            homes[other] is not homes[user]
            for n in homes[user].nodes
            if n.message
            for other in writers[n.message]
        )
        if unchanged and not shared and all(homes[node] is not homes[user] for node in message):
            found.append((message, user))
    return found


def resample_to_fit(blocks: list[Block], slots: int) -> None:
    """Moves as few as it can, evenly spread, so that the sponge has work while the lanes have."""
    excess = most_alive(lifetimes(Draft.unordered(blocks))) + SPARE_SLOTS - slots
    if excess <= SPARE_SLOTS:
        return
    movable = _movable(blocks)
    count = min(excess, len(movable))
    for message, user in (movable[(k + 1) * len(movable) // count - 1] for k in range(count)):
        for block in blocks:
            block.nodes = [node for node in block.nodes if node not in message]
            if user in block.nodes:
                place = block.nodes.index(user)
                block.nodes[place:place] = message

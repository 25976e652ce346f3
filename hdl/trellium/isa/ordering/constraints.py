"""What any order of a block has to respect."""

from dataclasses import dataclass
from heapq import heappop, heappush

from ..graph import Block, Dependencies, Node, Region, Slot, Storage
from ..table import ProgramError

# An attempt mostly ends at one of its branches, and more often at an early one. A cycle before the first
# costs this much more than one after the last.
FIRST_BRANCH_WEIGHT, NEXT_BRANCH_WEIGHT = 0.8, 0.82


@dataclass(frozen=True)
class Budget:
    """How many slots, and words of the scratch RAM, an order may keep alive by running ahead."""

    slots: int
    words: int


class Constraints:
    """Nodes go by their places in the block. `earlier` and `later` are the storage that other blocks use.

    A sponge holds one message at a time. So `gates` has, for each message's first instruction, the last ones
    of the messages that any of its own depend on. A `pinned` message outlasts the block.
    """

    def __init__(self, nodes: list[Node], earlier: set[Storage], later: set[Storage]) -> None:
        self.nodes = nodes
        dependencies = Dependencies(nodes)
        self.before, self.after = dependencies.before, dependencies.after
        self.members: dict[Storage, list[int]] = {}
        for number, node in enumerate(nodes):
            if node.message:
                self.members.setdefault(node.message, []).append(number)
        self.pinned = self.members.keys() & (earlier | later)
        self.gates = self._gates(earlier, later)
        self.held = [
            [s for s in dict.fromkeys(node.reads() + node.writes()) if isinstance(s, Slot | Region)]
            for node in nodes
        ]
        self.lasting = {storage for storage in earlier | later if isinstance(storage, Slot | Region)}
        self.carried = self.lasting & earlier & later.union(*self.held)
        self.source_order = self._in_order(self.gates)
        branches = [number for number, node in enumerate(nodes) if node.mnemonic == "branch"]
        self.weights = {n: FIRST_BRANCH_WEIGHT * NEXT_BRANCH_WEIGHT**rank for rank, n in enumerate(branches)}

    @classmethod
    def of(cls, blocks: list[Block]) -> list[Constraints]:
        used = [{s for node in block.nodes for s in node.reads() + node.writes()} for block in blocks]
        return [
            cls(block.nodes, set().union(*used[:place]), set().union(*used[place + 1 :]))
            for place, block in enumerate(blocks)
        ]

    def _in_order(self, gates: dict[int, set[int]]) -> list[int]:
        """As near to the source's order as can be."""
        waiting = [len(earlier) for earlier in self.before]
        ready = [number for number, count in enumerate(waiting) if count == 0]
        order: dict[int, None] = {}
        gated, is_open = [], False
        while ready:
            number = heappop(ready)
            if number in gates and (is_open or not gates[number] <= order.keys()):
                gated.append(number)
                continue
            order[number] = None
            if message := self.nodes[number].message:
                is_open = number != self.members[message][-1]
            while gated and not is_open:
                heappush(ready, gated.pop())
            for later in self.after[number]:
                waiting[later] -= 1
                if waiting[later] == 0:
                    heappush(ready, later)
        if len(order) < len(self.nodes):
            raise ProgramError("two hashes each need the other's output, and only one can be open")
        return list(order)

    def _gates(self, entering: set[Storage], leaving: set[Storage]) -> dict[int, set[int]]:

        ancestors: list[set[Storage]] = [set() for _ in self.nodes]
        for number in self._in_order({}):
            for earlier in self.before[number]:
                ancestors[number] |= ancestors[earlier]
            if message := self.nodes[number].message:
                ancestors[number].add(message)
        gates = {}
        for message, members in self.members.items():
            first = ancestors[members[-1]] | self.members.keys() & entering
            others = (set(self.members) if message in leaving else first) - {message}
            gates[members[0]] = {self.members[other][-1] for other in others}
            # It would only hold the sponge and wait, until its next part is on its way.
            if message not in entering and members[1:] and self.nodes[members[1]].mnemonic == "absorb":
                gates[members[0]] |= self.before[members[1]] - {members[0]}
        return gates

"""Order and placement for the folded core, where only the permutation runs beside an instruction."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from ...spec.keccak import LANE_BITS, LANES, ROUNDS
from ..graph import Block, Node, Region, Slot, Storage
from ..profile import Profile
from ..rings import RingLayout
from ..table import STREAM_BYTES, End, Unit
from .allocate import NoRoom, lifetimes, place_regions, place_slots
from .constraints import Budget, Constraints
from .draft import Booking, Draft
from .traffic import words_moved

# Cycles, roughly.
FETCH = 50
PERMUTATION = ROUNDS * 109
BYTE_MOVED = 3
FIELD_OVERHEAD = 2
LANE_STEP = 4
POSITION = 16
# How many polynomials an order may keep alive by running ahead. A wipe takes longer the more it uses.
SLOT_BUDGETS = (14, 30, 48, 58, 62)


def _cycles(node: Node, layout: RingLayout | None) -> int:
    """With no wait for the permutation."""
    unit, n, words = node.operation.unit, layout.ring.n if layout else 0, words_moved(node)
    if layout and node.mnemonic in ("ntt", "intt"):
        return FETCH + LANE_STEP * n // 2 * layout.ring.layers
    if unit == Unit.LANES:
        return FETCH + LANE_STEP * n
    if "weight" in node.operands:
        return FETCH + POSITION * node.operands["weight"] + n
    if unit == Unit.DMA:
        return FETCH + BYTE_MOVED * STREAM_BYTES * words
    return FETCH + LANE_BITS * words + FIELD_OVERHEAD * n * ("width" in node.operands)


class _Clock:
    """`state_ready` is when the permutation can take another block. `place` is the word within a block."""

    def __init__(self) -> None:
        self.time = self.state_ready = self.output_ready = self.place = 0
        self.rate = LANES

    def earliest(self, node: Node, opens: bool) -> int:
        if not node.message or opens:
            return self.time
        if node.mnemonic == "absorb":
            return max(self.time, self.state_ready - LANE_BITS * self.rate)
        return max(self.time, self.output_ready)

    def run(self, node: Node, opens: bool, cycles: int, words: int) -> None:
        time = start = self.earliest(node, opens)
        if opens:
            self.state_ready = self.place = 0
        if node.message:
            self.rate, self.place = node.operands.get("rate", self.rate), self.place + words
            while self.place > self.rate:
                if node.mnemonic == "absorb":
                    time = max(time + LANE_BITS * self.rate, self.state_ready)
                    self.state_ready = time + PERMUTATION
                else:
                    time = self.output_ready = max(
                        time + LANE_BITS * self.rate, self.output_ready + PERMUTATION
                    )
                self.place -= self.rate
            time += LANE_BITS * min(self.place, words)
        if node.operands.get("end", End.MORE) != End.MORE:
            self.output_ready, self.place = max(time, self.state_ready) + PERMUTATION, 0
        self.time = max(start + cycles, time)


class _Memory:
    """What is alive at this point of an order."""

    def __init__(self, block: Constraints, budget: Budget) -> None:
        self.left = Counter(storage for held in block.held for storage in held) + Counter(block.lasting)
        self.alive: set[Storage] = set()
        self.slots, self.words = budget.slots, budget.words
        self.left.update(block.carried)
        self.run(list(block.carried))

    def affords(self, held: list[Slot | Region]) -> bool:
        new = [storage for storage in held if storage not in self.alive]
        slots, words = (
            sum(isinstance(s, Slot) for s in new),
            sum(s.words for s in new if isinstance(s, Region)),
        )
        return (not slots or slots <= self.slots) and (not words or words <= self.words)

    def run(self, held: list[Slot | Region]) -> None:
        for storage in held:
            self.left[storage] -= 1
            change = (storage not in self.alive) - (self.left[storage] == 0)
            self.alive.add(storage)
            if isinstance(storage, Slot):
                self.slots -= change
            else:
                self.words -= change * storage.words


def _order(block: Constraints, budget: Budget, layout: RingLayout | None) -> list[Booking]:
    """Feeds or reads the sponge as soon as it can, and while the permutation runs follows the source."""
    nodes, clock, memory = block.nodes, _Clock(), _Memory(block, budget)
    ranks = {number: rank for rank, number in enumerate(block.source_order)}
    waiting = [len(earlier) for earlier in block.before]
    ready = {number for number, count in enumerate(waiting) if count == 0}
    bookings: dict[int, Booking] = {}
    is_open = False

    def urgency(number: int) -> tuple[bool, int, bool, int]:
        node = nodes[number]
        return node.is_exit, -clock.earliest(node, number in block.gates), bool(node.message), -ranks[number]

    while ready:
        possible = [
            n for n in ready if n not in block.gates or (not is_open and block.gates[n] <= bookings.keys())
        ]
        affordable = [number for number in possible if memory.affords(block.held[number])]
        number = max(affordable, key=urgency) if affordable else min(possible, key=ranks.__getitem__)
        node, start = nodes[number], clock.time
        clock.run(node, number in block.gates, _cycles(node, layout), words_moved(node))
        bookings[number] = Booking(node, node.operation.unit, start, clock.time)
        memory.run(block.held[number])
        if node.message:
            is_open = number != block.members[node.message][-1]
        ready.remove(number)
        for later in block.after[number]:
            waiting[later] -= 1
            if waiting[later] == 0:
                ready.add(later)
    return list(bookings.values())


def order_serially(blocks: list[Block], profile: Profile, layout: RingLayout | None) -> Draft:
    constraints = Constraints.of(blocks)

    def place(orders: list[list[Booking]]) -> tuple[float, Draft]:
        """With what it costs, its wipe included."""
        draft = Draft.of(blocks, orders)
        lives = lifetimes(draft)
        places = place_regions(lives, profile.scratch_bytes) | (place_slots(lives, layout) if layout else {})
        ends = (
            STREAM_BYTES * at + s.length
            if isinstance(s, Region)
            else (at + 1) * profile.words // profile.slots(0)
            for s, at in places.items()
        )
        cost: float = draft.bookings[-1].end + (1 << (max(ends, default=1) - 1).bit_length())
        for block, order in zip(constraints, orders, strict=True):
            weights = {block.nodes[number]: weight for number, weight in block.weights.items()}
            cost += sum(weights.get(booking.node, 0) * booking.end for booking in order)
        return cost, replace(draft, places=places)

    drafts, words = [], profile.scratch_bytes // STREAM_BYTES
    for slots in SLOT_BUDGETS if layout else SLOT_BUDGETS[-1:]:
        budget = Budget(slots, words * slots // (SLOT_BUDGETS[-1] + 8))
        with suppress(NoRoom):
            drafts.append(place([_order(block, budget, layout) for block in constraints]))
    if not drafts:
        in_source_order = ([block.nodes[number] for number in block.source_order] for block in constraints)
        drafts.append(
            place([[Booking(node, node.operation.unit) for node in nodes] for nodes in in_source_order])
        )
    return min(drafts, key=lambda placed: placed[0])[1]

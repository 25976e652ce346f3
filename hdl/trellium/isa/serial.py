"""Order and placement for the folded core, where only the permutation runs beside an instruction."""

from collections.abc import Iterator
from contextlib import suppress

from ..spec.keccak import LANE_BITS, ROUNDS
from .allocate import Life, NoRoom, too_many_polynomials
from .graph import Node, Region, Slot, Storage
from .rings import RingLayout
from .schedule import Booking, Budget, Scheduler, expense
from .search import Draft, Search
from .table import STREAM_BYTES, End, Unit
from .timing import Clock, Cost, cost_of

# Cycles, roughly. Only speed depends on them.
FETCH = 80
PERMUTATION = ROUNDS * 109
BYTE_MOVED = 5
FIELD_OVERHEAD = 2
LANE_STEP = 4
POSITION = 16
# How many polynomials an order may keep alive by running ahead. A wipe takes longer the more it uses.
SLOT_BUDGETS = (14, 30, 48, 58, 62)


def serial_cost(node: Node, layout: RingLayout | None) -> Cost:
    """From the work that the parallel cost counts."""
    cost, n = cost_of(node, layout), layout.ring.n if layout else 0
    if cost.unit == Unit.LANES:
        cycles = LANE_STEP * (n if cost.passes == 1 else n // 2) * cost.passes
    elif "weight" in node.operands:
        cycles = POSITION * node.operands["weight"] + n
    elif cost.unit == Unit.DMA:
        cycles = BYTE_MOVED * STREAM_BYTES * cost.words
    else:
        cycles = LANE_BITS * cost.words + FIELD_OVERHEAD * n * ("width" in node.operands)
    return Cost(cost.unit, FETCH + cycles, cycles * (cost.unit == Unit.LANES), 1, cost.words)


class SerialClock(Clock):
    """`issue` is the time, and `state_ready` is when the permutation can take another block."""

    def earliest(self, node: Node, cost: Cost, opens_message: bool) -> int:
        if not node.message or opens_message:
            return self.issue
        if cost.unit == Unit.ABSORB:
            return max(self.issue, self.state_ready - LANE_BITS * self.rate)
        return max(self.issue, self.output_ready)

    def run(self, node: Node, cost: Cost, start: int, opens_message: bool) -> int:
        if opens_message:
            self.state_ready = self.filled = self.read = 0
        time, left = start, cost.words
        if cost.unit == Unit.ABSORB:
            self.rate, left = node.operands["rate"], left + self.filled
            while left > self.rate:
                time = max(time + LANE_BITS * self.rate, self.state_ready)
                self.state_ready, left = time + PERMUTATION, left - self.rate
            self.filled = left
            if node.operands.get("end", End.MORE) != End.MORE:
                self.output_ready = max(time + LANE_BITS * left, self.state_ready) + PERMUTATION
        elif node.message:
            left += self.read
            while left > self.rate:
                time = max(time + cost.cycles * self.rate // cost.words, self.output_ready + PERMUTATION)
                self.output_ready, left = time, left - self.rate
            self.read = left
        self.issue = max(start + cost.cycles, time + LANE_BITS * left * bool(node.message))
        return self.issue


class SerialScheduler(Scheduler):
    """Feeds or reads the sponge as soon as it can, and does other work while the permutation runs."""

    cost_of = staticmethod(serial_cost)
    clock = SerialClock

    def _rules(self) -> Iterator[list[float]]:
        mean = sum(cost.cycles for cost in self.costs) / max(len(self.costs), 1)
        yield [-mean * number for number in range(len(self.nodes))]
        yield from super()._rules()

    def _choose(self, starts: dict[int, int], priorities: list[float], patience: int) -> int:
        def urgency(number: int) -> tuple[bool, int, bool, float]:
            node = self.nodes[number]
            return node.is_exit, -starts[number], bool(node.message), priorities[number]

        return max(starts, key=urgency)


class SerialSearch(Search):
    scheduler = SerialScheduler

    def best(self) -> Draft:
        drafts, words = [], self.profile.scratch_bytes // STREAM_BYTES
        for slots in SLOT_BUDGETS if self.layout else SLOT_BUDGETS[-1:]:
            with suppress(NoRoom):
                drafts.append(self._within(Budget(slots, words * slots // (SLOT_BUDGETS[-1] + 8)), 0))
        return min(drafts or [self._within(Budget(0, 0), 0)], key=self._expense)

    def _expense(self, draft: Draft) -> float:
        def end(storage: Storage, place: int) -> int:
            if isinstance(storage, Region):
                return STREAM_BYTES * place + storage.length
            return (place + 1) * self.profile.words // self.profile.slots(0)

        used = max((end(*placed) for placed in draft.places.items()), default=1)
        return expense(draft.bookings) + (1 << (used - 1).bit_length())

    def _place_slots(
        self, bookings: list[Booking], lives: dict[Storage, Life], layout: RingLayout
    ) -> dict[Storage, int]:
        """All slots are alike, so each polynomial takes the lowest free one."""
        places: dict[Storage, int] = {}
        for slot in (storage for storage in lives if isinstance(storage, Slot)):
            taken = {place for other, place in places.items() if lives[other].meets(lives[slot], None)}
            places[slot] = min(set(range(len(taken) + 1)) - taken)
            if places[slot] >= layout.slots:
                raise too_many_polynomials(layout)
        return places

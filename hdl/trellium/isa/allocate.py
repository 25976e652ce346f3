"""Gives each polynomial a slot, and each run of bytes a place in the scratch RAM."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

from .graph import Region, Slot, Storage
from .rings import RingLayout
from .schedule import Booking
from .table import STREAM_BYTES, ProgramError, Unit
from .timing import cost_of

# A place is reused only this many cycles after its last use, if there is room, since the estimate is rough
# and a new writer must wait for the old readers.
MARGIN = 100
SWEEPS = 4


class NoRoom(ProgramError):
    pass


def too_many_polynomials(layout: RingLayout) -> NoRoom:
    return NoRoom(f"the program keeps more than the {layout.slots} polynomials that fit in memory")


@dataclass
class Life:
    """The first and last instruction that use something, and the cycles in which they run."""

    first: int
    last: int
    start: int
    end: int

    def meets(self, other: "Life", margin: int | None) -> bool:
        """Whether the two cannot share a place, or given a margin, had better not."""
        if self.first <= other.last and other.first <= self.last:
            return True
        return margin is not None and self.start < other.end + margin and other.start < self.end + margin


def lifetimes(bookings: list[Booking], loops: list[range]) -> dict[Storage, Life]:
    """What enters a loop lives to its end."""
    lives: dict[Storage, Life] = {}
    for number, booking in enumerate(bookings):
        for storage in booking.node.reads() + booking.node.writes():
            life = lives.setdefault(storage, Life(number, number, booking.start, booking.end))
            life.last, life.end = number, max(life.end, booking.end)
    for loop in loops:
        for life in lives.values():
            if life.first < loop.start and life.last in loop:
                life.last, life.end = loop[-1], max(life.end, bookings[loop[-1]].end)
    return lives


def place_regions(lives: dict[Storage, Life], scratch_bytes: int) -> dict[Storage, int]:
    """Word addresses, as low as they can be, since a wipe takes longer the higher they go."""
    for margin in (MARGIN, None):
        places: dict[Region, int] = {}
        for region in (storage for storage in lives if isinstance(storage, Region)):
            taken = sorted(
                (at, at + r.words) for r, at in places.items() if lives[r].meets(lives[region], margin)
            )
            address = 0
            for start, end in taken:
                if start < address + region.words:
                    address = max(address, end)
            places[region] = address
        needed = STREAM_BYTES * max((at + region.words for region, at in places.items()), default=0)
        if needed <= scratch_bytes:
            return dict(places.items())
    raise NoRoom(f"the program needs {needed} bytes of scratch RAM at once, and there are {scratch_bytes}")


def _contention(bookings: list[Booking], layout: RingLayout) -> dict[Slot, dict[Slot, tuple[float, float]]]:
    """The cycles that two polynomials would cost in one bank, and the further ones on the same side of it."""
    costs: dict[Slot, dict[Slot, tuple[float, float]]] = defaultdict(lambda: defaultdict(lambda: (0.0, 0.0)))

    def add(x: Slot, y: Slot, bank: float, side: float = 0) -> None:
        if x is not y:
            costs[x][y] = costs[y][x] = (costs[x][y][0] + bank, costs[x][y][1] + side)

    # Each is a polynomial, its instruction, when it is used, and what share of its bank's time that takes.
    traffic: list[tuple[Slot, Booking, int, int, float]] = []
    for booking in (booking for booking in bookings if any(booking.node.slots())):
        slots, cost = dict(booking.node.slots()), cost_of(booking.node, layout)
        cycles = booking.end - booking.start
        if cost.passes > 1:
            add(slots["d"], slots["c"], cost.steps * cost.passes / 2)
            add(slots["a"], slots["d" if cost.passes % 2 else "c"], cost.steps / 2)
            traffic.append((slots.pop("a"), booking, booking.start, booking.start + cost.steps, 1))
            share = cost.steps * cost.passes / cycles
        else:
            share = layout.rows / 2 / cycles
            for (x_name, x), (y_name, y) in combinations(slots.items(), 2):
                add(
                    x,
                    y,
                    *((cost.steps / 4, 0) if "d" in (x_name, y_name) else (cost.steps * 0.1, cost.steps)),
                )
        traffic += [(slot, booking, booking.start, booking.end, share) for slot in slots.values()]
    traffic.sort(key=lambda use: use[2])
    for place, (x, first, _, end, share) in enumerate(traffic):
        for y, second, other_start, other_end, other_share in traffic[place + 1 :]:
            if other_start >= end:
                break
            if first is not second:
                transforms = "table" in first.node.operands | second.node.operands
                # A transform keeps both RAMs of its bank, and starves a codec that needs either.
                weight = 6 if transforms and min(first.queue, second.queue) < Unit.LANES else 2
                add(x, y, (min(end, other_end) - other_start) * share * other_share * weight)
    return costs


def place_slots(
    bookings: list[Booking], lives: dict[Storage, Life], layout: RingLayout
) -> dict[Storage, int]:
    """A slot's number, modulo twice the banks, is its bank and its side: see `memory.polynomials.locate`."""
    banks, costs = layout.profile.banks, _contention(bookings, layout)
    slots = [storage for storage in lives if isinstance(storage, Slot)]
    kinds: dict[Slot, int] = {}

    def ranked(slot: Slot) -> list[int]:
        """Banks and sides, from the least contended. Among equals the emptiest goes first."""
        cost = [0.0] * (2 * banks)
        for other, (bank, side) in costs[slot].items():
            if other in kinds:
                cost[kinds[other]] += bank + side
                cost[kinds[other] ^ banks] += bank
        for other in neighbours[slot]:
            if other in kinds:
                cost[kinds[other]] += 0.1
        return sorted(range(2 * banks), key=cost.__getitem__)

    neighbours = {x: [y for y in slots if y is not x and lives[x].meets(lives[y], MARGIN)] for x in slots}
    for _ in range(SWEEPS):
        for slot in slots:
            kinds[slot] = ranked(slot)[0]

    # Taken in order of birth, a slot is always free if fewer than all are alive.
    places: dict[Storage, int] = {}
    for slot in slots:
        rivals = [other for other in neighbours[slot] if other in places]
        candidates = (
            number
            for kind in ranked(slot)
            for margin in (MARGIN, 0, None)
            for taken in [{places[other] for other in rivals if lives[other].meets(lives[slot], margin)}]
            for number in range(kind, layout.slots, 2 * banks)
            if number not in taken
        )
        if (place := next(candidates, None)) is None:
            raise too_many_polynomials(layout)
        places[slot], kinds[slot] = place, place % (2 * banks)
    return places


def free_slots(
    slot: Storage, lives: dict[Storage, Life], places: dict[Storage, int], layout: RingLayout
) -> list[int]:
    """For each other bank and side, the lowest slot that the polynomial could move to with room to spare."""
    kinds = 2 * layout.profile.banks
    taken = {places[x] for x in lives if isinstance(x, Slot) and lives[x].meets(lives[slot], MARGIN)}
    free = ([n for n in range(kind, layout.slots, kinds) if n not in taken] for kind in range(kinds))
    return [numbers[0] for numbers in free if numbers and numbers[0] % kinds != places[slot] % kinds]

"""Looks for a fast order and placement. The search is seeded, so a program always builds the same."""

from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from .allocate import Life, NoRoom, free_slots, lifetimes, place_regions, place_slots
from .graph import Block, Storage
from .profile import Profile
from .rehearsal import Rehearsal
from .rings import RingLayout
from .schedule import Booking, Budget, Scheduler, expense, finish
from .table import STREAM_BYTES, Unit

# The share of memory that the scheduler may fill by running ahead. Where none fits, it keeps the source's
# order.
AMBITIONS = (0.9, 0.7, 0.4)
# How many cycles are rehearsed, to choose among orders and then among slots, and the most tries at each.
ORDER_EFFORT, MOST_ORDERS = 80_000, 20
SLOT_EFFORT, MOST_MOVES = 200_000, 60


@dataclass(frozen=True)
class Draft:
    bookings: list[Booking]
    starts: dict[Block, int]
    lives: dict[Storage, Life]
    places: dict[Storage, int]


class Search:
    scheduler = Scheduler

    def __init__(self, blocks: list[Block], profile: Profile, layout: RingLayout | None) -> None:
        self.blocks, self.profile, self.layout = blocks, profile, layout
        used = [
            {storage for node in block.nodes for storage in node.reads() + node.writes()} for block in blocks
        ]
        self.schedulers = [
            self.scheduler(
                block.nodes, set().union(*used[:place]), set().union(*used[place + 1 :]), profile, layout
            )
            for place, block in enumerate(blocks)
        ]

    def best(self) -> Draft:
        drafts = [self._draft(0)]
        if self.layout is None:
            return drafts[0]
        cycles = max(finish(drafts[0].bookings), 1)
        for variant in range(1, min(ORDER_EFFORT // cycles, MOST_ORDERS, len(drafts[0].bookings) // 4)):
            with suppress(NoRoom):
                drafts.append(self._draft(variant))
        rehearsals = [Rehearsal(draft.bookings, self.layout) for draft in drafts]
        # Placing again with the rehearsed times shows better what runs beside what.
        drafts = [self._place(r.run(d.places)[0], d.starts) for r, d in zip(rehearsals, drafts, strict=True)]
        rehearsal, draft = min(
            zip(rehearsals, drafts, strict=True), key=lambda x: expense(x[0].run(x[1].places)[0])
        )
        return self._move_slots(draft, rehearsal, min(SLOT_EFFORT // cycles, MOST_MOVES))

    def _draft(self, variant: int) -> Draft:
        slots, words = self.layout.slots if self.layout else 0, self.profile.scratch_bytes // STREAM_BYTES
        for ambition in AMBITIONS:
            with suppress(NoRoom):
                return self._within(Budget(int(ambition * slots), int(ambition * words)), variant)
        return self._within(Budget(0, 0), variant)

    def _within(self, budget: Budget, variant: int) -> Draft:
        bookings, starts = lay_out(
            self.blocks, [scheduler.propose(budget, variant) for scheduler in self.schedulers]
        )
        return self._place(bookings, starts)

    def _place(self, bookings: list[Booking], starts: dict[Block, int]) -> Draft:
        lives = lifetimes(bookings, loops_of(bookings, starts))
        places = place_regions(lives, self.profile.scratch_bytes)
        return Draft(
            bookings,
            starts,
            lives,
            places | (self._place_slots(bookings, lives, self.layout) if self.layout else {}),
        )

    def _place_slots(
        self, bookings: list[Booking], lives: dict[Storage, Life], layout: RingLayout
    ) -> dict[Storage, int]:
        return place_slots(bookings, lives, layout)

    def _move_slots(self, draft: Draft, rehearsal: Rehearsal, tries: int) -> Draft:
        """Moves polynomials that are often in the way, and keeps each move that is no slower."""
        random, places = Random(0), draft.places
        timed, blame = rehearsal.run(places)
        for _ in range(tries):
            if not blame.total():
                break
            (slot,) = random.choices(list(blame), [cycles**2 for cycles in blame.values()])
            if free := free_slots(slot, draft.lives, places, rehearsal.layout):
                moved = places | {slot: random.choice(free)}
                new_timed, new_blame = rehearsal.run(moved)
                if (expense(new_timed), new_blame.total()) <= (expense(timed), blame.total()):
                    places, timed, blame = moved, new_timed, new_blame
        return replace(draft, places=places)


def loops_of(bookings: list[Booking], starts: dict[Block, int]) -> list[range]:
    jumps = [
        (starts[b.node.operands["target"]], n) for n, b in enumerate(bookings) if "target" in b.node.operands
    ]
    return [range(target, source + 1) for target, source in jumps if target <= source]


def lay_out(blocks: list[Block], orders: list[list[Booking]]) -> tuple[list[Booking], dict[Block, int]]:
    """The blocks one after another, and where each starts."""
    bookings: list[Booking] = []
    starts = {}
    for block, order in zip(blocks, orders, strict=True):
        starts[block], offset = len(bookings), finish(bookings)
        bookings += [
            replace(booking, start=booking.start + offset, end=booking.end + offset) for booking in order
        ]
        end = finish(bookings)
        bookings += [Booking(node, Unit.SEQUENCER, end, end) for node in block.closing]
    return bookings, starts

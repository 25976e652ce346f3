"""Gives each polynomial a slot, and each run of bytes a place in the scratch RAM."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from ..graph import Region, Slot, Storage
from ..rings import RingLayout
from ..table import STREAM_BYTES, ProgramError
from .draft import Draft

# A place is reused only this many cycles after its last use, if there is room, since the estimate is rough
# and a new writer must wait for the old readers.
MARGIN = 100


class NoRoom(ProgramError):
    pass


@dataclass
class Life:
    """The first and last instruction that use something, and the cycles in which they run."""

    first: int
    last: int
    start: int
    end: int

    def meets(self, other: Life, margin: int | None) -> bool:
        """Whether the two cannot share a place, or given a margin, had better not."""
        if self.first <= other.last and other.first <= self.last:
            return True
        return margin is not None and self.start < other.end + margin and other.start < self.end + margin


def lifetimes(draft: Draft) -> dict[Storage, Life]:
    """What enters a loop lives to its end."""
    bookings, lives = draft.bookings, dict[Storage, Life]()
    for number, booking in enumerate(bookings):
        for storage in booking.node.reads() + booking.node.writes():
            life = lives.setdefault(storage, Life(number, number, booking.start, booking.end))
            life.last, life.end = number, max(life.end, booking.end)
    for loop in draft.loops:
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


def most_alive(lives: dict[Storage, Life]) -> int:
    """Of the polynomials."""
    spans = [life for storage, life in lives.items() if isinstance(storage, Slot)]
    changes = sorted([(life.first, 1) for life in spans] + [(life.last + 1, -1) for life in spans])
    return max(accumulate(change for _, change in changes), default=0)


def place_slots(
    lives: dict[Storage, Life], layout: RingLayout, kinds: dict[Slot, int] | None = None, limit: int = 0
) -> dict[Storage, int]:
    """The lowest free slots, or given `kinds`, if it can be the one of the right kind below `limit` that has
    been free for longest.

    Taken in order of birth, a slot is always free if fewer than all are alive.
    """
    step = 2 * layout.profile.banks
    places: dict[Storage, int] = {}
    # Whatever was last in each slot.
    holders: dict[int, Life] = {}
    for slot, life in lives.items():
        if not isinstance(slot, Slot):
            continue
        choices: list[tuple[Iterable[int], int | None]] = [(range(layout.slots), None)]
        if kinds:
            own, other_side = (
                sorted(
                    range(kinds[slot] ^ flip, limit, step),
                    key=lambda n: holders[n].end if n in holders else -1,
                )
                for flip in (0, step // 2)
            )
            beyond = range(kinds[slot], layout.slots, step)
            choices = [(own, 0), (other_side, 0), (beyond, 0), (beyond, None), *choices]
        free = (
            number
            for numbers, margin in choices
            for number in numbers
            if number not in holders or not holders[number].meets(life, margin)
        )
        if (place := next(free, None)) is None:
            raise NoRoom(f"the program keeps more than the {layout.slots} polynomials that fit in memory")
        places[slot], holders[place] = place, life
    return places

"""Chooses each polynomial's bank, and its side of that: its `kind`, a slot's number modulo twice the
banks."""

from math import exp
from typing import Any

import numpy

from .compiled import entry_point, helper, record, routine
from .rehearsal import MEETINGS, Script, meet, rehearse

# A polynomial is alive from instruction `first` to `last`.
LIFE = record("first last")
ROUNDS = 10
SWEEPS = 40
LUCKS, SLACK = 3, 2.0
# What a polynomial too many in a kind costs, in cycles.
CROWDING = 300.0


@helper
def _cost(meetings: Any, kinds: Any, kind: int, banks: int) -> float:
    cost = 0.0
    for place in range(meetings.count):
        apart = kinds[meetings.other[place]] ^ kind
        cost += meetings.bank[place] * (apart & banks - 1 == 0) + meetings.side[place] * (apart == 0)
    return cost


@helper
def _is_full(alive: Any, life: Any, kind: int, room: int) -> bool:
    most = 0
    for place in range(life.first, life.last + 1):
        most = max(most, alive[kind, place])
    return most >= room


@helper
def _count(alive: Any, life: Any, kind: int, change: int) -> None:
    for place in range(life.first, life.last + 1):
        alive[kind, place] += change


@routine
def _move(kinds: Any, alive: Any, lives: Any, slot: int, kind: int) -> None:
    _count(alive, lives[slot], kinds[slot], -1)
    _count(alive, lives[slot], kind, 1)
    kinds[slot] = kind


@routine
def _colour(meetings: Any, kinds: Any, alive: Any, lives: Any, room: int, heat: float) -> None:
    """Anneals against the meetings that have been seen."""
    banks = len(alive) // 2
    for sweep in range(SWEEPS):
        temperature = heat * (1 - sweep / SWEEPS) ** 2 + 1e-3
        for slot in range(len(kinds)):
            life, own = lives[slot], kinds[slot]
            for _ in range(banks):
                kind = numpy.random.randint(2 * banks)
                change = _cost(meetings[slot], kinds, kind, banks) - _cost(meetings[slot], kinds, own, banks)
                change -= CROWDING * (sweep % 4 == 0 and _is_full(alive, life, own, room + 1))
                wanted = change <= 0 or numpy.random.random() < exp(-change / temperature)
                if kind != own and wanted and not _is_full(alive, life, kind, room):
                    _move(kinds, alive, lives, slot, kind)
                    own = kind


@routine
def _operands_meet(s: Script, meetings: Any) -> None:
    for work in s.works:
        if work.passes == 1:
            for x, y in ((work.a, work.b), (work.a, work.c), (work.b, work.c)):
                if x >= 0 and y >= 0:
                    meet(meetings, x, y, 0.0, 2.0 * work.steps)


@routine
def _try_lucks(
    s: Script, m: Any, queues: Any, sponges: Any, kinds: Any, meetings: Any, costs: Any, rival: Any
) -> int:
    """Fills `costs` with one for each luck, but stops once they are clearly above `rival`. Gives how many."""
    for luck in range(LUCKS):
        costs[luck] = rehearse(s, m, queues, sponges, kinds, meetings, luck, False)
        if costs[: luck + 1].sum() > rival[: luck + 1].sum() + (LUCKS - 1 - luck) * SLACK:
            costs[luck + 1 :] = numpy.inf
            return luck + 1
    return LUCKS


@entry_point
def choose_kinds(
    s: Script, machine: Any, queues: Any, sponges: Any, lives: Any, room: int, effort: int
) -> Any:
    """The best kinds found, with no more than `room` alive in one if it can be helped. The script's entries
    are left with their times. Rounds of colouring come first, and then single moves, for `effort` cycles."""
    numpy.random.seed(0)
    m, count = machine[0], len(lives)
    kinds, meetings = numpy.zeros(count, numpy.int32), numpy.zeros(count, MEETINGS)
    alive = numpy.zeros((2 * m.banks, len(s.works)), numpy.int32)
    for slot in range(count):
        kinds[slot] = slot % len(alive)
        _count(alive, lives[slot], kinds[slot], 1)
    best, best_cost = kinds.copy(), numpy.inf
    _operands_meet(s, meetings)
    _colour(meetings, kinds, alive, lives, room, 1.0)
    for turn in range(ROUNDS if count else 0):
        cost = rehearse(s, m, queues, sponges, kinds, meetings, turn, True)
        if cost < best_cost:
            best, best_cost = kinds.copy(), cost
        _operands_meet(s, meetings)
        _colour(meetings, kinds, alive, lives, room, m.rows * (turn + 1) * (0.5 if turn < 3 else 0.1))
    for slot in range(count):
        _move(kinds, alive, lives, slot, best[slot])

    costs, tried = numpy.zeros(LUCKS), numpy.full(LUCKS, numpy.inf)
    _try_lucks(s, m, queues, sponges, kinds, meetings, costs, tried)
    rehearsals = min(effort // int(costs[0] + 1), 30 * count)
    while rehearsals > 0:
        slot, kind = 0, 0
        for _ in range(100):
            slot, kind = numpy.random.randint(count), numpy.random.randint(len(alive))
            now, then = (
                _cost(meetings[slot], kinds, kinds[slot], m.banks),
                _cost(meetings[slot], kinds, kind, m.banks),
            )
            if (
                kind != kinds[slot]
                and 0 < now
                and then < 2 * now
                and not _is_full(alive, lives[slot], kind, room)
            ):
                break
        own, rehearsals = kinds[slot], rehearsals - 1
        if not _is_full(alive, lives[slot], kind, room):
            _move(kinds, alive, lives, slot, kind)
            rehearsals -= _try_lucks(s, m, queues, sponges, kinds, meetings, tried, costs) - 1
            if tried.sum() <= costs.sum():
                costs, tried = tried, costs
            else:
                _move(kinds, alive, lives, slot, own)
    rehearse(s, m, queues, sponges, kinds, meetings, 0, False)
    return kinds

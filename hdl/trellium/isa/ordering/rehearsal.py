"""Runs a finished order as the sequencer would, with the waits for RAMs, and notes which polynomials meet."""

from typing import Any, NamedTuple

import numpy

from ..table import Unit
from .compiled import helper, record, routine
from .dispatch import Lists
from .machine import IDLE, advance, can_read, reset, resume, start
from .work import BUS, NOWHERE, SPONGE_OUT

SEQUENCER = int(Unit.SEQUENCER)
ISSUE = 2
NEIGHBOURS = 64
GOLDEN = 0.6180339887
JITTER, INDEXER_SPREAD = 8, 0.15
# The cycles that two uses of one bank cost for each cycle that they meet, by `machine`'s kinds of use. Two
# that take one RAM each soon fall into step, unless they are reads of one instruction.
MEETING = numpy.array(
    [
        [0.0, 1.0, 0.0, 0.5, 0.4],
        [1.0, 0.0, 1.0, 0.0, 0.4],
        [0.0, 1.0, 0.0, 0.1, 0.1],
        [0.5, 0.0, 0.1, 0.0, 0.1],
        [0.4, 0.4, 0.1, 0.1, 0.1],
    ]
)

# `following` is the next node in its queue.
ENTRY = record("queue following before waits start end")
# What a polynomial and each of its neighbours cost in one bank, and more on one side of it.
MEETINGS = record(
    "count",
    other=(numpy.int32, NEIGHBOURS),
    bank=(numpy.float64, NEIGHBOURS),
    side=(numpy.float64, NEIGHBOURS),
)


class Script(NamedTuple):
    """The blocks' nodes in order, and for each block where it ends, and `Problem`'s `resumed`."""

    works: Any
    entries: Any
    after: Lists
    ends: Any
    resumed: Any
    depth: int


@routine
def meet(meetings: Any, x: int, y: int, bank: float, side: float) -> None:
    for own, other in ((meetings[x], y), (meetings[y], x)):
        place = 0
        while place < own.count and own.other[place] != other:
            place += 1
        if place < NEIGHBOURS and x != y:
            own.count, own.other[place] = max(own.count, place + 1), other
            own.bank[place] += bank
            own.side[place] += side


@helper
def _observe(m: Any, meetings: Any, stake: float) -> None:
    for first in range(m.uses):
        for second in range(first):
            cycles = MEETING[m.used_kind[first], m.used_kind[second]]
            if cycles:
                meet(meetings, m.used_slot[first], m.used_slot[second], cycles * stake, 0.0)


@helper
def _vary(work: Any, number: int, luck: int) -> None:
    """Samplers reject and fetches take the bus at random, so no placement may count on exact times."""
    draw = (number * GOLDEN * (luck + 1) + luck * GOLDEN) % 1
    if work.source == BUS or (work.source == SPONGE_OUT and work.flow):
        work.tail += int(draw * JITTER)
    elif work.sink == NOWHERE and work.latency:
        work.tail += int(work.tail * (2 * draw - 1) * INDEXER_SPREAD)


@routine
def rehearse(
    s: Script, m: Any, queues: Any, sponges: Any, kinds: Any, meetings: Any, luck: int, observing: bool
) -> float:
    """The order's cost, with each polynomial in the bank and on the side that `kinds` gives."""
    entries, works = s.entries, s.works
    heads, queued = numpy.empty(len(queues), numpy.int32), numpy.zeros(len(queues), numpy.int32)
    m.contended = 1
    cost, first = 0.0, 0
    for block, end in enumerate(s.ends):
        reset(m, queues, sponges)
        if s.resumed[block] >= 0:
            resume(sponges[0], s.resumed[block])
        stake, unfinished = 1.0, end - first
        for number in range(end - 1, first - 1, -1):
            entries[number].waits, heads[entries[number].queue] = entries[number].before, number
            stake += works[number].weight
        while unfinished:
            number = first + m.issued
            if number < end and m.time >= m.paused and m.issued < m.fetched and not queued[-1]:
                work, entry = works[number], entries[number]
                streams = work.pause and work.unit != SEQUENCER
                if queued[entry.queue] < s.depth and not (streams and queued[0]):
                    queued[entry.queue] += 1
                    m.issued, m.paused = m.issued + 1, m.time + (work.pause if streams else ISSUE)
            for place in range(len(queues)):
                if queued[place] and queues[place].node == IDLE and entries[heads[place]].waits == 0:
                    number = heads[place]
                    if works[number].source != SPONGE_OUT or can_read(
                        sponges[queues[place].channel], works[number]
                    ):
                        start(m, queues, place, sponges, number, works[number])
                        _vary(queues[place].work, number, luck)
                        entries[number].start = m.time
            advance(m, queues, sponges, kinds, m.time + (1 if observing else 1000))
            if observing:
                _observe(m, meetings, stake)
            for place in range(len(queues)):
                if m.finished >> place & 1:
                    number, queues[place].node = queues[place].node, IDLE
                    entries[number].end, heads[place] = m.time, entries[number].following
                    queued[place], unfinished = queued[place] - 1, unfinished - 1
                    cost, stake = cost + works[number].weight * m.time, stake - works[number].weight
                    for later in s.after.items[s.after.starts[number] : s.after.starts[number + 1]]:
                        entries[later].waits -= 1
        cost, first = cost + m.time + 0.05 * m.stalls, end
    return cost

"""Looks for a block's order. A trial gives each idle unit the most urgent instruction that it can start; the
search changes the urgencies, mostly of those that held up the end of the last trial."""

from math import exp
from typing import Any, NamedTuple

import numpy

from ..table import Unit
from .compiled import entry_point, helper, record, routine
from .machine import IDLE, NEARLY_READ, advance, can_read, reset, resume, start
from .work import SPONGE_OUT

DMA = int(Unit.DMA)
# How much the first trials go by the order in which the source needs its results.
SOURCE_WEIGHTS = (0.0, 0.1, 0.25, 0.5, 1.0, 4.0)
# The search accepts a slower trial by about this share of its cycles, at first.
TEMPERATURE = 0.003
# No unit is silent for this long, unless the instructions all wait for each other.
SILENCE = 100_000

# `rank` is the place in the source's order, and `due` when the lanes would need the result, working in it.
# A node waits for those `before` it to end, and for its `gates` to start.
NODE = record("rank before gates pinned", cycles=numpy.float64, due=numpy.float64)
# A node is not started before its `leader`.
GENE = record("leader", boost=numpy.float64)
# A node that could start at `ready`, when its `cause` ended, may have waited for its `rival`.
RESULT = record("waits queue start end ready cause rival turn", urgency=numpy.float64)
# A slot or a region: the room that it takes, and how many instructions have yet to use it.
VALUE = record("slots words uses alive")


class Lists(NamedTuple):
    """List k is `items[starts[k] : starts[k + 1]]`."""

    starts: Any
    items: Any

    @classmethod
    def of(cls, lists: list[list[int]]) -> Lists:
        starts = numpy.cumsum([0, *map(len, lists)], dtype=numpy.int32)
        return cls(starts, numpy.array([item for items in lists for item in items], numpy.int32))


class Problem(NamedTuple):
    """`resumed` is the message that an earlier block has left to be read, or -1."""

    works: Any
    nodes: Any
    after: Lists
    gated: Lists
    held: Lists
    values: Any
    order: Any
    slots: int
    words: int
    resumed: int


@helper
def _queue_for(queues: Any, sponges: Any, work: Any, pinned: bool) -> int:
    """An idle queue that can start it now, or -1."""
    for place in range(len(queues)):
        queue = queues[place]
        if queue.unit != work.unit or queue.node != IDLE or (queue.channel and (pinned or not work.anywhere)):
            continue
        if work.message < 0:
            return place
        sponge = sponges[queue.channel]
        if work.source == SPONGE_OUT:
            fits = can_read(sponge, work)
        elif work.opens:
            reader = queues[sponge.reader]
            fits = sponge.booked == IDLE and (
                sponge.reader == IDLE or reader.taken + NEARLY_READ >= reader.work.taken
            )
        else:
            fits = sponge.booked == work.message
        if fits and (not work.pause or queues[DMA].node == IDLE):
            return place
    return -1


@routine
def _trial(p: Problem, m: Any, queues: Any, sponges: Any, genes: Any, results: Any) -> float:
    """The cost of the order that the urgencies give, or infinity if they give none."""
    works, values, held, count = p.works, p.values.copy(), p.held, len(p.works)
    ready, latest = numpy.empty(count, numpy.int32), numpy.full(len(queues) + len(sponges), -1, numpy.int32)
    kinds = numpy.zeros(len(values), numpy.int32)
    waiting = 0
    reset(m, queues, sponges)
    if p.resumed >= 0:
        resume(sponges[0], p.resumed)
    for number in range(count):
        result = results[number]
        result.waits = p.nodes[number].before + p.nodes[number].gates
        result.turn, result.ready, result.cause = -1, 0, -1
        if result.waits == 0:
            ready[waiting], waiting = number, waiting + 1
    slots, words, cost, running, quiet_since = p.slots, p.words, 0.0, 0, 0
    while m.issued < count or running:
        while m.time >= m.paused and m.issued < m.fetched:
            best, best_queue, best_urgency = -1, -1, -numpy.inf
            for index in range(waiting):
                number = ready[index]
                urgency, leader = results[number].urgency, genes[number].leader
                if urgency <= best_urgency or (leader >= 0 and results[leader].turn < 0):
                    continue
                place = _queue_for(queues, sponges, works[number], p.nodes[number].pinned)
                if place < 0:
                    continue
                more_slots = more_words = 0
                for value in held.items[held.starts[number] : held.starts[number + 1]]:
                    more_slots += values[value].slots * (not values[value].alive)
                    more_words += values[value].words * (not values[value].alive)
                if (more_slots and more_slots > slots) or (more_words and more_words > words):
                    # With no room to run ahead, it goes on in the source's order.
                    urgency = -numpy.inf if running else -1e12 - p.nodes[number].rank
                if urgency > best_urgency:
                    best, best_queue, best_urgency = index, place, urgency
            if best < 0:
                break
            number, waiting = ready[best], waiting - 1
            ready[best], work, result = ready[waiting], works[number], results[number]
            start(m, queues, best_queue, sponges, number, work)
            line = len(queues) + queues[best_queue].channel if work.opens else best_queue
            result.queue, result.start, result.turn, result.rival = best_queue, m.time, m.issued, latest[line]
            latest[line] = latest[best_queue] = number
            m.issued, m.paused, running = m.issued + 1, m.time + work.pause, running + 1
            if work.message >= 0:
                sponges[queues[best_queue].channel].booked = IDLE if work.last else work.message
            for index in held.items[held.starts[number] : held.starts[number + 1]]:
                value = values[index]
                slots, words = (
                    slots - value.slots * (not value.alive),
                    words - value.words * (not value.alive),
                )
                value.alive, value.uses = 1, value.uses - 1
                slots, words = (
                    slots + value.slots * (value.uses == 0),
                    words + value.words * (value.uses == 0),
                )
            for later in p.gated.items[p.gated.starts[number] : p.gated.starts[number + 1]]:
                results[later].waits -= 1
                if results[later].waits == 0:
                    results[later].ready, results[later].cause = m.time, number
                    ready[waiting], waiting = later, waiting + 1

        quiet_since = m.time if running else quiet_since
        if m.time - quiet_since > 200:
            return numpy.inf
        advance(m, queues, sponges, kinds, m.time + (SILENCE if running else 50))
        for place in range(len(queues)):
            if m.finished >> place & 1:
                number, queues[place].node, running = queues[place].node, IDLE, running - 1
                results[number].end = m.time
                cost += (works[number].weight + 0.02 / count) * m.time
                for later in p.after.items[p.after.starts[number] : p.after.starts[number + 1]]:
                    results[later].waits -= 1
                    results[later].ready, results[later].cause = m.time, number
                    if results[later].waits == 0:
                        ready[waiting], waiting = later, waiting + 1
    return cost + m.time


@routine
def _set_urgencies(p: Problem, genes: Any, source_weight: float, results: Any) -> None:
    """The longest path to the end keeps every unit fed, but finishes all results at once and late. A boost
    lengthens a path, so an instruction moves up with all that it needs."""
    for number in p.order[::-1]:
        longest = -numpy.inf if p.after.starts[number] < p.after.starts[number + 1] else 0.0
        for later in p.after.items[p.after.starts[number] : p.after.starts[number + 1]]:
            longest = max(longest, results[later].urgency)
        results[number].urgency = longest + p.nodes[number].cycles + genes[number].boost
    for number in range(len(results)):
        # Whoever goes on with an open message holds up every later one.
        goes_on = p.works[number].message >= 0 and not p.works[number].opens
        results[number].urgency += 1e6 * goes_on - source_weight * p.nodes[number].due


@routine
def _mutate(p: Problem, genes: Any, results: Any, cycles: float) -> None:
    count = len(results)
    number, draw = numpy.random.randint(count), numpy.random.random()
    if draw < 0.1:
        genes[number].leader, genes[number].boost = -1, 0.0
        return
    if draw < 0.85:
        # Walks back from an end that counts, by what each instruction last waited for.
        total, step = 0.0, 0
        for other in range(count):
            step = other if results[other].end > results[step].end else step
        for other in range(count):
            total += p.works[other].weight
            if numpy.random.random() * (total + 1) < p.works[other].weight:
                step = other
        steps = waits = 0
        held_up = -1
        while step >= 0:
            result, steps = results[step], steps + 1
            number = step if numpy.random.randint(steps) == 0 else number
            if (
                result.start > result.ready + 2
                and result.rival >= 0
                and results[result.rival].end > result.ready
            ):
                waits += 1
                held_up = step if numpy.random.randint(waits) == 0 else held_up
                step = result.rival
            else:
                step = result.cause
        if draw < 0.45 and held_up >= 0:
            rival = results[held_up].rival
            if draw < 0.25:
                genes[rival].leader, genes[held_up].leader = held_up, -1
                return
            number = held_up if draw < 0.35 else rival
        elif draw < 0.55:
            # Whatever shared the lanes with it waits, or goes first.
            other = number
            for _ in range(count):
                other = numpy.random.randint(count)
                overlap = (
                    results[other].start < results[number].end and results[number].start < results[other].end
                )
                if overlap and other != number and p.works[other].unit == p.works[number].unit:
                    break
            number = other
    genes[number].boost += (
        numpy.random.standard_normal() * cycles * (0.01, 0.04, 0.15)[numpy.random.randint(3)]
    )


@entry_point
def search(p: Problem, machine: Any, queues: Any, sponges: Any, effort: int, most_trials: int) -> Any:
    """The results of the best trial among as many as `effort` cycles allow. With none, each `turn` is -1."""
    numpy.random.seed(0)
    m, count = machine[0], len(p.works)
    m.contended = 0
    genes, results = numpy.zeros(count, GENE), numpy.zeros(count, RESULT)
    for number in range(count):
        genes[number].leader = results[number].turn = -1
    best, current, changed = results.copy(), results.copy(), genes.copy()
    best_cost = cost = numpy.inf
    weight, cycles = 0.0, 1
    trial, trials = 0, len(SOURCE_WEIGHTS)
    while trial < trials:
        for number in range(count):
            changed[number] = genes[number]
        tried_weight = weight
        if trial < len(SOURCE_WEIGHTS):
            tried_weight = SOURCE_WEIGHTS[trial]
        else:
            for _ in range(1 + numpy.random.randint(2)):
                _mutate(p, changed, current, cycles)
        _set_urgencies(p, changed, tried_weight, results)
        tried = _trial(p, m, queues, sponges, changed, results)
        tolerance = TEMPERATURE * cycles * (1 - trial / trials) + 1e-9
        if tried <= cost or numpy.random.random() < exp((cost - tried) / tolerance):
            genes, changed, current, results = changed, genes, results, current
            cost, weight, cycles = tried, tried_weight, m.time
            if cost < best_cost:
                best, best_cost = current.copy(), cost
                trials = max(len(SOURCE_WEIGHTS), min(effort // cycles, most_trials))
        trial += 1
    return best

"""The parallel core's units, a cycle at a time, with their waits for each other's ports and RAMs.

Whoever uses it `start`s instructions on idle queues, and calls `advance` until one is `finished`.
"""

from typing import Any

import numpy

from ...spec.keccak import LANES, ROUNDS
from ..profile import Profile
from ..rings import RingLayout
from ..table import INSTRUCTION_BYTES, End, Unit
from .compiled import helper, record, routine
from .work import BUFFER_ITEMS, BUS, NOWHERE, ROWS_READ, ROWS_WRITE, SPONGE_IN, SPONGE_OUT, TICKS, WORK

NEVER, IDLE = 1 << 30, -1
LANE_START, LANE_DRAIN = 6, 15
FETCH_BURST, FETCHED_AHEAD = 8, 28
HISTORY = 16
# When a reader's first word leaves its buffer.
UNBUFFERED = 6
# A reader that has no more than this to take will soon free its sponge.
NEARLY_READ = 16
LANE_UNIT, MORE, SAVE = int(Unit.LANES), int(End.MORE), int(End.SAVE)

# How a polynomial is used in a cycle. A transform takes both RAMs of a bank, and the others one.
LAYER_READ, LAYER_WRITE, ROW_READ, ROW_WRITE, CODEC = range(5)

# A thread counts its steps in `given` and its passes in `taken`, and waits until `due`.
QUEUE = record("unit channel node begun end taken given due", work=WORK, history=(numpy.int32, HISTORY))
# As in `keccak.sponge`. The state is `owner`'s, and the input buffer `filler`'s.
SPONGE = record(
    "filled ready block_end block_rate filler owner open absorbing fresh round unread rate "
    "freed_at reader booked"
)
# `busy` has a bit for each RAM, and `ports` one for each port, that is taken in this cycle.
MACHINE = record(
    "banks rows fetch_cycles shared contended time changed finished paused issued fetched bus_free bus_used "
    "busy ports thread pending stalls uses",
    landing=(numpy.int32, HISTORY),
    landing_slot=(numpy.int32, HISTORY),
    landing_kind=(numpy.int32, HISTORY),
    used_slot=(numpy.int32, 12),
    used_kind=(numpy.int32, 12),
)


def new_machine(profile: Profile, layout: RingLayout | None) -> tuple[Any, Any, Any]:
    """The machine, its queues with the sequencer's own last, and its sponges."""
    machine, queues = numpy.zeros(1, MACHINE), numpy.zeros(len(profile.runners) + 1, QUEUE)
    machine["banks"], machine["rows"] = profile.banks, layout.rows if layout else 1
    machine["fetch_cycles"] = FETCH_BURST * INSTRUCTION_BYTES // profile.bus_bytes + 2
    machine["shared"] = profile.channels > 1
    queues["unit"], queues["channel"] = zip(*profile.runners, (Unit.SEQUENCER, 0), strict=True)
    return machine, queues, numpy.zeros(profile.channels, SPONGE)


@routine
def reset(m: Any, queues: Any, sponges: Any) -> None:
    m.time = m.paused = m.issued = m.bus_free = m.bus_used = m.pending = m.stalls = 0
    m.changed, m.fetched, m.thread = 1, FETCH_BURST, IDLE
    for place in range(HISTORY):
        m.landing[place] = 0
    for queue in queues:
        queue.node = IDLE
    for sponge in sponges:
        sponge.filled = sponge.ready = sponge.open = sponge.fresh = sponge.unread = 0
        sponge.owner = sponge.reader = sponge.booked = IDLE
        sponge.freed_at = NEVER


@helper
def can_read(sponge: Any, work: Any) -> bool:
    """Whether its message's output is there, or about to be, and nobody else is reading it."""
    coming = sponge.unread or sponge.fresh or (sponge.round >= ROUNDS - 2 and not sponge.absorbing)
    return sponge.owner == work.message and sponge.reader == IDLE and coming


@routine
def resume(sponge: Any, message: int) -> None:
    """Takes up a message that an earlier block left ready to be read."""
    sponge.open, sponge.absorbing, sponge.fresh, sponge.round = 1, 0, 1, 0
    sponge.owner, sponge.rate = message, LANES


@routine
def start(m: Any, queues: Any, place: int, sponges: Any, node: int, work: Any) -> None:
    queue = queues[place]
    queue.work = work
    queue.node, queue.begun, queue.end, queue.taken, queue.given = node, m.time, NEVER, 0, 0
    streamed = (m.time + work.lead + work.latency - 1) * TICKS + work.pace
    queue.due = m.time + LANE_START + work.wait if work.steps else streamed
    for cycle in range(HISTORY):
        queue.history[cycle] = 0
    if work.source == SPONGE_OUT:
        sponges[queue.channel].reader = place


@helper
def _ram(m: Any, kind: int, row: int) -> int:
    """A bit for the RAM: see `memory.polynomials.locate`. `kind` is a slot's bank and side."""
    side = (kind >= m.banks) + row + (m.rows > 2 and 2 * row >= m.rows)
    return m.contended << 2 * (kind & m.banks - 1) + (side & 1)


@helper
def _use(m: Any, slot: int, kind: int) -> None:
    if m.contended:
        m.used_slot[m.uses], m.used_kind[m.uses] = slot, kind
        m.uses += 1


@helper
def _read(m: Any, bit: int, ram: int) -> None:
    if m.pending & bit and not m.busy & ram:
        m.pending ^= bit
        m.busy |= ram


@helper
def _choose_thread(m: Any, queues: Any) -> int:
    """Transforms go first, and then the thread that had the last turn."""
    chosen, best = IDLE, 0
    for place in range(LANE_UNIT, len(queues)):
        queue = queues[place]
        if queue.unit != LANE_UNIT:
            break
        if queue.node != IDLE and queue.due <= m.time:
            rank = 1 + 2 * (queue.work.passes > 1) + (place == m.thread)
            if rank > best:
                chosen, best = place, rank
    return chosen


@helper
def _lanes(m: Any, queues: Any, kinds: Any) -> None:
    now, then = m.time % HISTORY, (m.time + LANE_DRAIN) % HISTORY
    m.busy, m.landing[now] = m.landing[now], 0
    if m.busy:
        _use(m, m.landing_slot[now], m.landing_kind[now])
    if not m.pending:
        m.thread = _choose_thread(m, queues)
        m.pending = 7 * (m.thread != IDLE)
    if m.pending:
        thread = queues[m.thread]
        work, step, target = thread.work, thread.given, thread.work.d
        if not m.contended:
            m.pending = 0
        elif work.passes > 1:
            lands_in_d = (work.passes - thread.taken) & 1
            source = work.a if thread.taken == 0 else work.c if lands_in_d else work.d
            target = work.d if lands_in_d else work.c
            _use(m, source, LAYER_READ)
            _read(m, 1, _ram(m, kinds[source], 0))
            _read(m, 2, _ram(m, kinds[source] ^ m.banks, 0))
            m.pending &= 3
        else:
            for bit, slot in ((1, work.c), (2, work.a), (4, work.b)):
                if slot < 0:
                    m.pending &= ~bit
                else:
                    _use(m, slot, ROW_READ)
                    _read(m, bit, _ram(m, kinds[slot], step))
        if m.pending:
            m.stalls += 1
        else:
            if m.contended and target >= 0:
                layer = work.passes > 1
                m.landing[then] = _ram(m, kinds[target], step) | layer * _ram(
                    m, kinds[target] ^ m.banks, step
                )
                m.landing_slot[then], m.landing_kind[then] = target, LAYER_WRITE if layer else ROW_WRITE
            thread.given += 1
            if thread.given == work.steps:
                thread.given, thread.due = 0, m.time + LANE_DRAIN + 1
                thread.taken += 1
                if thread.taken == work.passes:
                    thread.end, thread.due = thread.due + 2, NEVER


@helper
def _claim(m: Any, queue: Any, sponge: Any, port: int, item: int, kinds: Any) -> bool:
    granted, work = True, queue.work
    if port == SPONGE_OUT:
        granted = sponge.unread > 0
        sponge.unread -= granted
    elif port == SPONGE_IN:
        if not sponge.ready and sponge.filled >= work.rate and work.taken:
            sponge.ready, sponge.block_end = 1, MORE
        granted = not sponge.ready
        if granted:
            sponge.filled += work.taken > 0
            sponge.filler, sponge.block_rate = work.message, work.rate
    elif port == ROWS_READ or port == ROWS_WRITE:
        ram = _ram(m, kinds[work.d], item)
        granted = not m.busy & ram and (not m.shared or (m.time >> 1 & 1) == queue.channel)
        m.stalls += m.busy & ram != 0
        m.busy |= ram * granted
        _use(m, work.d, CODEC)
    elif port == BUS:
        granted, m.bus_used = m.time >= m.bus_free, m.time + 2
    elif port != NOWHERE:
        granted = not m.ports >> port & 1
        m.ports |= 1 << port
    return granted


@helper
def _stream(m: Any, queue: Any, sponge: Any, kinds: Any) -> None:
    work, time = queue.work, m.time
    has_room = (queue.taken - work.ahead) * work.given < queue.given * work.taken
    has_room &= (queue.taken - BUFFER_ITEMS) * work.flow <= max(time - queue.begun - UNBUFFERED, 0) * TICKS
    if queue.taken < work.taken and time >= queue.begun + work.lead and has_room:
        queue.taken += _claim(m, queue, sponge, work.source, queue.taken, kinds)
        if work.source == SPONGE_OUT and work.last:
            m.changed |= queue.taken + NEARLY_READ == work.taken
            if queue.taken == work.taken and work.release >= 0:
                sponge.freed_at = time + work.release
    queue.history[time % HISTORY] = queue.taken
    arrived = queue.history[(time + HISTORY - work.latency) % HISTORY]
    if arrived * work.given < (queue.given + 1) * work.taken:
        queue.due = max(queue.due, time * TICKS)
    elif time * TICKS >= queue.due and _claim(m, queue, sponge, work.sink, queue.given, kinds):
        queue.due = max(queue.due, time * TICKS - work.pace * (BUFFER_ITEMS if work.flow else 1)) + work.pace
        queue.given += 1
        if queue.given == work.given:
            queue.end = time + work.tail
            if work.source == SPONGE_OUT and work.last and work.release < 0:
                sponge.freed_at = queue.end
            if work.sink == SPONGE_IN and work.end != MORE:
                sponge.ready, sponge.block_end = 1 + work.tail, work.end


@helper
def _permute(m: Any, sponge: Any) -> None:
    last, captures = sponge.round == ROUNDS - 1, sponge.fresh and not sponge.unread
    if sponge.ready > 1:
        sponge.ready -= 1
    if sponge.ready == 1 and (not sponge.open or (sponge.absorbing and last)):
        sponge.ready = sponge.filled = sponge.round = 0
        sponge.open, sponge.owner = 1, sponge.filler
        sponge.absorbing, sponge.fresh = sponge.block_end == MORE, sponge.block_end == SAVE
        sponge.rate = LANES if sponge.fresh else sponge.block_rate
        m.changed |= sponge.fresh
    elif sponge.open and not (last if sponge.absorbing else sponge.fresh and sponge.unread > 0):
        sponge.round, sponge.fresh = 0 if last else sponge.round + 1, last
        m.changed |= sponge.round == ROUNDS - 2 and sponge.reader == IDLE
    if captures:
        sponge.unread = sponge.rate
    if m.time >= sponge.freed_at:
        sponge.open = sponge.fresh = sponge.unread = 0
        sponge.owner, sponge.freed_at = IDLE, NEVER


@routine
def advance(m: Any, queues: Any, sponges: Any, kinds: Any, until: int) -> None:
    """Runs a cycle, and on until something has `changed` that may let an instruction start.

    `finished` then has a bit for each queue whose instruction has ended. The caller makes it idle.
    """
    m.changed = m.finished = 0
    while True:
        m.ports = m.uses = 0
        _lanes(m, queues, kinds)
        # The scratch RAM serves the absorbers last.
        for absorbers in range(2):
            for place in range(len(queues)):
                queue = queues[place]
                if queue.node != IDLE and (queue.work.sink == SPONGE_IN) == absorbers:
                    if queue.end == NEVER and queue.unit != LANE_UNIT:
                        _stream(m, queue, sponges[queue.channel], kinds)
                    if queue.end <= m.time + 1:
                        m.finished |= 1 << place
                        if queue.work.source == SPONGE_OUT:
                            sponges[queue.channel].reader = IDLE
        for sponge in sponges:
            _permute(m, sponge)
        if m.time > max(m.bus_used, m.bus_free + 2) and m.fetched - m.issued <= FETCHED_AHEAD:
            m.bus_free = m.time + m.fetch_cycles
        m.time += 1
        if m.time == m.bus_free:
            m.fetched += FETCH_BURST
            m.changed = 1
        if m.changed or m.finished or m.time >= until or m.time == m.paused:
            return

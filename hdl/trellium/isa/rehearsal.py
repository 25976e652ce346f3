"""A finer estimate than `timing`'s, for a finished order: a cycle at a time, with the waits for RAMs and
queues.

Loops run once. Only speed depends on it.
"""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from .graph import Dependencies, Storage
from .rings import RingLayout
from .schedule import Booking
from .table import Unit
from .timing import FIRST_ISSUE, HANDOVER, ISSUE, LANE_DRAIN, LANE_START, UNPACK_OVERHEAD, Clock, cost_of

NEVER = 1 << 30
# The RAMs that a step reads, and a bit for each that it writes.
Step = tuple[tuple[int, ...], int]


@cache
def _rams(slot: int, rows: int, banks: int) -> list[int]:
    """Each row's RAM: see `memory.polynomials.locate`."""
    return [
        2 * (slot % banks) + ((slot // banks + row + (rows > 2 and 2 * row >= rows)) & 1)
        for row in range(rows)
    ]


@cache
def _layer(source: int, target: int, inverse: bool, rows: int, banks: int) -> list[Step]:
    read, write = (_rams(slot, rows, banks) for slot in (source, target))
    pairs = [[(j, j + rows // 2), (2 * j, 2 * j + 1)][:: -1 if inverse else 1] for j in range(rows // 2)]
    return [((read[a], read[b]), 1 << write[c] | 1 << write[d]) for (a, b), (c, d) in pairs]


@cache
def _elementwise(target: int, sources: tuple[int, ...], rows: int, banks: int) -> list[Step]:
    reads = zip(*(_rams(slot, rows, banks) for slot in sources), strict=True)
    return [(read, 1 << ram) for read, ram in zip(reads, _rams(target, rows, banks), strict=True)]


@dataclass
class _Thread:
    number: int
    passes: deque[list[Step]]
    transforming: bool
    ready: int
    step: int = 0


class Rehearsal:
    def __init__(self, bookings: list[Booking], layout: RingLayout) -> None:
        self.bookings, self.layout = bookings, layout
        self.nodes = [booking.node for booking in bookings]
        self.costs = [cost_of(node, layout) for node in self.nodes]
        before = Dependencies(self.nodes).before
        # A store's wait for a check is the sequencer's, which is in order anyway.
        self.before = [
            [other for other in earlier if other < number] for number, earlier in enumerate(before)
        ]
        users = [number for number, node in enumerate(self.nodes) if node.message]
        self.sponge_before = dict(zip(users[1:], users, strict=False))

    def run(self, places: dict[Storage, int]) -> tuple[list[Booking], Counter[Storage]]:
        """When each instruction runs, and for how many cycles each polynomial was in the way."""
        self.places, self.blame = places, Counter[Storage]()
        self.clock = Clock(len(self.layout.profile.queues))
        self.starts, self.ends = [NEVER] * len(self.nodes), [NEVER] * len(self.nodes)
        self.queues: list[deque[int]] = [deque() for _ in self.layout.profile.queues]
        self.threads: list[_Thread] = []
        self.unpacking: Iterator[None] | None = None
        self.issued, self.issue_at, self.time, self.wake, self.busy = 0, FIRST_ISSUE, 0, 0, 0
        lanes = self._lanes()
        while self.issued < len(self.nodes) or any(self.queues):
            if self.time >= self.wake:
                self.wake = NEVER
                self._sequence()
            next(lanes)
            if self.unpacking:
                next(self.unpacking, None)
            self.time += 1
        times = zip(self.bookings, self.starts, self.ends, strict=True)
        return [replace(booking, start=start, end=end) for booking, start, end in times], self.blame

    def _is_past(self, time: int) -> bool:
        if time > self.time:
            self.wake = min(self.wake, time)
        return time <= self.time

    def _finish(self, number: int, end: int) -> None:
        self.ends[number] = end
        self.wake = min(self.wake, end)

    def _sequence(self) -> None:
        for queue in self.queues:
            if queue and self._is_past(self.ends[queue[0]]):
                queue.popleft()
        if self.issued < len(self.nodes) and self._is_past(self.issue_at):
            number, place = self.issued, self.bookings[self.issued].queue
            if place == Unit.SEQUENCER:
                if self._has_operands(number) and not (
                    self.nodes[number].mnemonic == "fence" and any(self.queues)
                ):
                    self.starts[number] = self.time
                    self.issued, self.issue_at = number + 1, self.time + self.costs[number].cycles
                    self._finish(number, self.issue_at)
            elif len(self.queues[place]) < self.layout.profile.queue_depth:
                self.queues[place].append(number)
                self.issued, self.issue_at = number + 1, self.time + ISSUE
                self.wake = min(self.wake, self.issue_at)
        for queue in self.queues:
            if queue and self.ends[queue[0]] == NEVER and self._has_operands(queue[0]):
                self._start(queue[0])

    def _has_operands(self, number: int) -> bool:
        return all(self._is_past(self.ends[other]) for other in self.before[number])

    def _start(self, number: int) -> None:
        node, cost, first = self.nodes[number], self.costs[number], self.starts[number] == NEVER
        self.starts[number] = min(self.starts[number], self.time)
        if first and node.message:
            self.wake = self.time + 1
        previous = self.sponge_before.get(number)
        opens = bool(node.message) and (previous is None or self.nodes[previous].message is not node.message)
        if cost.unit == Unit.LANES:
            if first:
                self.threads.append(
                    _Thread(number, self._passes(number), cost.passes > 1, self.time + LANE_START)
                )
        elif opens:
            # Rejection sampling frees the sponge only when it ends; until then the new message just waits.
            if previous is None or (
                self.starts[previous] < NEVER
                and (self.ends[previous] < NEVER or not self.costs[previous].rejects)
            ):
                self._finish(number, max(self.time, self.clock.run(node, cost, self.starts[number], True)))
        elif first:
            start = (
                max(self.time, self.clock.output_ready)
                if node.message and cost.unit != Unit.ABSORB
                else self.time
            )
            end = self.clock.run(node, cost, start, False)
            if cost.unit == Unit.UNPACK and "d" in node.operands:
                self.unpacking = self._unpack(number, start + UNPACK_OVERHEAD, end)
            else:
                self._finish(number, end)

    def _passes(self, number: int) -> deque[list[Step]]:
        node, cost, shape = (
            self.nodes[number],
            self.costs[number],
            (self.layout.rows, self.layout.profile.banks),
        )
        slots = {name: self.places[slot] for name, slot in node.slots()}
        if cost.passes == 1:
            target = slots.pop("d") if len(slots) > 1 else next(iter(slots.values()))
            return deque([_elementwise(target, tuple(slots.values()), *shape)[: cost.steps]])
        route = [slots["a"], *(slots["dc"[left % 2]] for left in reversed(range(cost.passes)))]
        return deque(_layer(a, b, node.mnemonic == "intt", *shape) for a, b in pairwise(route))

    def _lanes(self) -> Iterator[None]:
        """Sets `busy` in each cycle."""
        writes, thread = deque([0] * LANE_DRAIN), None
        pending: tuple[int, ...] = ()
        while True:
            busy, landing = writes.popleft(), 0
            if not pending and not (thread and thread.transforming and thread.ready <= self.time):
                ready = [other for other in self.threads if other.ready <= self.time]
                thread = (
                    max(ready, key=lambda other: (other.transforming, other is thread)) if ready else None
                )
            if thread:
                reads, written = thread.passes[0][thread.step]
                left = []
                for ram in pending or reads:
                    if busy >> ram & 1:
                        left.append(ram)
                    busy |= 1 << ram
                if pending := tuple(left):
                    self.blame.update(slot for _, slot in self.nodes[thread.number].slots())
                else:
                    landing = written
                    self._stepped(thread)
            writes.append(landing)
            self.busy = busy
            yield

    def _stepped(self, thread: _Thread) -> None:
        thread.step += 1
        if thread.step == len(thread.passes[0]):
            thread.passes.popleft()
            thread.step, thread.ready = 0, self.time + LANE_DRAIN + 1
            if not thread.passes:
                self._finish(thread.number, thread.ready + HANDOVER)
                self.threads.remove(thread)
                thread.ready = NEVER

    def _unpack(self, number: int, start: int, end: int) -> Iterator[None]:
        """Rows come at an even pace, and two can wait for their RAM before that stops."""
        slot, rows = self.nodes[number].operands["d"], self.layout.rows
        pace, due = (end - HANDOVER - start) / rows, float(start)
        for ram in _rams(self.places[slot], rows, self.layout.profile.banks):
            due = max(due + pace, self.time - pace)
            while self.time < due or self.busy >> ram & 1:
                self.blame[slot] += self.time >= due + pace
                yield
            yield
        if self.costs[number].rejects:
            self.clock.sponge_free = self.time
        self.unpacking = None
        self._finish(number, self.time)

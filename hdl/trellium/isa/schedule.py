"""Orders a block's instructions for a profile's units."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from random import Random

from .graph import Dependencies, Node, Region, Slot, Storage
from .profile import Profile
from .rings import RingLayout
from .table import ProgramError, Unit
from .timing import Clock, cost_of

# How far ahead a more urgent instruction may be booked.
PATIENCES = (12, 60, 150, 300)
# An instruction fits into a gap if this much of it does.
FIT = 0.4
# Orders tried for a block, times its instructions.
SEARCH_EFFORT = 2000
SEED_WORDS = 8
# A check holds up all that follows it, so it is placed well after its flag should be known.
CHECK_SLACK = 150
# Work that a branch waits for goes ahead of work that the branch may throw away.
BRANCH_URGENCY = 500


@dataclass(frozen=True)
class Booking:
    node: Node
    queue: int
    start: int
    end: int


@dataclass(frozen=True)
class Budget:
    """How much an order may keep alive before it falls back on the source's order."""

    slots: int
    words: int


class Scheduler:
    """List scheduling against `timing.Clock`, with a seeded search over the priorities.

    `earlier` and `later` are the storage that other blocks use. The sponge holds one message at a time, so a
    message waits for all those that any of its instructions depends on.
    """

    cost_of = staticmethod(cost_of)
    clock = Clock

    def __init__(
        self,
        nodes: list[Node],
        earlier: set[Storage],
        later: set[Storage],
        profile: Profile,
        layout: RingLayout | None,
    ) -> None:
        self.nodes, self.profile = nodes, profile
        self.costs = [self.cost_of(node, layout) for node in nodes]
        dependencies = Dependencies(nodes)
        self.before, self.after = dependencies.before, dependencies.after
        self.order = self._topological_order()
        self.members: dict[Storage, list[int]] = {}
        for number, node in enumerate(nodes):
            if node.message:
                self.members.setdefault(node.message, []).append(number)
        self.gates = self._message_gates(earlier, later)
        self.held = [
            [s for s in dict.fromkeys(node.reads() + node.writes()) if isinstance(s, Slot | Region)]
            for node in nodes
        ]
        self.uses = Counter(storage for held in self.held for storage in held) + Counter(earlier | later)
        self.carried = [s for s in earlier & later.union(*self.held) if isinstance(s, Slot | Region)]

    def _topological_order(self) -> list[int]:
        waiting = [len(earlier) for earlier in self.before]
        order = [number for number, count in enumerate(waiting) if count == 0]
        for number in order:
            for later in self.after[number]:
                waiting[later] -= 1
                if waiting[later] == 0:
                    order.append(later)
        return order

    def _message_gates(self, entering: set[Storage], leaving: set[Storage]) -> dict[int, set[int]]:
        """For each message's first instruction, the last instructions of the messages that must be over."""
        ancestors: list[set[Storage]] = [set() for _ in self.nodes]
        for number in self.order:
            for earlier in self.before[number]:
                ancestors[number] |= ancestors[earlier]
            if message := self.nodes[number].message:
                ancestors[number].add(message)
        gates = {}
        for message, members in self.members.items():
            first = ancestors[members[-1]] | self.members.keys() & entering
            others = (set(self.members) if message in leaving else first) - {message}
            gates[members[0]] = {self.members[other][-1] for other in others}
        return gates

    def propose(self, budget: Budget, variant: int) -> list[Booking]:
        """Starts from one of a few rules, and keeps each random change that is no slower."""
        rules = list(self._rules())
        priorities, patience = rules[variant % len(rules)], PATIENCES[variant % len(PATIENCES)]
        best, random, count = (
            self._list_schedule(priorities, patience, budget),
            Random(variant),
            len(self.nodes),
        )
        for _ in range(min(SEARCH_EFFORT // max(count, 1), 2 * count)):
            # An instruction moves up only with all that it needs, and down with all that needs it.
            amount = random.choice((-1, 1)) * random.choice((0.03, 0.1, 0.3)) * finish(best)
            moved = self._closure(random.randrange(count), self.before if amount > 0 else self.after)
            changed = [priority + amount * (number in moved) for number, priority in enumerate(priorities)]
            bookings = self._list_schedule(changed, patience, budget)
            if expense(bookings) <= expense(best):
                priorities, best = changed, bookings
        return best

    def _closure(self, start: int, edges: Sequence[Iterable[int]]) -> set[int]:
        found, waiting = {start}, [start]
        while waiting:
            new = set(edges[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def _rules(self) -> Iterator[list[float]]:
        """The longest path to the end keeps every unit fed, but finishes all results at once and late. So it
        is also tried with more and more regard for the order in which the source first needs each result."""
        paths = [0.0] * len(self.nodes)
        for number in reversed(self.order):
            later = max((paths[other] for other in self.after[number]), default=0)
            paths[number] = (
                self.costs[number].cycles + BRANCH_URGENCY * (self.nodes[number].mnemonic == "branch") + later
            )
        # A seed takes next to no time to load, and the sponge has nothing to do without it.
        for number, (cost, before) in enumerate(zip(self.costs, self.before, strict=True)):
            if cost.unit == Unit.DMA and cost.words <= SEED_WORDS and not before:
                paths[number] += max(paths)

        # Each instruction is due when the lanes, working in the source's order, would come to need it.
        work = accumulate(cost.steps * cost.passes for cost in self.costs)
        due = [
            time if cost.unit == Unit.LANES or not after else inf
            for time, cost, after in zip(work, self.costs, self.after, strict=True)
        ]
        for number in reversed(self.order):
            due[number] = min([due[number], *(due[other] for other in self.after[number])])
        for weight in (0.5, 0, 4, 0.25, 1):
            yield [path - weight * time for path, time in zip(paths, due, strict=True)]

    def _list_schedule(self, priorities: list[float], patience: int, budget: Budget) -> list[Booking]:
        nodes, costs, clock = self.nodes, self.costs, self.clock(len(self.profile.queues))
        waiting = [len(earlier) for earlier in self.before]
        ready = [number for number, count in enumerate(waiting) if count == 0]
        operands_at = [0] * len(nodes)
        memory = _Memory(self.uses, budget, self.carried)
        booked: set[int] = set()
        bookings: list[Booking] = []
        open_message = None
        while len(bookings) < len(nodes):
            possible = [
                n for n in ready if n not in self.gates or (not open_message and self.gates[n] <= booked)
            ]
            if not possible:
                raise ProgramError("two hashes each need the other's output, and there is one sponge")
            affordable = [n for n in possible if memory.affords(self.held[n])] or [min(possible)]
            starts = {
                n: max(operands_at[n], clock.earliest(nodes[n], costs[n], n in self.gates))
                for n in affordable
            }
            number = self._choose(starts, priorities, patience)
            node, queue = nodes[number], clock.queue_for(costs[number])
            end = clock.run(node, costs[number], starts[number], number in self.gates)
            bookings.append(Booking(node, queue, starts[number], end))
            booked.add(number)
            ready.remove(number)
            memory.run(self.held[number])
            if node.message:
                open_message = None if number == self.members[node.message][-1] else node.message
            for later in self.after[number]:
                # The sponge passes data on as it comes, which `Clock` accounts for.
                if not (
                    node.message
                    and nodes[later].message is node.message
                    and node.operation.unit == Unit.ABSORB
                ):
                    operands_at[later] = max(
                        operands_at[later], end + CHECK_SLACK * (nodes[later].mnemonic == "check")
                    )
                waiting[later] -= 1
                if waiting[later] == 0:
                    ready.append(later)
        return self._by_time(bookings) if budget.slots else bookings

    def _choose(self, starts: dict[int, int], priorities: list[float], patience: int) -> int:
        """The most urgent instruction that can start soon, unless another fits on its unit before it."""
        nodes, costs = self.nodes, self.costs

        def urgency(number: int) -> tuple[bool, float]:
            # Whoever reads an open message holds up every later one.
            return bool(nodes[number].message) and number not in self.gates, priorities[number]

        soon = min(starts.values()) + patience
        best = max((number for number in starts if starts[number] <= soon), key=urgency)
        unit = costs[best].unit
        fitting = (
            n
            for n in starts
            if costs[n].unit == unit != Unit.ABSORB and starts[n] + costs[n].cycles * FIT <= starts[best]
        )
        return max(fitting, key=urgency, default=best)

    def _by_time(self, bookings: list[Booking]) -> list[Booking]:
        """Booking looks ahead, and the sequencer cannot. Each queue and the sponge keep their own order."""
        numbers = {node: number for number, node in enumerate(self.nodes)}
        times: dict[object, int] = {}
        for booking in bookings:
            lines = [("queue", booking.queue), *(["sponge"] if booking.node.message else [])]
            earlier = [*lines, *(self.nodes[other] for other in self.before[numbers[booking.node]])]
            time = max(booking.start, *(times.get(other, 0) for other in earlier))
            times |= dict.fromkeys([booking.node, *lines], time)
        return sorted(bookings, key=lambda booking: times[booking.node])


def finish(bookings: list[Booking]) -> int:
    return max((booking.end for booking in bookings), default=0)


def expense(bookings: list[Booking]) -> float:
    """An attempt mostly ends at one of its branches, so their times count as well as the last one's."""
    return (
        finish(bookings) + sum(booking.end for booking in bookings if booking.node.mnemonic == "branch") / 2
    )


class _Memory:
    """What is alive at this point of an order."""

    def __init__(self, uses: Counter[Storage], budget: Budget, carried: list[Slot | Region]) -> None:
        self.left = uses + Counter(carried)
        self.alive: set[Storage] = set()
        self.slots, self.words = budget.slots, budget.words
        self.run(carried)

    def affords(self, held: list[Slot | Region]) -> bool:
        if self.slots > 2 and self.words > 1024:
            return True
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

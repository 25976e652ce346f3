"""Order and placement for the parallel core. The search is seeded, so a program always builds the same."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from math import inf
from typing import Any

import numpy

from ..graph import Block, Region, Slot, Storage
from ..profile import Profile
from ..rings import RingLayout
from ..table import STREAM_BYTES, Unit
from . import dispatch
from .allocate import NoRoom, lifetimes, most_alive, place_regions, place_slots
from .banks import LIFE, choose_kinds
from .constraints import Budget, Constraints
from .dispatch import NODE, VALUE, Lists, Problem
from .draft import Booking, Draft
from .machine import LANE_DRAIN, LANE_START, new_machine
from .rehearsal import ENTRY, Script
from .work import SPONGE_OUT, TICKS, WORK, work_of

# The shares of memory that an order may fill by running ahead. Where none fits, it keeps the source's order.
AMBITIONS = (0.92, 0.8, 0.5)
# A wipe of so many rows is over before the CPU can start another program.
SHORT_WIPE = 256
SPARE_SLOTS = 4
# How many cycles are run to choose a block's order, and the program's banks; and the most trials for each
# node.
ORDER_EFFORT, BANK_EFFORT, MOST_TRIALS = 8_000_000, 3_000_000, 60
# Work that a branch waits for goes ahead of work that the branch may throw away.
BRANCH_URGENCY = 500
# A seed takes next to no time to load, and the sponge has nothing to do without it.
SEED_WORDS, SEED_URGENCY = 8, 200


def _records(dtype: numpy.dtype, rows: list[dict[str, Any]]) -> Any:
    return numpy.array([tuple(row.get(name, 0) for name in dtype.names or ()) for row in rows], dtype)


def _alone(work: Any) -> float:
    """About how long an instruction takes with the core to itself."""
    if work["steps"]:
        return LANE_START + work["passes"] * (work["steps"] + LANE_DRAIN)
    flowing = max(work["taken"], work["given"] * max(work["pace"] / TICKS, 1))
    return work["lead"] + work["latency"] + flowing + work["tail"] + 24 * (work["end"] != 0)


class ParallelSearch:
    def __init__(self, blocks: list[Block], profile: Profile, layout: RingLayout | None) -> None:
        self.blocks, self.profile, self.layout = blocks, profile, layout
        self.constraints = Constraints.of(blocks)
        self.machine = new_machine(profile, layout)
        used = dict.fromkeys(
            s for block in blocks for node in block.nodes for s in node.reads() + node.writes()
        )
        self.slots = [storage for storage in used if isinstance(storage, Slot)]
        self.numbers: dict[Storage, int] = {s: k for k, s in enumerate(dict.fromkeys([*self.slots, *used]))}

    def best(self) -> Draft:
        words = self.profile.scratch_bytes // STREAM_BYTES
        for ambition in AMBITIONS:
            budget = Budget(int(ambition * self.slot_limit), int(ambition * words))
            with suppress(NoRoom):
                return self._place([self._order(block, budget) for block in self.constraints])
        return self._place([self._source_order(block) for block in self.constraints])

    @cached_property
    def slot_limit(self) -> int:
        """A wipe takes as long as the next power of two of the slots in use, and the next program may
        wait."""
        if self.layout is None:
            return 0
        needed = most_alive(lifetimes(Draft.unordered(self.blocks)))
        unnoticed = SHORT_WIPE * 2 * self.profile.banks // self.layout.rows
        return min(1 << max(needed + SPARE_SLOTS, unnoticed - 1).bit_length(), self.layout.slots)

    @cached_property
    def _works(self) -> dict[Constraints, Any]:
        def works(block: Constraints) -> Any:
            rows = [work_of(node, self.profile, self.numbers.__getitem__) for node in block.nodes]
            for number, row in enumerate(rows):
                row |= {"opens": number in block.gates, "weight": block.weights.get(number, 0)}
            return _records(WORK, rows)

        return {block: works(block) for block in self.constraints}

    def _resumed(self, block: Constraints) -> int:
        firsts = self._works[block][list(block.gates)]
        return next((int(work["message"]) for work in firsts if work["source"] == SPONGE_OUT), -1)

    def _source_order(self, block: Constraints) -> list[tuple[int, int]]:
        """An order is each node's number and its queue."""
        return [(number, int(self._works[block][number]["unit"])) for number in block.source_order]

    def _order(self, block: Constraints, budget: Budget) -> list[tuple[int, int]]:
        if not block.nodes:
            return []
        problem = self._problem(block, budget)
        results = dispatch.search(problem, *self.machine, ORDER_EFFORT, MOST_TRIALS * len(block.nodes))
        if results["turn"].min() < 0:
            return self._source_order(block)
        return [(int(number), int(results["queue"][number])) for number in numpy.argsort(results["turn"])]

    def _problem(self, block: Constraints, budget: Budget) -> Problem:
        works = self._works[block]
        # Each instruction is due when the lanes, working in the source's order, would come to need it.
        times = accumulate(int(work["steps"] * work["passes"]) for work in works)
        due = [
            t if w["steps"] or not after else inf
            for t, w, after in zip(times, works, block.after, strict=True)
        ]
        for number in reversed(block.source_order):
            due[number] = min([due[number], *(due[other] for other in block.after[number])])
        gated: list[list[int]] = [[] for _ in works]
        nodes: list[dict[str, Any]] = [{} for _ in works]
        for rank, number in enumerate(block.source_order):
            work, gates = works[number], block.gates.get(number, set())
            for gate in gates:
                gated[gate].append(number)
            seed = work["unit"] == Unit.DMA and work["given"] <= SEED_WORDS and not block.before[number]
            nodes[number] = {
                "rank": rank,
                "before": len(block.before[number]),
                "gates": len(gates),
                "pinned": block.nodes[number].message in block.pinned,
                "cycles": _alone(work) + BRANCH_URGENCY * (number in block.weights) + SEED_URGENCY * seed,
                "due": due[number],
            }

        uses: Counter[Storage] = Counter(storage for held in block.held for storage in held) + Counter(
            block.lasting
        )
        rooms = [
            {
                "slots": isinstance(storage, Slot),
                "words": storage.words if isinstance(storage, Region) else 0,
                "uses": uses[storage],
                "alive": storage in block.carried,
            }
            for storage in self.numbers
        ]
        values = _records(VALUE, rooms)
        return Problem(
            works,
            _records(NODE, nodes),
            Lists.of(block.after),
            Lists.of(gated),
            Lists.of([[self.numbers[storage] for storage in held] for held in block.held]),
            values,
            numpy.array(block.source_order, numpy.int32),
            budget.slots - int(values["slots"] @ values["alive"]),
            budget.words - int(values["words"] @ values["alive"]),
            self._resumed(block),
        )

    def _script(self, orders: list[list[tuple[int, int]]]) -> Script:
        entries: list[dict[str, Any]] = []
        after, latest = [], dict[int, int]()
        for block, order in zip(self.constraints, orders, strict=True):
            places = {number: place for place, (number, _) in enumerate(order, len(entries))}
            for number, queue in order:
                queue %= len(self.profile.runners) + 1
                if queue in latest:
                    entries[latest[queue]]["following"] = len(entries)
                latest[queue] = len(entries)
                entries.append({"queue": queue, "before": len(block.before[number])})
                after.append([places[later] for later in block.after[number]])
        works = [
            self._works[b][[n for n, _ in order]] for b, order in zip(self.constraints, orders, strict=True)
        ]
        return Script(
            numpy.concatenate(works, dtype=WORK),
            _records(ENTRY, entries),
            Lists.of(after),
            numpy.cumsum([len(order) for order in orders]),
            numpy.array([self._resumed(block) for block in self.constraints]),
            self.profile.queue_depth,
        )

    def _draft(self, orders: list[list[tuple[int, int]]], script: Script) -> Draft:
        entries = iter(script.entries)
        return Draft.of(
            self.blocks,
            [
                [
                    Booking(block.nodes[n], queue, int(e["start"]), int(e["end"]))
                    for (n, queue), e in zip(order, entries, strict=False)
                ]
                for block, order in zip(self.constraints, orders, strict=True)
            ],
        )

    def _place(self, orders: list[list[tuple[int, int]]]) -> Draft:
        script = self._script(orders)
        draft = self._draft(orders, script)
        lives = lifetimes(draft)
        place_regions(lives, self.profile.scratch_bytes)
        if self.layout:
            place_slots(lives, self.layout)
        room = max(self.slot_limit, most_alive(lives) + 2 * self.profile.banks - 1) // (
            2 * self.profile.banks
        )
        closing = {node for block in self.blocks for node in block.closing}
        places = list(accumulate((booking.node not in closing for booking in draft.bookings), initial=0))
        spans = [{"first": places[lives[s].first], "last": places[lives[s].last + 1] - 1} for s in self.slots]
        kinds = choose_kinds(script, *self.machine, _records(LIFE, spans), max(room, 2), BANK_EFFORT)

        draft = self._draft(orders, script)
        lives = lifetimes(draft)
        placed = place_regions(lives, self.profile.scratch_bytes)
        if self.layout:
            placed |= place_slots(
                lives, self.layout, dict(zip(self.slots, map(int, kinds), strict=True)), self.slot_limit
            )
        return replace(draft, places=placed)

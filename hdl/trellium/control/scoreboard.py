"""The units' queues, and the scoreboard that holds an instruction back for those it depends on."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import Profile
from ..isa.rules import SLOTS
from ..isa.table import FLAG, Option, Unit
from ..job import INSTRUCTION, WINDOW, WORD_COUNT_BITS, Job
from ..pipeline import any_of, pick, wire
from .decoder import footprint_layout, singles


def work_layout(profile: Profile) -> data.StructLayout:
    window = {"window": WINDOW} if Option.WINDOWS in profile.options else {}
    return data.StructLayout({"instruction": INSTRUCTION, "words": WORD_COUNT_BITS} | window)


def _clash(new: Any, old: Any) -> Value:
    return new.used & old.used & (new.written | old.written)


def conflict(profile: Profile, new: Any, old: Any, unit: Unit) -> Value:
    """Whether two footprints meet where either writes. `old` is of an instruction of `unit`, and what no
    such instruction can touch costs no comparator."""
    operations = [operation for operation in profile.operations if operation.unit == unit]
    touched = {name for operation in operations for name in operation.reads + operation.writes}
    written = {name for operation in operations for name in operation.writes}
    ever_written = {name for operation in profile.operations for name in operation.writes}
    cases = [
        _clash(mine.use, theirs.use) & (mine.slot == theirs.slot)
        for my_name, mine in zip(SLOTS, new.slots, strict=True)
        for their_name, theirs in zip(SLOTS, old.slots, strict=True)
        if their_name in touched and (my_name in ever_written or their_name in written)
    ]
    if "scratch" in touched:
        overlap = (new.scratch.start < old.scratch.end) & (old.scratch.start < new.scratch.end)
        cases.append(_clash(new.scratch.use, old.scratch.use) & overlap)
    for name, mine, theirs in zip(singles(profile), new.singles, old.singles, strict=False):
        if name in touched:
            cases.append(_clash(mine, theirs) & (new.channel == old.channel if name == "sponge" else 1))
    if any(FLAG in operation.operands for operation in operations):
        # Two that set a flag may do so in either order. Verilator 5.006 gets a & b & ~(c & d) wrong.
        flags = list(zip(new.singles, old.singles, strict=True))[len(singles(profile)) :]
        cases += [(mine.used & theirs.used) > (mine.written & theirs.written) for mine, theirs in flags]
    return any_of(cases)


@dataclass
class Entry:
    """A queue's record of one unfinished instruction. `waits` has a bit for each entry of every queue."""

    queue: int
    valid: Signal
    footprint: Any
    waits: Signal
    retiring: Signal


class Scoreboard(wiring.Component):
    """Each unit runs its own queue in order. An instruction also waits for every earlier one in another queue
    that writes what it uses, or uses what it writes, and for nothing else.

    `push` has at most one bit set, for a queue with `room`, and not in two cycles running. `blocked` says,
    a cycle late, whether `footprint` meets any unfinished instruction.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile, self.depth, queues = profile, profile.queue_depth, len(profile.queues)
        footprint, work = footprint_layout(profile), work_layout(profile)
        self.units = [unit for unit, _ in profile.runners]
        self.entries = [
            Entry(
                queue,
                Signal(name=f"valid{queue}_{place}"),
                Signal(footprint, name=f"footprint{queue}_{place}", reset_less=True),
                Signal(queues * self.depth, name=f"waits{queue}_{place}"),
                Signal(name=f"retiring{queue}_{place}"),
            )
            for queue in range(queues)
            for place in range(self.depth)
        ]
        self.heads = [Signal(range(self.depth), name=f"head{queue}") for queue in range(queues)]
        self.tails = [Signal(range(self.depth), name=f"tail{queue}") for queue in range(queues)]
        self.stages = [
            [
                (Signal(name=f"filled{queue}"), Signal(work, name=f"work{queue}", reset_less=True))
                for _ in range(self.depth)
            ]
            for queue in range(queues)
        ]
        super().__init__(
            {
                "footprint": In(footprint),
                "work": In(work),
                "push": In(queues),
                "room": Out(queues),
                "empty": Out(queues),
                "blocked": Out(1),
                "jobs": Out(Job()).array(queues),
            }
            | ({"windows": Out(WINDOW).array(queues)} if Option.WINDOWS in profile.options else {})
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        staying = wire(m, Cat(entry.valid & ~entry.retiring for entry in self.entries), "staying")
        meets = Cat(
            conflict(self.profile, self.footprint, e.footprint, self.units[e.queue]) for e in self.entries
        )
        conflicts = wire(m, meets, "conflicts")
        m.d.sync += self.blocked.eq((conflicts & staying).any())

        for queue, (job, head, tail) in enumerate(zip(self.jobs, self.heads, self.tails, strict=True)):
            entries = [entry for entry in self.entries if entry.queue == queue]
            others = sum(1 << number for number, entry in enumerate(self.entries) if entry.queue != queue)
            for place, entry in enumerate(entries):
                pushing = self.push[queue] & (tail == place)
                m.d.comb += entry.retiring.eq(job.done & (head == place))
                m.d.sync += [
                    entry.valid.eq(pushing | (entry.valid & ~entry.retiring)),
                    entry.waits.eq(Mux(entry.valid, entry.waits, conflicts) & staying & others),
                ]
                # An empty entry follows the input, so that `push` has few registers to reach.
                with m.If(~entry.valid):
                    m.d.sync += entry.footprint.eq(self.footprint)
            for pointer, moves in ((tail, self.push[queue]), (head, job.done)):
                with m.If(moves):
                    m.d.sync += pointer.eq(Mux(pointer == self.depth - 1, 0, pointer + 1))

            # The instructions themselves slide down a chain of registers, which needs no multiplexer.
            stages = self.stages[queue]
            opening: Value = job.done
            for (filled, work), (next_filled, next_work) in zip(
                stages, [*stages[1:], (self.push[queue], self.work)], strict=True
            ):
                opening = wire(m, opening | ~filled, "opening")
                with m.If(opening):
                    m.d.sync += [filled.eq(next_filled), work.eq(next_work)]
            filled, work = stages[0]
            valid = Cat(entry.valid for entry in entries)
            waiting = pick([entry.waits.any() for entry in entries], head)
            m.d.sync += job.run.eq(filled & ~waiting & ~job.done)
            m.d.comb += [
                job.instruction.eq(work.instruction),
                job.words.eq(work.words),
                self.room[queue].eq(~valid.all()),
                self.empty[queue].eq(~valid.any()),
            ]
            if Option.WINDOWS in self.profile.options:
                m.d.comb += self.windows[queue].eq(work.window)
        return m

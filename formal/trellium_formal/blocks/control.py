"""The scoreboard, the decoder's footprints, and the life of an operation."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from trellium.control.decoder import Decoder, footprint_layout, stream_words
from trellium.control.registers import SETTLE_CYCLES, Registers
from trellium.control.scoreboard import Scoreboard, conflict
from trellium.isa.profile import PARALLEL_PROFILES
from trellium.isa.table import ADDRESS, FLAG, REGISTER, D, Option, Unit
from trellium.job import is_one_of
from trellium.pipeline import any_of, gate, pick, wire

from ..effects import RESOURCES, effects
from ..harness import Inside, ProfileHarness
from ..jobs import job_contract
from ..proof import Proof


class Footprints(ProfileHarness):
    """Any two instructions that use one thing, where either writes it, conflict; unless both set a flag."""

    effort = 15

    def state(self, m: Module) -> None:
        places = {"slot": self.free(D.width), "word": self.free(ADDRESS.width), "flag": self.free(FLAG.width)}
        places |= {"channel": self.free(), "register": self.free(REGISTER.width)}
        old, new = decoders = [Decoder(self.profile) for _ in range(2)]
        uses = []
        for decoder in decoders:
            self.add(decoder)
            i = decoder.instruction
            m.d.comb += decoder.words.eq(stream_words(self.profile, i, decoder.context.log_n))
            self.assume(~decoder.bad)
            each = [
                (is_one_of(i, op.mnemonic), effects(op, i, decoder.words, **places))
                for op in self.profile.operations
            ]
            uses.append(
                {
                    name: [
                        wire(m, any_of(chosen & effect[name][k] for chosen, effect in each)) for k in range(2)
                    ]
                    for name in RESOURCES
                }
            )
            self.check("an instruction has one queue at most", sum(decoder.queue) <= 1)
        for (unit, _), chosen in zip(self.profile.runners, old.queue, strict=True):
            for name in RESOURCES:
                (old_reads, old_writes), (new_reads, new_writes) = (use[name] for use in uses)
                both_write = old_writes & new_writes & (name != "flag")
                with m.If(chosen & (both_write | (old_writes & new_reads) | (old_reads & new_writes))):
                    self.check(
                        f"a shared {name} is a conflict",
                        conflict(self.profile, new.footprint, old.footprint, unit),
                    )
        self.cover(
            "two transforms side by side",
            old.queue[Unit.LANES]
            & new.queue[Unit.LANES]
            & ~conflict(self.profile, new.footprint, old.footprint, Unit.LANES),
        )


class Scoreboarding(ProfileHarness):
    """Of any two instructions that conflict, the later does not run until the earlier is done. Each unit gets
    its own instructions whole and in order, as the job's contract says."""

    effort = 30
    incremental = False

    def state(self, m: Module) -> None:
        self.add(dut := Scoreboard(self.profile))
        self.dut, depth = dut, dut.depth
        self.narrow_search(Value.cast(dut.work) < 4, Value.cast(dut.footprint) < 4)
        self.assume(sum(dut.push) <= 1, (dut.push & ~dut.room) == 0)
        for queue, job in enumerate(dut.jobs):
            self.assume(~job.done | job.run)
            self.check("a job keeps its contract", job_contract(self, job))
            head, stages = dut.heads[queue], dut.stages[queue]
            count = sum(filled for filled, _ in stages)
            for place, entry in enumerate(self._entries(queue)):
                self.check("a queue's entries", entry.valid == (self._turn(head, place) < count))
            self.check(
                "a queue's ends",
                head < depth,
                dut.tails[queue] == (head + count) % depth,
                ~job.run | stages[0][0],
            )
            self.check("a queue says if it is empty", dut.empty[queue] == (count == 0))
            window = [dut.windows[queue]] if Option.WINDOWS in self.profile.options else []
            running = Cat(job.instruction, job.words, *window)
            held = [(filled, Value.cast(work)) for filled, work in stages]
            self.conserves(len(running), depth, (dut.push[queue], dut.work), held, (job.done, running))

        earlier, later = self._follow(), self._follow()
        footprint = Signal(footprint_layout(self.profile))
        with m.If(earlier.starts):
            m.d.sync += footprint.eq(dut.footprint)
        meets = any_of(
            earlier.entry[number] & conflict(self.profile, dut.footprint, footprint, dut.units[entry.queue])
            for number, entry in enumerate(dut.entries)
        )
        self.assume(~later.starts | (meets & ~earlier.ends), ~earlier.starts | (later.entry == 0))
        self.check("the sequencer is told of a conflict", ~self.past(meets & ~earlier.ends) | dut.blocked)
        for number, entry in enumerate(dut.entries):
            own = [k for k, other in enumerate(dut.entries) if other.queue == entry.queue]
            head, place = dut.heads[entry.queue], own.index(number)
            with m.If(earlier.entry[number]):
                self.check("an entry keeps its footprint", entry.footprint == footprint)
            with m.If(later.entry[number] & (earlier.entry != 0)):
                self.check(
                    "dependent instructions never overlap", ~(dut.jobs[entry.queue].run & (head == place))
                )
                ahead = any_of(
                    earlier.entry[k] & (self._turn(head, own.index(k)) < self._turn(head, place)) for k in own
                )
                self.check("the later one waits", ahead | (entry.waits & earlier.entry).any())
        waits = any_of(gate(own, entry.waits) for own, entry in zip(later.entry, dut.entries, strict=True))
        self.cover("an instruction waits for another unit", (waits & earlier.entry).any())

    def _entries(self, queue: int) -> list[Any]:
        return [entry for entry in self.dut.entries if entry.queue == queue]

    def _turn(self, head: Value, place: int) -> Value:
        """How many are ahead of a place in its queue."""
        return pick([(place - start) % self.dut.depth for start in range(1 << len(head))], head)

    def _follow(self) -> Any:
        """Any one instruction, from its push until it is done. `entry` has a bit for where it is."""
        m, dut = self.m, self.dut
        entry = Signal(len(dut.entries))
        pushed = Cat(
            dut.push[e.queue] & (dut.tails[e.queue] == k % dut.depth) for k, e in enumerate(dut.entries)
        )
        done = Cat(
            dut.jobs[e.queue].done & (dut.heads[e.queue] == k % dut.depth) for k, e in enumerate(dut.entries)
        )
        starts, ends = self.free() & (entry == 0) & dut.push.any(), (entry & done).any()
        m.d.sync += entry.eq(Mux(starts, pushed, gate(~ends, entry)))
        self.check(
            "a followed instruction is in its entry",
            sum(entry) <= 1,
            (entry & ~Cat(e.valid for e in dut.entries)) == 0,
        )
        return SimpleNamespace(entry=entry, starts=starts, ends=ends)


class Lifecycle(ProfileHarness):
    """After a program or a reset, none runs until the memories have been clean for the settling time. Buffers
    hold still under a program."""

    reach = SETTLE_CYCLES + 8
    block: Any = Registers

    def state(self, m: Module) -> None:
        inside = self.add(dut := self.block(self.profile))
        owed = Signal(init=1)
        settled = Signal(range(SETTLE_CYCLES + 1))
        # A memory stays clean for as long as the wipe lasts.
        self.assume(~self.past(dut.clean & dut.wipe.active) | dut.clean | ~dut.wipe.active)
        m.d.sync += settled.eq(gate(dut.wipe.active & dut.clean & (settled != SETTLE_CYCLES), settled + 1))
        with m.If(dut.running):
            m.d.sync += owed.eq(1)
        with m.Elif(settled == SETTLE_CYCLES):
            m.d.sync += owed.eq(0)
        self.check("a program starts only on a wiped core", ~dut.running | self.past(dut.running | ~owed))
        self.check("a wipe follows each program", dut.wipe.active == (owed & ~dut.running))
        self.check(
            "the settling time",
            dut.age == settled,
            settled <= SETTLE_CYCLES,
            dut.wipe.active | (settled == 0),
        )
        self.check("only a clean core settles", (settled == 0) | dut.clean, ~dut.running | inside["busy"])
        self.cover("a program runs", dut.running)
        self.buffers(m, dut, inside)

    def buffers(self, m: Module, dut: Any, inside: Inside) -> None:
        with m.If(dut.running):
            self.check("buffers hold still", Cat(dut.buffers) == self.past(Cat(dut.buffers)))


def proofs() -> Iterator[Proof]:
    for name, profile in PARALLEL_PROFILES.items():
        yield Footprints(f"{name}-footprints", profile)
        yield Scoreboarding(f"{name}-scoreboard", profile)
        yield Lifecycle(f"{name}-lifecycle", profile)

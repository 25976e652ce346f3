"""The stepper: which step the lane is given in each cycle, and which word of the memory."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from trellium.folded.routines import IDLE, LANE_CONTROL, MAX_LAG, ROUTINES, Constant, Routine, Row, Slot, Test
from trellium.folded.stepper import WALKING, Stepper
from trellium.isa.profile import FOLDED_LOG_N
from trellium.isa.table import Accumulate, Map, Spread
from trellium.job import is_one_of
from trellium.pipeline import any_of, gate, one_hot_select, wire

from ..harness import Harness
from ..proof import Proof
from .instructions import is_legal_one_of
from .lane import REJECTING, lane_words

N = 1 << FOLDED_LOG_N
FAILING = (Test.REDUCED, Test.WITHIN, Test.INSIDE)


def _runs(i: Any, name: str) -> Value:
    if name in Map.__members__:
        return is_one_of(i, "decode", "sample") & (i.map == Map[name])
    if name.startswith("encode"):
        return is_one_of(i, "encode") & (i.centred == (name != "encode"))
    return is_one_of(i, name)


class Stepping(Harness):
    """For any legal instruction, every coefficient or butterfly j goes through its routine's steps once in
    each pass, j periods after the first, and each step has its own word. Nothing else is written.

    In a pass of a transform the slot that is read is not the one that is written. Any other instruction reads
    a row before it writes it, so its slots may be the same.
    """

    depth = 3
    reach = 16
    effort = 20

    def state(self, m: Module) -> None:
        inside = self.add(dut := Stepper())
        self.keep_rom(inside, "control_words")
        self.dut, i, narrow = dut, dut.instruction, dut.narrow
        job = Cat(i, narrow)
        runs = {name: wire(m, _runs(i, name)) for name in ROUTINES}
        self.assume(~dut.run | (is_legal_one_of(i, narrow, *WALKING) & self.since_reset(1)))
        self.assume(~self.past(dut.run) | (job == self.past(job)), ~self.past(dut.done) | ~dut.run)
        # The lane is in reset until it runs, and only two routines reject.
        self.assume(~dut.rejected | (self.past(dut.run) & any_of(runs[name] for name in REJECTING)))
        self.narrow_search(dut.run == self.since_reset(1), dut.moved)

        started, phase, layer = Signal(), Signal(3), Signal(3)
        self.turn = turn = Signal(FOLDED_LOG_N + 1)
        self.transform = transform = runs["ntt"] | runs["intt"]
        self.count, layers = wire(m, Mux(transform, N // 2, N)), Mux(transform, FOLDED_LOG_N - narrow, 1)

        def of_routine(function: Any) -> Value:
            return wire(m, one_hot_select((runs[name], function(x)) for name, x in ROUTINES.items()))

        period = of_routine(lambda routine: routine.period)
        turns = wire(m, self.count + of_routine(lambda x: MAX_LAG * (len(x.steps) > x.period)))
        field = of_routine(lambda x: any_of(phase == t for t, step in enumerate(x.steps) if "field" in step))
        moves = started & (~field | dut.moved)
        turn_ends = moves & (phase + 1 == period) & ~dut.rejected
        pass_ends = turn_ends & (turn + 1 == turns)
        m.d.sync += started.eq(1)
        with m.If(moves):
            m.d.sync += phase.eq(gate(phase + 1 != period, phase + 1))
        m.d.sync += [turn.eq(gate(~pass_ends, turn + turn_ends)), layer.eq(layer + pass_ends)]
        with m.If(~dut.run | dut.done):
            m.d.sync += [signal.eq(0) for signal in (started, phase, turn, layer)]

        # Counting back from the last layer, which writes d, the layers write c and d in turn.
        odd_from_last = (layers - 1 - layer)[0]
        self.slots = {
            Slot.SOURCE: wire(m, Mux(layer == 0, i.a, Mux(odd_from_last, i.d, i.c))),
            Slot.B: i.b,
            Slot.C: i.c,
            Slot.TARGET: wire(m, Mux(odd_from_last, i.c, i.d)),
        }
        self.layer = Mux(runs["intt"], layers - 1 - layer, layer)
        self.reading, self.reading_c = Signal(), Signal()
        self.without_c = i.accumulate == Accumulate.NONE
        with m.If(self.past(self.reading)):
            absent = self.past(self.reading_c & self.without_c)
            self.check("only an unused c is absent", dut.absent == absent)
        with m.If(started):
            self.check("it is done after the last pass", dut.done == (pass_ends & (layer + 1 == layers)))
            self.check("a field's step waits", dut.field == field)
            self.check(
                "a layer has two slots", ~transform | (self.slots[Slot.SOURCE] != self.slots[Slot.TARGET])
            )
            self.check("the counts", phase < period, turn < turns, layer < layers, self.past(dut.run))
            for name, routine in ROUTINES.items():
                for number, word in enumerate(lane_words(name)[: routine.period]):
                    with m.If(runs[name] & (phase == number)):
                        self.check(f"a control word of {name}", dut.control == LANE_CONTROL.const(word))
                        self._step(name, routine, number)
        with m.Elif(self.since_reset(1)):
            idle = LANE_CONTROL.const(lane_words("ntt")[IDLE])
            self.check("it is idle", dut.control == idle, ~dut.write, ~dut.done, ~dut.field)
        self.check("the progress", dut.index == turn, inside["passes"] == layer)
        self.check("the progress", inside["step"] == Mux(started, phase, IDLE))
        self.check("the progress", started | (Cat(phase, turn, layer) == 0))
        self.check("the progress", started | self.past(dut.done) | ~inside["wrote"])
        self.cover("a butterfly is written", dut.write & runs["ntt"] & (dut.address[:8] == 1))

    def _row(self, kind: Row, j: Value) -> Value:
        spread, odd = self.dut.instruction.spread, int(kind == Row.ODD)
        doubled = Mux(self.dut.narrow, (j >> 1) * 4 + 2 * odd + j[0], 2 * j + odd)
        return {
            Row.SAME: j,
            Row.SWAPPED: j ^ 1,
            Row.SPREAD: Mux(spread == Spread.NONE, j, Cat(spread == Spread.ODD, j[1:])),
            Row.UPPER: j + N // 2,
        }.get(kind, doubled)

    def _step(self, name: str, routine: Routine, phase: int) -> None:
        """The steps of all the coefficients that are in this phase."""
        m, dut, writes = self.m, self.dut, Const(0)
        for time, step in enumerate(routine.steps):
            lag, own_phase = divmod(time - ("constant" in step), routine.period)
            if step.get("constant") == Constant.TWIDDLE and own_phase == phase:
                self.check(f"a twiddle of {name}", dut.index == self.turn - lag, dut.layer == self.layer)
            lag, own_phase = divmod(time, routine.period)
            if own_phase != phase or not step.keys() & {"slot", "test"}:
                continue
            j, real = (self.turn - lag)[:FOLDED_LOG_N], (self.turn >= lag) & (self.turn < self.count + lag)
            if step.get("test") in FAILING:
                self.check(f"{name} fails only for a coefficient", dut.real == real)
            if "slot" not in step:
                continue
            row = self._row(step["row"], j)
            with m.If(real):
                unused = self.without_c & (step["slot"] == Slot.C) & (name != "hint")
                self.check(
                    f"an address of {name}", unused | (dut.address == self.slots[step["slot"]] * N + row)
                )
                if "write" in step:
                    writes = real & ~dut.rejected
                    continue
                m.d.comb += [self.reading.eq(1), self.reading_c.eq(step["slot"] == Slot.C)]
                for late in (t for t, other in enumerate(routine.steps) if "write" in other):
                    early = j * routine.period + time < row * routine.period + late
                    self.check(f"{name} reads a row before it writes it", early | self.transform)
        self.check(f"a write of {name}", dut.write == writes)


def proofs() -> Iterator[Proof]:
    yield Stepping("folded-stepper")

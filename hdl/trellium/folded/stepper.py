"""Walks the folded lane through an instruction's routine, and says which word each step reads or writes."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import FOLDED_LOG_N, TINY
from ..isa.table import Accumulate, Spread, Unit
from ..job import INSTRUCTION, is_one_of
from ..pipeline import one_hot_select, wire
from .memory import ADDRESS_BITS
from .ram import look_up
from .routines import CONTROL, IDLE, LANE_CONTROL, MAX_LAG, ROUTINES, STEPS, Row, Slot, control_words

PIPELINED = [name for name in TINY.mnemonics(Unit.LANES) if name in ROUTINES]
WALKING = [*PIPELINED, "decode", "sample", "encode"]


def _routine(i: Any) -> Value:
    unpacking, encoding = is_one_of(i, "decode", "sample"), is_one_of(i, "encode")
    conditions = {name: is_one_of(i, name) for name in PIPELINED}
    conditions |= {kind.name: unpacking & (i.map == kind) for kind in TINY.maps}
    conditions |= {"encode": encoding & ~i.centred, "encode centred": encoding & i.centred}
    return one_hot_select((conditions[name], number) for number, name in enumerate(ROUTINES))


class Stepper(wiring.Component):
    """Runs while `run` is high, to `done`. A `field` step lasts until `moved`, and a coefficient that is
    `rejected` is neither written nor counted. Without `real`, what is being tested is not a coefficient.

    A transform has `lanes.plan`'s geometry, on the two coefficients of a narrow word in turn.
    """

    instruction: In(INSTRUCTION)
    narrow: In(1)
    run: In(1)
    done: Out(1)
    control: Out(LANE_CONTROL)
    index: Out(FOLDED_LOG_N + 1)
    layer: Out(range(FOLDED_LOG_N))
    address: Out(ADDRESS_BITS)
    write: Out(1)
    absent: Out(1)
    real: Out(1)
    field: Out(1)
    moved: In(1)
    rejected: In(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, index, narrow = self.instruction, self.index, self.narrow
        step = Signal(range(STEPS), init=IDLE)
        following = Signal.like(step)
        passes = Signal.like(self.layer)
        wrote = Signal()
        control = look_up(m, "control_words", CONTROL, control_words(), Cat(following, _routine(i)))
        transform = wire(m, is_one_of(i, "ntt", "intt"), "transform")
        last_pass = Cat(~narrow, Const(-1, len(passes) - 1))

        # The pipelined routines go on for two more rounds, in which the last coefficients come out.
        assert MAX_LAG == 2
        drained = index[0] & (index[-1] | (transform & index[-2]))
        at_end = Mux(is_one_of(i, *PIPELINED), drained, index[:-1].all())
        advance = ~control.field | self.moved
        m.d.comb += following.eq(Mux(advance, Mux(control.last, 0, step + 1), step))
        with m.If(control.last & advance & ~self.rejected):
            m.d.sync += index.eq(index + 1)
            with m.If(at_end):
                m.d.sync += [index.eq(0), passes.eq(passes + 1)]
                m.d.comb += self.done.eq(~transform | (passes == last_pass))
        with m.If(~self.run | self.done):
            m.d.comb += following.eq(IDLE)
            m.d.sync += [index.eq(0), passes.eq(0), wrote.eq(0)]
        m.d.sync += step.eq(following)

        j = wire(m, (index - control.lag)[: len(index)], "j")
        inside = ~j[-1] & ~(transform & j[-2])
        with m.If(control.write & self.run):
            m.d.sync += wrote.eq(inside)
        m.d.sync += self.absent.eq((control.slot == Slot.C) & (i.accumulate == Accumulate.NONE))
        m.d.comb += [
            self.control.eq(control.lane),
            self.field.eq(control.field),
            self.layer.eq(Mux(is_one_of(i, "intt"), last_pass - passes, passes)),
            self.write.eq(control.write & inside & ~self.rejected),
            self.real.eq(control.write | wrote),
            self.address.eq(
                Cat(self._row(m, control.row, j[:-1]), self._slot(control.slot, transform, passes))
            ),
        ]
        return m

    def _row(self, m: Module, kind: Any, j: Value) -> Value:
        spread, odd = self.instruction.spread, kind == Row.ODD
        row = Signal(FOLDED_LOG_N)
        m.d.comb += row.eq(j)
        with m.Switch(kind):
            with m.Case(Row.SWAPPED):
                m.d.comb += row[0].eq(~j[0])
            with m.Case(Row.SPREAD):
                m.d.comb += row[0].eq(Mux(spread == Spread.NONE, j[0], spread == Spread.ODD))
            with m.Case(Row.UPPER):
                m.d.comb += row[-1].eq(1)
            with m.Case(Row.EVEN, Row.ODD):
                m.d.comb += row.eq(Cat(Mux(self.narrow, Cat(j[0], odd), Cat(odd, j[0])), j[1:]))
        return row

    def _slot(self, kind: Any, transform: Value, passes: Value) -> Value:
        """Layers alternate between d and c, so that the last one writes d."""
        i, source, target = self.instruction, kind == Slot.SOURCE, kind == Slot.TARGET
        lands_in_d, again = ~transform | (passes[0] != self.narrow), source & (passes != 0)
        return one_hot_select(
            (
                (source & ~again, i.a),
                (kind == Slot.B, i.b),
                ((kind == Slot.C) | Mux(lands_in_d, again, target), i.c),
                (Mux(lands_in_d, target, again), i.d),
            )
        )

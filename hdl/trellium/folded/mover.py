"""Moves a stream a bit a cycle: between the scratch RAM, the sponge and the folded lane's fields."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import END, LENGTH, WIDTH, Sink
from ..job import INSTRUCTION, is_one_of
from ..pipeline import gate, one_hot_select, wire
from .sponge import BITS


class Cursor(wiring.Component):
    """Counts an instruction's bytes, while `run` is high. `reached` from its length on, and `whole` at the
    end of that word."""

    length: In(LENGTH.width)
    run: In(1)
    step: In(1)
    count: Out(LENGTH.width)
    reached: Out(1)
    whole: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        passed = Signal()
        m.d.sync += [
            self.count.eq(gate(self.run, self.count + self.step)),
            passed.eq(self.run & self.reached),
        ]
        m.d.comb += [
            self.reached.eq(passed | (self.count == self.length)),
            self.whole.eq(self.reached & (self.count[:3] == 0)),
        ]
        return m


class Mover(wiring.Component):
    """Runs `absorb` and `squeeze` to `done`, and for the codecs moves a `field`, to `moved`.

    While `using` it has the RAM, at the cursor, and `byte` is the last cycle's. Reading costs a cycle for
    each byte and each field. A comparison never stops early.
    """

    instruction: In(INSTRUCTION)
    run: In(1)
    done: Out(1)
    field: In(1)
    moved: Out(1)
    position: Out(WIDTH.width)
    taking: Out(1)
    bit: Out(1)
    given: In(1)
    absorb: Out(BITS)
    end: Out(END.width)
    ended: In(1)
    squeeze: In(BITS)
    step: Out(1)
    reached: In(1)
    whole: In(1)
    using: Out(1)
    byte: In(8)
    write: Out(1)
    written: Out(8)
    differs: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, position = self.instruction, self.position
        absorbing, squeezing = (self.run & is_one_of(i, name) for name in ("absorb", "squeeze"))
        tail = wire(m, absorbing & self.reached, "tail")
        closing = tail & (position[3:] == i.tail)
        from_sponge, to_scratch = is_one_of(i, "sample", "squeeze"), is_one_of(i, "encode", "squeeze")
        from_scratch = is_one_of(i, "decode") | (absorbing & ~tail)
        comparing = to_scratch & (i.sink == Sink.COMPARE)

        place = Signal(3)
        fetched = Signal()
        gathered = Signal(7)
        stored = self.byte.bit_select(place, 1)
        active = wire(m, self.field | (absorbing & ~closing) | (squeezing & ~self.whole), "active")
        able = wire(m, active & (fetched | ~(from_scratch | comparing)), "able")
        moves = wire(
            m, able & (self.squeeze.valid | ~from_sponge) & (self.absorb.ready | ~absorbing), "moves"
        )
        sources = (
            (from_sponge, self.squeeze.payload),
            (from_scratch, stored),
            (tail, i.value.bit_select(position, 1)),
            (is_one_of(i, "encode"), self.given),
        )
        m.d.comb += [
            self.bit.eq(one_hot_select(sources)),
            self.absorb.valid.eq(able & absorbing),
            self.absorb.payload.eq(self.bit),
            self.end.eq(gate(closing, i.end)),
            self.squeeze.ready.eq(able & from_sponge),
            self.taking.eq(moves & self.field & ~to_scratch & (position + i.drop < i.width)),
            self.moved.eq(moves & self.field & (position + 1 == i.width)),
            self.using.eq(active),
            self.step.eq(moves & place.all() & ~tail),
            self.write.eq(self.step & to_scratch & ~comparing),
            self.written.eq(Cat(gathered, self.bit)),
            self.differs.eq(moves & comparing & (self.bit != stored)),
            self.done.eq((squeezing & self.whole) | (closing & (self.ended | (i.end == 0)))),
        ]
        m.d.sync += fetched.eq(active & ~self.step & ~self.moved)
        with m.If(moves):
            m.d.sync += [place.eq(place + 1), gathered.eq(self.written[1:])]
            with m.If(self.field | tail):
                m.d.sync += position.eq(position + 1)
        with m.If(self.moved | ~self.run):
            m.d.sync += position.eq(0)
        return m

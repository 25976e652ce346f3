"""`ball`, `scatter` and `gather` on the folded core."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..codec.indexer import PLACE, IndexMachine
from .sponge import BITS


class DirectAccess(wiring.Component):
    """A `ByteAccess` to a RAM of bytes that is always free. A byte shows only in the cycle after its
    `get`."""

    place: In(PLACE)
    data: In(8)
    get: In(1)
    put: In(1)
    fill: In(1)
    idle: Out(1, init=1)
    word: Out(8)
    byte: Out(8)

    def elaborate(self, platform: Any) -> Module:
        return Module()


class FoldedIndexer(IndexMachine):
    """Names a `place` of its region in each cycle, and may `write` it. `byte` is the last cycle's."""

    bits: In(BITS)
    place: Out(PLACE)
    byte: In(8)
    write: Out(1)
    written: Out(8)

    def __init__(self) -> None:
        super().__init__(DirectAccess())

    def _connect(self, m: Module) -> None:
        access = self.access
        m.d.comb += [
            access.word.eq(self.byte),
            access.byte.eq(self.byte),
            self.place.eq(access.place),
            self.write.eq(access.put | access.fill),
            self.written.eq(access.data),
        ]

    def _ball(self, m: Module) -> None:
        """The array holds 1 - c. No step before the standard's i touches c[i], so its sign can wait there,
        and the step is a swap. `count` is the bits of signs that have come, and `row` those of j."""
        access, bits, i, count = self.access, self.bits, self.position, self.count
        j = Signal(8)
        sign = Signal()
        with m.State("signs"):
            m.d.sync += i.eq(-self.instruction.weight)
            m.next = "sign"
            with m.If(count[-1]):
                m.next = "draw"
        with m.State("sign"), m.If(bits.valid):
            m.d.comb += bits.ready.eq(1)
            # Past the last position, i has wrapped to below 64.
            with m.If(i[-1]):
                self._command(m, access.put, i, bits.payload << 1)
            m.d.sync += [i.eq(i + 1), count.eq(count + 1)]
            with m.If(count[:-1].all()):
                m.next = "signs"
        with m.State("draw"), m.If(bits.valid):
            m.d.comb += bits.ready.eq(1)
            m.d.sync += [j.eq(Cat(j[1:], bits.payload)), self.row.eq(self.row + 1)]
            with m.If(self.row[:3].all()):
                m.next = "test"
        with m.State("test"):
            self._command(m, access.get, i)
            m.next = "draw"
            with m.If(j <= i):
                m.next = "fetch"
        with m.State("fetch"):
            self._command(m, access.get, j)
            m.d.sync += sign.eq(access.byte[1])
            m.next = "move"
        with m.State("move"):
            self._command(m, access.put, i, access.byte)
            m.next = "place"
        with m.State("place"):
            self._command(m, access.put, j, sign << 1)
            m.d.sync += i.eq(i + 1)
            m.next = "draw"
            with m.If(i.all()):
                m.next = "end"

"""The folded core's bus master."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.registers import BUFFER_EXTENT, LENGTH_BITS
from ..isa.table import INSTRUCTION_BYTES
from ..pipeline import gate, wire
from ..wishbone import BUS_BYTES, WishboneSignature


class BufferAccess(wiring.Component):
    """While `request` is high, checks `offset` against a buffer's extent and then moves that byte, or for
    `fetch` that half of an instruction: three cycles each on a block RAM. One adder serves both steps.

    The other inputs hold still until `moved`. `word` is the buffer's base or `extent`, a cycle after that is
    asked for. With `measure` there is no access: `inside` says whether the buffer goes on past `offset`, and
    `left` is by how many bytes, less one unless `whole`.
    """

    bus: Out(WishboneSignature())
    request: In(1)
    fetch: In(1)
    store: In(1)
    offset: In(LENGTH_BITS)
    written: In(8)
    moved: Out(1)
    byte: Out(8)
    refused: Out(1)
    error: Out(1)
    extent: Out(1)
    word: In(8 * BUS_BYTES)
    known: In(1)
    whole: In(1)
    inside: Out(1)
    left: Out(LENGTH_BITS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, word = self.bus, self.word
        has_extent = Signal()
        checking = has_extent & self.request
        asking = Signal()
        # An instruction is inside only if its last byte is.
        checked = self.offset | gate(self.fetch, Const(INSTRUCTION_BYTES - 1))
        addend = wire(m, Mux(asking, self.offset, ~checked), "addend")
        total = wire(m, (Cat(Const(1), word) + Cat(self.whole, addend))[1:][: len(word)], "total")
        misaligned = self.fetch & (word[:2] != 0)
        allowed = self.inside & (word[BUFFER_EXTENT["output"].bits] == self.store)
        m.d.comb += [
            self.inside.eq(self.known & (total[LENGTH_BITS] ^ word[LENGTH_BITS])),
            self.left.eq(total),
            self.moved.eq(bus.stb & bus.ack & ~bus.err),
            self.error.eq(bus.stb & bus.err),
            self.refused.eq((checking & ~allowed) | (asking & misaligned)),
            self.extent.eq(~(checking | asking) | self.moved),
            bus.stb.eq(asking & ~misaligned),
            bus.cyc.eq(asking | checking),
            bus.we.eq(self.store),
            bus.adr.eq(total[2:]),
            bus.sel.eq(Mux(self.fetch, -1, 1 << total[:2])),
            bus.dat_w.eq(Cat(gate(selected & self.store & asking, self.written) for selected in bus.sel)),
            self.byte.eq(bus.dat_r.word_select(total[:2], 8)),
        ]
        m.d.sync += [
            has_extent.eq(self.request & self.extent),
            asking.eq(Mux(asking, ~self.moved & ~self.error, checking & allowed)),
        ]
        return m

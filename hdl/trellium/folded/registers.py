"""The folded core's registers."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.wiring import In, Out

from ..control.registers import Lifecycle
from ..isa import registers as r
from ..isa.table import BUFFER
from ..wishbone import BUS_BYTES
from .ram import block_ram, read, write

FIRST_WORD = r.BUFFER_BASE.offset // BUS_BYTES


class FoldedRegisters(Lifecycle):
    """Keeps the buffers in block RAM. `word` is the base, or the extent, that the last cycle asked for.

    A buffer is `known` from when its extent is written until a program ends.
    """

    buffer: In(BUFFER.width)
    extent: In(1)
    word: Out(8 * BUS_BYTES)
    known: Out(1)

    def _request(self, m: Module) -> tuple[Value, Value]:
        return self.bus.adr, self.bus.dat_w

    def _write_buffers(self, m: Module, writing: Value, address: Value, written: Value) -> None:
        assert 2 * r.BUFFERS == FIRST_WORD and r.BUFFER_EXTENT.offset == r.BUFFER_BASE.offset + BUS_BYTES
        self.given = Signal(r.BUFFERS)
        words = block_ram(m, "buffers", len(written), 2 * r.BUFFERS)
        write(m, words, writing & address[-1], address[:-1], written)
        with m.If(writing & address[-1] & address[0]):
            m.d.sync += self.given.eq(self.given | 1 << address[1:-1])
        m.d.comb += [
            self.word.eq(read(m, words, Cat(self.extent, self.buffer))),
            self.known.eq(self.given.bit_select(self.buffer, 1)),
        ]

    def _forget_buffers(self, m: Module) -> None:
        m.d.sync += self.given.eq(0)

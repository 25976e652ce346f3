"""The folded core's registers."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Module, Signal

from trellium.folded.registers import FoldedRegisters
from trellium.isa import registers as r
from trellium.isa.profile import TINY
from trellium.wishbone import BUS_BYTES

from ..blocks.control import Lifecycle
from ..harness import Inside
from ..proof import Proof


class FoldedLifecycle(Lifecycle):
    """Also, for any one buffer: its words are the CPU's last, and it is known only until a program ends."""

    block = FoldedRegisters

    def buffers(self, m: Module, dut: Any, inside: Inside) -> None:
        bus, busy = dut.bus, inside["busy"]
        buffer, extent = self.fixed(len(dut.buffer)), self.fixed()
        word = self.follow(inside, "buffers", Cat(extent, buffer))
        # The CPU keeps Wishbone's rule, that a request stays until its answer.
        request = Cat(bus.cyc, bus.stb, bus.we, bus.adr, bus.dat_w)
        self.assume(~bus.ack | ((request == self.past(request)) & bus.cyc & bus.stb))
        base_at = r.BUFFER_BASE.offset + buffer * r.BUFFER_BASE.stride
        written = [
            bus.ack & bus.we & ~busy & (bus.adr * BUS_BYTES == base_at + k * BUS_BYTES) for k in range(2)
        ]
        given = Signal()
        m.d.sync += given.eq(written[1] | (given & ~(self.past(busy) & ~busy)))
        self.check("a write is answered", inside["writing"] == (bus.ack & bus.we))
        with m.If(self.past(Cat(written).bit_select(extent, 1))):
            self.check("a word is the CPU's", word == self.past(bus.dat_w))
        with m.Elif(self.since_reset(1)):
            self.check("buffers hold still", word == self.past(word))
        known = given & ~(self.past(busy) & ~busy)
        self.check("a buffer is known until a program ends", dut.given.bit_select(buffer, 1) == known)
        with m.If(dut.running):
            self.check("a buffer is known", (dut.buffer != buffer) | (dut.known == known))
            with m.If(self.past((dut.buffer == buffer) & (dut.extent == extent))):
                self.check("the word that was asked for", dut.word == word)


def proofs() -> Iterator[Proof]:
    yield FoldedLifecycle("tiny-lifecycle", TINY)

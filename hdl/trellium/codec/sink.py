"""Where the packer's words end: written to the scratch RAM, or compared with it."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import ADDRESS, SINK, STREAM_BITS, Sink
from ..job import WORD_COUNT_BITS
from ..memory.scratch import SCRATCH_READ, SCRATCH_WRITE
from ..pipeline import carry, delay


class ScratchSink(wiring.Component):
    """Takes `count` words, one a cycle, for `address` and on; then pulses `done`.

    A comparison pulses `differs` for each unequal word, no later than `done`. It never stops early, and
    `flag` only chooses whether a write has effect, so the timing depends on neither.
    """

    kind: In(SINK.width)
    flag: In(1)
    address: In(ADDRESS.width)
    count: In(WORD_COUNT_BITS)
    words: In(stream.Signature(STREAM_BITS))
    read: Out(SCRATCH_READ)
    write: Out(SCRATCH_WRITE)
    differs: Out(1)
    done: Out(1)

    def __init__(self) -> None:
        self.index = Signal(WORD_COUNT_BITS)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        comparing = delay(m, self.kind == Sink.COMPARE, name="comparing")
        discard = delay(m, self.kind == Mux(self.flag, Sink.IF_CLEAR, Sink.IF_SET), name="discard")
        m.d.comb += [
            self.read.request.eq(self.words.valid & comparing),
            self.read.address.eq(self.address + self.index),
            self.write.request.eq(self.words.valid & ~comparing),
            self.write.address.eq(self.read.address),
            self.write.data.eq(self.words.payload),
            self.write.select.eq(Mux(discard, 0, -1)),
            self.words.ready.eq(self.read.grant | self.write.grant),
        ]
        with m.If(self.words.ready):
            m.d.sync += self.index.eq(self.index + 1)
        last = self.index + 1 == self.count
        wait = SCRATCH_READ.latency
        unequal = carry(m, self.words.payload, wait, "expected") != self.read.data
        m.d.sync += [
            self.differs.eq(delay(m, self.read.grant, wait, "arriving") & unequal),
            self.done.eq((self.write.grant & last) | delay(m, self.read.grant & last, wait, "ending")),
        ]
        return m

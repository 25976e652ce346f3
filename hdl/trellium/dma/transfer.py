"""The unit that runs `load` and `store`."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.registers import BUFFERS
from ..isa.table import STREAM_BITS
from ..job import WORD_COUNT_BITS, Job, fresh_for_each, is_one_of
from ..memory.prefetch import BUFFER_WIPE, Prefetcher
from ..memory.scratch import SCRATCH_READ, SCRATCH_WRITE
from ..pipeline import carry, delay, low_bits, pick
from ..wishbone import log_bytes
from .bursts import BUFFER, BurstPort


class Transfer(wiring.Component):
    """Checks an instruction against its buffer, then moves it in one burst, at any alignment.

    A word of the bus a cycle, and about 11 cycles more. It must have first call on the scratch RAM, since a
    burst does not pause. `refused` rises, and nothing moves, if the buffer is too short or points the other
    way.
    """

    def __init__(self, bus_bytes: int) -> None:
        self.bus_bytes = bus_bytes
        self.reader = Prefetcher(STREAM_BITS, SCRATCH_READ.latency)
        super().__init__(
            {
                "job": In(Job()),
                "buffers": In(BUFFER).array(BUFFERS),
                "port": Out(BurstPort(bus_bytes)),
                "write_data": Out(8 * bus_bytes),
                "write_taken": In(1),
                "read": Out(SCRATCH_READ),
                "write": Out(SCRATCH_WRITE),
                "refused": Out(1),
                "wipe": In(BUFFER_WIPE),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.reader = reader = self.reader
        i, port, bus_bytes = self.job.instruction, self.port, self.bus_bytes
        in_word, bus_bits = log_bytes(bus_bytes), 8 * bus_bytes
        storing = delay(m, is_one_of(i, "store"), name="storing")

        buffer = carry(m, BUFFER(pick(self.buffers, i.buffer)), name="buffer")
        end = carry(m, i.value + i.length, name="end")
        start = carry(m, buffer.base + i.value, name="start")
        allowed = delay(m, (end <= buffer.length) & (buffer.output == storing), name="allowed")
        skew = start[:in_word]
        span = skew + delay(m, (i.length - 1)[: len(i.length)], name="last_byte")
        m.d.sync += [
            port.burst.address.eq(start[in_word:]),
            port.burst.more.eq(span[in_word:]),
            port.burst.write.eq(storing),
            port.burst.first.eq(~low_bits(skew, bus_bytes)),
            port.burst.last.eq(low_bits(span[:in_word] + 1, bus_bytes)),
        ]
        checked = delay(m, Const(1), 2, "checked")
        sent = Signal()
        m.d.sync += [
            self.refused.eq(checked & ~allowed),
            sent.eq(sent | port.accepted),
            port.request.eq(checked & allowed & ~(sent | port.accepted) & (~storing | reader.source.valid)),
        ]

        # Both directions shift through the last two bus words. `part` is which of a scratch word's.
        previous = Signal(bus_bits)
        part = Signal(range(STREAM_BITS // bus_bits))
        outgoing = Mux(reader.source.valid, reader.source.payload.word_select(part, bus_bits), 0)
        m.d.comb += [
            reader.enable.eq(storing),
            reader.count.eq(self.job.words),
            reader.wipe.eq(self.wipe),
            *reader.read_from(self.read, i.address + reader.index),
            self.write_data.eq(Cat(previous[8:], outgoing) >> Cat(Const(0, 3), ~skew)),
            reader.source.ready.eq(self.write_taken & part.all()),
        ]
        with m.If(self.write_taken):
            m.d.sync += [previous.eq(outgoing), part.eq(part + 1)]

        # A load lags a beat, and after the burst shifts in zeros until its last word is whole.
        primed = Signal()
        draining = Signal()
        written = Signal(WORD_COUNT_BITS)
        incoming = Mux(port.beat, port.data, 0)
        finished = self.write.request & (written + 1 == self.job.words)
        m.d.comb += [self.write.address.eq(i.address + written), self.write.select.eq(-1)]
        m.d.sync += [
            self.write.request.eq(0),
            written.eq(written + self.write.request),
            draining.eq(draining | port.ended),
            self.job.done.eq(Mux(storing, port.ended, finished)),
        ]
        with m.If(~storing & (port.beat | draining)):
            m.d.sync += [previous.eq(incoming), primed.eq(1)]
            with m.If(primed):
                aligned = Cat(previous, incoming).bit_select(Cat(Const(0, 3), skew), bus_bits)
                m.d.sync += [
                    self.write.data.eq(Cat(self.write.data[bus_bits:], aligned)),
                    self.write.request.eq(part.all() & ~finished),
                    part.eq(part + 1),
                ]
        return fresh_for_each(self.job, m)

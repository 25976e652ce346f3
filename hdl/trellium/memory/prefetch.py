"""Turns a memory's read port, whose data cannot wait, into a stream."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..job import WORD_COUNT_BITS
from ..pipeline import delay

DEPTH = 16
# While `active`, the core steps `address` through every entry, and the data ports carry zeros.
BUFFER_WIPE = data.StructLayout({"active": 1, "address": range(DEPTH)})


class Prefetcher(wiring.Component):
    """Reads items 0, 1, ... while `enable` is high, as far ahead as its buffer has room.

    It stops after `count` items, at least one, and pulses `just_fetched`; if `endless` it never stops. An
    item reaches `source` two cycles after its data, and the stream can deliver one every cycle.
    """

    def __init__(self, width: int, latency: int) -> None:
        self.latency = latency
        self.buffer = memory.Memory(shape=width, depth=DEPTH, init=[])
        self._write, self._read = self.buffer.write_port(), self.buffer.read_port(domain="comb")
        self.written, self.taken = Signal(range(2 * DEPTH)), Signal(range(2 * DEPTH))
        self.reserved = Signal(range(DEPTH + 1))
        self.fetched = Signal()
        super().__init__(
            {
                "enable": In(1),
                "count": In(WORD_COUNT_BITS + 1),
                "endless": In(1),
                "request": Out(1),
                "index": Out(WORD_COUNT_BITS),
                "grant": In(1),
                "data": In(width),
                "just_fetched": Out(1),
                "source": Out(stream.Signature(width)),
                "wipe": In(BUFFER_WIPE),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.buffer = self.buffer
        source = self.source
        m.d.comb += [
            self.request.eq(self.enable & ~self.fetched & ~self.reserved[-1]),
            self.just_fetched.eq(self.fetched & ~delay(m, self.fetched)),
        ]
        with m.If(self.grant):
            m.d.sync += [
                self.index.eq(self.index + 1),
                self.fetched.eq((self.index + 1 == self.count) & ~self.endless),
            ]

        self.arrivals = [self.grant]
        for _ in range(self.latency):
            self.arrivals.append(delay(m, self.arrivals[-1], name="arriving"))
        m.d.comb += [
            self._write.en.eq(self.arrivals[-1] | self.wipe.active),
            self._write.addr.eq(Mux(self.wipe.active, self.wipe.address, self.written)),
            self._write.data.eq(self.data),
            self._read.addr.eq(self.taken),
        ]
        taking = (self.written != self.taken) & (source.ready | ~source.valid)
        m.d.sync += [
            self.written.eq(self.written + self.arrivals[-1]),
            self.taken.eq(self.taken + taking),
            self.reserved.eq(self.reserved + self.grant - taking),
        ]
        with m.If(taking):
            m.d.sync += [source.valid.eq(1), source.payload.eq(self._read.data)]
        with m.Elif(source.ready):
            m.d.sync += source.valid.eq(0)
        return m

    def read_from(self, port: Any, address: Any) -> list[Any]:
        """The statements that connect a memory's read port."""
        return [
            port.request.eq(self.request),
            port.address.eq(address),
            self.grant.eq(port.grant),
            self.data.eq(port.data),
        ]

"""Turns a memory's read port, whose data cannot wait, into a stream."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..job import WORD_COUNT_BITS
from ..pipeline import carry, delay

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
        self.written = Signal(range(2 * DEPTH))
        self.taken = Signal(range(2 * DEPTH))
        self.reserved = Signal(range(DEPTH + 1))
        self.fetched = Signal()
        self.full = Signal()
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
            self.request.eq(self.enable & ~self.fetched & ~self.full),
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
        room = source.ready | ~source.valid
        self.freed = Signal()
        with m.If(room):
            m.d.sync += source.valid.eq(self.written != self.taken)
            item = carry(m, self._read.data, name="item")
            with m.If(self.written != self.taken):
                m.d.sync += self.taken.eq(self.taken + 1)
        m.d.comb += source.payload.eq(item)
        # Counting the buffer's room a cycle late keeps `grant` and `ready` away from the adder.
        m.d.sync += [
            self.freed.eq(room & (self.written != self.taken)),
            self.written.eq(self.written + self.arrivals[-1]),
            self.reserved.eq(self.reserved + self.arrivals[1] - self.freed),
            self.full.eq(self.reserved + self.arrivals[1] >= DEPTH - 1),
        ]
        return m

    def read_from(self, port: Any, address: Any) -> list[Any]:
        """The statements that connect a memory's read port."""
        return [
            port.request.eq(self.request),
            port.address.eq(address),
            self.grant.eq(port.grant),
            self.data.eq(port.data),
        ]

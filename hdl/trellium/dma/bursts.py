"""The Wishbone master that the fetcher and the transfers share."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa.registers import LENGTH_BITS
from ..isa.table import LENGTH
from ..pipeline import delay
from ..wishbone import CycleType, WishboneSignature, log_bytes

BUFFER = data.StructLayout({"base": 32, "length": LENGTH_BITS, "output": 1})


def burst_layout(bus_bytes: int) -> data.StructLayout:
    """`more` is the number of beats after the first. `first` and `last` select the bytes of those two."""
    sizes = {"address": 32 - log_bytes(bus_bytes), "more": LENGTH.width + 1 - log_bytes(bus_bytes)}
    return data.StructLayout(sizes | {"write": 1, "first": bus_bytes, "last": bus_bytes})


class BurstPort(wiring.Signature):
    """As the client sees it. A burst starts on `accepted`. `beat` follows each acknowledged beat by a cycle,
    with a read's `data`, in which unselected bytes are 0; `ended` comes with the last one."""

    def __init__(self, bus_bytes: int) -> None:
        super().__init__(
            {
                "request": Out(1),
                "burst": Out(burst_layout(bus_bytes)),
                "accepted": In(1),
                "beat": In(1),
                "data": In(8 * bus_bytes),
                "ended": In(1),
            }
        )


class BurstMaster(wiring.Component):
    """Runs one incrementing burst at a time, transfers first, and a beat a cycle if the slave can.

    For a write, `write_data` is the next beat from `accepted` on, and `write_taken` asks for the one after.
    `error` rises when a beat fails, and there is no further burst.
    """

    def __init__(self, bus_bytes: int) -> None:
        self.layout = burst_layout(bus_bytes)
        self.more = Signal(self.layout["more"].shape)
        self.last_select = Signal(bus_bytes)
        self.fetching = Signal()
        super().__init__(
            {
                "bus": Out(WishboneSignature(bus_bytes=bus_bytes)),
                "transfer": In(BurstPort(bus_bytes)),
                "fetch": In(BurstPort(bus_bytes)),
                "write_data": In(8 * bus_bytes),
                "write_taken": Out(1),
                "error": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, transfer, fetch = self.bus, self.transfer, self.fetch
        idle = ~bus.cyc & ~self.error
        ending = bus.cti == CycleType.END_OF_BURST
        acknowledged = bus.cyc & bus.ack & ~bus.err
        m.d.comb += [
            bus.stb.eq(bus.cyc),
            transfer.accepted.eq(idle & transfer.request),
            fetch.accepted.eq(idle & fetch.request & ~transfer.request),
            self.write_taken.eq(
                (transfer.accepted & transfer.burst.write) | (acknowledged & bus.we & ~ending)
            ),
        ]

        def selected(word: Any, select: Any) -> list[Any]:
            return [Mux(select[k], word.word_select(k, 8), 0) for k in range(len(select))]

        def begin_beat(more: Any, is_last: Any, first: Any, last: Any) -> None:
            m.d.sync += [
                self.more.eq(more),
                bus.sel.eq(Mux(is_last, first & last, first)),
                bus.cti.eq(Mux(is_last, CycleType.END_OF_BURST, CycleType.INCREMENTING)),
            ]

        with m.If(transfer.accepted | fetch.accepted):
            burst = self.layout(Mux(transfer.request, transfer.burst, fetch.burst))
            begin_beat(burst.more, burst.more == 0, burst.first, burst.last)
            m.d.sync += [
                bus.cyc.eq(1),
                bus.adr.eq(burst.address),
                bus.we.eq(burst.write),
                self.last_select.eq(burst.last),
                self.fetching.eq(~transfer.request),
            ]
        with m.Elif(bus.cyc & bus.err):
            m.d.sync += [bus.cyc.eq(0), self.error.eq(1)]
        with m.Elif(acknowledged & ending):
            m.d.sync += bus.cyc.eq(0)
        with m.Elif(acknowledged):
            begin_beat(self.more - 1, self.more == 1, (1 << len(bus.sel)) - 1, self.last_select)
            m.d.sync += bus.adr.eq(bus.adr + 1)
        with m.If(self.write_taken):
            outgoing = delay(m, self.write_data, name="outgoing")
        # What lies beside an output in the scratch RAM must not show on an unselected byte.
        m.d.comb += bus.dat_w.eq(Cat(selected(outgoing, bus.sel)))

        read = delay(m, Cat(selected(bus.dat_r, bus.sel)), name="read")
        for port, owns in ((fetch, self.fetching), (transfer, ~self.fetching)):
            m.d.comb += port.data.eq(read)
            m.d.sync += [port.beat.eq(acknowledged & owns), port.ended.eq(acknowledged & owns & ending)]
        return m

"""The byte scratch RAM, through which every input and output passes."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import Profile
from ..isa.table import ADDRESS, STREAM_BITS, STREAM_BYTES
from ..pipeline import any_of, delay, one_hot_select, pick, wire
from .ports import ReadPort, WritePort
from .ram import Sweep

SCRATCH_READ = ReadPort(ADDRESS.width, STREAM_BITS, latency=2)
SCRATCH_WRITE = WritePort(ADDRESS.width, STREAM_BITS)
# Words are dealt out to several RAMs so that a wipe clears as many at once.
LOG_WAYS = 2


class Scratch(wiring.Component):
    """One read and one write of 8 bytes a cycle, each for the first port that asks.

    The scoreboard keeps a read and a write from meeting at an address. A write with `discard` high takes its
    turn and changes nothing, so that a secret can choose between old and new without showing in the timing.
    """

    def __init__(self, profile: Profile, readers: int, writers: int) -> None:
        depth = profile.scratch_bytes // STREAM_BYTES >> LOG_WAYS
        self.ways = [memory.Memory(shape=STREAM_BITS, depth=depth, init=[]) for _ in range(1 << LOG_WAYS)]
        self.way_ports = [(way.write_port(), way.read_port()) for way in self.ways]
        self.sweep = Sweep(depth)
        super().__init__(
            {
                "reads": In(SCRATCH_READ).array(readers),
                "writes": In(SCRATCH_WRITE).array(writers),
                "discard": In(1).array(writers),
                "wipe": In(1),
                "clean": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.sweep = sweep = self.sweep
        for ports in (self.reads, self.writes):
            for rank, port in enumerate(ports):
                m.d.comb += port.grant.eq(port.request & ~any_of(other.request for other in ports[:rank]))

        reading = any_of(port.request for port in self.reads)
        source = wire(m, one_hot_select((port.grant, port.address) for port in self.reads), "source")
        writing = any_of(
            port.grant & ~discard for port, discard in zip(self.writes, self.discard, strict=True)
        )
        target = wire(m, one_hot_select((port.grant, port.address) for port in self.writes), "target")
        written = wire(m, one_hot_select((port.grant & ~self.wipe, port.data) for port in self.writes))
        m.d.comb += [
            sweep.wipe.eq(self.wipe),
            sweep.written.eq(target[LOG_WAYS:]),
            self.clean.eq(sweep.clean),
        ]

        for number, (write, read) in enumerate(self.way_ports):
            m.submodules[f"way{number}"] = self.ways[number]
            m.d.comb += [
                write.en.eq(Mux(self.wipe, ~sweep.clean, writing & (target[:LOG_WAYS] == number))),
                write.addr.eq(Mux(self.wipe, sweep.address, target[LOG_WAYS:])),
                write.data.eq(written),
                read.en.eq(Mux(self.wipe, sweep.clean, reading & (source[:LOG_WAYS] == number))),
                read.addr.eq(source[LOG_WAYS:]),
            ]
        word = pick([read.data for _, read in self.way_ports], delay(m, source[:LOG_WAYS], name="way"))
        data = delay(m, Mux(self.wipe, 0, word), name="data")
        m.d.comb += [port.data.eq(data) for port in self.reads]
        return m

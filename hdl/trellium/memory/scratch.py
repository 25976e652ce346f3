"""The byte scratch RAM, through which every input and output passes."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import Profile
from ..isa.table import ADDRESS, STREAM_BITS, STREAM_BYTES
from ..pipeline import any_of, carry, delay, gate, one_hot_select, pick
from .ports import ReadPort, WritePort
from .ram import Sweep

SCRATCH_READ = ReadPort(ADDRESS.width, STREAM_BITS, latency=3)
SCRATCH_WRITE = WritePort(ADDRESS.width, STREAM_BITS, select=Out(STREAM_BYTES))
# Words are dealt out to several RAMs so that a wipe clears as many at once.
LOG_WAYS = 2
READERS = 5
WRITERS = 3


class Scratch(wiring.Component):
    """One read and one write of 8 bytes a cycle, each for the first port that asks.

    The scoreboard keeps a read and a write from meeting at an address. A write changes the bytes in its
    `select`. With none it still takes its turn, so a secret can choose old or new and not show in the timing.
    """

    def __init__(self, profile: Profile) -> None:
        depth = profile.scratch_bytes // STREAM_BYTES >> LOG_WAYS
        self.ways = [memory.Memory(shape=STREAM_BITS, depth=depth, init=[]) for _ in range(1 << LOG_WAYS)]
        self.way_ports = [(way.write_port(granularity=8), way.read_port()) for way in self.ways]
        self.sweep = Sweep(depth)
        super().__init__(
            {
                "reads": In(SCRATCH_READ).array(READERS),
                "writes": In(SCRATCH_WRITE).array(WRITERS),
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

        source = one_hot_select((port.grant, port.address) for port in self.reads)
        target = one_hot_select((port.grant, port.address) for port in self.writes)
        select = one_hot_select((port.grant, port.select) for port in self.writes)
        written = carry(
            m, one_hot_select((port.grant & ~self.wipe, port.data) for port in self.writes), name="written"
        )
        m.d.comb += [
            sweep.wipe.eq(self.wipe),
            sweep.written.eq(target[LOG_WAYS:]),
            self.clean.eq(sweep.clean),
        ]

        reading, sweeping = (
            any_of(port.request for port in self.reads),
            (~sweep.clean).replicate(STREAM_BYTES),
        )
        read_at = carry(m, source, name="read_at")
        write_at = carry(m, Mux(self.wipe, sweep.address, target[LOG_WAYS:]), name="write_at")
        for number, (write, read) in enumerate(self.way_ports):
            m.submodules[f"way{number}"] = self.ways[number]
            m.d.comb += [
                write.en.eq(delay(m, Mux(self.wipe, sweeping, gate(target[:LOG_WAYS] == number, select)))),
                write.addr.eq(write_at),
                write.data.eq(written),
                read.en.eq(delay(m, Mux(self.wipe, sweep.clean, reading & (source[:LOG_WAYS] == number)))),
                read.addr.eq(read_at[LOG_WAYS:]),
            ]
        word = pick([read.data for _, read in self.way_ports], carry(m, read_at[:LOG_WAYS], name="way"))
        data = carry(m, word, name="data")
        m.d.comb += [port.data.eq(data) for port in self.reads]
        return m

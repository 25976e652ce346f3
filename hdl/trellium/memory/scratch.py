"""The byte scratch RAM, through which every input and output passes."""

from typing import Any

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import Profile
from ..isa.table import ADDRESS, STREAM_BITS, STREAM_BYTES
from ..pipeline import any_of, carry, delay, gate, one_hot_select, pick, wire
from .ports import ReadPort, WritePort
from .ram import Sweep

SCRATCH_READ = ReadPort(ADDRESS.width, STREAM_BITS, latency=3)
SCRATCH_WRITE = WritePort(ADDRESS.width, STREAM_BITS, select=Out(STREAM_BYTES))
# Words are dealt out to several RAMs so that a wipe clears as many at once.
LOG_WAYS = 2


def _first_asking(ports: list[Any]) -> Value:
    return Cat(
        port.request & ~any_of(other.request for other in ports[:rank]) for rank, port in enumerate(ports)
    )


class Scratch(wiring.Component):
    """One write of 8 bytes a cycle, and one read for each channel, each for the first port that asks.

    With two channels, the ports after the DMA's and the unpackers' share the second read, which waits while
    the first has its RAM.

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
                "reads": In(SCRATCH_READ).array(1 + 4 * profile.channels),
                "writes": In(SCRATCH_WRITE).array(1 + 2 * profile.channels),
                "wipe": In(1),
                "clean": Out(1),
            }
        )
        early = 1 + profile.channels
        self.read_groups = [self.reads] if profile.channels == 1 else [self.reads[:early], self.reads[early:]]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.sweep = sweep = self.sweep
        m.d.comb += Cat(port.grant for port in self.writes).eq(_first_asking(self.writes))
        # For each read: whether it is made, and where.
        reads: list[tuple[Value, Value]] = []
        for ports in self.read_groups:
            first = _first_asking(ports)
            source = wire(
                m, one_hot_select(zip(first, (port.address for port in ports), strict=True)), "source"
            )
            free = ~any_of(made & (other[:LOG_WAYS] == source[:LOG_WAYS]) for made, other in reads)
            m.d.comb += Cat(port.grant for port in ports).eq(gate(free, first))
            reads.append((any_of(port.request for port in ports) & free, source))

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

        sweeping = (~sweep.clean).replicate(STREAM_BYTES)
        write_at = carry(m, Mux(self.wipe, sweep.address, target[LOG_WAYS:]), name="write_at")
        for number, (write, read) in enumerate(self.way_ports):
            m.submodules[f"way{number}"] = self.ways[number]
            asking = [made & (source[:LOG_WAYS] == number) for made, source in reads]
            source = Mux(asking[0], reads[0][1], reads[-1][1])
            m.d.comb += [
                write.en.eq(delay(m, Mux(self.wipe, sweeping, gate(target[:LOG_WAYS] == number, select)))),
                write.addr.eq(write_at),
                write.data.eq(written),
                read.en.eq(delay(m, Mux(self.wipe, sweep.clean, any_of(asking)))),
                read.addr.eq(carry(m, source[LOG_WAYS:], name="read_at")),
            ]
        for ports, (_, source) in zip(self.read_groups, reads, strict=True):
            word = pick([read.data for _, read in self.way_ports], carry(m, source[:LOG_WAYS], 2, "way"))
            data = carry(m, word, name="data")
            m.d.comb += [port.data.eq(data) for port in ports]
        return m

"""The twiddle RAM."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import WORD_BITS, Profile
from ..isa.rings import built_in_tables
from ..pipeline import carry
from .ports import ReadPort, WritePort
from .ram import SinglePortRam, Sweep

READ_LATENCY = 3


def twiddle_read_port(profile: Profile) -> ReadPort:
    return ReadPort(range(profile.twiddle_rows), profile.lanes * WORD_BITS, READ_LATENCY)


def twiddle_write_port(profile: Profile) -> WritePort:
    return WritePort(range(profile.twiddle_rows), profile.lanes * WORD_BITS)


class TwiddleMemory(wiring.Component):
    """A row of twiddles, one for each lane, a cycle.

    The profile's own rings are built in and cannot be written; a wipe clears the rest. The scoreboard keeps
    reads and writes apart, so neither waits.
    """

    def __init__(self, profile: Profile) -> None:
        tables, lanes = built_in_tables(profile), profile.lanes
        rows = [
            sum(tables.words[row * lanes + lane] << (lane * WORD_BITS) for lane in range(lanes))
            for row in range(tables.rows)
        ]
        self.built_in_rows = tables.rows
        self.ram = SinglePortRam(lanes * WORD_BITS, profile.twiddle_rows, rows)
        self.sweep = Sweep(profile.twiddle_rows)
        super().__init__(
            {
                "read": In(twiddle_read_port(profile)),
                "write": In(twiddle_write_port(profile)),
                "wipe": In(1),
                "clean": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = self.ram
        m.submodules.sweep = sweep = self.sweep
        read, write = self.read, self.write
        m.d.comb += [
            read.grant.eq(read.request & ~write.request),
            write.grant.eq(write.request),
            sweep.wipe.eq(self.wipe),
            sweep.written.eq(Mux(write.request, write.address, 0)),
            self.clean.eq(sweep.clean),
        ]
        target = Mux(self.wipe, sweep.address, write.address)
        m.d.sync += [
            ram.enable.eq(self.wipe | read.request | write.request),
            ram.write.eq(Mux(self.wipe, ~sweep.clean, write.request) & (target >= self.built_in_rows)),
        ]
        m.d.comb += [
            ram.address.eq(carry(m, Mux(self.wipe | write.request, target, read.address), name="address")),
            ram.write_data.eq(carry(m, Mux(self.wipe, 0, write.data), name="row")),
            read.data.eq(carry(m, ram.read_data, name="read")),
        ]
        return m

"""The polynomial memory: banks of two single-port RAMs, shared by arbitration."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import MAX_LOG_N, WORD_BITS, Profile
from ..isa.table import D
from ..pipeline import any_of, delay, one_hot_select, pick, wire
from .ports import ReadPort, WritePort
from .ram import SinglePortRam, Sweep

READ_LATENCY = 4


def location_layout(profile: Profile) -> data.StructLayout:
    return data.StructLayout({"ram": range(2 * profile.banks), "address": range(profile.ram_depth)})


def row_read_port(profile: Profile) -> ReadPort:
    return ReadPort(location_layout(profile), profile.lanes * WORD_BITS, READ_LATENCY)


def row_write_port(profile: Profile) -> WritePort:
    return WritePort(location_layout(profile), profile.lanes * WORD_BITS)


def locate(profile: Profile, slot: Value, row: Value, last_row: Value) -> Value:
    """Where a row of a slot is kept.

    The slot's low bits are its bank. Within the bank, the row's lowest and highest bit choose the RAM, so
    that a layer's two reads (j, j + R/2) and its two writes (2j, 2j + 1) each use both. Every other slot of
    a bank swaps the RAMs, so that two can be read side by side. The address has the row in its low bits and
    the slot mirrored in its high ones, which needs no shifter for any size.
    """
    bank_bits, address_bits = profile.banks.bit_length() - 1, profile.ram_depth.bit_length() - 1
    bank, index = slot[:bank_bits], slot[bank_bits:]
    highest = (row & last_row & ~(last_row >> 1))[1:].any()
    mirrored = Cat(index, Const(0, address_bits))[:address_bits][::-1]
    return Cat(row[0] ^ highest ^ index[0], bank, (mirrored | (row >> 1))[:address_bits])


class PolynomialMemory(wiring.Component):
    """Gives each RAM, each cycle, to the first port that asks for it.

    The order is the lanes' writes, the lanes' reads, the unpacker, the packer. The lanes' two writes are to
    different RAMs, so they never wait. Any choice of slots is correct; a good one has fewer waits. A read
    port's `data` holds until its next read. `wipe` clears what was written, then raises `clean`.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.rams = [
            SinglePortRam(profile.lanes * WORD_BITS, profile.ram_depth) for _ in range(2 * profile.banks)
        ]
        self.sweep = Sweep(profile.ram_depth)
        super().__init__(
            {
                "lane_writes": In(row_write_port(profile)).array(2),
                "lane_reads": In(row_read_port(profile)).array(3),
                "unpack": In(row_write_port(profile)),
                "pack": In(row_read_port(profile)),
                "wipe": In(1),
                "clean": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.sweep = sweep = self.sweep
        writers, readers = [*self.lane_writes, self.unpack], [*self.lane_reads, self.pack]
        ports = [*self.lane_writes, *self.lane_reads, self.unpack, self.pack]
        for rank, port in enumerate(ports):
            taken = any_of(other.request & (other.address.ram == port.address.ram) for other in ports[:rank])
            m.d.comb += port.grant.eq(port.request & ~taken)
        m.d.comb += [
            sweep.wipe.eq(self.wipe),
            sweep.written.eq(one_hot_select((port.request, port.address.address) for port in writers)),
            self.clean.eq(sweep.clean),
        ]

        # Registers on both sides of each RAM leave a whole cycle for the wires to it.
        outputs = []
        for number, ram in enumerate(self.rams):
            m.submodules[f"ram{number}"] = ram
            owns = {id(port): wire(m, port.grant & (port.address.ram == number), "owns") for port in ports}
            address = one_hot_select((owns[id(port)], port.address.address) for port in ports)
            written = one_hot_select((owns[id(port)], port.data) for port in writers)
            output = Signal.like(ram.read_data, name=f"output{number}")
            m.d.sync += [
                ram.enable.eq(self.wipe | any_of(owns.values())),
                ram.write.eq(Mux(self.wipe, ~sweep.clean, any_of(owns[id(port)] for port in writers))),
                ram.address.eq(Mux(self.wipe, sweep.address, address)),
                ram.write_data.eq(Mux(self.wipe, 0, written)),
                output.eq(ram.read_data),
            ]
            outputs.append(output)

        for port in readers:
            arriving = delay(m, port.grant, READ_LATENCY - 1, "arriving")
            source = delay(m, port.address.ram, READ_LATENCY - 1, "source")
            with m.If(self.wipe):
                m.d.sync += port.data.eq(0)
            with m.Elif(arriving):
                m.d.sync += port.data.eq(pick(outputs, source))
        return m


class RowWalk(wiring.Component):
    """Steps through a slot's rows. `location` is a register, valid from the second cycle after reset."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        super().__init__(
            {
                "slot": In(D.width),
                "last_row": In(MAX_LOG_N),
                "step": In(1),
                "row": Out(MAX_LOG_N),
                "location": Out(location_layout(profile)),
                "at_last": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        started, following = Signal(), Signal(MAX_LOG_N - self.profile.log_lanes)
        with m.If(self.step | ~started):
            m.d.sync += [
                started.eq(1),
                following.eq(following + 1),
                self.row.eq(following),
                self.location.eq(locate(self.profile, self.slot, following, self.last_row)),
                self.at_last.eq(following == self.last_row),
            ]
        return m

"""The polynomial memory: banks of two single-port RAMs, shared by arbitration."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import MAX_LOG_N, WORD_BITS, Profile
from ..isa.table import D, Option
from ..job import final_row, first_row, window_member
from ..pipeline import any_of, carry, delay, gate, one_hot_select, pick, wire
from .ports import ReadPort, WritePort
from .ram import SinglePortRam, Sweep

READ_LATENCY = 4
LANE_READ_LATENCY = READ_LATENCY + 1


def location_layout(profile: Profile) -> data.StructLayout:
    return data.StructLayout({"ram": range(2 * profile.banks), "address": range(profile.ram_depth)})


def row_read_port(profile: Profile) -> ReadPort:
    return ReadPort(location_layout(profile), profile.lanes * WORD_BITS, READ_LATENCY)


def row_write_port(profile: Profile) -> WritePort:
    return WritePort(location_layout(profile), profile.lanes * WORD_BITS)


def lane_port(profile: Profile, data_flow: wiring.Flow) -> wiring.Signature:
    """As the lanes see it. Data to write follows its request by a cycle, and read data by
    `LANE_READ_LATENCY`."""
    row = data_flow(profile.lanes * WORD_BITS)
    return wiring.Signature({"request": Out(1), "address": Out(location_layout(profile)), "data": row})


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
    """Gives each RAM, each cycle, to one port: the lanes first, then the unpacker, then the packer.

    The lanes ask a cycle ahead, never for one RAM twice, and never wait. Any choice of slots is correct; a
    good one has fewer waits. A read port's `data` holds until its next read. `wipe` clears what was written,
    then raises `clean`.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.rams = [
            SinglePortRam(profile.lanes * WORD_BITS, profile.ram_depth) for _ in range(2 * profile.banks)
        ]
        self.sweep = Sweep(profile.ram_depth)
        super().__init__(
            {
                "lane_writes": In(lane_port(profile, Out)).array(2),
                "lane_reads": In(lane_port(profile, In)).array(3),
                "unpack": In(row_write_port(profile)),
                "pack": In(row_read_port(profile)),
                "wipe": In(1),
                "clean": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.sweep = sweep = self.sweep
        unpack, pack, lanes = self.unpack, self.pack, [*self.lane_writes, *self.lane_reads]
        written = one_hot_select((port.request, port.address.address) for port in [*self.lane_writes, unpack])
        m.d.comb += [sweep.wipe.eq(self.wipe), sweep.written.eq(written), self.clean.eq(sweep.clean)]

        def wants(port: Any, number: int) -> Value:
            return port.request & (port.address.ram == number)

        # Registers on both sides of each RAM leave a whole cycle for the wires to it.
        outputs, booked = [], []
        for number, ram in enumerate(self.rams):
            m.submodules[f"ram{number}"] = ram
            taken = delay(m, any_of(wants(port, number) for port in lanes), name="taken")
            first, second = (
                delay(m, wants(port, number) & ~self.wipe, name="writes") for port in self.lane_writes
            )
            lane_address = carry(m, one_hot_select((wants(p, number), p.address.address) for p in lanes))
            unpacking, packing = wants(unpack, number), wants(pack, number)
            address = Mux(taken, lane_address, Mux(unpacking, unpack.address.address, pack.address.address))
            sources = zip((first, second, ~(first | second)), (*self.lane_writes, unpack), strict=True)
            row = gate(~self.wipe, one_hot_select((chosen, port.data) for chosen, port in sources))
            m.d.sync += [
                ram.enable.eq(self.wipe | taken | unpacking | packing),
                ram.write.eq(Mux(self.wipe, ~sweep.clean, Mux(taken, first | second, unpacking))),
            ]
            m.d.comb += [
                ram.address.eq(carry(m, Mux(self.wipe, sweep.address, address), name="address")),
                ram.write_data.eq(carry(m, row, name="row")),
            ]
            outputs.append(carry(m, ram.read_data, name=f"output{number}"))
            booked.append(taken)
        behind_unpack = unpack.request & (unpack.address.ram == pack.address.ram)
        m.d.comb += [
            unpack.grant.eq(unpack.request & ~pick(booked, unpack.address.ram)),
            pack.grant.eq(pack.request & ~pick(booked, pack.address.ram) & ~behind_unpack),
        ]

        readers = [(port, port.request, LANE_READ_LATENCY) for port in self.lane_reads]
        for port, reads, latency in [*readers, (pack, pack.grant, READ_LATENCY)]:
            arriving = delay(m, delay(m, reads, latency - 2) | self.wipe, name="arriving")
            row = pick(outputs, carry(m, port.address.ram, latency - 1, "source"))
            with m.If(arriving):
                held = carry(m, row, name="read")
            m.d.comb += port.data.eq(held)
        return m


class RowWalk(wiring.Component):
    """Steps through a slot's rows, or a window's. `location` is a register, valid from the second cycle after
    reset."""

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
            | window_member(profile)
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        started = Signal()
        following = Signal(MAX_LOG_N - self.profile.log_lanes)
        row: Value = following
        final = self.last_row
        if Option.WINDOWS in self.profile.options:
            row = wire(m, Mux(started, following, first_row(self.profile, self.window.first)), "next_row")
            final = final_row(self.profile, self.window, self.last_row)
        with m.If(self.step | ~started):
            m.d.sync += [
                started.eq(1),
                following.eq(row + 1),
                self.row.eq(row),
                self.location.eq(locate(self.profile, self.slot, row, self.last_row)),
                self.at_last.eq(row == final),
            ]
        return m

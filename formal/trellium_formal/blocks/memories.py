"""The memories: where rows are kept, who gets a RAM, what a read returns, and what a wipe leaves."""

from collections.abc import Iterator
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from trellium.isa.profile import FLEX, MAX_LOG_N, PARALLEL_PROFILES, WORD_BITS, Profile
from trellium.isa.table import GROUP, STREAM_BITS, D, Option
from trellium.memory import polynomials, twiddles
from trellium.memory.polynomials import PolynomialMemory, RowWalk, locate, location_layout
from trellium.memory.ports import take_turns
from trellium.memory.prefetch import DEPTH, Prefetcher
from trellium.memory.scratch import LOG_WAYS, SCRATCH_READ, Scratch
from trellium.memory.twiddles import TwiddleMemory
from trellium.pipeline import any_of, one_hot_select, pick, wire

from ..harness import Harness, ProfileHarness
from ..jobs import any_ring, any_window
from ..proof import Proof

LANE_COUNTS = (1, 2, 4, 8, 16)


def with_lanes(lanes: int) -> Profile:
    return Profile(f"{lanes}-lanes", lanes=lanes, twiddle_rows=max(4096 // lanes, 512), rings=())


def never_one_ram_twice(ports: list[Any]) -> Value:
    """What the polynomial memory needs of the lanes, and their own proof asserts."""
    pairs = [(a, b) for k, a in enumerate(ports) for b in ports[:k]]
    return ~any_of(a.request & b.request & (a.address.ram == b.address.ram) for a, b in pairs)


class Placement(Harness):
    """For every size, two rows never share a place, so none is out of bounds either."""

    depth = 2

    def state(self, m: Module) -> None:
        for profile in [*PARALLEL_PROFILES.values(), *map(with_lanes, LANE_COUNTS)]:
            config, context = any_ring(self, profile)
            slots, rows = ([self.free(width) for _ in range(2)] for width in (D.width, MAX_LOG_N))
            a, b = (
                locate(profile, slot, row, config.last_row) for slot, row in zip(slots, rows, strict=True)
            )
            outside = any_of(
                [*(slot >= context.slot_limit for slot in slots), *(row > config.last_row for row in rows)]
            )
            with m.If(~outside & (a == b)):
                self.check("a place holds one row", slots[0] == slots[1], rows[0] == rows[1])
                self.cover("the last place", a.all())

        for profile in PARALLEL_PROFILES.values():
            config, _ = any_ring(self, profile)
            inside = self.add(walk := RowWalk(profile))
            slot = self.fixed(D.width)
            steps = Signal(MAX_LOG_N - profile.log_lanes)
            first, final = 0, config.last_row
            if Option.WINDOWS in profile.options:
                m.d.comb += walk.window.eq(window := any_window(self, config))
                first = window.first * (GROUP // profile.lanes)
                final = Mux(window.active, (window.final + 1) * (GROUP // profile.lanes) - 1, final)
            row = wire(m, (steps + first)[: len(steps)])
            m.d.comb += [walk.slot.eq(slot), walk.last_row.eq(config.last_row)]
            m.d.sync += steps.eq(steps + (walk.step & self.since_reset(1)))
            self.check("a walk starts at once", inside["started"] == self.since_reset(1))
            self.check("a walk starts at its first row", self.since_reset(1) | (steps == 0))
            with m.If(self.since_reset(1)):
                self.check("a walk's next row", inside["following"] == (row + 1)[: len(row)])
                place = locate(profile, slot, row, config.last_row)
                self.check("a walk", walk.row == row, Value.cast(walk.location) == place)
                self.check("a walk's end", walk.at_last == (row == final))


class MemoryHarness(ProfileHarness):
    """Follows any one place of a memory."""

    def peek(self, memories: list[Any], which: Value, address: Value) -> Value:
        """The contents of a place, through a read port that only the proof has."""
        ports = [memory.read_port(domain="comb") for memory in memories]
        self.m.d.comb += [port.addr.eq(address) for port in ports]
        return pick([port.data for port in ports], which)

    def ideal(
        self, dut: Any, contents: Value, write: tuple[Value, Value], reads: list[tuple[Value, Value, int]]
    ) -> None:
        """A read returns the last write. `contents` counts a write that is on its way into the RAM."""
        m = self.m
        known = Signal()
        value = Signal.like(contents)
        with m.If(write[0]):
            m.d.sync += [known.eq(1), value.eq(write[1])]
        with m.If(dut.wipe):
            m.d.sync += known.eq(0)
        self.check("a place keeps what was written", ~known | (contents == value))
        for reading, data, latency in reads:
            calm = ~any_of(self.past(dut.wipe, ago) for ago in range(latency + 1))
            with m.If(self.past(reading & known, latency) & calm):
                self.check("a read returns the last write", data == self.past(value, latency))
                self.cover("a read of a write", data != 0)

    def wiped(self, dut: Any, contents: Value, address: Value) -> None:
        """Once `clean`, the place holds zeros."""
        sweep = dut.sweep
        self.check("a clean memory holds zeros", ~dut.clean | (contents == 0))
        self.check("the sweep knows what is written", (contents == 0) | ((address & ~sweep.used) == 0))
        self.check("the sweep skips nothing", (contents == 0) | (address >= sweep.address))
        self.check("the sweep stays within what is written", (sweep.address & ~sweep.used) == 0)
        self.check("a clean sweep rests", ~dut.clean | (sweep.used == 0))

    def single_port(self, ram: Any) -> None:
        (read,), (write,) = ram.storage.read_ports[:1], ram.storage.write_ports
        self.check("a RAM has one access in a cycle", ~(read.en & write.en), read.addr == write.addr)
        self.check("an address is inside its RAM", read.addr < ram.storage.depth)


def _after_write(ram: Any, address: Value, contents: Value) -> Value:
    return Mux(ram.enable & ram.write & (ram.address == address), ram.write_data, contents)


class Polynomials(MemoryHarness):
    depth = polynomials.LANE_READ_LATENCY + 2
    reach = 10
    effort = 40
    incremental = False

    def state(self, m: Module) -> None:
        dut, place = PolynomialMemory(self.profile), self.fixed(location_layout(self.profile))
        inside = self.add(dut, dut.sweep, *dut.rams)
        stored = [self.follow(inside / f"ram{k}", "storage", place.address) for k in range(len(dut.rams))]
        self.assume(never_one_ram_twice([*dut.lane_writes, *dut.lane_reads]))
        contents = wire(
            m,
            pick(
                [_after_write(r, place.address, x) for r, x in zip(dut.rams, stored, strict=True)], place.ram
            ),
        )

        # The lanes ask a cycle ahead of the others.
        lanes = [(self.past(p.request), self.past(p.address)) for p in (*dut.lane_writes, *dut.lane_reads)]
        accesses = [*lanes, (dut.unpack.grant, dut.unpack.address), (dut.pack.grant, dut.pack.address)]
        for k, (active, where) in enumerate(accesses):
            rivals = any_of(other & (there.ram == where.ram) for other, there in accesses[:k])
            self.check("a RAM serves one port in a cycle", ~(active & rivals))
        for ram in dut.rams:
            self.single_port(ram)

        here = [active & (where == place) for active, where in accesses]
        was_wiping = self.past(dut.wipe)
        writes = [
            (here[0] & ~was_wiping, dut.lane_writes[0].data),
            (here[1] & ~was_wiping, dut.lane_writes[1].data),
        ]
        writes.append((here[5], dut.unpack.data))
        readers = zip((*here[2:5], here[6]), (*dut.lane_reads, dut.pack), strict=True)
        self.ideal(
            dut,
            contents,
            (any_of(writing for writing, _ in writes), one_hot_select(writes)),
            [(reading, port.data, polynomials.READ_LATENCY) for reading, port in readers],
        )
        for port in dut.lane_reads:
            with m.If(
                self.since_reset(1)
                & ~self.past(port.request, polynomials.LANE_READ_LATENCY)
                & ~self.past(dut.wipe, 2)
            ):
                self.check("a row waits for the rest of its step", port.data == self.past(port.data))
        self.wiped(dut, contents, place.address)


class Twiddles(MemoryHarness):
    depth = twiddles.READ_LATENCY + 2

    def state(self, m: Module) -> None:
        dut, row = TwiddleMemory(self.profile), self.fixed(range(self.profile.twiddle_rows))
        stored = self.peek([dut.ram.storage], Value.cast(0), row)
        self.add(dut, dut.sweep, dut.ram)
        self.assume(row >= dut.built_in_rows)
        self.single_port(dut.ram)
        self.check(
            "a built-in row is never written", ~(dut.ram.write & (dut.ram.address < dut.built_in_rows))
        )
        contents = wire(m, _after_write(dut.ram, row, stored))
        write = (dut.write.grant & (dut.write.address == row), dut.write.data)
        read = (dut.read.grant & (dut.read.address == row), dut.read.data, twiddles.READ_LATENCY)
        self.ideal(dut, contents, write, [read])
        self.wiped(dut, contents, row)


class ScratchBytes(MemoryHarness):
    depth = SCRATCH_READ.latency + 2

    def state(self, m: Module) -> None:
        dut = Scratch(self.profile)
        word, byte = self.fixed(range(self.profile.scratch_bytes // 8)), self.fixed(3)
        way, address = word[:LOG_WAYS], word[LOG_WAYS:]
        stored = self.peek(dut.ways, way, address).word_select(byte, 8)
        self.add(dut, dut.sweep)
        for number in range(len(dut.ways)):
            readers = sum(port.grant & (port.address[:LOG_WAYS] == number) for port in dut.reads)
            self.check("one port reads a RAM in a cycle", readers <= 1)
        self.check("one port writes in a cycle", sum(port.grant for port in dut.writes) <= 1)
        for ports in (dut.reads, dut.writes):
            self.check("the first port never waits", ports[0].grant == ports[0].request)
        landing = [
            Mux(port.en.bit_select(byte, 1) & (port.addr == address), port.data.word_select(byte, 8), stored)
            for port, _ in dut.way_ports
        ]
        contents = wire(m, pick(landing, way))

        def here(port: Any) -> Value:
            return port.grant & (port.address[: len(word)] == word)

        writes = [
            (here(port) & port.select.bit_select(byte, 1), port.data.word_select(byte, 8))
            for port in dut.writes
        ]
        writing = any_of(active for active, _ in writes)
        # A read that meets a write at its address is promised nothing.
        reads = [
            (here(port) & ~writing, port.data.word_select(byte, 8), SCRATCH_READ.latency)
            for port in dut.reads
        ]
        self.ideal(dut, contents, (writing, one_hot_select(writes)), reads)
        self.wiped(dut, contents, address)


class Prefetching(Harness):
    """The stream is the granted items in order, and there are `count` of them."""

    reach = DEPTH + 8

    def __init__(self, name: str, width: int, latency: int) -> None:
        super().__init__(name)
        self.width, self.latency, self.depth = width, latency, latency + 1

    def state(self, m: Module) -> None:
        dut = Prefetcher(self.width, self.latency)
        ports = dut.buffer.read_port(domain="comb")
        self.add(dut)
        count, endless = self.fixed(len(dut.count)), self.fixed()
        m.d.comb += [dut.count.eq(count), dut.endless.eq(endless), dut.wipe.active.eq(0)]
        self.assume(~dut.grant | dut.request, count != 0, count <= 1 << len(dut.index))

        def buffered(place: Value) -> Value:
            m.d.comb += ports.addr.eq(dut.taken + place)
            return ports.data

        waiting = wire(m, (dut.written - dut.taken)[: len(dut.taken)])
        arriving, source = self.past(dut.grant, self.latency), dut.source
        held = [(source.valid, source.payload), (waiting, buffered)]
        self.conserves(
            self.width, DEPTH + 1, (arriving, dut.data), held, (source.valid & source.ready, source.payload)
        )
        self.check("an item waits until it is taken", self.holds_while_refused(source))
        self.check(
            "the grants on their way", *(x == self.past(dut.grant, k) for k, x in enumerate(dut.arrivals))
        )
        self.check(
            "the buffer has room for what is granted",
            dut.reserved == waiting + sum(dut.arrivals[2:]) + dut.freed,
            dut.reserved + dut.arrivals[1] + ~dut.full <= DEPTH,
        )
        granted = Signal.like(count)
        m.d.sync += granted.eq(granted + dut.grant)
        self.check("the index counts the grants", dut.index == granted[:-1])
        self.check(
            "it stops at the count",
            endless | (granted <= count),
            dut.fetched == (~endless & (granted == count)),
        )


class Turns(Harness):
    """Whichever unit is granted a shared port has its own request on it, and sees its data."""

    def state(self, m: Module) -> None:
        for signature in (polynomials.row_read_port(FLEX), polynomials.row_write_port(FLEX)):
            shared, *ports = signature.flip().create(), signature.create(), signature.create()
            for port in (shared, *ports):
                self._free_ports(port, Out)
            take_turns(m, ports, shared)
            self.check("a grant goes to one unit", sum(port.grant for port in ports) == shared.grant)
            for port in ports:
                with m.If(port.grant):
                    self.check("the port is that unit's", shared.request == port.request)
                    self.check(
                        "the port is that unit's", shared.address == port.address, shared.data == port.data
                    )
                    self.cover("a turn", port.request)
                if signature.members["data"].flow == In:
                    self.check("every reader sees the data", port.data == shared.data)


def proofs() -> Iterator[Proof]:
    yield Placement("placement")
    yield Turns("turns")
    readers = {(STREAM_BITS, SCRATCH_READ.latency)}
    for name, profile in PARALLEL_PROFILES.items():
        yield Polynomials(f"{name}-polynomial-memory", profile)
        yield Twiddles(f"{name}-twiddle-memory", profile)
        yield ScratchBytes(f"{name}-scratch", profile)
        readers.add((profile.lanes * WORD_BITS, polynomials.READ_LATENCY))
    for width, latency in sorted(readers):
        yield Prefetching(f"prefetcher-{width}", width, latency)

"""The bus master, with the transfers and the fetcher that drive it."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from trellium.dma.bursts import BUFFER, BurstMaster
from trellium.dma.fetcher import Fetcher
from trellium.dma.transfer import Transfer
from trellium.isa.profile import PARALLEL_PROFILES
from trellium.isa.registers import BUFFERS
from trellium.isa.table import INSTRUCTION_BYTES
from trellium.job import is_one_of
from trellium.pipeline import gate, pick, wire
from trellium.wishbone import CycleType, log_bytes

from ..harness import Harness
from ..jobs import any_job
from ..proof import Proof


def _selects(burst: Any, beat: Value) -> Value:
    """What a burst asks for: the bytes of each of its beats."""
    whole = (1 << len(burst.first)) - 1
    return Mux(beat == 0, burst.first, whole) & Mux(beat == burst.more, burst.last, whole)


class OnBus(Harness):
    def __init__(self, name: str, bus_bytes: int) -> None:
        super().__init__(name)
        self.bus_bytes = bus_bytes


class Wishbone(OnBus):
    """Whatever the slave and the clients do, the master keeps Wishbone B4's rules for incrementing bursts,
    and its beats are those of the burst that it accepted."""

    def state(self, m: Module) -> None:
        self.add(dut := BurstMaster(self.bus_bytes))
        bus = dut.bus
        burst = Signal(dut.layout)
        beat = Signal.like(burst.more)
        fetching = Signal()
        answered, last = bus.cyc & (bus.ack | bus.err), beat == burst.more
        for port in (dut.transfer, dut.fetch):
            with m.If(port.accepted):
                self.check("a burst is accepted when asked for, on an idle bus", port.request, ~bus.cyc)
                m.d.sync += [burst.eq(port.burst), beat.eq(0), fetching.eq(port is dut.fetch)]
        self.check("one burst at a time", ~(dut.transfer.accepted & dut.fetch.accepted))
        with m.If(answered):
            m.d.sync += beat.eq(beat + 1)

        offer = Cat(bus.adr, bus.we, bus.sel, bus.cti, bus.dat_w)
        self.check("a strobe is within a cycle", bus.stb == bus.cyc)
        with m.If(self.past(bus.cyc & ~answered)):
            self.check("a beat waits unchanged for its answer", bus.cyc, offer == self.past(offer))
        with m.If(self.past(answered)):
            self.check("a burst ends with its last beat or an error", bus.cyc == self.past(~last & ~bus.err))
        self.check(
            "a cycle starts with a burst",
            ~bus.cyc | self.past(bus.cyc | dut.transfer.accepted | dut.fetch.accepted),
        )
        self.check(
            "an error is reported, and stops the master",
            dut.error == self.past(dut.error | (bus.cyc & bus.err)),
        )
        self.check("nothing follows an error", ~(dut.error & bus.cyc))
        with m.If(bus.cyc):
            self.check(
                "a beat is the burst's",
                bus.adr == (burst.address + beat)[: len(bus.adr)],
                bus.we == burst.write,
                beat <= burst.more,
            )
            self.check("a beat's bytes", bus.sel == _selects(burst, beat))
            self.check("a beat's type", bus.cti == Mux(last, CycleType.END_OF_BURST, CycleType.INCREMENTING))
            self.check(
                "an unselected byte is zero",
                *(bus.sel[k] | (bus.dat_w.word_select(k, 8) == 0) for k in range(self.bus_bytes)),
            )
            self.check(
                "the master's count",
                dut.more + beat == burst.more,
                dut.last_select == burst.last,
                dut.fetching == fetching,
            )
        good = answered & ~bus.err
        self.check("only a fetch reaches the sequencer", dut.fetch.beat == self.past(good & fetching))
        self.check(
            "only a transfer reaches the scratch RAM", dut.transfer.beat == self.past(good & ~fetching)
        )
        self.cover("the end of a burst", answered & last & (beat == 2))


class Bounds(OnBus):
    """Any one byte of any burst that is asked for."""

    depth = 5

    def any_byte(self, port: Any) -> tuple[Value, Value]:
        """Whether the burst moves it, and its address."""
        burst = port.burst
        beat, lane = self.free(len(burst.more)), self.free(log_bytes(self.bus_bytes))
        moved = port.request & (beat <= burst.more) & _selects(burst, beat).bit_select(lane, 1)
        self.assume(~port.accepted | port.request)
        return moved, wire(self.m, Cat(lane, burst.address + beat)[:32])


class Transfers(Bounds):
    """A transfer moves only bytes that its instruction names, inside their buffer and in its direction, and
    asks for one burst."""

    effort = 15

    def state(self, m: Module) -> None:
        inside = self.add(dut := Transfer(self.bus_bytes))
        buffers = [self.fixed(BUFFER) for _ in range(BUFFERS)]
        m.d.comb += Cat(dut.buffers).eq(Cat(buffers))
        i = any_job(self, dut.job)
        self.assume(i.length != 0)
        buffer, (moved, address) = BUFFER(wire(m, pick(buffers, i.buffer))), self.any_byte(dut.port)
        offset = wire(m, (address - buffer.base)[:32])
        with m.If(moved):
            self.check("a transfer is inside its buffer", offset < buffer.length)
            self.check(
                "a transfer is what its instruction names", i.value <= offset, offset < i.value + i.length
            )
            self.check("a transfer has its buffer's direction", dut.port.burst.write == buffer.output)
            self.check("a store writes", dut.port.burst.write == is_one_of(i, "store"))
            self.cover("an unaligned write", dut.port.burst.write & (buffer.base[:2] == 1) & (offset == 5))
        sent = Signal()
        m.d.sync += sent.eq(gate(dut.job.run & ~dut.job.done, sent | dut.port.accepted))
        self.check("each byte moves once", ~(sent & dut.port.request), sent == inside["sent"])


class Fetches(Bounds):
    """The fetcher only reads, and only whole instructions inside the program's buffer."""

    def state(self, m: Module) -> None:
        inside = self.add(dut := Fetcher(self.bus_bytes))
        m.d.comb += dut.program.eq(program := self.fixed(BUFFER))
        moved, address = self.any_byte(dut.port)
        with m.If(moved):
            self.check("a fetch is inside the program", (address - program.base)[:32] < program.length)
            self.check("a fetch reads an input", ~dut.port.burst.write, ~program.output)
            self.cover("a fetch", address == 8)
        with m.If(inside.in_state("ask")):
            self.check("there is more to fetch", (dut.following + 1) * INSTRUCTION_BYTES <= program.length)
            self.check(
                "the program can be fetched",
                ~program.output,
                program.base[: log_bytes(self.bus_bytes)] == 0,
                ~dut.following[-1],
            )


def proofs() -> Iterator[Proof]:
    for name, profile in PARALLEL_PROFILES.items():
        yield Wishbone(f"{name}-wishbone", profile.bus_bytes)
        yield Transfers(f"{name}-transfer-bounds", profile.bus_bytes)
        yield Fetches(f"{name}-fetch-bounds", profile.bus_bytes)

"""The CPU's registers, and the life of an operation: start, end, wipe."""

from abc import abstractmethod
from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..dma.bursts import BUFFER
from ..isa import registers as r
from ..isa.profile import Profile
from ..memory.prefetch import BUFFER_WIPE, DEPTH
from ..pipeline import delay
from ..wishbone import BUS_BYTES, WishboneSignature

ADDRESS_BITS = (r.REGION_BYTES // BUS_BYTES - 1).bit_length()
# Long enough for the clean memories' zeros to fill each prefetch buffer, and every pipeline after it.
SETTLE_CYCLES = DEPTH + 24


def is_at(address: Value, register: r.Register, index: int = 0) -> Value:
    return address == register.address(index) // BUS_BYTES


class Lifecycle(wiring.Component):
    """A Wishbone slave that answers in a cycle, and has no path to the core's memories.

    However a program ends, and after a reset, `wipe` lasts until the memories are `clean`. The CPU hears of
    the end at once; a `start` that comes during the wipe waits for it. Outside `running`, the rest of the
    core is held in reset. A subclass keeps the buffers.
    """

    bus: In(WishboneSignature(ADDRESS_BITS))
    irq: Out(1)
    running: Out(1)
    cancel: In(1)
    stop: In(1)
    status: In(r.STATUS_BITS)
    wipe: Out(BUFFER_WIPE)
    clean: In(1)

    def __init__(self, profile: Profile) -> None:
        self.identity = profile.identity
        self.wiping = Signal(init=1)
        self.age = Signal(range(SETTLE_CYCLES + 1))
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, wipe = self.bus, self.wipe
        busy = Signal()
        done = Signal()
        enabled = Signal()
        status = Signal(r.STATUS_BITS)
        cycles = Signal(32)
        retries = Signal(r.RETRIES["value"].width)
        address, written = self._request(m)
        writing = Signal()
        asked = bus.cyc & bus.stb & ~bus.ack
        m.d.sync += [
            bus.ack.eq(asked),
            writing.eq(asked & bus.we),
            self.irq.eq(done & enabled),
        ]

        def commanded(name: str) -> Any:
            return writing & is_at(address, r.CONTROL) & written[r.CONTROL[name].bits]

        for register, fields in (
            (r.IDENTITY, {"value": self.identity}),
            (r.STATE, {"busy": busy, "done": done, "wiping": wipe.active, "status": status}),
            (r.INTERRUPT, {"enable": enabled}),
            (r.CYCLES, {"value": cycles}),
            (r.RETRIES, {"value": retries}),
        ):
            with m.If(is_at(address, register)):
                m.d.comb += [bus.dat_r[register[name].bits].eq(value) for name, value in fields.items()]
        with m.If(writing & is_at(address, r.INTERRUPT)):
            m.d.sync += enabled.eq(written[r.INTERRUPT["enable"].bits])
        self._write_buffers(m, writing & ~busy, address, written)

        with m.If(commanded("acknowledge")):
            m.d.sync += done.eq(0)
        with m.If(~busy):
            with m.If(commanded("start")):
                m.d.sync += [busy.eq(1), done.eq(0), cycles.eq(1), retries.eq(0)]
        with m.Elif(self.stop | commanded("abort")):
            m.d.sync += [busy.eq(0), done.eq(1), self.running.eq(0), status.eq(r.Status.ABORTED)]
            self._forget_buffers(m)
            with m.If(self.stop):
                m.d.sync += status.eq(self.status)
            with m.If(self.running):
                m.d.sync += self.wiping.eq(1)
        with m.Else():
            m.d.sync += [
                cycles.eq(cycles + 1),
                retries.eq(retries + self.cancel),
                self.running.eq(~wipe.active),
            ]

        m.d.comb += [wipe.active.eq(self.wiping), wipe.address.eq(self.age)]
        with m.If(wipe.active):
            with m.If(self.clean):
                m.d.sync += self.age.eq(self.age + 1)
            with m.If(self.age == SETTLE_CYCLES):
                m.d.sync += [self.wiping.eq(0), self.age.eq(0)]
        return m

    @abstractmethod
    def _request(self, m: Module) -> tuple[Value, Value]:
        """The address and the data of an access, in the cycle that acknowledges it."""

    @abstractmethod
    def _write_buffers(self, m: Module, writing: Value, address: Value, written: Value) -> None: ...

    @abstractmethod
    def _forget_buffers(self, m: Module) -> None: ...


class Registers(Lifecycle):
    """Shows every buffer at once."""

    buffers: Out(BUFFER).array(r.BUFFERS)

    def _request(self, m: Module) -> tuple[Value, Value]:
        return delay(m, self.bus.adr, name="address"), delay(m, self.bus.dat_w, name="written")

    def _write_buffers(self, m: Module, writing: Value, address: Value, written: Value) -> None:
        for index, buffer in enumerate(self.buffers):
            with m.If(writing & is_at(address, r.BUFFER_BASE, index)):
                m.d.sync += buffer.base.eq(written)
            with m.If(writing & is_at(address, r.BUFFER_EXTENT, index)):
                m.d.sync += [
                    buffer[name].eq(written[r.BUFFER_EXTENT[name].bits]) for name in ("length", "output")
                ]

    def _forget_buffers(self, m: Module) -> None:
        m.d.sync += [buffer.length.eq(0) for buffer in self.buffers]

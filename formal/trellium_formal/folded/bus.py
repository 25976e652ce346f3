"""The folded core's bus master."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Module, Mux, Value

from trellium.folded.bus import BufferAccess
from trellium.isa.registers import BUFFER_EXTENT, LENGTH_BITS
from trellium.isa.table import INSTRUCTION_BYTES
from trellium.pipeline import gate, wire
from trellium.wishbone import BUS_BYTES, CycleType

from ..contracts import all_of
from ..harness import Harness
from ..proof import Proof


def requests_keep_still(harness: Harness, access: Any) -> Value:
    """What the master needs of the core, and `tiny-sharing` asserts."""
    asked = Cat(access.request, access.fetch, access.store, access.offset)
    return all_of(
        ~harness.past(access.request & ~access.moved) | (asked == harness.past(asked)),
        ~(access.request & access.whole),
        ~access.fetch | (~access.store & (access.offset[:2] == 0)),
    )


class Accessing(Harness):
    """Whatever the slave does, the master keeps Wishbone B4's rules for classic cycles. It moves just what it
    is asked, inside the buffer and in its direction, and refuses nothing else. A refusal or an error resets
    it."""

    def state(self, m: Module) -> None:
        inside = self.add(dut := BufferAccess())
        bus, (base, extent) = dut.bus, (self.free(len(dut.word)) for _ in range(2))
        length, output = (extent[BUFFER_EXTENT[name].bits] for name in ("length", "output"))
        buffer = Cat(base, extent, dut.known)
        # Another buffer is named only after a cycle with no request. A byte to store comes a cycle late.
        self.assume(~(self.past(dut.request) & dut.request) | (buffer == self.past(buffer)))
        self.assume(~self.past(bus.stb & ~dut.moved) | (dut.written == self.past(dut.written)))
        self.assume(~self.past(dut.refused | dut.error), requests_keep_still(self, dut))
        m.d.comb += dut.word.eq(self.past(Mux(dut.extent, extent, base)))

        offer = Cat(bus.adr, bus.we, bus.sel, bus.dat_w)
        self.check("a strobe is within a classic cycle", ~bus.stb | bus.cyc, bus.cti == CycleType.CLASSIC)
        self.check("a cycle is asked for", ~bus.cyc | dut.request)
        with m.If(self.past(bus.stb & ~bus.ack)):
            self.check("a beat waits unchanged for its answer", bus.stb, offer == self.past(offer))
        self.check("a beat is made once", ~(self.past(bus.stb & bus.ack) & bus.stb))
        self.check(
            "an answer is reported",
            dut.moved == (bus.stb & bus.ack & ~bus.err),
            dut.error == (bus.stb & bus.err),
        )

        last = dut.offset | gate(dut.fetch, INSTRUCTION_BYTES - 1)
        fits = wire(m, dut.known & (last < length) & (output == dut.store))
        allowed, address = fits & ~(dut.fetch & base[:2].any()), wire(m, (base + dut.offset)[: len(base)])
        self.check("only a bad access is refused", ~dut.refused | (dut.request & ~allowed))
        with m.If(bus.stb):
            self.check("a beat is inside its buffer, in its direction", allowed, bus.we == output)
            self.check("a beat is what is asked", bus.adr == address[2:], dut.request)
            for k in range(BUS_BYTES):
                selected = dut.fetch | (address[:2] == k)
                self.check("a beat's bytes", bus.sel[k] == selected)
                self.check(
                    "a beat's data", bus.dat_w.word_select(k, 8) == gate(selected & dut.store, dut.written)
                )
            self.check("a loaded byte", dut.byte == bus.dat_r.word_select(address[:2], 8))
            self.cover("an unaligned write", dut.moved & dut.store & (base[:2] == 1) & (dut.offset == 5))
        with m.Else():
            self.check("no data shows between beats", bus.dat_w == 0)
        with m.If(self.past(~dut.request) & ~dut.request & ~dut.fetch):
            beyond = self.past(length) - dut.offset - ~dut.whole
            self.check("a measure", dut.inside == (dut.known & (beyond >= 0)))
            self.check("a measure", ~dut.inside | (dut.left == beyond[:LENGTH_BITS]))
            self.cover("a measure", dut.inside & (dut.left == 3))
        self.check("it asks for what was checked", ~inside["asking"] | (fits & dut.request))
        self.cover("a refusal", dut.refused)


def proofs() -> Iterator[Proof]:
    yield Accessing("folded-bus")

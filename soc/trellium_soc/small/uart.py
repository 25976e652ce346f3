"""A UART of 8 data bits and a stop bit, with a fixed rate and no queues."""

from typing import Any

from amaranth import C, Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out


class Transmitter(wiring.Component):
    """`divisor` is the cycles in a bit."""

    data: In(stream.Signature(8))
    line: Out(1, init=1)

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        phase = Signal(range(self.divisor), reset_less=True)
        # The stop bit is the last 1 to leave.
        unsent = Signal(10)
        m.d.comb += self.data.ready.eq(unsent == 0)
        m.d.sync += phase.eq(phase + 1)
        with m.If(phase == self.divisor - 1):
            m.d.sync += [phase.eq(0), self.line.eq(unsent[0] | self.data.ready), unsent.eq(unsent >> 1)]
        with m.If(self.data.valid & self.data.ready):
            m.d.sync += unsent.eq(Cat(C(0, 1), self.data.payload, C(1, 1)))
        return m


class Receiver(wiring.Component):
    """`divisor` is the cycles in a bit. A byte replaces one that was not taken, and needs its stop bit."""

    line: In(1, init=1)
    byte: Out(8)
    full: Out(1)
    take: In(1)

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level = Signal()
        m.submodules.synchroniser = FFSynchronizer(self.line, level)
        phase = Signal(range(self.divisor), reset_less=True)
        receiving = Signal()
        # A 1 goes ahead of the data, and reaches bit 0 when the stop bit is next.
        bits = Signal(9, reset_less=True)

        with m.If(self.take):
            m.d.sync += self.full.eq(0)
        with m.If(~receiving & level):
            m.d.sync += phase.eq(self.divisor // 2)
        with m.Elif(phase != self.divisor - 1):
            m.d.sync += phase.eq(phase + 1)
        with m.Else():
            m.d.sync += [phase.eq(0), bits.eq(Cat(bits[1:], level))]
            with m.If(~receiving):
                m.d.sync += [receiving.eq(1), bits.eq(1 << 8)]
            with m.Elif(bits[0]):
                m.d.sync += receiving.eq(0)
                with m.If(level):
                    m.d.sync += [self.byte.eq(bits[1:]), self.full.eq(1)]
        return m

"""Reads words from a SPI flash."""

from typing import Any

from amaranth import C, Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

# Unlike the quad reads, this one needs no bit set in the chip's status register.
FAST_READ_DUAL_IO = 0xBB
# The chip expects a command at its next selection, so the FPGA can be reset or configured at any time.
MODE_BYTE = 0xFF
ADDRESS_BITS = 24

# The step at which each part of a transfer begins; the address follows the command. A step takes a cycle.
COMMAND, TURNAROUND, DATA, HOLD = 8, 30, 32, 48

# With `clocked`, the chip's clock pulses in the cycle's second half. `drive` puts `o` on IO0 and IO1.
PINS = wiring.Signature({"selected": Out(1), "clocked": Out(1), "drive": Out(1), "o": Out(2), "i": In(2)})


class FlashReader(wiring.Component):
    """A window of `size` bytes, from byte `offset` of the chip.

    It reads one word ahead, which takes 16 cycles. Any other word takes 42. `address` must come a cycle
    before `wanted`, which keeps it off the path to `ready`. A request may be withdrawn.
    """

    def __init__(self, offset: int, size: int) -> None:
        if size.bit_count() != 1 or offset % size:
            raise ValueError("the window must be a power of two, and aligned to its size")
        self.offset = offset
        address = range(size // 4)
        ports = {"wanted": In(1), "address": In(address), "ready": Out(1), "word": Out(32), "pins": Out(PINS)}
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pins = self.pins
        # The extra bit keeps the word after the window's last from passing for its first.
        current = Signal(len(self.address) + 1)
        step = Signal(range(HOLD + 1), init=COMMAND)
        shifter = Signal(32, reset_less=True)

        commanding, holding = step[4:] == COMMAND >> 4, step[4:] == HOLD >> 4
        matched = Signal()
        missed = self.wanted & ~matched
        m.d.sync += matched.eq(missed | (self.address == current))
        command_bit = C(FAST_READ_DUAL_IO, 8)[::-1].bit_select(step[:3], 1)
        m.d.comb += [
            self.ready.eq(self.wanted & matched & holding),
            self.word.eq(Cat(shifter.word_select(byte, 8) for byte in reversed(range(4)))),
            pins.clocked.eq(pins.selected & ~holding),
            pins.o.eq(shifter[-2:]),
        ]
        m.d.sync += [pins.selected.eq(~missed), pins.drive.eq(~missed & (step < TURNAROUND - 1))]

        with m.If(commanding):
            m.d.comb += pins.o[0].eq(command_bit)
            m.d.sync += shifter.eq(
                Cat(C(MODE_BYTE, 8), Cat(C(0, 2), current[:-1]) | C(self.offset, ADDRESS_BITS))
            )
        with m.Elif(~holding):
            m.d.sync += shifter.eq(Cat(pins.i, shifter))

        with m.If(missed):
            m.d.sync += [current.eq(self.address), step.eq(COMMAND)]
        with m.Elif(self.ready):
            m.d.sync += [current.eq(current + 1), step.eq(DATA)]
        with m.Elif(pins.clocked):
            m.d.sync += step.eq(step + 1)
        return m

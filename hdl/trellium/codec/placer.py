"""The sampler of polynomials with a fixed number of coefficients that are 1 or -1."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import MAX_LOG_N
from ..isa.table import DRAW_BYTES, DRAWS, LOG_N, STREAM_BITS, STREAM_BYTES, Sign
from ..job import INSTRUCTION
from ..memory.scratch import SCRATCH_READ, SCRATCH_WRITE
from ..pipeline import delay, low_bits
from .indexer import ByteAccess

# The array holds 1 less each coefficient.
FREE = 1
PLACES = range(4 << MAX_LOG_N)


class Placer(wiring.Component):
    """Runs `place` from `start` on, then raises `done`: 2 cycles for each 8 coefficients, and 7 a draw, or 11
    if it is listed.

    Its time shows which draws met an earlier one, which says nothing of where the positions are.
    """

    instruction: In(INSTRUCTION)
    log_n: In(LOG_N.width)
    start: In(1)
    words: In(stream.Signature(STREAM_BITS))
    read: Out(SCRATCH_READ)
    write: Out(SCRATCH_WRITE)
    done: Out(1)

    def __init__(self) -> None:
        self.access: Any = ByteAccess(PLACES)
        self.position = Signal(MAX_LOG_N + 1)
        self.count = Signal(16)
        self.drawn = Signal(DRAWS.width)
        self.draw = Signal(8 * DRAW_BYTES)
        self.held = Signal(range(DRAW_BYTES + 1))
        self.lane = Signal(range(STREAM_BYTES))
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.access = access = self.access
        i, words, position, count, draw = self.instruction, self.words, self.position, self.count, self.draw
        wiring.connect(m, access.read, wiring.flipped(self.read))
        wiring.connect(m, access.write, wiring.flipped(self.write))
        m.d.comb += access.base.eq(i.address)
        n = delay(m, (Const(1) << self.log_n)[: len(position)], name="n")
        mask = delay(m, low_bits(self.log_n, MAX_LOG_N), name="mask")

        # The next draw is gathered while the last one is looked up.
        whole = self.held == DRAW_BYTES
        with m.If(words.valid & ~whole):
            m.d.comb += words.ready.eq(self.lane.all())
            m.d.sync += [
                draw.eq(draw << 8 | words.payload.word_select(self.lane, 8)),
                self.lane.eq(self.lane + 1),
                self.held.eq(self.held + 1),
            ]

        def command(kind: Signal, place: Any, data: Any = 0) -> None:
            m.d.comb += [kind.eq(1), access.place.eq(place), access.data.eq(data)]

        minus = Signal()
        entry = Signal(PLACES)
        finished = delay(m, (count >= i.value[:MAX_LOG_N]) | ((i.draws != 0) & (self.drawn == i.draws)))
        with m.If(access.idle), m.FSM():
            with m.State("start"), m.If(self.start):
                m.next = "clear"
                with m.If(i.resume):
                    m.next = "ask count"
            with m.State("clear"):
                command(access.fill, position, FREE)
                m.d.sync += position.eq(position + STREAM_BYTES)
                with m.If((position | STREAM_BYTES - 1) == mask):
                    m.next = "draw"
            with m.State("ask count"):
                command(access.get, n)
                m.next = "take count"
            with m.State("take count"):
                m.d.sync += count.eq(access.word)
                m.next = "settle"
            with m.State("settle"):
                m.next = "draw"
            # Even with nothing to place it waits for a draw, since only a finished message can be released.
            with m.State("draw"), m.If(whole):
                with m.If(finished):
                    command(access.fill, n)
                    m.next = "low count"
                with m.Else():
                    command(access.get, draw[8:] & mask)
                    m.d.sync += [
                        position.eq(draw[8:] & mask),
                        minus.eq(Mux(i.sign == Sign.DRAWN, draw[0], i.sign == Sign.MINUS)),
                        self.held.eq(0),
                        self.drawn.eq(self.drawn + 1),
                    ]
                    m.next = "test"
            with m.State("test"):
                m.next = "draw"
                with m.If(access.byte == FREE):
                    command(access.put, position, minus << 1)
                    m.d.sync += [count.eq(count + 1), entry.eq((n | STREAM_BYTES) + (count << 1))]
                    with m.If(i.listed):
                        m.next = "low term"
            with m.State("low term"):
                command(access.put, entry, Cat(minus, position))
                m.next = "high term"
            with m.State("high term"):
                command(access.put, entry | 1, position[7:])
                m.next = "draw"
            with m.State("low count"):
                command(access.put, n, count[:8])
                m.next = "high count"
            with m.State("high count"):
                command(access.put, n | 1, count[8:])
                m.next = "end"
            with m.State("end"):
                m.d.sync += self.done.eq(1)
        return m

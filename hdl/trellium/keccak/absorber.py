"""The unit that runs `absorb`."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import END, RATE, STREAM_BITS, STREAM_BYTES, End
from ..job import WORD_COUNT_BITS, Job, fresh_for_each
from ..memory.prefetch import BUFFER_WIPE, Prefetcher
from ..memory.scratch import SCRATCH_READ
from ..pipeline import Skid, cut, delay, pick, wire
from .sponge import TOKEN

# With `end` at MORE, the low `count` bytes of `data`. Otherwise the message is over, and `count` is 0.
PIECE = data.StructLayout(
    {"data": STREAM_BITS, "count": range(STREAM_BYTES + 1), "rate": RATE.width, "end": END.width}
)


class LaneAligner(wiring.Component):
    """Joins pieces of 0 to 8 bytes into lanes, a piece a cycle. Zeros fill a message's last lane."""

    pieces: In(stream.Signature(PIECE))
    tokens: Out(stream.Signature(TOKEN))

    def __init__(self) -> None:
        self.held = Signal(STREAM_BITS)
        self.offset = Signal(range(STREAM_BYTES))
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.skid = skid = Skid(TOKEN)
        wiring.connect(m, skid.source, wiring.flipped(self.tokens))
        piece, tokens, offset = self.pieces.payload, skid.sink, self.offset
        rotated = wire(
            m, pick([piece.data.rotate_left(8 * k) for k in range(STREAM_BYTES)], offset), "rotated"
        )
        total = wire(m, (offset + piece.count)[:4], "total")
        closing = piece.end != End.MORE
        flushing = closing & (offset != 0)
        room = tokens.ready
        m.d.comb += self.pieces.ready.eq(room & ~flushing)

        pairs = list(enumerate(zip(cut(self.held, 8), cut(rotated, 8), strict=True)))
        lane = Cat(Mux(k < offset, old, Mux(closing, 0, new)) for k, (old, new) in pairs)
        with m.If(room):
            m.d.sync += [
                tokens.valid.eq(self.pieces.valid & (total[-1] | closing)),
                tokens.payload.data.eq(lane),
                tokens.payload.rate.eq(piece.rate),
                tokens.payload.end.eq(Mux(flushing, End.MORE, piece.end)),
            ]
            with m.If(self.pieces.valid):
                m.d.sync += offset.eq(Mux(closing, 0, total))
                for k, (old, new) in pairs:
                    with m.If(total[-1] | (k >= offset)):
                        m.d.sync += old.eq(new)
        return m


class Absorber(wiring.Component):
    """Sends an instruction's bytes, its tail and its end as pieces: a word a cycle, and 10 cycles more."""

    job: In(Job())
    scratch: Out(SCRATCH_READ)
    pieces: Out(stream.Signature(PIECE))
    wipe: In(BUFFER_WIPE)

    def __init__(self) -> None:
        self.reader: Any = Prefetcher(STREAM_BITS, SCRATCH_READ.latency)
        super().__init__()

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        m.submodules.reader = reader = self.reader
        job, i, pieces = self.job, self.job.instruction, self.pieces
        m.d.comb += [
            reader.enable.eq(delay(m, job.words != 0, name="has_data")),
            reader.count.eq(job.words),
            reader.wipe.eq(self.wipe),
            *reader.read_from(self.scratch, i.address + reader.index),
        ]

        left = Signal(WORD_COUNT_BITS)
        piece = pieces.payload
        room = pieces.ready | ~pieces.valid
        with m.If(room):
            m.d.sync += [pieces.valid.eq(0), piece.rate.eq(i.rate), piece.data.eq(reader.source.payload)]
        with m.FSM():
            with m.State("start"):
                m.d.sync += left.eq(job.words)
                with m.If(job.words != 0):
                    m.next = "data"
                with m.Else():
                    m.next = "tail"
            with m.State("data"), m.If(room & reader.source.valid):
                m.d.comb += reader.source.ready.eq(1)
                short = (left == 1) & (i.length[:3] != 0)
                m.d.sync += [
                    pieces.valid.eq(1),
                    piece.count.eq(Mux(short, i.length[:3], STREAM_BYTES)),
                    left.eq(left - 1),
                ]
                with m.If(left == 1):
                    m.next = "tail"
            with m.State("tail"), m.If(room):
                m.d.sync += [
                    pieces.valid.eq(1),
                    piece.count.eq(i.tail),
                    piece.data[: len(i.value)].eq(i.value),
                ]
                m.next = "end"
            with m.State("end"), m.If(room):
                m.d.sync += [pieces.valid.eq(1), piece.count.eq(0), piece.end.eq(i.end)]
                m.next = "sent"
            with m.State("sent"), m.If(room):
                m.d.sync += job.done.eq(1)
        return fresh_for_each(job, m)

"""From 64-bit words to chunks of a run-time size, and back. Bits go least significant first."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import STREAM_BITS
from ..pipeline import carry, delay, wire


class Cutter(wiring.Component):
    """Gives `size` bits a cycle, with a latency of 1. Bits of a chunk above `size` mean nothing."""

    def __init__(self, width: int) -> None:
        self.previous = Signal(STREAM_BITS)
        self.unread = Signal(range(STREAM_BITS))
        super().__init__(
            {
                "size": In(range(width + 1)),
                "words": In(stream.Signature(STREAM_BITS)),
                "chunks": Out(stream.Signature(width)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        words, chunks = self.words, self.chunks
        remaining = wire(m, self.unread - self.size, "remaining")
        needs_word = remaining < 0
        # Before the first word `size` may still be settling.
        available = words.valid | (~needs_word & (self.unread != 0))
        with m.If(chunks.ready):
            m.d.comb += words.ready.eq(needs_word)
            # The unread bits are the top ones of the previous word.
            window = (Cat(self.previous[1:], words.payload) >> ~self.unread)[: len(chunks.payload)]
            chunk = carry(m, window, name="chunk")
            m.d.sync += chunks.valid.eq(available)
            with m.If(available):
                m.d.sync += self.unread.eq(remaining)
                with m.If(needs_word):
                    m.d.sync += self.previous.eq(words.payload)
        m.d.comb += chunks.payload.eq(chunk)
        return m


class Joiner(wiring.Component):
    """Takes `size` bits a cycle, and gives a word two cycles after its last bit. Bits above `size` are 0."""

    def __init__(self, width: int) -> None:
        self.position = Signal(range(STREAM_BITS))
        self.gathered = Signal(STREAM_BITS)
        super().__init__(
            {
                "size": In(range(width + 1)),
                "chunks": In(stream.Signature(width)),
                "words": Out(stream.Signature(STREAM_BITS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        chunks, words = self.chunks, self.words
        m.d.comb += chunks.ready.eq(words.ready)
        end = wire(m, self.position + self.size, "end")
        with m.If(words.ready):
            self.placed = carry(m, chunks.payload << self.position, name="placed")
            self.placed_valid = delay(m, chunks.valid, name="placed_valid")
            self.completes = delay(m, end >= STREAM_BITS, name="completes")
            word = self.gathered | self.placed[:STREAM_BITS]
            finished = carry(m, word, name="finished")
            m.d.sync += words.valid.eq(self.placed_valid & self.completes)
            with m.If(chunks.valid):
                m.d.sync += self.position.eq(end)
            with m.If(self.placed_valid):
                m.d.sync += self.gathered.eq(Mux(self.completes, self.placed[STREAM_BITS:], word))
        m.d.comb += words.payload.eq(finished)
        return m

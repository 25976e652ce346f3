"""Counts ahead of a rejection sampler, so that the sponge is free as soon as it has given enough."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arith.word import halves
from ..isa.profile import HALF_BITS, MAX_LOG_N, WORD_BITS
from ..isa.rules import SCOUTED
from ..isa.table import STREAM_BITS, Map
from ..pipeline import carry, cut, delay, gate, pick, wire
from .fields import FORMAT, count_ones, draw_small

# Three words hold a whole number of fields of either size.
PHASES = 3
# What a word completes is among this many cells, from these bits of it.
CELLS = 6
STARTS = (0, -16, -8)


class Scout(wiring.Component):
    """`enough` rises `LATENCY` cycles after the word that holds the sampler's last coefficient, or
    later if the stream pauses between two words that share a chunk of fields.

    It knows the standards' three samplers: whole narrow fields, wide ones less their top bit, and `SMALL`.
    For any other, `enough` stays low. `format` and `size` hold still from before the first word.
    """

    LATENCY = 5

    format: In(FORMAT)
    size: In(MAX_LOG_N + 1)
    word: In(STREAM_BITS)
    valid: In(1)
    enough: Out(1)

    def __init__(self) -> None:
        # All that the timing may know of the data: which fields of a word the sampler accepts.
        self.accepted = Signal(STREAM_BITS // 4)
        self.phase = Signal(range(PHASES))
        self.count = Signal(MAX_LOG_N + 1)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        form, narrow = self.format, self.format.modulus.narrow
        whole = pick([(form.width == width) & (form.drop == drop) for width, drop in SCOUTED], narrow)
        uniform = delay(m, (form.map == Map.REJECT) & whole, name="uniform")
        small = delay(m, form.map == Map.SMALL, name="small")

        with m.If(self.valid):
            previous = delay(m, self.word[min(STARTS) :], name="previous")
            m.d.sync += self.phase.eq(Mux(self.phase == PHASES - 1, 0, self.phase + 1))
        bits = Cat(previous, self.word, Const(0, 8))
        views = [bits[len(previous) + start :][: CELLS * HALF_BITS] for start in STARTS]
        view = carry(m, pick(views, self.phase), name="view")
        phase, valid = delay(m, self.phase, name="viewed_phase"), delay(m, self.valid, name="viewed")

        low_bound = form.value[:HALF_BITS]
        high_bound = carry(m, Mux(narrow, low_bound, form.value[HALF_BITS:]), name="high_bound")
        below = []
        for low, high in map(halves, cut(view, WORD_BITS)):
            # One carry chain compares both cells, or in wide mode their field.
            low_below = wire(m, low < low_bound, "low_below")
            kept = Cat(Const(0), high[:-1], high[-1] & narrow)
            below += [low_below & narrow, kept < Cat(low_below & ~narrow, high_bound)]
        # The first word's last cell is not whole, and the second word's first one was the first word's.
        counted = Cat(below[0] & (phase != 1), below[1:-1], below[-1] & (phase != 0))
        half_bytes = Cat(draw_small(half_byte, form.value)[1] for half_byte in cut(self.word, 4))
        m.d.sync += self.accepted.eq(
            gate(uniform & valid, counted) | gate(small & valid, carry(m, half_bytes, name="half_bytes"))
        )
        found = delay(m, count_ones(self.accepted), name="found")
        m.d.sync += self.count.eq(self.count + found)
        # The sampler takes several fields at once, so its last one may need bits of the next word.
        can_be_cut = small | (self.phase == 0) | self.valid | valid
        m.d.sync += self.enough.eq(self.enough | ((self.count & self.size).any() & can_be_cut))
        return m

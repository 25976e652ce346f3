"""The folded sponge: a bit a cycle in and out, while the permutation works on the next block."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import END, RATE, End
from ..pipeline import carry, delay, gate, wire
from ..spec.keccak import LANE_BITS, LANES, ROUNDS
from .keccak import PART_BITS, PLACE, ROUND_CYCLES, FoldedRound
from .ram import block_ram, read, write

BITS = stream.Signature(1)
# A message's first block goes in with a blank round.
PERMUTATION_CYCLES = ROUNDS * ROUND_CYCLES


def _place(position: Value) -> Value:
    return Cat(position[:2], position[6:])


class FoldedSponge(wiring.Component):
    """Behaves as `keccak.sponge.Sponge`, with a block RAM for each of its two buffers.

    `rate` belongs to the bit or the end that is offered. An `end` other than MORE stays until `ended`, and
    the permutation then goes on by itself. `release` drops the message, at any time. `wipe` clears every RAM
    with blank rounds, and then raises `clean`.
    """

    absorb: In(BITS)
    rate: In(RATE.width)
    end: In(END.width)
    ended: Out(1)
    squeeze: Out(BITS)
    release: In(1)
    wipe: In(1)
    clean: Out(1)
    permuting: Out(1)

    def __init__(self) -> None:
        self.rounds: wiring.Component = FoldedRound()
        # The next bit of the block that is being filled, or else read.
        self.position = Signal(range(LANES * LANE_BITS))
        self.full = Signal()
        self.ready = Signal()
        self.block_end = Signal(END.width)
        self.lanes = Signal(RATE.width)
        self.open = Signal()
        self.squeezing = Signal()
        self.round = Signal(range(ROUNDS))
        self.output_valid = Signal()
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.rounds = rounds = self.rounds
        position, wipe = self.position, self.wipe
        lane, in_lane = position[6:], position[:6]

        # The last round of a block waits for the next block, or for room for its output.
        last = self.round == ROUNDS - 1
        take = wire(m, self.ready & (~self.open | last), "take")
        capture = wire(m, (take & (self.block_end == End.SAVE)) | (self.squeezing & last) | wipe, "capture")
        may_run = take | (self.open & ~last) | (self.squeezing & ~self.output_valid)
        # A wipe first drops the round that is under way.
        wiped = delay(m, wipe, name="wiped")
        m.d.comb += [
            rounds.run.eq(Mux(wipe, wiped, may_run)),
            rounds.round.eq(self.round),
            rounds.blank.eq(~self.open),
            self.permuting.eq(may_run),
        ]

        # A full block waits for the next bit or the end, which says whether it is the one to pad.
        closing = self.end != End.MORE
        m.d.comb += [
            self.absorb.ready.eq(~self.ready & ~self.full),
            self.ended.eq(closing & ~self.ready & (in_lane == 0)),
        ]
        filling = wire(m, self.absorb.ready & (self.absorb.valid | (closing & (in_lane != 0))), "filling")
        reading = self.squeeze.valid & self.squeeze.ready
        following = wire(m, (position + (filling | reading | wipe))[: len(position)], "following")
        at_rate = wire(m, following[6:] >= self.lanes, "at_rate")
        m.d.sync += position.eq(following)
        with m.If(filling):
            m.d.sync += self.full.eq(at_rate & in_lane.all())
        with m.If(~self.ready & ~self.squeezing):
            m.d.sync += [self.lanes.eq(Mux(self.ended & (self.end == End.SAVE), LANES, self.rate))]
            m.d.sync += [
                self.block_end.eq(self.end),
                self.ready.eq(self.ended | self.full & self.absorb.valid),
            ]

        with m.If(rounds.done):
            m.d.sync += self.round.eq(Mux(last | ~self.open, 0, self.round + 1))
            with m.If(capture):
                m.d.sync += self.output_valid.eq(1)
            with m.If(take):
                m.d.sync += [self.ready.eq(0), self.full.eq(0), position.eq(0), self.open.eq(1)]
                m.d.sync += self.squeezing.eq(self.block_end != End.MORE)
        with m.If(reading & at_rate):
            m.d.sync += [self.output_valid.eq(0), position.eq(0)]
        m.d.sync += self.squeeze.valid.eq(self.output_valid & ~(reading & at_rate))
        with m.If(self.release | wipe):
            flags = (self.full, self.ready, self.open, self.squeezing, self.output_valid, self.squeeze.valid)
            m.d.sync += [signal.eq(0) for signal in (*flags, self.round)]
        with m.If(self.release | (wipe ^ wiped)):
            m.d.sync += position.eq(0)
        m.d.sync += self.clean.eq(wipe & (self.clean | (wiped & position.all())))

        block = block_ram(m, "block", PART_BITS, 1 << PLACE.size)
        bit = self.absorb.valid & self.absorb.payload & ~wipe
        write(m, block, gate(filling | wipe, 1 << position[2:6]), _place(position), bit.replicate(PART_BITS))
        coming = rounds.coming
        filled = carry(m, take & (coming.lane < lane), name="filled")
        padded = take & (self.block_end == End.PAD) & coming.part.all() & (coming.lane + 1 == self.lanes)
        addend = gate(filled, read(m, block, coming.as_value()))
        m.d.comb += rounds.addend.eq(addend ^ carry(m, padded, name="padded") << PART_BITS - 1)

        output = block_ram(m, "output", PART_BITS, 1 << PLACE.size)
        write(m, output, rounds.valid & capture, rounds.place.as_value(), rounds.word)
        m.d.comb += self.squeeze.payload.eq(read(m, output, _place(following)).bit_select(position[2:6], 1))
        return m

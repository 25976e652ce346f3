"""The folded sponge, with its round stubbed."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from trellium.folded.sponge import FoldedSponge
from trellium.isa.table import END, RATE, End
from trellium.pipeline import gate, wire
from trellium.spec.keccak import LANE_BITS, LANES, ROUNDS

from ..contracts import all_of
from ..harness import Harness
from ..proof import Proof

STATE_BITS = LANES * LANE_BITS


def offers_keep_still(harness: Harness, sponge: Any) -> Value:
    """What the sponge needs of the core, and `tiny-sharing` asserts. The rate comes a cycle ahead of a bit or
    an end, and an end waits until it is taken."""
    closing, dropped = sponge.end != End.MORE, sponge.release | sponge.wipe
    return all_of(
        ~(sponge.absorb.valid & closing),
        ~(sponge.absorb.valid | closing) | (sponge.rate == harness.past(sponge.rate)),
        ~harness.past(closing & ~sponge.ended & ~dropped) | (sponge.end == harness.past(sponge.end)),
    )


class BitSponging(Harness):
    """FIPS 202's sponge, for any one bit x of the state, and a round that may take any time.

    A message starts with a blank round, and then has the 24 rounds in order, again and again. The last of
    them, and the blank one, add the next block, padded if it is the last. The reader gets the rate's bits of
    each state that follows, or after SAVE all bits, and at once. A release or a wipe may come in any cycle.
    """

    depth = 2
    reach = LANE_BITS + 10
    effort = 30

    def state(self, m: Module) -> None:
        self.dut = dut = FoldedSponge()
        dut.rounds = self.stub(dut.rounds)
        self.inside = self.add(dut)
        self.x = x = self.fixed(range(STATE_BITS))
        self.assume(x < STATE_BITS)
        self.place = Cat(x[:2], x[6:])
        self.dropped = wire(m, dut.release | dut.wipe)
        # After a wipe the position is put right a cycle late.
        self.settled = ~self.past(dut.wipe)
        self.opened, self.squeezing, self.rounds = Signal(), Signal(), Signal(range(ROUNDS))
        self.takes = wire(m, ~self.squeezing & (~self.opened | (self.rounds == ROUNDS - 1)))
        self.ghosts = [self.opened, self.squeezing, self.rounds]
        self._round_contract(m)
        self._output(m, *self._blocks(m))
        with m.If(self.dropped):
            m.d.sync += [ghost.eq(0) for ghost in self.ghosts]
        self.narrow_search(x == LANE_BITS - 1, ~self.dropped, dut.rate == 1, dut.squeeze.ready)

    def _round_contract(self, m: Module) -> None:
        """What `folded-round` shows: a whole round has each word once, and its place a cycle ahead."""
        rounds, self.seen = self.dut.rounds, Signal()
        going = self.past(rounds.run & ~rounds.done)
        self.shown = wire(m, rounds.valid & (rounds.place.as_value() == self.place))
        self.ends = wire(m, rounds.run & rounds.done)
        m.d.sync += self.seen.eq(rounds.run & ~rounds.done & (self.seen | self.shown))
        self.assume(
            going | ~(rounds.valid | rounds.done),
            ~rounds.valid | (rounds.place == self.past(rounds.coming)),
            ~(self.seen & self.shown),
            ~rounds.done | self.seen | self.shown,
        )
        self.narrow_search(rounds.done == going)
        with m.If(going & ~self.dut.wipe):
            self.check("a round goes on unless it is dropped", rounds.run == ~self.past(self.dropped))

    def _blocks(self, m: Module) -> tuple[Signal, Signal]:
        """Builds the next block from the bits. Returns how the message ends, and its rate."""
        dut, rounds, x, squeezing = self.dut, self.dut.rounds, self.x, self.squeezing
        count, value, goes_on = Signal(range(STATE_BITS + 1)), Signal(), Signal()
        end, rate, has_rate = Signal(END.width), Signal(RATE.width), Signal()
        self.ghosts += [count, value, goes_on, end, has_rate]
        closing, bits = dut.end != End.MORE, rate * LANE_BITS
        offered, whole = dut.absorb.valid | closing, goes_on | (end != End.MORE)

        # A message has one rate, and nothing follows its end.
        with m.If(~has_rate & ~offered):
            m.d.sync += rate.eq(dut.rate)
        m.d.sync += has_rate.eq(has_rate | offered)
        self.assume(offers_keep_still(self, dut), dut.end <= End.SAVE)
        with m.If(offered):
            self.assume(dut.rate == rate, rate != 0, rate <= LANES)
            self.assume(end == End.MORE, self.settled)

        with m.If(dut.absorb.valid & dut.absorb.ready):
            self.check("a bit has room in its block", count < bits)
            m.d.sync += [count.eq(count + 1), value.eq(Mux(count == x, dut.absorb.payload, value))]
        with m.If(dut.absorb.valid & (count == bits)):
            m.d.sync += goes_on.eq(1)
        with m.If(dut.ended):
            self.check("an end comes after a whole block is taken", closing, ~goes_on)
            m.d.sync += end.eq(dut.end)

        with m.If(rounds.run & ~dut.wipe):
            self.check("the rounds are in order", rounds.round == self.rounds, rounds.blank == ~self.opened)
            self.check("a block is whole, or the last", ~self.takes | whole)
            with m.If(self.shown):
                padded = value ^ ((end == End.PAD) & (x + 1 == bits))
                added = rounds.addend.bit_select(x[2:6], 1)
                self.check("a block is the message's, padded", added == (self.takes & padded))
                self.cover("a block with more to come", added & goes_on)
                self.cover("padding", added & ~value)
        with m.If(self.ends):
            m.d.sync += self.rounds.eq(gate(self.opened & (self.rounds != ROUNDS - 1), self.rounds + 1))
            with m.If(self.takes):
                m.d.sync += [self.opened.eq(1), squeezing.eq(end != End.MORE)]
                m.d.sync += [count.eq(0), value.eq(0), goes_on.eq(0)]

        stored = self.follow(self.inside, "block", self.place).bit_select(x[2:6], 1)
        filling, position = self.past(closing & ~self.dropped) & closing, dut.position
        self.check("the control follows the rounds", dut.open == self.opened, dut.squeezing == squeezing)
        self.check("the control follows the rounds", dut.round == self.rounds, self.rounds < ROUNDS)
        self.check(
            "the message",
            self.opened | (~squeezing & (self.rounds == 0)),
            Mux(has_rate, (rate != 0) & (rate <= LANES), Cat(count, goes_on, end, self.opened) == 0),
            (count <= bits) & (end <= End.SAVE) & (~goes_on | ((count == bits) & (end == End.MORE))),
            ~squeezing | (end != End.MORE),
            (x < count) | ~value,
            dut.ready == (whole & ~squeezing),
            dut.full == (~squeezing & has_rate & (position == bits) & self.settled),
            ~whole | ((dut.block_end == end) & (dut.lanes == Mux(end == End.SAVE, LANES, rate))),
        )
        with m.If(~squeezing & self.settled):
            filled = (count + LANE_BITS - 1) >> 6 << 6
            self.check(
                "the input buffer", count <= position, position <= filled, (x >= position) | (stored == value)
            )
            self.check("the input buffer", position == Mux(whole, filled, Mux(filling, position, count)))
        return end, rate

    def _output(self, m: Module, end: Signal, rate: Signal) -> None:
        dut, x = self.dut, self.x
        unread, index, value = Signal(), Signal(range(STATE_BITS)), Signal()
        self.ghosts += [unread, index]
        saved = end == End.SAVE
        gives = wire(m, Mux(self.squeezing, self.rounds == ROUNDS - 1, self.takes & saved))
        bits = Mux(saved, LANES, rate) * LANE_BITS
        with m.If(gives & dut.rounds.run & ~dut.wipe):
            self.check("output is made only after the last is read", ~unread)
            with m.If(self.shown):
                m.d.sync += value.eq(dut.rounds.word.bit_select(x[2:6], 1))
            m.d.sync += unread.eq(self.ends)
        with m.If(dut.squeeze.valid):
            self.check("only fresh output is offered", unread)
            self.check("the reader gets the state's bit", (index != x) | (dut.squeeze.payload == value))
            self.cover("a saved state", saved & (index == x) & dut.squeeze.payload)
            self.cover("the output of 24 rounds", ~saved)
            with m.If(dut.squeeze.ready):
                m.d.sync += [index.eq(gate(index + 1 != bits, index + 1)), unread.eq(index + 1 != bits)]
        self.cover("the last round waits for the reader", unread & (self.rounds == ROUNDS - 1))

        stored: Value = self.follow(self.inside, "output", self.place).bit_select(x[2:6], 1)
        self.check(
            "the output buffer",
            dut.output_valid == unread,
            Mux(unread, self.squeezing & (index < bits), index == 0),
            ~self.squeezing | (dut.position == index),
            ~(unread | (gives & self.seen & ~self.past(self.dropped))) | (stored == value),
        )


def proofs() -> Iterator[Proof]:
    yield BitSponging("folded-sponge")

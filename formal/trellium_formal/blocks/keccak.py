"""Keccak: the round, the sponge around it, and the bytes on their way in."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetSignal, Signal, Value

from trellium.isa.table import RATE, STREAM_BYTES, End
from trellium.keccak.absorber import Absorber, LaneAligner
from trellium.keccak.permutation import Permutation
from trellium.keccak.sponge import TOKEN, Sponge, SqueezePort
from trellium.pipeline import any_of, cut, gate, pick, wire
from trellium.spec.keccak import LANE_BITS, LANES, ROUND_CONSTANTS, ROUNDS, keccak_round

from ..harness import Harness
from ..jobs import any_job
from ..proof import Proof


def keeps_still(harness: Harness, permutation: Any, reset: Value, lane: Value) -> Value:
    """The permutation's contract, apart from the round: zeros after a reset, no change without a step."""
    return Mux(
        harness.past(reset), lane == 0, ~harness.past(~permutation.step) | (lane == harness.past(lane))
    )


class Round(Harness):
    """A step is the specification's round, with the block XORed in if it is taken."""

    depth = 2
    reach = 4
    effort = 30

    def state(self, m: Module) -> None:
        self.add(dut := Permutation())
        stepped = keccak_round(dut.state, dut.constant)
        for lane, new, block in zip(dut.state, stepped, dut.block, strict=True):
            expected = Mux(dut.step, Mux(dut.take, new ^ block, new)[:LANE_BITS], lane)
            self.check("a round", lane == self.past(expected), keeps_still(self, dut, ResetSignal(), lane))
        assert not any(keccak_round([0] * LANES, 0)), "a cleared state has to take its first block as it is"
        self.cover("a state", dut.state[0] != 0)


class Sponging(Harness):
    """FIPS 202's sponge, with the round as an opaque step, for any one lane.

    Each block that the permutation takes is the message's next, padded if it is the last. The first meets a
    cleared state, and between blocks there are the 24 rounds in order. The reader gets the rate's lanes of
    each state that 24 more rounds leave.
    """

    depth = 4
    reach = 36
    effort = 30

    def state(self, m: Module) -> None:
        dut = Sponge()
        dut.permutation = permutation = self.stub(dut.permutation)
        self.add(dut, dut.control)
        self.dut, self.lane = dut, self.fixed(range(LANES))
        self.assume(self.lane < LANES, self.holds_while_refused(dut.absorb))
        self.narrow_search(
            self.lane == 0, dut.absorb.valid, dut.absorb.payload.rate == 1, ~dut.squeeze.release
        )
        self.narrow_search(
            dut.squeeze.request, dut.absorb.payload.end != End.SAVE, dut.absorb.payload.data == 1
        )
        state = wire(m, pick(permutation.state, self.lane))
        self.assume(keeps_still(self, permutation, permutation.reset, state))
        self.check("clearing resets the state", permutation.reset == dut.control.orders.clear)
        end, rate = self._blocks(m)
        self._output(m, state, *self._rounds(m, end, rate))

    def _was(self, register: Value) -> Value:
        """The lanes run a cycle behind the control's registers."""
        return self.past(register)

    def _blocks(self, m: Module) -> tuple[Signal, Signal]:
        """Builds the next block from the tokens, and returns how it ends and its rate."""
        dut, control, take = self.dut, self.dut.control, self.dut.permutation.take
        token, orders = dut.absorb.payload, dut.control.orders
        count = Signal(range(LANES + 1))
        value = Signal(LANE_BITS)
        end = Signal(2)
        rate = Signal(RATE.width)
        filled, lane, ended = gate(~take, count), gate(~take, value), gate(~take, end)
        closing = token.end != End.MORE
        # A block has one rate, of 1 to 25 lanes.
        self.assume(token.rate != 0, token.rate <= LANES, token.end <= End.SAVE)
        self.assume(
            (filled == 0) | (ended != End.MORE) | (token.rate == rate) | ((filled == rate) & ~closing)
        )

        m.d.sync += [count.eq(filled), value.eq(lane), end.eq(ended)]
        with m.If(dut.absorb.valid & dut.absorb.ready):
            self.check(
                "a token has room in its block", ended == End.MORE, closing | (filled == 0) | (filled < rate)
            )
            m.d.sync += [rate.eq(token.rate), end.eq(token.end)]
            with m.If(~closing):
                m.d.sync += [count.eq(filled + 1), value.eq(Mux(filled == self.lane, token.data, lane))]
            with m.Elif((token.end == End.PAD) & (self.lane + 1 == token.rate)):
                m.d.sync += value.eq(lane ^ 1 << LANE_BITS - 1)
        with m.If(take):
            goes_on = (count == rate) & dut.absorb.valid & ~closing
            self.check("a block is whole, or the last", (end != End.MORE) | goes_on)
            self.check("a block is the message's, padded", pick(dut.permutation.block, self.lane) == value)

        block = pick(dut.block, self.lane)
        padded = block ^ orders.pad.bit_select(self.lane, 1) << LANE_BITS - 1
        coming = Mux(orders.empty, 0, Mux(orders.fill.bit_select(self.lane, 1), dut.arrived, padded))
        self.check(
            "the input buffer",
            coming == lane,
            control.filled == filled,
            control.full == ((filled != 0) & (filled == rate)),
            (count <= rate) & (rate <= LANES) & (end <= End.SAVE),
            (end != End.MORE) | (self.lane < count) | (value == 0),
            (ended == End.MORE) | (control.ready & (control.block_rate == rate) & (rate != 0)),
            ~control.ready | (control.block_end == ended),
            ~control.ready | (ended != End.MORE) | (control.full & dut.absorb.valid & ~closing),
        )
        return end, rate

    def _rounds(self, m: Module, end: Signal, rate: Signal) -> tuple[Signal, Signal]:
        """Counts the rounds. Returns whether the state is output yet to be copied, and its lanes."""
        control, permutation = self.dut.control, self.dut.permutation
        opened = Signal()
        absorbing = Signal()
        fresh = Signal()
        lanes = Signal(RATE.width)
        rounds = Signal(range(ROUNDS))
        cleared = Signal()
        last = rounds == ROUNDS - 1
        with m.If(permutation.step):
            constant = pick([Const(rc, LANE_BITS) for rc in ROUND_CONSTANTS], rounds)
            self.check("the round constant", permutation.constant == gate(opened, constant))
            self.check(
                "a block goes in with a last round", permutation.take == (~opened | (absorbing & last))
            )
            self.check("a message starts from zeros", opened | cleared)
            self.check("output is copied before it changes", ~fresh | control.orders.capture)
            m.d.sync += [cleared.eq(0), rounds.eq(Mux(last | ~opened, 0, rounds + 1)), fresh.eq(last)]
            with m.If(permutation.take):
                m.d.sync += [opened.eq(1), absorbing.eq(end == End.MORE), fresh.eq(end == End.SAVE)]
                m.d.sync += lanes.eq(Mux(end == End.SAVE, LANES, rate))
        with m.Else():
            self.check("a block goes in with a step", ~permutation.take)
        with m.If(control.orders.clear):
            m.d.sync += [opened.eq(0), fresh.eq(0), cleared.eq(1)]
        # Only a reader that has been given output releases it.
        self.assume(~self.dut.squeeze.release | (control.open & ~control.absorbing))

        self.check(
            "the control follows the rounds",
            (opened == self._was(control.open)) & (fresh == self._was(control.fresh)),
            opened | cleared | control.orders.clear,
            ~opened | ((rounds == self._was(control.round)) & (absorbing == self._was(control.absorbing))),
            ~opened | absorbing | (lanes == self._was(control.output_rate)),
            (control.round < ROUNDS) & (control.last_round == (control.round == ROUNDS - 1)),
            ~control.fresh | (control.round == 0),
            ~(control.fresh | control.output_valid) | (control.open & ~control.absorbing),
            ~control.open | control.absorbing | ((control.output_rate != 0) & (control.output_rate <= LANES)),
        )
        return fresh, lanes

    def _output(self, m: Module, state: Value, fresh: Signal, lanes: Signal) -> None:
        dut, control, orders = self.dut, self.dut.control, self.dut.control.orders
        unread = Signal()
        index = Signal(range(LANES + 1))
        value = Signal(LANE_BITS)
        granted = self.past(dut.squeeze.grant)
        with m.If(granted):
            self.check("a lane is granted only from fresh output", unread | orders.capture)
            m.d.sync += [index.eq(index + 1), unread.eq(index + 1 != lanes)]
        with m.If(orders.capture & self.since_reset(1)):
            self.check("output is copied once, after the last is read", fresh & ~unread & ~granted)
            m.d.sync += [unread.eq(1), index.eq(0), value.eq(state)]
        with m.If(orders.clear):
            m.d.sync += unread.eq(0)
        wait = SqueezePort.LATENCY - 1
        with m.If(self.past(granted & (index == self.lane), wait)):
            self.check("the reader gets the state's lane", dut.squeeze.data == self.past(value, wait))
            self.cover("output of 24 rounds", (lanes == 1) & (dut.squeeze.data != 0))
        self.check(
            "the output buffer",
            unread == self._was(control.output_valid),
            ~unread | ((index == self._was(control.index)) & (index < lanes)),
            ~unread | (pick(dut.output, self.lane) == value),
        )


class Aligning(Harness):
    """Bytes become lanes in order, zeros fill the last, and the end follows as a lane of marks."""

    def state(self, m: Module) -> None:
        inside = self.add(dut := LaneAligner())
        piece, rate = dut.pieces.payload, self.fixed(RATE.width)
        closing = piece.end != End.MORE
        self.assume(piece.count <= STREAM_BYTES, ~closing | (piece.count == 0), piece.rate == rate)
        self.assume(self.holds_while_refused(dut.pieces))

        def items(data: Value, end: Any = End.MORE) -> Value:
            return Cat(Cat(gate(end == End.MORE, byte), Const(0, 2) | end) for byte in cut(data, 8))

        def lane(valid: Value, token: Any) -> tuple[Value, Value]:
            self.check("a token has its rate", ~valid | (token.rate == rate))
            return gate(valid, STREAM_BYTES), items(token.data, token.end)

        length = Signal(3)
        taken = dut.pieces.valid & dut.pieces.ready
        skid = inside / "skid"
        room, waiting = skid["empty"], inside["sink__valid"]
        filling = dut.pieces.valid & closing & room & (length != 0)
        count = wire(m, Mux(filling, (-length)[:3], gate(taken, Mux(closing, STREAM_BYTES, piece.count))))
        m.d.sync += length.eq(length + count)
        self.conserves(
            10,
            3 * STREAM_BYTES,
            (count, Mux(filling, 0, items(piece.data, piece.end))),
            [
                lane(~room, TOKEN(skid["spare"])),
                lane(waiting, TOKEN(inside["sink__payload"])),
                (dut.offset, items(dut.held)),
            ],
            lane(dut.tokens.valid & dut.tokens.ready, dut.tokens.payload),
        )
        self.check("the offset", dut.offset == length)
        self.check("a token waits until it is taken", self.holds_while_refused(dut.tokens))


class Absorbing(Harness):
    """An instruction sends `length` bytes of its reader's words, then its tail, then its end, and is done."""

    reach = 10

    def state(self, m: Module) -> None:
        dut = Absorber()
        dut.reader = reader = self.stub(real := dut.reader)
        reader.read_from = lambda port, address: type(real).read_from(reader, port, address)
        inside = self.add(dut)
        job, i, piece = dut.job, any_job(self, dut.job), dut.pieces.payload
        self.assume(job.words == (i.length + STREAM_BYTES - 1) >> 3)
        self.check("the reader fetches the words", reader.count == job.words, ~reader.endless)
        self.check("the reader starts at the address", dut.scratch.address == (i.address + reader.index)[:11])

        sent = Signal(len(job.words) + 1)
        word = Signal(LANE_BITS)
        holding = Signal()
        data = sent < job.words
        with m.If(dut.pieces.valid & job.run):
            short = (sent + 1 == job.words) & (i.length[:3] != 0)
            self.check("a piece has the rate", piece.rate == i.rate)
            with m.If(data):
                self.check(
                    "data", holding, piece.data == word, piece.count == Mux(short, i.length[:3], STREAM_BYTES)
                )
            with m.Elif(sent == job.words):
                self.check("the tail", piece.data[: len(i.value)] == i.value, piece.count == i.tail)
            with m.Else():
                self.check("the end", sent == job.words + 1, piece.count == 0)
            self.check("only the last piece ends the message", piece.end == gate(sent > job.words, i.end))
            with m.If(dut.pieces.ready):
                m.d.sync += [sent.eq(sent + 1), holding.eq(0)]
        with m.If(reader.source.valid & reader.source.ready & job.run):
            self.check("no word is dropped", ~holding | dut.pieces.ready)
            m.d.sync += [word.eq(reader.source.payload), holding.eq(1)]
        with m.If(~job.run | job.done):
            m.d.sync += [sent.eq(0), holding.eq(0)]
        self.check("it is done after the end", ~job.done | (sent == job.words + 2))
        self.cover("an instruction with data", job.done & (job.words == 2))

        made = sent + dut.pieces.valid
        steps = {"start": 0, "data": job.words - inside["left"], "tail": job.words}
        steps |= {"end": job.words + 1, "sent": job.words + 2}
        self.check(
            "the progress",
            any_of(inside.in_state(name) & (made == count) for name, count in steps.items()),
            ~inside.in_state("data") | (inside["left"] != 0),
            job.run | (inside.in_state("start") & ~job.done),
            holding == (dut.pieces.valid & data),
            inside.in_state("sent") | ((piece.end == End.MORE) & ~job.done),
        )


def proofs() -> Iterator[Proof]:
    yield Round("keccak-round")
    yield Sponging("sponge")
    yield Aligning("lane-aligner")
    yield Absorbing("absorber")

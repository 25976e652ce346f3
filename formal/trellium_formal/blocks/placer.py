"""The fixed-weight sampler, on the ideal byte memory that `ByteAccess` is proven to give."""

from collections.abc import Iterator

from amaranth import Cat, Const, Module, Mux, Signal

from trellium.codec.placer import FREE, PLACES, Placer
from trellium.isa.profile import FLEX, MAX_LOG_N, MIN_LOG_N
from trellium.isa.rules import Context, SpongePhase
from trellium.isa.table import DRAW_BYTES, STREAM_BITS, STREAM_BYTES, TERM_BYTES, Sign
from trellium.job import INSTRUCTION

from ..harness import Harness
from ..jobs import is_legal
from ..proof import Proof
from .positions import ByteContract, Bytes


class Placing(Harness):
    """`spec.sample.place`, a draw at a time, for every n. Any one byte `x` of the region is followed."""

    depth = 4
    reach = 24

    def state(self, m: Module) -> None:
        dut = Placer()
        dut.access = access = self.stub(dut.access)
        inside = self.add(dut)
        at, words, i, log_n = inside.in_state, dut.words, self.fixed(INSTRUCTION), self.fixed(4)
        n, x = 1 << log_n, self.fixed(len(access.place))
        first_term = n + STREAM_BYTES
        end = first_term + TERM_BYTES * i.listed * i.value[:MAX_LOG_N]
        m.d.comb += [dut.instruction.eq(i), dut.log_n.eq(log_n), dut.start.eq(self.since_reset(1))]
        self.assume(is_legal(i, "place", Context(log_n=log_n, sponge=SpongePhase.SQUEEZING), FLEX))
        self.assume(log_n >= MIN_LOG_N, log_n <= MAX_LOG_N, x < end)
        self.narrow_search(access.idle | self.past(access.put), words.valid, log_n == MIN_LOG_N, i.value == 1)

        cell, word = Signal(8, reset_less=True), self.free(STREAM_BITS)
        found = ByteContract(m, access, word, x)
        self.assume(found.access_keeps, (access.place != x) | (found.at_place == cell))
        self.assume(~(self.past(access.put) & access.idle))
        with m.If(found.writes):
            m.d.sync += cell.eq(access.data)
        commanding = access.get | access.put | access.fill
        self.check("a command comes when it can be taken", found.caller_keeps)
        self.check(
            "it stays in its region",
            access.base == i.address,
            ~commanding | (access.place < end),
        )

        # The stream's bytes, three at a time.
        lane, held, draw = Signal(3), Signal(2), Signal(8 * DRAW_BYTES)
        taking, drawing = words.valid & (held < DRAW_BYTES), access.get & at("draw")
        with m.If(taking):
            byte = words.payload.word_select(lane, 8)
            m.d.sync += [draw.eq(Cat(byte, draw)), lane.eq(lane + 1), held.eq(held + 1)]
        self.check("a word is used up before the next", (words.valid & words.ready) == (taking & (lane == 7)))
        self.check("a draw is the next three bytes", dut.lane == lane, dut.held == held, dut.draw == draw)

        # The specification's state, which takes a whole draw in one step.
        count, drawn, expected = Signal(16), Signal(8), Signal(8, reset_less=True)
        position, code = Signal(MAX_LOG_N), Signal(2)
        chosen = draw[8:] & (n - 1)
        signed = Mux(Mux(i.sign == Sign.DRAWN, draw[0], i.sign == Sign.MINUS), 2, 0)
        over = (count >= i.value) | ((i.draws != 0) & (drawn == i.draws))
        with m.If(at("start")):
            m.d.sync += expected.eq(Mux(i.resume | (x >= n), cell, FREE))
        with m.If(access.get & at("ask count")):
            self.check("the count is read after the array", access.place == n)
            m.d.sync += count.eq(word)
        with m.If(drawing):
            self.check("a draw is whole, and wanted", held == DRAW_BYTES, ~over, access.place == chosen)
            m.d.sync += [held.eq(0), drawn.eq(drawn + 1), position.eq(chosen), code.eq(signed)]
            with m.If(found.at_place == FREE):
                m.d.sync += [count.eq(count + 1), expected.eq(Mux(chosen == x, signed, expected))]
                with m.If(x[1:] == (first_term >> 1) + count):
                    m.d.sync += expected.eq(Cat(signed[1], chosen, Const(0, 16)).word_select(x[0], 8))
        ending = at("low count", "high count", "end")
        self.check("it ends only when the specification does", ~ending | over, ~dut.done | at("end"))
        listed = x >= first_term
        with m.If((at("draw", "settle", "take count", "ask count") | ending) & ((x < n) | listed)):
            self.check("the array and the list are the specification's", cell == expected)
        with m.If(ending & (x >= n) & ~listed):
            written = Mux(at("end"), count, Mux(at("high count"), count[:8], 0))
            self.check("the count is stored", cell == written.word_select(x[:3], 8))
        self.cover("a position", dut.done & (cell == 2) & (x < n))

        early, free = at("start", "clear", "ask count"), found.byte == FREE
        listing = at("low term", "high term")
        self.check("the states", early | ending | at("take count", "settle", "draw", "test") | listing)
        self.check("the states", at("start") | self.since_reset(2), ~at("start") | (dut.position == 0))
        self.check("the draws", dut.drawn == drawn, ~early | ((count == 0) & (drawn == 0)))
        self.check(
            "the count", Mux(at("take count"), found.word, dut.count + (at("test") & free))[:16] == count
        )
        with m.If(at("clear")):
            self.check("the array is cleared", dut.position < n, dut.position[:3] == 0)
            self.check("the array is cleared", expected == Mux(x < n, FREE, cell))
            self.check("the array is cleared", (x >= dut.position) | (cell == FREE))
        with m.If(at("test") | listing):
            self.check("a draw in hand", dut.position == position, position < n, 2 * inside["minus"] == code)
            kept, entry = listing | free, first_term + TERM_BYTES * (count - 1)
            self.check("a draw in hand", ~kept | ((count != 0) & (count <= i.value)))
            self.check("a term in hand", ~listing | (i.listed & (inside["entry"] == entry)))
            due = kept & (x[1:] == entry >> 1) & (x[0] | ~at("high term"))
            term = Cat(code[1], position, Const(0, 16)).word_select(x[0], 8)
            in_array = Mux(at("test") & free & (position == x), code, cell)
            self.check("a draw in hand", ((x >= n) & ~listed) | (expected == Mux(due, term, in_array)))


def proofs() -> Iterator[Proof]:
    yield Bytes("placer-byte-access", PLACES)
    yield Placing("placer")

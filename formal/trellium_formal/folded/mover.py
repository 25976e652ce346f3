"""The mover and its cursor."""

from collections.abc import Iterator

from amaranth import Cat, Module, Mux, Signal

from trellium.folded.mover import Cursor, Mover
from trellium.isa.table import LENGTH, STREAM_BITS, STREAM_BYTES, WIDTH, End, Sink
from trellium.job import INSTRUCTION, is_one_of
from trellium.pipeline import gate, wire

from ..harness import Harness
from ..proof import Proof
from .instructions import is_legal_one_of

MOVING = ("absorb", "squeeze", "decode", "sample", "encode")


class Moving(Harness):
    """For any legal instruction, the stream's bit n is bit n of its region of the scratch RAM, whether it is
    read, written or compared, and the fields are the stream cut up in order. Any one bit x is followed.

    A reset stands for the cycles between instructions. The RAM shows a byte only after a cycle that read it.
    """

    reach = 14

    def state(self, m: Module) -> None:
        self.inside = self.add(dut := Mover())
        passed = self.add(cursor := Cursor())["passed"]
        self.dut, self.i = dut, (i := self.fixed(INSTRUCTION))
        over = Signal()
        m.d.sync += over.eq(over | dut.done)
        m.d.comb += [
            dut.instruction.eq(i),
            dut.run.eq(~over),
            cursor.run.eq(~over),
            cursor.length.eq(i.length),
        ]
        m.d.comb += [cursor.step.eq(dut.step), dut.reached.eq(cursor.reached), dut.whole.eq(cursor.whole)]
        absorb, squeeze, decode, sample, encode = (is_one_of(i, name) for name in MOVING)
        self.assume(is_legal_one_of(i, self.free(), *MOVING), ~(dut.field & (absorb | squeeze)))
        self.assume(~self.past(dut.field & ~dut.moved) | dut.field)

        # Bits of the region, and bits of a field or of an absorb's tail.
        n, k = Signal(LENGTH.width + 4), Signal(WIDTH.width)
        moves, in_tail = self.inside["moves"], wire(m, absorb & (n == i.length * 8))
        with m.If(moves):
            m.d.sync += [n.eq(n + ~in_tail), k.eq(gate(~dut.moved, k + (in_tail | dut.field)))]
        self.check("a bit goes to the sponge", (dut.absorb.valid & dut.absorb.ready) == (moves & absorb))
        self.check("a bit goes to the sponge", ~dut.absorb.valid | (dut.absorb.payload == dut.bit))
        from_sponge = sample | squeeze
        self.check(
            "a bit comes from the sponge", (dut.squeeze.valid & dut.squeeze.ready) == (moves & from_sponge)
        )

        with m.If(over):
            self.check(
                "nothing follows the end", absorb | squeeze, ~moves, ~dut.write, ~dut.using, dut.end == 0
            )
        with m.Else():
            closing, words = in_tail & (k == i.tail * 8), (i.length + STREAM_BYTES - 1) >> 3
            squeezed = squeeze & (n == words * STREAM_BITS)
            self.check("an end follows the tail", dut.end == gate(closing, i.end))
            self.check(
                "it is done at the end",
                dut.done == (squeezed | (closing & (dut.ended | (i.end == End.MORE)))),
            )
            self.check(
                "a bit moves only when one is due",
                ~moves | Mux(absorb | squeeze, ~closing & ~squeezed, dut.field),
            )
            self.check(
                "a field's bit", dut.position == k, dut.moved == (moves & dut.field & (k + 1 == i.width))
            )
            self.check("a field's bit", dut.taking == (moves & (decode | sample) & (k + i.drop < i.width)))
            with m.If(moves):
                self.check("the sponge's bit", ~from_sponge | (dut.bit == dut.squeeze.payload))
                self.check("a coefficient's bit", ~encode | (dut.bit == dut.given))
                self.check("the tail's bit", ~in_tail | (dut.bit == i.value.bit_select(k, 1)))
            self._scratch(m, cursor, n, moves & ~in_tail, encode | squeeze, decode | absorb)

            self.check(
                "the progress", cursor.count == n[3:-1], self.inside["place"] == (n + gate(in_tail, k))[:3]
            )
            self.check("the progress", Mux(absorb | squeeze, k <= gate(in_tail, i.tail * 8), k < i.width))
            self.check("the progress", ~absorb | (n <= i.length * 8), ~squeeze | (n <= words * STREAM_BITS))
            with m.If(absorb | squeeze):
                self.check("the cursor", cursor.reached == (n >= i.length * 8), ~passed | cursor.reached)
            self.cover("a tail and its end", dut.done & (k == 8))

    def _scratch(
        self, m: Module, cursor: Cursor, n: Signal, moves: Signal, out: Signal, reads: Signal
    ) -> None:
        dut, x, cell, sent = self.dut, self.fixed(LENGTH.width + 3), self.fixed(), Signal()
        here, now = cursor.count == x[3:], moves & (n[:-1] == x)
        comparing = out & (self.i.sink == Sink.COMPARE)
        self.assume(~self.past(dut.using & ~dut.write & here) | (dut.byte.bit_select(x[:3], 1) == cell))
        self.check("the region's bit", ~(now & reads) | (dut.bit == cell))
        self.check("every bit is compared", ~(now & comparing) | (dut.differs == (dut.bit != cell)))
        self.check("only a comparison differs", ~dut.differs | (moves & comparing))
        self.check("a whole byte is written", dut.write == (moves & out & ~comparing & n[:3].all()))
        self.check("it has the RAM to write", ~dut.write | dut.using)
        with m.If(now):
            m.d.sync += sent.eq(dut.bit)
        with m.If(dut.write & here):
            self.check("a byte has its bits", dut.written.bit_select(x[:3], 1) == Mux(now, dut.bit, sent))
            self.cover("a byte", dut.written == 0xA5)
        with m.If(out & here & (x[:3] < n[:3])):
            held = Cat(0, self.inside["gathered"]).bit_select((x - n)[:3], 1)
            self.check("a bit waits for its byte", held == sent)
        self.cover("a difference", dut.differs)


def proofs() -> Iterator[Proof]:
    yield Moving("folded-mover")

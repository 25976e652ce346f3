"""The folded indexer. Its hint codecs have the parallel core's proofs, on words of one byte."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal

from trellium.folded.indexer import FoldedIndexer
from trellium.isa.table import ARRAY_BYTES, STREAM_BITS

from ..blocks.positions import Gather, Indexing, Scatter
from ..proof import Proof


class Direct(Indexing):
    """The RAM shows a byte only in the cycle after a `get`."""

    def add_indexer(self) -> None:
        self.dut = dut = FoldedIndexer()
        self.access = access = dut.access
        self.inside = self.add(dut, access)
        self.check("a command goes to the RAM", dut.place == access.place, dut.written == access.data)
        self.check("a command goes to the RAM", dut.write == (access.put | access.fill))

    def memory_keeps(self) -> Any:
        return ~self.past(self.access.get) | (self.dut.byte == self.found.byte)


class FoldedScatter(Direct, Scatter):
    skip = ARRAY_BYTES + 8
    reach = skip + 8


class FoldedGather(Direct, Gather):
    pass


class Swapping(Direct):
    """FIPS 204's Algorithm 29, a step at a time, on 1 - c. Until its step, c[i] holds that step's sign."""

    mnemonic = "ball"
    skip = ARRAY_BYTES + STREAM_BITS + 14
    reach = skip + 8

    def state(self, m: Module) -> None:
        self.start()
        dut, access, at, bits, x, tau = self.dut, self.access, self.at, self.dut.bits, self.x, self.i.weight
        self.clears(1)
        self.narrow_search(tau == 1, bits.valid)

        signs, drawn, placed = Signal(range(STREAM_BITS + 1)), Signal(3), Signal(7)
        j, at_j, at_i = (Signal(8) for _ in range(3))
        expected, own_sign, testing = Signal(8, init=1), Signal(), Signal()
        first = ARRAY_BYTES - tau
        i, has_signs = (first + placed)[:8], signs == STREAM_BITS
        m.d.sync += testing.eq(0)
        with m.If(bits.valid & bits.ready & ~has_signs):
            m.d.sync += [signs.eq(signs + 1), own_sign.eq(Mux(first + signs == x, bits.payload, own_sign))]
        with m.Elif(bits.valid & bits.ready):
            self.check("a byte is drawn only when one is needed", at("draw"))
            m.d.sync += [j.bit_select(drawn, 1).eq(bits.payload), drawn.eq(drawn + 1), testing.eq(drawn == 7)]
        self.check("each byte drawn is tested", testing == at("test"))
        self.check("a byte is accepted if it is at most i", at("fetch") == self.past(testing & (j <= i)))

        parked = Cat(Const(0), own_sign)
        with m.If(at("test")):
            self.check("the sign is read", access.get, access.place == i, (i != x) | (self.byte == parked))
            m.d.sync += at_i.eq(self.byte & 2)
        with m.If(at("fetch")):
            self.check(
                "c[j] is read", access.get, access.place == j, (j != x) | (j == i) | (self.byte == expected)
            )
            m.d.sync += at_j.eq(self.byte)
        with m.If(at("place")):
            m.d.sync += [expected.eq(Mux(j == x, at_i, Mux(i == x, at_j, expected))), placed.eq(placed + 1)]
        waits = (x >= first + placed) & (x < first + signs)
        with m.If(at("signs", "sign", "draw", "test", "fetch", "move", "end")):
            self.check("the array is the standard's", self.cell == Mux(waits, parked, expected))
        self.check("it ends after tau positions", at("end") == (placed == tau), placed <= tau, ~dut.failed)
        self.cover("a position", dut.done & (self.cell == 2))

        early, swapping = at("start", "clear", "signs", "sign"), at("fetch", "move", "place")
        self.check("the states", early | swapping | at("draw", "test", "end"), early | has_signs)
        self.check("the progress", dut.count == signs, signs <= STREAM_BITS, dut.row[:3] == drawn)
        self.check("the progress", ~early | ((placed == 0) & (drawn == 0)))
        self.check("the progress", (~early & (x < first + placed)) | (expected == 1))
        self.check("the progress", ~at("signs") | (signs == 0) | has_signs, at("draw") | (drawn == 0))
        self.check("the progress", ~at("sign") | (~has_signs & (dut.position == (first + signs)[:8])))
        self.check("the progress", early | (dut.position == i), ~swapping | (j <= i))
        with m.If(at("draw")):
            self.check("the byte so far", (self.inside["j"] << drawn)[8:] == (j & ~(-1 << drawn)))
        with m.Elif(~early):
            self.check("the byte", self.inside["j"] == j)
        with m.If(at("place")):
            self.check("c[i] has moved", self.cell == Mux(i == x, at_j, Mux(waits, parked, expected)))
        with m.If(at("move", "place")):
            self.check("the sign is in hand", Cat(Const(0), self.inside["sign"]) == at_i)


def proofs() -> Iterator[Proof]:
    yield Swapping("folded-ball")
    yield FoldedScatter("folded-hint-scatter")
    yield FoldedGather("folded-hint-gather")

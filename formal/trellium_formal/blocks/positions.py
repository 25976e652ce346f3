"""The indexer: SampleInBall and the hint codecs, on an ideal byte memory that `ByteAccess` is proven to
give."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.asserts import Initial
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from trellium.codec.indexer import ByteAccess, Indexer
from trellium.isa.profile import FLEX
from trellium.isa.rules import Context, SpongePhase
from trellium.isa.table import ARRAY_BYTES, LIST_BYTES, STREAM_BITS
from trellium.job import INSTRUCTION
from trellium.memory.scratch import SCRATCH_READ
from trellium.pipeline import gate, wire

from ..harness import Harness
from ..jobs import is_legal
from ..proof import Proof


class ByteContract:
    """What `ByteAccess` is to the indexer. `found` is the word that a `get` in this cycle would find.

    When it is next idle, it shows that `word` and the `byte` in it. A command `writes` byte `x`, or does not.
    """

    def __init__(self, m: Module, access: Any, found: Value, x: Value) -> None:
        self.word = Signal(len(found))
        self.byte = Signal(8)
        in_word = exact_log2(len(found) // 8)
        self.at_place = found.word_select(access.place[:in_word], 8)
        with m.If(access.get & access.idle):
            m.d.sync += [self.word.eq(found), self.byte.eq(self.at_place)]
        self.caller_keeps = access.get + access.put + access.fill <= access.idle
        self.access_keeps = ~access.idle | ((access.word == self.word) & (access.byte == self.byte))
        self.writes = (access.put & (access.place == x)) | (
            access.fill & (access.place[in_word:] == x[in_word:])
        )


class Bytes(Harness):
    """Each command is one access to its byte's word, with the effect that the contract says."""

    depth = SCRATCH_READ.latency + 1

    def __init__(self, name: str, *places: range) -> None:
        super().__init__(name)
        self.places = places

    def state(self, m: Module) -> None:
        inside = self.add(dut := ByteAccess(*self.places))
        read, write, x, base = dut.read, dut.write, self.fixed(len(dut.place)), self.fixed(len(dut.base))
        m.d.comb += dut.base.eq(base)
        contract = ByteContract(m, dut, self.free(STREAM_BITS), x)
        self.assume(contract.caller_keeps, ~read.grant | read.request, ~write.grant | write.request)
        place = Signal.like(dut.place)
        data = Signal(8)
        hits = Signal()
        reading = Signal()
        writing = Signal()
        with m.If(dut.idle):
            m.d.sync += [place.eq(dut.place), data.eq(dut.data), hits.eq(contract.writes)]
            m.d.sync += [reading.eq(dut.get), writing.eq(dut.put | dut.fill)]
        with m.If(read.grant | write.grant):
            m.d.sync += [reading.eq(0), writing.eq(0)]
        flying = [self.past(read.grant, ago + 1) for ago in range(SCRATCH_READ.latency)]
        self.assume(~flying[-1] | (read.data == contract.word))

        awaited = reading + sum(flying)
        self.check("a write takes a cycle at least", ~(self.past(dut.put) & dut.idle))
        self.check("a command asks until it is granted", read.request == reading, write.request == writing)
        self.check(
            "it is idle when the command is over",
            awaited + writing == ~dut.idle,
            inside["waiting"] == awaited,
        )
        with m.If(~dut.idle):
            self.check(
                "a command's word",
                read.address == (base + place[3:])[: len(base)],
                write.address == read.address,
            )
        with m.If(writing):
            lands = (place[3:] == x[3:]) & write.select.bit_select(x[:3], 1)
            self.check("a write has its effect", lands == hits, write.data == data.replicate(8))
        self.check("a read has its effect", contract.access_keeps)
        with m.If(awaited):
            self.check(
                "a read's byte",
                inside["lane"] == place[:3],
                contract.byte == contract.word.word_select(place[:3], 8),
            )
        with m.Else():
            self.check("a read's result stays", dut.word == contract.word, dut.byte == contract.byte)
        self.cover("a byte", dut.byte != 0)


class Indexing(Harness):
    """Any legal instruction of one kind. The array's `cell` at any one place `x` is followed. `word` and
    `byte` are what the memory holds at the place that the indexer names."""

    effort = 20
    mnemonic: str

    def add_indexer(self) -> None:
        self.dut: Any = Indexer()
        self.dut.access = self.access = self.stub(self.dut.access)
        self.inside = self.add(self.dut)
        self.check("the region is the instruction's", self.access.base == self.i.address)
        self.narrow_search(self.access.idle, self.dut.words.valid)

    def memory_keeps(self) -> Any:
        return self.found.access_keeps

    def start(self) -> None:
        self.i = self.fixed(INSTRUCTION)
        self.add_indexer()
        m, access = self.m, self.access
        m.d.comb += self.dut.instruction.eq(self.i)
        self.assume(is_legal(self.i, self.mnemonic, Context(sponge=SpongePhase.SQUEEZING), FLEX))

        self.x = self.fixed(8)
        self.narrow_search(self.x == 255)
        self.cell = Signal(8, reset_less=True)
        self.word = self.free(len(access.word))
        self.found = ByteContract(m, access, self.word, Cat(self.x, Const(0)))
        self.byte = self.found.at_place
        self.assume(self.memory_keeps(), (access.place != self.x) | (self.byte == self.cell))
        self.check("a command comes when it can be taken", self.found.caller_keeps)
        with m.If(self.found.writes):
            m.d.sync += self.cell.eq(access.data)
        self.failed = Signal()
        m.d.sync += self.failed.eq(self.failed | self.dut.failed)
        self.check("it is done at the end", ~self.dut.done | self.at("end"))

    def at(self, *states: str) -> Value:
        return self.inside.in_state(*states)

    def clears(self, value: int) -> None:
        position = self.dut.position
        self.check("it starts from nothing", ~self.at("start") | (position == 0))
        with self.m.If(self.at("start", "clear")):
            in_word = position[: self.dut.log_word_bytes]
            self.check("nothing is counted yet", Cat(self.dut.count, self.dut.row, in_word) == 0)
            self.check("the array is cleared", (self.x >= position) | (self.cell == value))


class Ball(Indexing):
    """FIPS 204's Algorithm 29, a step at a time, on 1 - c."""

    mnemonic = "ball"
    reach = 42

    def state(self, m: Module) -> None:
        self.start()
        dut, access, words, x, tau = self.dut, self.access, self.dut.words, self.x, self.i.weight
        self.assume(self.holds_while_refused(words))
        self.clears(1)
        self.narrow_search(tau == 1)

        signs = Signal(STREAM_BITS)
        has_signs = Signal()
        lane = Signal(3)
        j = Signal(8)
        placed = Signal(7)
        expected = Signal(8, init=1)
        at_j = Signal(8)
        i = (ARRAY_BYTES - tau + placed)[:8]
        drawing = self.at("draw") & access.idle & words.valid
        with m.If(words.valid & words.ready & ~has_signs):
            m.d.sync += [signs.eq(words.payload), has_signs.eq(1)]
        with m.If(drawing):
            m.d.sync += [j.eq(words.payload.word_select(lane, 8)), lane.eq(lane + 1)]
        with m.If(has_signs):
            self.check(
                "a word is used up before the next", (words.valid & words.ready) == (drawing & (lane == 7))
            )
        accepted = self.past(drawing) | self.past(self.at("test") & ~access.idle)
        self.check("each byte drawn is tested", accepted == self.at("test"))
        self.check("a byte is accepted if it is at most i", access.get == (accepted & access.idle & (j <= i)))
        with m.If(access.get):
            self.check("c[j] is read", access.place == j)
            m.d.sync += at_j.eq(Mux(j == x, expected, self.byte))
        with m.If(self.at("place") & access.idle):
            sign = Cat(Const(0), signs.bit_select(placed[:6], 1))
            m.d.sync += [expected.eq(Mux(j == x, sign, Mux(i == x, at_j, expected))), placed.eq(placed + 1)]
        with m.If(self.at("signs", "draw", "test", "move", "end")):
            self.check("the array is the standard's", self.cell == expected)
        self.check(
            "it ends after tau positions", self.at("end") == (placed == tau), placed <= tau, ~dut.failed
        )
        self.cover("a position", dut.done & (self.cell == 2))

        early = self.at("start", "clear", "signs")
        self.check("the states", early | self.at("draw", "test", "move", "place", "end"), has_signs == ~early)
        self.check("the progress", dut.count == placed, self.inside["lane"] == lane, self.inside["j"] == j)
        self.check(
            "the progress",
            self.inside["signs"] == signs,
            Mux(early, (expected == 1) & (placed == 0), dut.position == i),
        )
        self.check("c[j] is in hand", ~self.at("move", "place") | (self.found.byte == at_j))
        self.check("c[i] has moved", ~self.at("place") | (self.cell == Mux(i == x, at_j, expected)))


class Scatter(Indexing):
    """It fails just when the list is malformed. Otherwise bit r of byte x is set just when row r lists x."""

    mnemonic = "scatter"
    reach = 48
    effort = 40

    def state(self, m: Module) -> None:
        self.start()
        dut, access, at, x, omega, rows = self.dut, self.access, self.at, self.x, self.i.weight, self.i.rows
        m.submodules.listing = listing = Memory(shape=8, depth=LIST_BYTES, init=[])
        # Synthesis would drop a memory that is never written.
        m.d.comb += listing.write_port().en.eq(Initial())

        def y(index: Any) -> Value:
            port = listing.read_port(domain="comb")
            self.always.d.comb += port.addr.eq(index)
            return port.data

        def span(row: Value) -> tuple[Value, Value]:
            return wire(m, gate(row != 0, y(omega + row - 1))), y(omega + row)

        self.assume(~access.place[8] | (self.byte == y(access.place)))
        self.check("the list is not written", ~((access.put | access.fill) & access.place[8]))
        self.clears(0)
        self.narrow_search(rows == 1, omega == 2)

        # The claims are for any one row r and any one index k.
        r, k = self.fixed(3), self.fixed(7)
        self.assume(r < rows)
        (start, end), used, y_k = span(r), y(omega + rows - 1), y(k)
        bounded = (start <= end) & (end <= omega)
        ordered = ~((start < k) & (k < end)) | (y(k - 1) < y_k)
        padded = ~((used <= k) & (k < omega)) | (y_k == 0)
        marked = ~((start <= k) & (k < end) & (y_k == x)) | self.cell.bit_select(r, 1)
        with m.If(dut.done & ~self.failed):
            self.check("a list that passes is well formed", bounded, ordered, padded)
            self.check("each position is marked", marked)
            self.cover("a position", self.cell != 0)

        count, row, position, first = dut.count, dut.row, dut.position, self.inside["first"]
        (row_start, row_end), latest = span(row), y(count - 1)
        justified = Signal(8)
        with m.If(access.put & (access.place == x)):
            self.check(
                "only a listed position is marked",
                row < rows,
                row_start < count,
                count <= row_end,
                latest == x,
            )
            m.d.sync += justified.eq(justified | 1 << row)
        early = at("start", "clear")
        self.check("nothing else is marked", Mux(early, justified == 0, self.cell == justified))
        with m.If(at("fail")):
            bad_row = (row < rows) & ((row_start > row_end) | (row_end > omega))
            disorder = (row < rows) & (row_start + 1 < count) & (count <= row_end) & (y(count - 2) >= latest)
            self.check(
                "only a malformed list fails",
                bad_row | disorder | ((used < count) & (count <= omega) & (latest != 0)),
            )
        self.check("a failure is reported", dut.failed == self.past(at("fail") & access.idle))

        starting, listed = at("next row", "limit"), at("next position", "position", "mark")
        ending = at("padding", "zero") | (at("end") & ~self.failed & ~dut.failed)
        self.check(
            "the states",
            early | starting | listed | ending | at("fail", "end"),
            at("end") | ~(self.failed | dut.failed),
        )
        self.check("the states", ~(dut.done & dut.failed), count <= omega)
        with m.If(starting):
            self.check(
                "a row starts", row < rows, count == row_start, ~at("limit") | (self.found.byte == row_end)
            )
        with m.If(listed):
            self.check(
                "a row",
                row < rows,
                self.inside["end"] == row_end,
                row_start <= count,
                count <= row_end,
                row_end <= omega,
            )
            self.check("a row's position", first == (count == row_start), first | (position == latest))
            self.check(
                "a position is read", ~at("position") | ((count < row_end) & (self.found.byte == y(count)))
            )
            self.check(
                "a cell is read", ~at("mark") | (~first & ((position != x) | (self.found.byte == self.cell)))
            )
        with m.If(ending):
            self.check("the padding", row == rows, used <= count, ~at("end") | (count == omega))
            self.check("the padding", ~at("zero") | ((used < count) & (self.found.byte == latest)))
            self.check("the padding so far", padded | (k + at("zero") >= count))
        with m.If(starting | listed | ending):
            self.check("the rows so far", (r >= row) | (bounded & (end <= row_start)))
            with m.If(r <= row):
                self.check("the positions so far", ordered | (k >= count), marked | (k + at("mark") >= count))


class Gather(Indexing):
    """The list gets the set bits in order, zeros, and each row's count. It fails just if a bit is left."""

    mnemonic = "gather"
    reach = 12
    effort = 40

    def state(self, m: Module) -> None:
        self.start()
        dut, access, at, omega, rows = self.dut, self.access, self.at, self.i.weight, self.i.rows
        # Any one word of the bitmaps is followed, and any one bit t in it.
        t, own, in_word = self.fixed(11), self.fixed(len(self.word)), dut.log_word_bytes
        self.assume((access.place[in_word:] != t[3 + in_word :]) | (self.word == own))
        is_set = own.bit_select(t[: 3 + in_word], 1)
        self.check(
            "the bitmaps are only read",
            ~access.fill,
            ~access.put | access.place[8],
            ~access.get | ~access.place[8],
        )

        cursor = Signal(12)
        listed = Signal(7)
        closed = Signal(4)
        zeros = Signal(7)
        overflowed = self.failed | dut.failed
        index, found = access.place[:8], Cat(access.data, closed)
        with m.If(access.put & (closed == rows)):
            self.check("zeros follow the positions", index == listed + zeros, index < omega, access.data == 0)
            m.d.sync += zeros.eq(zeros + 1)
        with m.Elif(access.put & (index >= omega)):
            self.check("a row's count", index == omega + closed, access.data == listed)
            self.check(
                "no bit of the row is left", ~(is_set & (cursor <= t) & (t[8:] <= closed)) | overflowed
            )
            m.d.sync += closed.eq(closed + 1)
        with m.Elif(access.put):
            self.check(
                "a position is the next set bit", index == listed, found >= cursor, (found != t) | is_set
            )
            self.check("no bit is skipped", ~(is_set & (cursor <= t) & (t < found)))
            m.d.sync += [cursor.eq(found + 1), listed.eq(listed + 1)]
            self.cover("a second position", listed == 1)
        self.check(
            "it is done with a whole list", ~at("end") | ((closed == rows) & (listed + zeros == omega))
        )

        (byte,), bits = self.inside.registers("byte"), self.inside["bits"]
        scanned = Cat(Const(0, 3), byte, closed)
        remaining = Cat(
            (scanned + k >= cursor) & own.bit_select(Cat(Const(k, 3), byte[:in_word]), 1) for k in range(8)
        )
        in_own = scanned[3 + in_word :] == t[3 + in_word :]
        left = at("scan") & (listed == omega) & bits.any()
        self.check(
            "it fails on a bit that the list has no room for", dut.failed == self.past(left & access.idle)
        )
        self.check("a failure leaves a full list", ~overflowed | (listed == omega))
        with m.If(at("scan")):
            self.check("the bits left are the byte's", ~in_own | (bits == remaining), cursor <= scanned + 8)
            self.check(
                "the bits left are new", *(~bit | (scanned + k >= cursor) for k, bit in enumerate(bits))
            )

        scanning, padding = at("start", "next word", "next byte", "scan", "close row"), at("pad", "end")
        self.check(
            "the states",
            scanning | padding,
            dut.row == closed,
            dut.count == listed + zeros,
            listed + zeros <= omega,
        )
        self.check(
            "the states",
            Mux(scanning, (closed < rows) & (zeros == 0), closed == rows),
            ~at("close row") | (byte == 0),
        )
        self.check("a word is in hand", ~(at("next byte", "scan") & in_own) | (self.found.word == own))
        with m.If(scanning):
            passed = scanned + gate(at("close row"), 256)
            self.check(
                "the bits so far",
                at("scan") | (cursor <= passed),
                ~(is_set & (cursor <= t) & (t < passed)) | overflowed,
            )


def proofs() -> Iterator[Proof]:
    yield Bytes("byte-access")
    yield Ball("ball")
    yield Scatter("hint-scatter")
    yield Gather("hint-gather")

"""ML-DSA's sparse codecs, where a byte is a position: the challenge and the hints."""

from abc import abstractmethod
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import ARRAY_BYTES, STREAM_BITS, STREAM_BYTES, WEIGHT
from ..job import INSTRUCTION, is_one_of
from ..memory.scratch import SCRATCH_READ, SCRATCH_WRITE
from ..pipeline import any_of, delay, one_hot_select

PLACE = range(2 * ARRAY_BYTES)


class ByteAccess(wiring.Component):
    """Bytes of a region of the scratch RAM, one access at a time.

    A command is taken when `idle`. A read leaves its whole word in `word`, and a fill writes all of a word.
    """

    def __init__(self, places: range = PLACE) -> None:
        super().__init__(
            {
                "base": In(SCRATCH_READ.members["address"].shape),
                "place": In(places),
                "data": In(8),
                "get": In(1),
                "put": In(1),
                "fill": In(1),
                "idle": Out(1),
                "word": Out(STREAM_BITS),
                "byte": Out(8),
                "read": Out(SCRATCH_READ),
                "write": Out(SCRATCH_WRITE),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        read = self.read
        write = self.write
        waiting = Signal()
        lane = Signal(range(STREAM_BYTES))
        m.d.comb += [self.idle.eq(~waiting & ~write.request), write.address.eq(read.address)]
        with m.If(self.idle):
            m.d.sync += [
                read.request.eq(self.get),
                waiting.eq(self.get),
                write.request.eq(self.put | self.fill),
                read.address.eq(self.base + self.place[3:]),
                write.data.eq(self.data.replicate(STREAM_BYTES)),
                write.select.eq(Mux(self.fill, -1, Const(1) << self.place[:3])),
                lane.eq(self.place[:3]),
            ]
        with m.If(read.grant | write.grant):
            m.d.sync += [read.request.eq(0), write.request.eq(0)]
        with m.If(delay(m, read.grant, SCRATCH_READ.latency, "arriving")):
            m.d.sync += [self.word.eq(read.data), self.byte.eq(read.data.word_select(lane, 8)), waiting.eq(0)]
        return m


class IndexMachine(wiring.Component):
    """Runs `ball`, `scatter` or `gather` on an array of 256 bytes and the list after it, then pulses `done`.

    A gather's time does not depend on where the hints are. `failed` comes before `done`. `access` is a
    `ByteAccess`, to words of any size.
    """

    instruction: In(INSTRUCTION)
    failed: Out(1)
    done: Out(1)

    def __init__(self, access: wiring.Component) -> None:
        self.access = access
        self.log_word_bytes = (len(access.word) // 8).bit_length() - 1
        self.position = Signal(8)
        self.count = Signal(WEIGHT.width)
        self.row = Signal(4)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.access = access = self.access
        self._connect(m)
        i = self.instruction
        m.d.sync += self.failed.eq(0)
        with m.If(access.idle), m.FSM():
            with m.State("start"):
                with m.If(is_one_of(i, "ball", "scatter")):
                    m.next = "clear"
                with m.If(is_one_of(i, "gather")):
                    m.next = "next word"
            with m.State("clear"):
                self._command(m, access.fill, self.position, is_one_of(i, "ball"))
                m.d.sync += self.position.eq(self.position + (1 << self.log_word_bytes))
                with m.If(self.position[self.log_word_bytes :].all()):
                    with m.If(is_one_of(i, "ball")):
                        m.next = "signs"
                    with m.Else():
                        m.next = "next row"
            self._ball(m)
            self._scatter(m)
            self._gather(m)
            with m.State("fail"):
                m.d.sync += self.failed.eq(1)
                m.next = "end"
            with m.State("end"):
                m.d.sync += self.done.eq(1)
        return m

    def _command(self, m: Module, command: Signal, place: Any, data: Any = 0) -> None:
        m.d.comb += [command.eq(1), self.access.place.eq(place), self.access.data.eq(data)]

    def _listed(self, index: Value) -> Value:
        return Cat(index[: WEIGHT.width], Const(0), Const(1))

    @abstractmethod
    def _connect(self, m: Module) -> None:
        """Connects `access` to the scratch RAM."""

    @abstractmethod
    def _ball(self, m: Module) -> None:
        """The states from "signs", with the array at all ones, to "end"."""

    def _scatter(self, m: Module) -> None:
        """`count` is the standard's Index, and `position` the row's previous position."""
        access, count, row, omega = self.access, self.count, self.row, self.instruction.weight
        end = Signal(8)
        first = Signal()
        with m.State("next row"):
            self._command(m, access.get, self._listed(omega + row))
            m.next = "limit"
        with m.State("limit"):
            m.d.sync += [end.eq(access.byte), first.eq(1)]
            m.next = "next position"
            with m.If((access.byte < count) | (access.byte > omega)):
                m.next = "fail"
        with m.State("next position"):
            with m.If(count != end):
                self._command(m, access.get, self._listed(count))
                m.next = "position"
            with m.Else():
                m.d.sync += row.eq(row + 1)
                m.next = "next row"
                with m.If(row + 1 == self.instruction.rows):
                    m.next = "padding"
        with m.State("position"):
            self._command(m, access.get, access.byte)
            m.d.sync += [self.position.eq(access.byte), first.eq(0), count.eq(count + 1)]
            m.next = "mark"
            with m.If(~first & (access.byte <= self.position)):
                m.next = "fail"
        with m.State("mark"):
            self._command(m, access.put, self.position, access.byte | 1 << row[:3])
            m.next = "next position"
        with m.State("padding"):
            m.next = "end"
            with m.If(count != omega):
                self._command(m, access.get, self._listed(count))
                m.d.sync += count.eq(count + 1)
                m.next = "zero"
        with m.State("zero"):
            m.next = "padding"
            with m.If(access.byte != 0):
                m.next = "fail"

    def _gather(self, m: Module) -> None:
        """Each byte of the list is written once, as a position or as padding, so the time is fixed."""
        access, count, row, omega = self.access, self.count, self.row, self.instruction.weight
        bits = Signal(8)
        byte = Signal(5)
        in_word = byte[: self.log_word_bytes]
        lowest = one_hot_select((bits[k] & ~any_of(bits[:k]), k) for k in range(8))
        with m.State("next word"):
            self._command(m, access.get, Cat(byte, row[:3]))
            m.next = "next byte"
        with m.State("next byte"):
            m.d.sync += bits.eq(access.word.word_select(in_word, 8))
            m.next = "scan"
        with m.State("scan"):
            with m.If(bits.any() & (count != omega)):
                self._command(m, access.put, self._listed(count), Cat(lowest[:3], byte))
                m.d.sync += [bits.eq(bits & (bits - 1)), count.eq(count + 1)]
            with m.Else():
                m.d.sync += [self.failed.eq(bits.any()), byte.eq(byte + 1)]
                m.next = "next byte"
                with m.If(in_word.all()):
                    m.next = "next word"
                with m.If(byte.all()):
                    m.next = "close row"
        with m.State("close row"):
            self._command(m, access.put, self._listed(omega + row), count)
            m.d.sync += row.eq(row + 1)
            m.next = "next word"
            with m.If(row + 1 == self.instruction.rows):
                m.next = "pad"
        with m.State("pad"):
            m.next = "end"
            with m.If(count != omega):
                self._command(m, access.put, self._listed(count))
                m.d.sync += count.eq(count + 1)
                m.next = "pad"


class Indexer(IndexMachine):
    """About 9 cycles for each position of a ball, and 12 for each of a scatter; both are public. A gather
    takes 90 cycles a row and 2 for each byte of its list."""

    words: In(stream.Signature(STREAM_BITS))
    read: Out(SCRATCH_READ)
    write: Out(SCRATCH_WRITE)

    def __init__(self) -> None:
        super().__init__(ByteAccess())

    def _connect(self, m: Module) -> None:
        wiring.connect(m, self.access.read, wiring.flipped(self.read))
        wiring.connect(m, self.access.write, wiring.flipped(self.write))
        m.d.comb += self.access.base.eq(self.instruction.address)

    def _ball(self, m: Module) -> None:
        """The array holds 1 - c. `position` is the standard's i, and `count` the signs used."""
        access, words, i = self.access, self.words, self.position
        signs = Signal(STREAM_BITS)
        lane = Signal(range(STREAM_BYTES))
        j = Signal(8)
        with m.State("signs"), m.If(words.valid):
            m.d.comb += words.ready.eq(1)
            m.d.sync += [signs.eq(words.payload), i.eq(-self.instruction.weight)]
            m.next = "draw"
        with m.State("draw"), m.If(words.valid):
            m.d.comb += words.ready.eq(lane.all())
            m.d.sync += [j.eq(words.payload.word_select(lane, 8)), lane.eq(lane + 1)]
            m.next = "test"
        with m.State("test"):
            m.next = "draw"
            with m.If(j <= i):
                self._command(m, access.get, j)
                m.next = "move"
        with m.State("move"):
            self._command(m, access.put, i, access.byte)
            m.next = "place"
        with m.State("place"):
            self._command(m, access.put, j, signs.bit_select(self.count[:6], 1) << 1)
            m.d.sync += [i.eq(i + 1), self.count.eq(self.count + 1)]
            m.next = "draw"
            with m.If(i.all()):
                m.next = "end"

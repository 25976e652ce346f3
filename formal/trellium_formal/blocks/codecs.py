"""The gearboxes, the field mappings and the comparator."""

from collections.abc import Iterator, Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from trellium.codec.collector import Collector
from trellium.codec.fields import FORMAT, FieldMapper, FieldPacker, count_ones
from trellium.codec.gearbox import Cutter, Joiner
from trellium.codec.scout import CELLS, Scout
from trellium.codec.sink import ScratchSink
from trellium.isa.profile import HALF_BITS, MAX_LOG_N, MIN_LOG_N, PARALLEL_PROFILES, WORD_BITS
from trellium.isa.rules import SCOUTED
from trellium.isa.table import STREAM_BITS, Map, Sink
from trellium.memory.scratch import SCRATCH_READ
from trellium.pipeline import Skid, cut, gate, one_hot_select, pick, wire

from ..contracts import Addition, Coefficient, all_of, map_field
from ..harness import Harness, Inside
from ..proof import Proof
from .arithmetic import MODES, any_modulus


class Gearbox(Harness):
    def __init__(self, name: str, width: int) -> None:
        super().__init__(name)
        self.width = width

    def any_size(self, dut: Any) -> Value:
        size = self.fixed(len(dut.size))
        self.assume(size != 0, size <= self.width)
        self.m.d.comb += dut.size.eq(size)
        return size


def _moved(stream: Any, count: Any) -> tuple[Value, Value]:
    return gate(stream.valid & stream.ready, count), stream.payload


class Cutting(Gearbox):
    def state(self, m: Module) -> None:
        self.add(dut := Cutter(self.width))
        size = self.any_size(dut)
        held = [
            (gate(dut.chunks.valid, size), dut.chunks.payload),
            (dut.unread, dut.previous >> (-dut.unread)[:6]),
        ]
        self.conserves(1, 2 * STREAM_BITS, _moved(dut.words, STREAM_BITS), held, _moved(dut.chunks, size))


class Joining(Gearbox):
    def state(self, m: Module) -> None:
        self.add(dut := Joiner(self.width))
        size = self.any_size(dut)
        self.assume(dut.chunks.payload >> size == 0)
        gathered = wire(m, (dut.position - gate(dut.placed_valid, size))[:6])
        held = [
            (gate(dut.words.valid, STREAM_BITS), dut.words.payload),
            (gathered, dut.gathered),
            (gate(dut.placed_valid, size), dut.placed >> gathered),
        ]
        self.conserves(1, 3 * STREAM_BITS, _moved(dut.chunks, size), held, _moved(dut.words, STREAM_BITS))
        self.check("bits yet to come are zeros", dut.gathered >> gathered == 0)
        with m.If(dut.placed_valid):
            self.check("a chunk is in its place", (dut.placed >> gathered) << gathered == dut.placed)
            self.check("a chunk has its size", dut.placed >> (gathered + size) == 0)
            self.check("a word is complete", dut.completes == (gathered + size >= STREAM_BITS))


class Collecting(Harness):
    """The rows are the accepted cells, in order."""

    reach = 14

    def __init__(self, name: str, cells: int, row_cells: int) -> None:
        super().__init__(name)
        self.cells, self.row_cells = cells, row_cells

    def state(self, m: Module) -> None:
        dut = Collector(self.cells, self.row_cells)
        peeks = [ram.read_port(domain="comb") for ram in dut.ring]
        self.add(dut)
        m.d.comb += dut.wipe.active.eq(0)
        accepted: Value = Cat()
        for cell, kept in reversed(list(zip(cut(dut.data, HALF_BITS), dut.accepted, strict=True))):
            accepted = Mux(kept, Cat(cell, accepted), accepted)
        entering = (gate(dut.ready, sum(dut.accepted)), accepted)
        tail, size, in_row = dut.tail * self.row_cells, len(dut.head), self.row_cells.bit_length() - 1

        def stored(place: Value) -> Value:
            m.d.comb += [peek.addr.eq(dut.tail + place[in_row:]) for peek in peeks]
            return pick([peek.data for peek in peeks], place[:in_row])

        self.conserves(HALF_BITS, 1 << size, entering, [(dut.held, stored)], _moved(dut.rows, self.row_cells))
        self.check("the ring's head", dut.head == (tail + dut.held)[:size])
        self.check("it takes cells when it has room", ~dut.ready | (dut.held + self.cells <= 1 << size))
        self.check("it offers each whole row", dut.rows.valid == (dut.held >= self.row_cells))


class Skidding(Harness):
    def state(self, m: Module) -> None:
        self.add(dut := Skid(STREAM_BITS))
        self.conserves(STREAM_BITS, 1, _moved(dut.sink, 1), [(~dut.empty, dut.spare)], _moved(dut.source, 1))


class Fields(Harness):
    """A pipeline that stops as a whole. It is right when it runs, and keeps still when it does not."""

    effort = 30

    def __init__(self, name: str, count: int, narrow: bool) -> None:
        super().__init__(name)
        self.count, self.narrow = count, narrow
        self.depth = max(FieldMapper.LATENCY, FieldPacker.LATENCY) + 3

    def start(self, dut: Any) -> tuple[Any, Value, Value]:
        """Adds the block. Returns its format, its q, and whether it has run for its whole latency."""
        inside: Inside = self.add(dut)
        (modulus, q) = any_modulus(self, self.narrow)
        form = Signal(FORMAT)
        self.m.d.comb += [form.eq(self.fixed(FORMAT)), form.modulus.eq(modulus), dut.format.eq(form)]
        self.assume(form.width != 0, form.width <= WORD_BITS >> self.narrow, form.drop < form.width)
        with self.m.If(self.since_reset(1)):
            self.check("a chunk's size", dut.chunk_bits == form.width * (self.count << self.narrow))
        with self.m.If(self.since_reset(3) & ~self.past(dut.advance)):
            self.check("it keeps still", all_of(*(x == self.past(x) for x in inside.driven("sync"))))
        running = all_of(*(self.past(dut.advance, ago + 1) for ago in range(dut.LATENCY)))
        return form, q, running & self.since_reset(dut.LATENCY + 2)

    def places(self) -> Iterator[tuple[int, int, Coefficient]]:
        """Each field's number in a chunk, with its word and its place in that."""
        pairs = [(word, c) for word in range(self.count) for c in Coefficient.each(self.narrow)]
        return ((number, word, c) for number, (word, c) in enumerate(pairs))


class Mapping(Fields):
    def __init__(self, name: str, count: int, narrow: bool, maps: Sequence[Map]) -> None:
        super().__init__(name, count, narrow)
        self.maps = maps

    def state(self, m: Module) -> None:
        form, q, running = self.start(dut := FieldMapper(self.count, Map.BOUNDED in self.maps))
        chunk = self.past(dut.chunk, dut.LATENCY)
        for number, word, c in self.places():
            kept = (form.width - form.drop)[: len(form.width)]
            field = wire(m, ((chunk >> form.width * number) & ((1 << kept) - 1))[: c.bits])
            result, in_range = (
                c.of(dut.words.word_select(word, WORD_BITS)),
                c.of(dut.in_range.word_select(word, 2)),
            )
            for kind in (kind for kind in self.maps if kind < Map.CENTRE or not self.narrow):
                mapped = map_field(kind, field, form.width, form.value, q, c.bits)
                with m.If(
                    running
                    & (form.map == kind)
                    & mapped.allowed
                    & ((kind != Map.BINOMIAL) | (form.drop == 0))
                ):
                    self.check(
                        f"{kind.name} accepts its fields",
                        in_range == Mux(mapped.in_range, -1, 0)[: len(in_range)],
                    )
                    self.check(
                        f"{kind.name} gives its coefficient", ~mapped.is_kept | (result == mapped.coefficient)
                    )
                    self.cover(kind.name, mapped.is_kept & (result != 0))


class Packing(Fields):
    def state(self, m: Module) -> None:
        form, q, running = self.start(dut := FieldPacker(self.count))
        words, centred = self.past(dut.words, dut.LATENCY), form.map == Map.CENTRE
        self.assume(form.drop == 0, ~centred | (not self.narrow))
        with m.If(running):
            self.check("nothing follows the fields", dut.chunk >> dut.chunk_bits == 0)
        for number, word, c in self.places():
            coefficient, mask = c.of(words.word_select(word, WORD_BITS)), (1 << form.width) - 1
            expected = Mux(centred, Addition(form.value, coefficient, True, q).result(), coefficient)
            with m.If(running & (coefficient < q)):
                self.check("a field", (dut.chunk >> form.width * number) & mask == expected & mask)
                self.cover("a field", dut.chunk != 0)


class Scouting(Harness):
    """Each word's count is of the fields that end in it and that the sampler accepts. `enough` means that the
    words so far, at least `LATENCY` cycles old, hold a whole polynomial."""

    depth = 4
    reach = Scout.LATENCY + 8

    def state(self, m: Module) -> None:
        inside = self.add(dut := Scout())
        form, log_n = self.fixed(FORMAT), self.fixed(4)
        m.d.comb += [dut.format.eq(form), dut.size.eq(1 << log_n)]
        self.assume(log_n >= MIN_LOG_N, log_n <= MAX_LOG_N, ~dut.valid | self.since_reset(1))
        self.assume(~form.modulus.narrow | ((form.value >> HALF_BITS == 0) & (form.map != Map.SMALL)))
        self.assume((form.map != Map.SMALL) | (form.value == 2) | (form.value == 4))
        self.narrow_search(dut.word == 0, form.map == Map.SMALL, log_n == MIN_LOG_N)

        # The stream's place, in words modulo three, and the word before.
        phase, previous = Signal(2), Signal(STREAM_BITS)
        with m.If(dut.valid):
            m.d.sync += [phase.eq(Mux(phase == 2, 0, phase + 1)), previous.eq(dut.word)]
        self.check("the place", dut.phase == phase, phase < 3, inside["previous"] == previous[-16:])

        def accepted(kind: Map, width: int, drop: int, place: int) -> Value:
            ends = [
                end for end in range(width, 3 * STREAM_BITS + 1, width) if (end - 1) // STREAM_BITS == place
            ]
            starts = (end - width - (place - 1) * STREAM_BITS for end in ends)
            fields = (Cat(previous, dut.word)[start:][: width - drop] for start in starts)
            return Cat(map_field(kind, field, width, form.value, 1, WORD_BITS).is_kept for field in fields)

        cases = []
        for narrow, (width, drop) in enumerate(SCOUTED):
            known = (form.map == Map.REJECT) & (form.modulus.narrow == narrow)
            known &= (form.width == width) & (form.drop == drop)
            cases += [(known & (phase == k), sum(accepted(Map.REJECT, width, drop, k))) for k in range(3)]
        with m.If(form.map == Map.SMALL):
            half_bytes = self.past(gate(dut.valid, accepted(Map.SMALL, 4, 0, 0)), 2)
            self.check("a word's half-bytes", dut.accepted == half_bytes)
        with m.Else():
            fields = self.past(gate(dut.valid, one_hot_select(cases)), 2)
            self.check("a word's fields", sum(dut.accepted[:CELLS]) == fields, dut.accepted[CELLS:] == 0)
        found = inside["found"]
        self.check("they are counted", found == self.past(count_ones(dut.accepted)), found <= 16)
        # The solver is much quicker with one word than with a new one in each cycle.
        bits = self.fixed(len(dut.accepted))
        self.check("ones are counted", count_ones(bits) == sum(bits))

        total = Signal(MAX_LOG_N + 1)
        reached, freed = Signal(), Signal()
        # Three words are whole chunks, and no chunk is longer than a word.
        cut_whole = (form.map == Map.SMALL) | (phase == 0) | dut.valid | self.past(dut.valid)
        full = reached | (total >= dut.size)
        m.d.sync += [total.eq(total + found), reached.eq(full), freed.eq(freed | (full & cut_whole))]
        self.check("the count", dut.count == total, reached | (total < dut.size + 16))
        with m.If(reached & ~freed):
            self.check("the stream has paused", ~self.past(dut.valid), ~self.past(dut.valid, 2))
            self.check("the count has paused", total >= dut.size, total + found < dut.size + 48)
        self.check("it has enough just when whole chunks hold a polynomial", dut.enough == freed)
        self.cover("a polynomial", dut.enough)


class Sinking(Harness):
    """Word k goes to address + k. A comparison sees every bit of every word, and only then is it done."""

    depth = SCRATCH_READ.latency + 2

    def state(self, m: Module) -> None:
        self.add(dut := ScratchSink())
        kind, flag, address, count = (
            self.fixed(len(port)) for port in (dut.kind, dut.flag, dut.address, dut.count)
        )
        m.d.comb += [dut.kind.eq(kind), dut.flag.eq(flag), dut.address.eq(address), dut.count.eq(count)]
        read, write, words = dut.read, dut.write, dut.words
        self.assume(
            ~read.grant | read.request, ~write.grant | write.request, ~words.valid | self.since_reset(1)
        )

        taken = Signal.like(count)
        taking = words.valid & words.ready
        m.d.sync += taken.eq(taken + taking)
        here, last = (address + taken)[: len(address)], taking & (taken + 1 == count)
        comparing, wait = kind == Sink.COMPARE, SCRATCH_READ.latency
        self.check("the index", dut.index == taken)
        self.check(
            "a word is read or written",
            (read.grant == (taking & comparing)),
            write.grant == (taking & ~comparing),
        )
        self.check(
            "a word's address", ~read.grant | (read.address == here), ~write.grant | (write.address == here)
        )
        with m.If(write.grant):
            chosen = (kind == Sink.WRITE) | (flag == (kind == Sink.IF_SET))
            self.check("a write", write.data == words.payload, write.select == gate(chosen, 0xFF))
        unequal = self.past(read.grant, wait) & (self.past(words.payload, wait) != read.data)
        self.check("a difference shows", dut.differs == self.past(unequal))
        self.check(
            "it is done with the last word",
            dut.done == Mux(comparing, self.past(last, wait + 1), self.past(last)),
        )
        self.cover("a difference in the last word", dut.done & dut.differs)


def proofs() -> Iterator[Proof]:
    yield Sinking("comparator")
    yield Scouting("scout")
    yield Skidding("skid")
    for count in sorted({profile.codec_words for profile in PARALLEL_PROFILES.values()}):
        yield Cutting(f"cutter-{count}", count * WORD_BITS)
        yield Joining(f"joiner-{count}", count * WORD_BITS)
        for mode, narrow in MODES.items():
            yield Packing(f"field-packer-{count}-{mode}", count, narrow)
    for name, profile in PARALLEL_PROFILES.items():
        for mode, narrow in MODES.items():
            yield Mapping(f"{name}-mapper-{mode}", profile.codec_words, narrow, profile.maps)
        yield Collecting(f"{name}-collector", 2 * profile.codec_words, 2 * profile.lanes)

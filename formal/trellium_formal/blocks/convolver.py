"""Around the convolver's sums: its RAMs, its masks, its checks, and the way out for the product."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from trellium.convolver.product import Convolver
from trellium.convolver.reducer import Reducer
from trellium.convolver.scan import Drain, for_mode
from trellium.convolver.store import READ_LATENCY
from trellium.convolver.trivium import Trivium
from trellium.convolver.unit import ROW_LATENCY, ConvolverUnit
from trellium.isa.profile import FLEX, MAX_LOG_N, WORD_BITS
from trellium.isa.table import DENSE_SUM_BITS, SEED_BITS, SMALL_OFFSET, Feed
from trellium.lanes.unit import WRITE_DELAY
from trellium.pipeline import any_of, cut, gate, low_bits, pick, wire
from trellium.spec import trivium

from ..harness import Harness, ProfileHarness
from ..proof import Proof
from .convolution import DESIGNS, STANDALONE, DesignHarness


class Stores(Harness):
    """A read gives each coefficient as it was last written."""

    depth = READ_LATENCY + 1
    reach = depth + 2

    def state(self, m: Module) -> None:
        blocks: list[Any] = [ConvolverUnit(FLEX, 1).product]
        for design in DESIGNS.values():
            blocks += [(convolver := Convolver(design)).terms, convolver.factor]
        for dut in blocks:
            self._store(m, dut)

    def _store(self, m: Module, dut: Any) -> None:
        bits, x = len(dut.write_data) // dut.written, self.fixed(range(dut.storage.depth * dut.row))

        def find(word: Value, count: int) -> Value:
            return pick(cut(word, bits), x[: count.bit_length() - 1])

        cell = find(self.follow(self.add(dut), "storage", x // dut.row), dut.row)
        written = find(dut.write_data, dut.written)
        writes = dut.write & (dut.write_address == x // dut.written)
        self.check("a write", ~self.since_reset(1) | (cell == self.past(Mux(writes, written, cell))))
        with m.If(self.past(~dut.write & (dut.read_address == x // dut.read), READ_LATENCY)):
            self.check("a read", find(dut.read_data, dut.read) == self.past(cell, READ_LATENCY))
            self.cover("a read", dut.read_data != 0)


class Masks(DesignHarness):
    """The state and the stream are `spec.trivium`'s, and the first bits come after just its warm-up."""

    reach = 4

    def state(self, m: Module) -> None:
        self.add(dut := Trivium(self.design.random_bits))
        state = Cat(register[::-1] for register in dut.registers)
        following, stream = list(state), []
        for _ in range(dut.width):
            following, bit = trivium.clock(following)
            following = [wire(m, x) if k in (0, 93, 177) else x for k, x in enumerate(following)]
            stream.append(bit)
        loaded = Cat(Value.cast(bit) for bit in trivium.initial_state(list(dut.key), list(dut.iv)))
        wanted = Mux(dut.load, loaded, Mux(dut.warming | dut.advance, Cat(following), state))
        self.check("the state", state == self.past(wanted))
        self.check("the stream", dut.bits == Cat(stream))
        left = Signal(range(trivium.WARM_UP + 1))
        m.d.sync += left.eq(Mux(dut.load, trivium.WARM_UP, left - gate(dut.warming, dut.width)))
        self.check("the warm-up", dut.warming == (left != 0), dut.left * dut.width == left)
        self.cover("it warms up", dut.warming)


class Draining(DesignHarness):
    """If passes close no faster than they drain, their sums leave once each, in order, at their addresses."""

    reach = 8

    def state(self, m: Module) -> None:
        design, size = self.design, self.design.drained
        self.add(dut := Drain(design))
        m.d.comb += dut.order.eq(order := self.any_order())
        pieces, result = for_mode(design, order, Const(design.ways // size), Const(2 // size)), dut.result
        left, address = Signal(range(design.ways + 1)), Signal.like(result.address)
        self.assume(~dut.closed | (left <= 1))
        ends = (left != 0) & ((address + 1) * size == order.last + 1)
        m.d.sync += left.eq(Mux(dut.closed, pieces, left - (left != 0)))
        m.d.sync += address.eq(Mux(ends, 0, address + (left != 0)))
        self.check("a piece", result.valid == (left != 0), result.address == address, dut.ends == ends)
        self.check(
            "the counters",
            left <= pieces,
            ((address + left) & (pieces - 1)) == 0,
            address * size <= order.last,
        )
        for k, port in enumerate(result.sums):
            place = ((pieces - left) * size + k).as_unsigned()
            sums = (pick(list(each), place).as_signed() for each in (dut.sparse, dut.dense))
            self.check("a piece's sums", ~result.valid | (port == for_mode(design, order, *sums)))
        self.cover("a piece", result.valid & (address != 0))


class Joining(DesignHarness):
    """Each block is a stub, and has what its own proof assumes. Just the words too large are refused."""

    depth = READ_LATENCY + 1
    reach = depth + 1

    def state(self, m: Module) -> None:
        design, dut = self.design, Convolver(self.design)
        for name in ("terms", "factor", "scan", "drain", "sparse", "dense", "trivium"):
            setattr(dut, name, getattr(dut, name) and self.stub(getattr(dut, name)))
        inside = self.add(dut)
        m.d.comb += dut.order.eq(order := self.any_order())
        allowed = {
            Feed.FACTOR: (0, 1 << design.factor_bits),
            Feed.SMALL: (1, 2 * SMALL_OFFSET),
            Feed.TERMS: (0, 2 * (order.last + 1)),
        }
        beyond = any_of(
            (dut.kind == kind) & ((word < low) | (word >= high))
            for kind, (low, high) in allowed.items()
            for word in dut.words
        )
        self.check("what is too large", dut.too_large == self.past(dut.write & beyond))
        self.cover("a refusal", dut.too_large)
        for store, kinds in ((dut.factor, [Feed.FACTOR]), (dut.terms, [Feed.SMALL, Feed.TERMS])):
            bits = len(store.write_data) // design.port
            self.check(
                "a write",
                store.write == dut.clear | (dut.write & dut.kind.matches(*kinds)),
                store.write_address == dut.address[: len(store.write_address)],
                store.write_data == Cat(word[:bits] for word in dut.words),
            )
        self._blocks(m, dut, order, inside["running"])

    def _blocks(self, m: Module, dut: Any, order: Any, running: Value) -> None:
        scan, drain, terms = dut.scan, dut.drain, cut(dut.terms.read_data, dut.design.term_bits)
        self.check("a run", dut.busy == running | (dut.trivium.warming if dut.trivium else 0))
        self.check(
            "a run",
            running == self.past(dut.start | (running & ~drain.ends)),
            scan.start == self.past(dut.start),
        )
        self.check("the order", scan.order == order, drain.order == order, dut.result == drain.result)
        modes = [(mode, order.sparse == (mode is dut.sparse)) for mode in (dut.sparse, dut.dense) if mode]
        self.check("a pass closes", drain.closed == any_of(mode.closed for mode, _ in modes))
        for mode, chosen in modes:
            self.check(
                "a mode's step",
                mode.order == order,
                Mux(chosen, mode.step == scan.step, mode.step.marks.as_value() == 0),
            )
            self.check(
                "a mode's word",
                mode.word == dut.factor.read_data,
                ~chosen | (dut.factor.read_address == mode.word_address),
            )
        if sparse := dut.sparse:
            term = pick(terms, self.past(sparse.term_address, READ_LATENCY)[: len(terms) - 1])
            with m.If(order.sparse & self.since_reset(READ_LATENCY)):
                self.check("a term", sparse.term == term[: len(sparse.term)])
            self.check(
                "a term", ~order.sparse | (dut.terms.read_address == sparse.term_address // len(terms))
            )
            self.check("the sums", drain.sparse.as_value() == sparse.sums.as_value())
            self.check("fresh masks", sparse.random == dut.trivium.bits[: len(sparse.random)])
            self.check(
                "fresh masks", dut.trivium.advance == running & order.sparse, dut.trivium.load == dut.seed
            )
            self.check("the seed", dut.trivium.key == dut.key, dut.trivium.iv == dut.iv)
        if dense := dut.dense:
            self.check(
                "a pair", *(port == term[: len(port)] for port, term in zip(dense.pair, terms, strict=True))
            )
            self.check("a pair", order.sparse | (dut.terms.read_address == dense.pair_address))
            self.check("the sums", drain.dense.as_value() == dense.sums.as_value())


class Hosting(ProfileHarness):
    """In the core: rows go in and out at their addresses, and a wipe leaves zeros. The convolver and the RAM
    are stubs. The lanes' and the scoreboard's proofs show that one instruction has the unit at a time."""

    incremental = False

    def state(self, m: Module) -> None:
        lead, dut = WRITE_DELAY + 1, ConvolverUnit(self.profile, WRITE_DELAY + 1)
        self.depth, self.reach = lead + 3, lead + 5
        dut.convolver, dut.product = convolver, product = self.stub(dut.convolver), self.stub(dut.product)
        inside = self.add(dut)
        lanes, request, result, sweep = dut.lanes, dut.lanes.request, convolver.result, dut.sweep

        def unless_stopped(value: Any, cycles: int = 1) -> Any:
            for _ in range(cycles):
                value = self.past(gate(~dut.stopped, value))
            return value

        feeding, kept, row = (
            lanes.valid & request.feed.valid,
            Signal.like(request.feed),
            Signal.like(convolver.address),
        )
        last = unless_stopped(feeding & request.feed.last, lead + 1)
        m.d.sync += kept.eq(gate(~dut.stopped, Mux(feeding, request.feed, kept)))
        m.d.sync += row.eq(gate(~dut.stopped & ~last, row + convolver.write))
        self.check("a row is written", convolver.write == unless_stopped(feeding, lead + 1))
        self.check(
            "a row's place", (inside / "work")["row"] == row, (inside / "work")["feed"] == kept.as_value()
        )
        self.check("a row's place", sweep.wipe | (convolver.address == row), convolver.kind == kept.kind)
        self.check("a row's words", ~convolver.write | (convolver.words.as_value() == self.past(lanes.words)))
        self.check("a flag", dut.set_flags == convolver.too_large << kept.flag)
        seeding, bits = kept.kind == Feed.SEED, Cat(word[:SEED_BITS] for word in convolver.words)
        key = Mux(convolver.write & seeding, Cat(convolver.key[len(bits) :], bits), convolver.key)
        self.check(
            "a seed", convolver.key == unless_stopped(key), convolver.seed == unless_stopped(last & seeding)
        )
        self.check("it is busy", lanes.busy == convolver.busy | convolver.seed)
        self.cover("a row", convolver.write)

        starting, order = lanes.valid & request.start, convolver.order
        wanted = Cat(
            Mux(starting, Cat(request.sparse, request.cyclic), Cat(order.sparse, order.cyclic)),
            Mux(convolver.busy, order.last, low_bits(dut.config.layers, MAX_LOG_N)),
            Mux(starting, request.terms - 1, order.last_term)[:MAX_LOG_N],
        )
        self.check(
            "an order",
            convolver.start == unless_stopped(starting),
            order.as_value() == unless_stopped(wanted),
        )
        with m.If(result.valid & ~sweep.wipe):
            self.check("sums are kept", product.write_address == result.address)
        self.check(
            "sums are kept",
            product.write == result.valid | convolver.clear,
            product.write_data == result.sums.as_value(),
        )

        collecting = lanes.valid & request.collect
        self.check(
            "a row is read", ~unless_stopped(collecting) | (product.read_address == self.past(request.row))
        )
        self.check("a row is given", lanes.collected == unless_stopped(collecting, ROW_LATENCY))
        sums = (x.as_signed() for x in cut(self.past(product.read_data), DENSE_SUM_BITS))
        high = self.past(request.high, ROW_LATENCY)
        for word, x in zip(cut(lanes.row, WORD_BITS), sums, strict=True):
            self.check(
                "a row is given", ~lanes.collected | (word == Mux(high, (x >> WORD_BITS) + 4, x[:WORD_BITS]))
            )
        self._wipe(m, dut, row)

    def _wipe(self, m: Module, dut: Any, row: Value) -> None:
        """`dirty` is whether any of the RAMs may hold something at one address."""
        convolver, product, result, sweep = dut.convolver, dut.product, dut.convolver.result, dut.sweep
        x, dirty = self.fixed(len(sweep.address)), Signal(init=1)
        self.assume(~self.past(dut.stopped) | (result.as_value() == 0))
        self.check(
            "the wipe's zeros", ~sweep.wipe | ((convolver.words.as_value() == 0) & self.past(dut.stopped))
        )
        with m.If(convolver.clear):
            self.check(
                "the wipe's address",
                product.write_address == sweep.address,
                convolver.address == sweep.address[: len(row)],
            )
            m.d.sync += dirty.eq(dirty & (sweep.address != x))
        with m.If((convolver.write & (row == x)) | (result.valid & (result.address == x))):
            m.d.sync += dirty.eq(1)
        self.check("the sweep knows what was written", ~dirty | ((x & ~sweep.used) == 0))
        self.check("the sweep has not passed it", ~dirty | ~sweep.wipe | (sweep.address <= x))
        self.check(
            "the sweep stays in what was written",
            sweep.clean | ((sweep.address & ~sweep.used) == 0) | ~sweep.wipe,
        )
        self.check("a wipe leaves zeros", ~(sweep.clean & dirty), dut.clean == sweep.clean & dut.wipe)


class Reduction(Harness):
    """Each stage takes off q times its power of two, or nothing, and leaves less than that."""

    def state(self, m: Module) -> None:
        for p in STANDALONE.values():
            dut = Reducer(p.q, p.design.sum_bits)
            first, *rests = self.add(dut).registers("rest")
            self.reach = max(self.reach, dut.latency + 2)
            self.assume(dut.addend < p.q)
            total = dut.total + dut.addend + dut.offset
            self.check("the offset is a multiple of q", Const(dut.offset % p.q == 0))
            with m.If(self.since_reset(1)):
                self.check("the sum", first == self.past(total if rests else total & p.q - 1))
                self.check("the sum", first < p.q << len(rests))
            for stage, (before, rest) in enumerate(zip([first, *rests], rests, strict=False), 1):
                step, was = p.q << len(rests) - stage, self.past(before)
                with m.If(self.since_reset(stage + 1)):
                    self.check("a stage", rest < step, (rest == was) | (rest + step == was))
            self.check("the result", dut.result == [first, *rests][-1])
            self.cover("a result", self.since_reset(dut.latency) & (dut.result != 0))


def proofs() -> Iterator[Proof]:
    yield Stores("convolver-stores")
    yield Hosting("flex-convolver-unit", FLEX)
    yield Reduction("convolver-reducer")
    for name, design in DESIGNS.items():
        yield Draining(f"{name}-drain", design)
        yield Joining(f"{name}-convolver", design)
        if design.random_bits:
            yield Masks(f"{name}-trivium", design)

"""The lanes: what each step reads, computes and writes."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value

from trellium.arith.butterfly import Butterfly, Mode
from trellium.arith.word import broadcast, halves
from trellium.isa.profile import HALF_BITS, PARALLEL_PROFILES, WORD_BITS, Profile
from trellium.isa.table import Accumulate, Bitwise, Option, Spread, Unit
from trellium.job import is_one_of
from trellium.lanes.datapath import RowDatapath
from trellium.lanes.plan import Planner, shared_layer, twiddle_row
from trellium.lanes.thread import BRIEF
from trellium.memory.polynomials import locate
from trellium.pipeline import any_of, cut, gate, pick, wire

from ..contracts import all_of, choose, reaches
from ..harness import ProfileHarness
from ..jobs import any_ring, is_legal
from ..proof import Proof


def steps_in_a_pass(profile: Profile, i: Any, config: Any) -> Value:
    rows = config.last_row + 1
    return Mux(
        is_one_of(i, "ntt", "intt"),
        rows >> 1,
        Mux(is_one_of(i, *(name for name in BRIEF if name in profile.mnemonics())), 1, rows),
    )


def kinds(profile: Profile, i: Any) -> Value:
    return Cat(is_one_of(i, name) for name in profile.mnemonics(Unit.LANES))


class Operations(ProfileHarness):
    """Any legal instruction, size and step, through the planner and the datapath. Butterflies and the
    scalar registers' block are stubs."""

    def start(self) -> None:
        profile = self.profile
        self.planner, self.dut = planner, dut = Planner(profile), RowDatapath(profile)
        dut.butterflies = [self.stub(butterfly) for butterfly in dut.butterflies]
        self.mnemonics, self.has_scalars = profile.mnemonics(Unit.LANES), Option.SCALARS in profile.options
        if self.has_scalars:
            dut.scalars = self.stub(dut.scalars)
        self.add(planner)
        self.inside = self.add(dut)
        self.config, context = any_ring(self, profile)
        step, plan, i = planner.step, planner.plan, planner.step.instruction
        self.m.d.comb += [
            planner.config.eq(self.config),
            dut.modulus.eq(self.config.modulus),
            dut.routing.eq(plan.routing),
            dut.shared_layer.eq(shared_layer(profile, plan.twiddle)),
            step.kind.eq(kinds(profile, i)),
        ]
        self.legal = wire(self.m, any_of(is_legal(i, name, context, profile) for name in self.mnemonics))
        passes = Mux(is_one_of(i, "ntt", "intt"), self.config.layers, 1)
        self.legal &= (step.count < steps_in_a_pass(profile, i, self.config)) & (step.passes < passes)


class Results(Operations):
    """Where each butterfly's results go: into the rows, the scalar register and the flags."""

    depth = Butterfly.LATENCY + 4
    reach = depth + 1
    effort = 20
    incremental = False

    def state(self, m: Module) -> None:
        self.start()
        dut, config, lanes, log_lanes = self.dut, self.config, self.profile.lanes, self.profile.log_lanes
        narrow, wait = config.modulus.narrow, Butterfly.LATENCY + 1
        with m.If(self.since_reset(min(lanes, 4))):
            self.check("a lane has the modulus", *(b.modulus == config.modulus for b in dut.butterflies))
        done, valid = self.past(self.planner.step.instruction, wait), self.past(dut.valid, wait)
        sums, differences = ([getattr(b, name) for b in dut.butterflies] for name in ("y0", "y1"))
        results = cut(Cat(dut.results), WORD_BITS)
        self.assume(~dut.valid | is_one_of(self.planner.step.instruction, *self.mnemonics))
        mirrored = done.mirrored & (Option.MIRROR in self.profile.options)
        outward = is_one_of(done, "ntt", "intt") & (is_one_of(done, "ntt") != mirrored)
        compared = cut(self.past(dut.operands[1], wait - 1), WORD_BITS)
        for k in range(lanes):
            own = Mux(is_one_of(done, "compare") & (compared[k] >= done.value), differences[k], sums[k])
            with m.If(valid & outward):
                self.check(
                    "butterfly b writes words 2b and 2b + 1",
                    Cat(results[2 * k : 2 * k + 2]) == Cat(sums[k], differences[k]),
                )
            with m.Elif(valid):
                self.check(
                    "a lane writes its own word", results[k] == own, results[lanes + k] == differences[k]
                )

        word = pick(sums, (done.value >> narrow)[:log_lanes])
        got = Mux(narrow, word.word_select(done.value[0], HALF_BITS), word)
        computed = 0
        if self.has_scalars:
            self._orders(valid & is_one_of(done, "get"), got, sums)
            computed = self.past(dut.scalars.set_flags)
        else:
            kept = Mux(valid & is_one_of(done, "get"), got, dut.scalar)
            self.check("the scalar register", dut.scalar == self.past(kept))
        self.cover("a coefficient is got", dut.scalar != 0)

        outcomes = [
            Mux(done.accumulate == Accumulate.SUBTRACT, y1, y0)
            for y0, y1 in zip(sums, differences, strict=True)
        ]
        # The solver is far quicker with the datapath's own registers, once they are known to be right.
        low, high, words = self.inside["low"], self.inside["high"], self.inside.registers("word")
        q, bound = config.modulus.q, self.past(done.value)
        with m.If(self.past(valid)):
            self.check("a norm's bounds", low == bound, high == q - bound)
            self.check(
                "a norm's coefficient", *(x == self.past(y) for x, y in zip(words, outcomes, strict=True))
            )
        x, limit = self.fixed(WORD_BITS), self.fixed(WORD_BITS)
        self.check("what is far", ((x >= limit) & (x <= q - limit)) == reaches(x, limit, q))
        far = any_of((word >= low) & (word <= high) for word in words)
        flagged = gate(far, self.past(gate(valid & is_one_of(done, "limit"), 1 << done.flag)))
        self.check("a norm's flag", dut.set_flags[1:] == (self.past(flagged) | computed)[1:])

    def _orders(self, getting: Value, got: Value, sums: list[Value]) -> None:
        dut, step = self.dut, self.planner.step
        scalars, order, i = dut.scalars, dut.scalars.order, step.instruction
        self.check(
            "the registers' block has the results",
            scalars.words == Cat(sums),
            ~getting | (scalars.got == got),
        )
        self.check("the registers' block is joined", scalars.valid == dut.valid, dut.scalar == scalars.value)
        self.check("the registers' block has the modulus", scalars.q == self.config.modulus.q)
        self.check(
            "the registers' block has its order",
            *(order[name] == i[name] for name in ("register", "other", "with_other", "operator", "flag")),
            scalars.constant == i.value,
            scalars.get == is_one_of(i, "get"),
            order.compute == is_one_of(i, "compute"),
            order.add == is_one_of(i, "dot"),
            order.close == (order.add & step.ends_pass & ~i.keep),
        )


class Rows(Operations):
    """The rows that a step reads and writes."""

    depth = 1
    reach = 3

    def state(self, m: Module) -> None:
        self.start()
        with m.If(self.legal):
            self._rows(m, self.planner.step, self.planner.plan)
            self.cover("a late layer", self.planner.step.passes == 10)

    def _rows(self, m: Module, step: Any, plan: Any) -> None:
        i, j, config = step.instruction, step.count, self.config
        half = (config.last_row + 1) >> 1
        # Counting back from the last pass, which writes d, the passes write d and c in turn.
        written = Mux((config.layers - 1 - step.passes)[0], i.c, i.d)
        read = Mux(step.passes == 0, i.a, Mux((config.layers - step.passes)[0], i.c, i.d))
        row = (i.value >> config.modulus.narrow) >> self.profile.log_lanes
        accumulating, subtracting = i.accumulate != Accumulate.NONE, i.accumulate == Accumulate.SUBTRACT
        source = step.source & config.last_row if Option.WINDOWS in self.profile.options else j
        unused, c, a, d = (0, 0, 0), (accumulating, i.c, j), (1, i.a, source), (1, i.d, j)
        either = [(~subtracting, i.d, j), (subtracting, i.d, j)]
        outward = [(1, read, j), (1, read, j + half), unused, (1, written, 2 * j), (1, written, 2 * j + 1)]
        inward = [(1, read, 2 * j), (1, read, 2 * j + 1), unused, (1, written, j), (1, written, j + half)]

        def geometry(plain: list[Any], mirrored: list[Any]) -> list[Any]:
            return [(*x[:2], Mux(i.mirrored, y[2], x[2])) for x, y in zip(plain, mirrored, strict=True)]

        wanted = {
            ("ntt",): geometry(outward, inward),
            ("intt",): geometry(inward, outward),
            ("multiply",): [c, a, (1, i.b, j), *either],
            ("scale", "limit"): [c, a, unused, *either],
            ("divide", "shift"): [c, a, unused, d, unused],
            ("twist",): [unused, a, unused, d, unused],
            ("hint",): [(1, i.c, j), a, unused, d, unused],
            ("get",): [unused, (1, i.a, row), unused, unused, unused],
            ("put",): [(1, i.d, row), unused, unused, (1, i.d, row), unused],
            ("pick",): [a, (1, i.a, source | Mux(i.reversed, half, 1)), unused, d, unused],
            ("slide",): [a, (1, i.a, j), unused, d, unused],
            ("offset",): [c, unused, unused, *either],
            ("logic", "reverse"): [unused, unused, (1, i.c, j), d, unused],
            ("compare",): [c, a, unused, d, unused],
            ("dot",): [unused, a, (1, i.c, j), unused, unused],
            ("compute", "convolve"): [unused] * 5,
            ("feed",): [(1, i.c, j), unused, unused, unused, unused],
            ("collect",): [c, unused, unused, *either],
        }
        assert {name for names in wanted for name in names} >= set(self.mnemonics)
        for names, rows in wanted.items():
            for access, (enable, slot, number) in zip([*plan.reads, *plan.writes], rows, strict=True):
                with m.If(is_one_of(i, *names)):
                    self.check(f"{names[0]} uses its rows", access.enable == enable)
                    if not isinstance(slot, int):
                        place = locate(
                            self.profile, slot, wire(m, number | Const(0, 11))[:11], config.last_row
                        )
                        self.check(
                            f"{names[0]} finds its rows",
                            ~access.enable | (Value.cast(access.location) == place),
                        )
        self.check("a step's writes are to two RAMs", writes_apart(plan))
        if Option.CONVOLVER in self.profile.options:
            request = plan.request
            self.check(
                "the convolver's request",
                request.feed.as_value() == Cat(is_one_of(i, "feed"), step.ends_pass, i.kind, i.flag),
                Cat(request.start, request.collect) == Cat(is_one_of(i, x) for x in ("convolve", "collect")),
                Cat(request.terms, request.row) == Cat(i.value[: len(request.terms)], j),
                *(request[name] == i[name] for name in ("sparse", "cyclic", "high")),
            )


class Operands(Operations):
    """What each butterfly is given of the rows, the twiddles and the constants."""

    depth = 2
    reach = 4
    effort = 20

    def state(self, m: Module) -> None:
        self.start()
        row = twiddle_row(self.profile, self.planner.plan.twiddle)
        with m.If(self.past(self.legal)):
            self._operands(
                m, *(self.past(x) for x in (self.planner.step, self.dut.twiddles, self.dut.scalar, row))
            )
            self.cover("an operand", self.dut.butterflies[-1].w != 0)

    def _operands(self, m: Module, step: Any, twiddle_words: Value, scalar: Value, row: Value) -> None:
        i, lanes, narrow = step.instruction, self.profile.lanes, self.config.modulus.narrow
        first, second, third = (cut(row, WORD_BITS) for row in self.dut.operands)
        table, one = cut(twiddle_words, WORD_BITS), broadcast(Const(1, WORD_BITS), narrow)
        layer = wire(m, Mux(is_one_of(i, "intt"), self.config.layers - 1 - step.passes, step.passes)[:4])
        for k, butterfly in enumerate(self.dut.butterflies):
            b, layers = step.count * lanes + k, self.config.layers
            within = Mux(i.mirrored, b >> (layers - 1 - layer)[:4], b & ((1 << layer) - 1))
            index = wire(m, ((1 << layer) | within)[:12])
            twiddle = pick(table, index[: self.profile.log_lanes])
            c, a, (even, odd) = gate(i.accumulate != Accumulate.NONE, first[k]), second[k], halves(third[k])
            spread = choose(
                i.spread == Spread.NONE, third[k], Mux(i.spread == Spread.EVEN, even, odd).replicate(2)
            )
            value = broadcast(i.value, narrow)
            here = (i.value >> narrow)[: self.profile.log_lanes] == k
            mask = gate(here, Mux(narrow, 0xFFF << HALF_BITS * i.value[0], -1))[:WORD_BITS]
            apart, pair = (first[k], second[k]), (first + second)[2 * k : 2 * k + 2]
            number, factor = (Mux(i.scalar, broadcast(scalar, narrow), x) for x in (value, one))
            mixed = Mux(
                i.bitwise == Bitwise.AND,
                third[k] & number,
                Mux(i.bitwise == Bitwise.OR, third[k] | number, third[k] ^ number),
            )
            wanted = {
                "ntt": (
                    Mode.DIT,
                    *(Mux(i.mirrored, x, y) for x, y in zip(pair, apart, strict=True)),
                    twiddle,
                ),
                "intt": (
                    Mode.DIF,
                    *(Mux(i.mirrored, y, x) for x, y in zip(pair, apart, strict=True)),
                    twiddle,
                ),
                "multiply": (Mode.DIT, c, a, spread),
                "scale": (Mode.DIT, c, a, number),
                "twist": (Mode.DIT, 0, Cat(halves(a)[::-1]), table[k]),
                "divide": (Mode.DIVIDE, c, a, value),
                "shift": (Mode.SHIFT, c, a, value),
                "hint": (Mode.HINT, first[k], a, value),
                "limit": (Mode.DIT, c, a, factor),
                "get": (Mode.DIT, 0, a, one),
                "put": (Mode.DIT, first[k] & ~mask, one, broadcast(scalar, narrow) & mask),
                "pick": (Mode.DIT, gate(i.evens, pair[0]), pair[1], i.odds),
                "slide": (Mode.DIT, 0, (first + second)[lanes + k - 1], 1),
                "offset": (Mode.DIT, c, 1, number),
                "logic": (Mode.DIT, 0, 1, mixed),
                "reverse": (Mode.SHIFT, 0, 1, third[k][::-1]),
                "compare": (Mode.DIT, c, Mux(i.ones, 1, a), factor),
                "dot": (Mode.DIT, 0, a, third[k]),
                "feed": (Mode.DIT, first[k], 1, i.value),
                "collect": (Mode.DIT, c, 1, table[k]),
            }
            for name in (name for name in self.mnemonics if name not in ("compute", "convolve")):
                with m.If(is_one_of(i, name)):
                    ports = (butterfly.control.mode, butterfly.u, butterfly.v, butterfly.w)
                    self.check(
                        f"{name} has its operands",
                        all_of(*(x == y for x, y in zip(ports, wanted[name], strict=True))),
                    )
            with m.If(is_one_of(i, "divide", "hint")):
                self.check("the buckets are the factor", butterfly.buckets == butterfly.w)
            control = butterfly.control
            self.check(
                "a lane's options",
                (control.subtract == (i.accumulate == Accumulate.SUBTRACT))
                & (control.amount == i.amount)
                & (control.down == i.down),
            )
            with m.If(is_one_of(i, "ntt", "intt")):
                self.check(
                    "butterfly b has its twiddle",
                    row == i.table | index >> self.profile.log_lanes,
                )
        with m.If(is_one_of(i, "twist")):
            self.check("a twist has its row of the table", row == i.table | step.count)


def writes_apart(plan: Any) -> Value:
    """What `Rows` proves of every plan, and `Pipelining` relies on."""
    first, second = plan.writes
    return ~(first.enable & second.enable & (first.location.ram == second.location.ram))


def proofs() -> Iterator[Proof]:
    for name, profile in PARALLEL_PROFILES.items():
        yield Rows(f"{name}-lane-rows", profile)
        yield Operands(f"{name}-lane-operands", profile)
        yield Results(f"{name}-lane-results", profile)

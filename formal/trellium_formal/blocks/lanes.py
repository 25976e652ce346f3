"""The lanes: what each step reads, computes and writes, and when."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value

from trellium.arith.butterfly import Butterfly, Mode
from trellium.arith.word import broadcast, halves
from trellium.isa.profile import HALF_BITS, PROFILES, WORD_BITS, Profile
from trellium.isa.table import Accumulate, Spread
from trellium.job import is_one_of
from trellium.lanes.datapath import RowDatapath
from trellium.lanes.plan import Planner, shared_layer, twiddle_row
from trellium.lanes.thread import MNEMONICS, Thread, step_layout
from trellium.lanes.unit import RESUME_LEAD, WRITE_DELAY, Lanes
from trellium.memory import polynomials, twiddles
from trellium.memory.polynomials import locate
from trellium.pipeline import any_of, cut, delay, gate, one_hot_select, pick, wire

from ..contracts import all_of, choose, reaches
from ..harness import Harness
from ..jobs import any_job, any_ring, is_legal
from ..proof import Proof
from .memories import never_one_ram_twice


class LaneHarness(Harness):
    def __init__(self, name: str, profile: Profile) -> None:
        super().__init__(name)
        self.profile = profile


def steps_in_a_pass(i: Any, config: Any) -> Value:
    rows = config.last_row + 1
    return Mux(is_one_of(i, "ntt", "intt"), rows >> 1, Mux(is_one_of(i, "get", "put"), 1, rows))


def kinds(i: Any) -> Value:
    return Cat(is_one_of(i, name) for name in MNEMONICS)


class Threading(LaneHarness):
    """An instruction's steps come once each and in order, and a pass starts only after `resume`."""

    depth = 4
    reach = 16

    def state(self, m: Module) -> None:
        inside = self.add(dut := Thread(self.profile))
        config, _ = any_ring(self, self.profile)
        m.d.comb += dut.config.eq(config)
        i, step, job = any_job(self, dut.job), dut.steps.payload, dut.job
        count = Signal.like(step.count)
        passes = Signal.like(step.passes)
        waiting = Signal()
        layers = Mux(is_one_of(i, "ntt", "intt"), config.layers, 1)
        last = count + 1 == steps_in_a_pass(i, config)
        # The pipeline answers a pass some cycles after its last step: see `Pipelining`.
        self.assume(~dut.resume | (waiting & self.past(waiting) & (passes < layers)))
        self.assume(~dut.finish | (waiting & (passes == layers)))
        with m.If(dut.steps.valid):
            self.check(
                "a step is the next one", step.count == count, step.passes == passes, ~waiting, job.run
            )
            self.check(
                "a step is within its instruction", count < steps_in_a_pass(i, config), passes < layers
            )
            self.check(
                "a step's ends",
                step.ends_pass == last,
                step.ends_instruction == (last & (passes + 1 == layers)),
            )
            self.check("a step's instruction", step.instruction == i, Value.cast(step.kind) == kinds(i))
            with m.If(dut.steps.ready):
                m.d.sync += [count.eq(Mux(last, 0, count + 1)), passes.eq(passes + last), waiting.eq(last)]
        with m.If(dut.resume):
            m.d.sync += waiting.eq(0)
        with m.If(~job.run | job.done):
            m.d.sync += [count.eq(0), passes.eq(0), waiting.eq(0)]
        self.check("it is done when the pipeline says so", job.done == self.past(dut.finish & ~job.done))
        self.check(
            "the counters",
            (step.count == count) & (step.passes == passes),
            dut.steps.valid == (inside["started"] & ~waiting),
            inside["started"] == self.past(job.run & ~job.done),
            dut.steps.valid | (count == 0),
            inside["started"] | ((passes == 0) & ~waiting),
        )
        self.cover("a second pass", dut.steps.valid & (passes == 1))


class Operations(LaneHarness):
    """Any legal instruction, size and step, through the planner and the datapath. The butterflies are
    stubs."""

    def start(self) -> None:
        profile = self.profile
        self.planner, self.dut = planner, dut = Planner(profile), RowDatapath(profile)
        dut.butterflies = [self.stub(butterfly) for butterfly in dut.butterflies]
        self.add(planner)
        self.add(dut)
        self.config, context = any_ring(self, profile)
        step, plan, i = planner.step, planner.plan, planner.step.instruction
        self.m.d.comb += [
            planner.config.eq(self.config),
            dut.modulus.eq(self.config.modulus),
            dut.routing.eq(plan.routing),
            dut.shared_layer.eq(shared_layer(profile, plan.twiddle)),
            step.kind.eq(kinds(i)),
        ]
        self.legal = wire(self.m, any_of(is_legal(i, name, context, profile) for name in MNEMONICS))
        passes = Mux(is_one_of(i, "ntt", "intt"), self.config.layers, 1)
        self.legal &= (step.count < steps_in_a_pass(i, self.config)) & (step.passes < passes)


class Results(Operations):
    """Where each butterfly's results go: into the rows, the scalar register and the flags."""

    depth = Butterfly.LATENCY + 4
    reach = depth + 1
    effort = 20

    def state(self, m: Module) -> None:
        self.start()
        dut, config, lanes, log_lanes = self.dut, self.config, self.profile.lanes, self.profile.log_lanes
        narrow, wait = config.modulus.narrow, Butterfly.LATENCY + 1
        with m.If(self.since_reset(min(lanes, 4))):
            self.check("a lane has the modulus", *(b.modulus == config.modulus for b in dut.butterflies))
        done, valid = self.past(self.planner.step.instruction, wait), self.past(dut.valid, wait)
        sums, differences = ([getattr(b, name) for b in dut.butterflies] for name in ("y0", "y1"))
        results = cut(Cat(dut.results), WORD_BITS)
        for k in range(lanes):
            with m.If(valid & is_one_of(done, "ntt")):
                self.check(
                    "butterfly b writes words 2b and 2b + 1",
                    Cat(results[2 * k : 2 * k + 2]) == Cat(sums[k], differences[k]),
                )
            with m.Elif(valid):
                self.check(
                    "a lane writes its own word", results[k] == sums[k], results[lanes + k] == differences[k]
                )

        word = pick(sums, (done.value >> narrow)[:log_lanes])
        got = Mux(narrow, word.word_select(done.value[0], HALF_BITS), word)
        self.check(
            "the scalar register",
            dut.scalar == self.past(Mux(valid & is_one_of(done, "get"), got, dut.scalar)),
        )
        self.cover("a coefficient is got", dut.scalar != 0)

        outcomes = [
            Mux(done.accumulate == Accumulate.SUBTRACT, y1, y0)
            for y0, y1 in zip(sums, differences, strict=True)
        ]
        far = any_of(reaches(y, done.value, config.modulus.q) for y in outcomes)
        flagged = gate(valid & is_one_of(done, "limit") & far, 1 << done.flag)
        self.check("a norm's flag", dut.set_flags[1:] == self.past(flagged, 2)[1:])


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
        unused, c, a, d = (0, 0, 0), (accumulating, i.c, j), (1, i.a, j), (1, i.d, j)
        either = [(~subtracting, i.d, j), (subtracting, i.d, j)]
        wanted = {
            ("ntt",): [
                (1, read, j),
                (1, read, j + half),
                unused,
                (1, written, 2 * j),
                (1, written, 2 * j + 1),
            ],
            ("intt",): [
                (1, read, 2 * j),
                (1, read, 2 * j + 1),
                unused,
                (1, written, j),
                (1, written, j + half),
            ],
            ("multiply",): [c, a, (1, i.b, j), *either],
            ("scale", "limit"): [c, a, unused, *either],
            ("divide", "shift"): [c, a, unused, d, unused],
            ("twist",): [unused, a, unused, d, unused],
            ("hint",): [(1, i.c, j), a, unused, d, unused],
            ("get",): [unused, (1, i.a, row), unused, unused, unused],
            ("put",): [(1, i.d, row), unused, unused, (1, i.d, row), unused],
        }
        assert {name for names in wanted for name in names} == set(MNEMONICS)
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
            index = wire(m, ((1 << layer) | ((step.count * lanes + k) & ((1 << layer) - 1)))[:12])
            twiddle = pick(table, index[: self.profile.log_lanes])
            c, a, (even, odd) = gate(i.accumulate != Accumulate.NONE, first[k]), second[k], halves(third[k])
            spread = choose(
                i.spread == Spread.NONE, third[k], Mux(i.spread == Spread.EVEN, even, odd).replicate(2)
            )
            value = broadcast(i.value, narrow)
            here = (i.value >> narrow)[: self.profile.log_lanes] == k
            mask = gate(here, Mux(narrow, 0xFFF << HALF_BITS * i.value[0], -1))[:WORD_BITS]
            wanted = {
                "ntt": (Mode.DIT, first[k], second[k], twiddle),
                "intt": (Mode.DIF, (first + second)[2 * k], (first + second)[2 * k + 1], twiddle),
                "multiply": (Mode.DIT, c, a, spread),
                "scale": (Mode.DIT, c, a, Mux(i.scalar, broadcast(scalar, narrow), value)),
                "twist": (Mode.DIT, 0, Cat(halves(a)[::-1]), table[k]),
                "divide": (Mode.DIVIDE, c, a, value),
                "shift": (Mode.SHIFT, c, a, value),
                "hint": (Mode.HINT, first[k], a, value),
                "limit": (Mode.DIT, c, a, one),
                "get": (Mode.DIT, 0, a, one),
                "put": (Mode.DIT, first[k] & ~mask, one, broadcast(scalar, narrow) & mask),
            }
            for name in MNEMONICS:
                with m.If(is_one_of(i, name)):
                    ports = (butterfly.control.mode, butterfly.u, butterfly.v, butterfly.w)
                    self.check(
                        f"{name} has its operands",
                        all_of(*(x == y for x, y in zip(ports, wanted[name], strict=True))),
                    )
            control = butterfly.control
            self.check(
                "a lane's options",
                (control.subtract == (i.accumulate == Accumulate.SUBTRACT))
                & (control.amount == i.amount)
                & (control.down == i.down),
            )
            with m.If(is_one_of(i, "ntt", "intt")):
                self.check(
                    "butterfly b has twiddle 2^l + b mod 2^l",
                    row == i.table | index >> self.profile.log_lanes,
                )
        with m.If(is_one_of(i, "twist")):
            self.check("a twist has its row of the table", row == i.table | step.count)


def writes_apart(plan: Any) -> Value:
    """What `Rows` proves of every plan, and `Pipelining` relies on."""
    first, second = plan.writes
    return ~(first.enable & second.enable & (first.location.ram == second.location.ram))


class Pipelining(LaneHarness):
    """Whatever the threads do side by side, each step's rows are read once, before its datapath turn, and its
    results written after; no RAM is asked twice in a cycle; and a pass reads nothing, and an instruction is
    not done, until the thread's earlier writes are in. Threads, planner and datapath are stubs."""

    reach = WRITE_DELAY + 8
    effort = 20

    def state(self, m: Module) -> None:
        profile, dut = self.profile, Lanes(self.profile)
        dut.threads = threads = [self.stub(thread) for thread in dut.threads]
        dut.planner, dut.datapath = planner, datapath = self.stub(dut.planner), self.stub(dut.datapath)
        inside = self.add(dut, dut.issuer)
        advance, chosen = dut.issuer.advance, step_layout(profile)(inside["chosen"])
        self.assume(writes_apart(planner.plan))
        self.check("no RAM is asked twice", never_one_ram_twice([*dut.writes, *dut.reads]))

        # Steps keep their order through three stages, and move on only when the oldest has all its rows.
        taking = Cat(thread.steps.valid & thread.steps.ready for thread in threads)
        self.check("one step is taken at a time", sum(taking) <= advance)
        step = step_layout(profile)(
            one_hot_select(zip(taking, (t.steps.payload for t in threads), strict=True))
        )
        with m.If(advance):
            owners, steps, plans = (_stages(m, value) for value in (taking, step, planner.plan))
        plan, owner = plans[1], owners[2]
        self.check(
            "the planner has the step", ~owners[0].any() | (planner.step == steps[0]) & (chosen == steps[0])
        )
        self.check(
            "the stages",
            inside["owner"] == owners[0],
            dut.issuer.wanted == gate(owners[1].any(), _enables(plans[0].reads)),
        )
        for stage, name in ((1, "planned"), (2, "issued")):
            ends, last = steps[stage].ends_pass, steps[stage].ends_instruction
            tag = Cat(owners[stage], gate(ends & ~last, owners[stage]), gate(last, owners[stage]))
            self.check("the stages", inside[f"{name}_tag"] == tag, sum(owners[stage]) <= 1)
            self.check(
                "the stages",
                ~owners[stage].any()
                | ((inside[name] == Value.cast(plans[stage - 1])) & writes_apart(plans[stage - 1])),
            )
        self.check("the stages", sum(owners[0]) <= 1)

        read = Signal(len(dut.reads))
        requests = Cat(port.request for port in dut.reads)
        m.d.sync += read.eq(gate(~advance, read | requests))
        enables = gate(owner.any(), _enables(plan.reads))
        self.check(
            "each row is read once", (read & requests) == 0, ((read | requests) & dut.issuer.pending) == 0
        )
        self.check("all of a step's rows are read", (read | requests | dut.issuer.pending) == enables)
        self.check("a step waits for its rows", advance == (dut.issuer.pending == 0))
        for port, access in zip(dut.reads, plan.reads, strict=True):
            self.check("a read's row", ~port.request | (port.address == access.location))

        # A write's data follows its request by a cycle.
        lead, landing = polynomials.LANE_READ_LATENCY - 1, polynomials.LANE_READ_LATENCY + RowDatapath.LATENCY
        fired = [
            SimpleNamespace(
                owner=gate(advance, owner), plan=plan, ends=steps[2].ends_pass, last=steps[2].ends_instruction
            )
        ]
        for _ in range(landing):
            fired.append(
                SimpleNamespace(**{name: self.past(value) for name, value in vars(fired[-1]).items()})
            )

        def line(name: str, value: Callable[[Any], Any], always: bool = False) -> None:
            """A delay line holds its part of each step that has fired."""
            for register, then in zip(inside.registers(name), fired[1:], strict=False):
                self.check(
                    f"the {name} line",
                    (register == Value.cast(value(then))) | (~then.owner.any() & (not always)),
                )

        line("valid", lambda then: then.owner.any(), always=True)
        line("routing", lambda then: then.plan.routing)
        line("shared_layer", lambda then: shared_layer(profile, then.plan.twiddle))
        line("resume", lambda then: gate(then.ends & ~then.last, then.owner), always=True)
        line("finish", lambda then: gate(then.last, then.owner), always=True)
        for then in fired:
            self.check(
                "a step that has fired",
                ~then.owner.any() | (writes_apart(then.plan) & (then.ends | ~then.last)),
            )

        turn = fired[lead]
        self.check("the datapath's turn", datapath.valid == turn.owner.any())
        self.check("the datapath's rows", Cat(datapath.operands) == Cat(port.data for port in dut.reads))
        self.check("the datapath's twiddles", datapath.twiddles == dut.twiddles.data)
        with m.If(datapath.valid):
            self.check("the datapath's routing", datapath.routing == turn.plan.routing)
            self.check(
                "the datapath's layer", datapath.shared_layer == shared_layer(profile, turn.plan.twiddle)
            )
        early = fired[lead - twiddles.READ_LATENCY]
        with m.If(early.owner.any() & early.plan.routing.w_is_twiddle):
            self.check(
                "the twiddles' row",
                dut.twiddles.request,
                dut.twiddles.address == twiddle_row(profile, early.plan.twiddle),
            )
        for k, (port, row) in enumerate(zip(dut.writes, datapath.results, strict=True)):
            access, active = fired[landing - 1].plan.writes[k], fired[landing - 1].owner.any()
            self.check("a write", port.request == (active & access.enable), port.data == row)
            self.check("a write's row", ~port.request | (port.address == access.location))
            line(f"writing{k}", lambda then, k=k: then.owner.any() & then.plan.writes[k].enable, always=True)  # type: ignore[misc]
            line(f"location{k}", lambda then, k=k: then.plan.writes[k].location)  # type: ignore[misc]

        for number, thread in enumerate(threads):
            staged = [
                (own[number], step.ends_pass, step.ends_instruction)
                for own, step in zip(owners, steps, strict=True)
            ]
            self._order(m, thread, staged, [(then.owner[number], then.ends, then.last) for then in fired[1:]])

    def _order(self, m: Module, thread: Any, staged: list[Any], fired: list[Any]) -> None:
        """Each list has, from the youngest step on: whether it is this thread's, and ends a pass, and the
        last. A thread offers nothing from a pass's last step until it is answered, as `Threading` proves."""
        step, waiting = thread.steps.payload, Signal()
        with m.If(thread.steps.valid & thread.steps.ready & step.ends_pass):
            m.d.sync += waiting.eq(1)
        with m.If(thread.resume | thread.finish):
            m.d.sync += waiting.eq(0)
        self.assume(~step.ends_instruction | step.ends_pass, ~(waiting & thread.steps.valid))
        self.check("an instruction ends with a pass", *(ends | ~last for _, ends, last in staged))
        self.check(
            "an instruction is done as its last row is written",
            thread.finish == (fired[-1][0] & fired[-1][2]),
        )

        answered_at = len(staged) + len(fired) - RESUME_LEAD
        places = list(enumerate(staged + fired))
        unanswered = [own & (ends if place < answered_at else last) for place, (own, ends, last) in places]
        self.check("a thread waits for its answer", any_of(unanswered) == waiting)
        for place, (own, _, _) in places:
            self.check("nothing follows an unanswered pass", ~own | ~any_of(unanswered[place + 1 :]))
        in_flight = [own & ends for own, ends, _ in fired]
        for stage, (own, _, _) in enumerate(staged):
            # Each stage to come takes a cycle at least.
            unwritten = any_of(in_flight[: len(fired) - len(staged) + stage])
            self.check("a pass reads after the last one's writes", ~own | ~unwritten)
        self.cover("a second pass", staged[-1][0] & in_flight[-1])


def _stages(m: Module, value: Any) -> list[Any]:
    return [value := delay(m, value) for _ in range(3)]


def _enables(accesses: Any) -> Value:
    return Cat(access.enable for access in accesses)


def proofs() -> Iterator[Proof]:
    for name, profile in PROFILES.items():
        yield Threading(f"{name}-thread", profile)
        yield Rows(f"{name}-lane-rows", profile)
        yield Operands(f"{name}-lane-operands", profile)
        yield Results(f"{name}-lane-results", profile)
        yield Pipelining(f"{name}-lane-pipeline", profile)

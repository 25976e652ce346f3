"""The lanes in time: the threads, and the pipeline that they share."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from trellium.isa.profile import PARALLEL_PROFILES
from trellium.isa.table import GROUP, WINDOWED, Option
from trellium.job import is_one_of
from trellium.lanes.datapath import RowDatapath
from trellium.lanes.plan import shared_layer, twiddle_row
from trellium.lanes.thread import Thread, step_layout
from trellium.lanes.unit import RESUME_LEAD, WRITE_DELAY, Lanes
from trellium.memory import polynomials, twiddles
from trellium.pipeline import any_of, delay, gate, one_hot_select, pick, wire

from ..harness import Harness, ProfileHarness
from ..jobs import any_job, any_ring, any_window
from ..proof import Proof
from .lanes import kinds, steps_in_a_pass, writes_apart
from .memories import never_one_ram_twice


class PassContract:
    """Between a thread and the pipeline. Each side's proof asserts its own promise and assumes the other's.

    After a pass's last step the thread is `waiting`, and offers nothing. The pipeline answers, not at once,
    with `finish` if that was the `last` pass, or else with `resume`.
    """

    def __init__(self, harness: Harness, thread: Any) -> None:
        m, steps, step = harness.m, thread.steps, thread.steps.payload
        self.waiting = Signal()
        self.last = Signal()
        with m.If(steps.valid & steps.ready & step.ends_pass):
            m.d.sync += [self.waiting.eq(1), self.last.eq(step.ends_instruction)]
        with m.If(thread.resume | thread.finish):
            m.d.sync += self.waiting.eq(0)
        due = self.waiting & harness.past(self.waiting)
        self.thread_keeps = ~steps.valid | (~self.waiting & (step.ends_pass | ~step.ends_instruction))
        self.pipeline_keeps = (~thread.resume | (due & ~self.last)) & (~thread.finish | (due & self.last))


class Threading(ProfileHarness):
    """An instruction's steps come once each and in order, and a pass starts only after `resume`."""

    depth = 4
    reach = 16

    def state(self, m: Module) -> None:
        inside = self.add(dut := Thread(self.profile))
        config, _ = any_ring(self, self.profile)
        m.d.comb += dut.config.eq(config)
        i, step, job = any_job(self, dut.job), dut.steps.payload, dut.job
        count = Signal.like(step.count)
        first, steps = self._window(m, dut, count)
        passes = Signal.like(step.passes)
        waiting = Signal()
        layers = Mux(is_one_of(i, "ntt", "intt"), config.layers, 1)
        last = count + 1 == steps
        contract = PassContract(self, dut)
        self.assume(contract.pipeline_keeps)
        self.check(
            "a thread keeps its contract", contract.thread_keeps, contract.waiting == (waiting & ~job.done)
        )
        self.check(
            "the last pass",
            ~waiting | (contract.last == (passes == layers)),
            ~waiting | ((passes <= layers) & (passes != 0)),
        )
        with m.If(dut.steps.valid):
            self.check(
                "a step is the next one",
                step.count == first + count,
                step.passes == passes,
                ~waiting,
                job.run,
            )
            self.check("a step is within its instruction", count < steps, passes < layers)
            self.check(
                "a step's ends",
                step.ends_pass == last,
                step.ends_instruction == (last & (passes + 1 == layers)),
            )
            self.check(
                "a step's instruction", step.instruction == i, Value.cast(step.kind) == kinds(self.profile, i)
            )
            with m.If(dut.steps.ready):
                m.d.sync += [count.eq(Mux(last, 0, count + 1)), passes.eq(passes + last), waiting.eq(last)]
        with m.If(dut.resume):
            m.d.sync += waiting.eq(0)
        with m.If(~job.run | job.done):
            m.d.sync += [count.eq(0), passes.eq(0), waiting.eq(0)]
        self.check("it is done when the pipeline says so", job.done == self.past(dut.finish & ~job.done))
        self.check(
            "the counters",
            (step.count == gate(dut.steps.valid, first + count)) & (step.passes == passes),
            dut.steps.valid == (inside["started"] & ~waiting),
            inside["started"] == self.past(job.run & ~job.done),
            dut.steps.valid | (count == 0),
            inside["started"] | ((passes == 0) & ~waiting),
        )
        self.cover("a second pass", dut.steps.valid & (passes == 1))

    def _window(self, m: Module, dut: Any, count: Value) -> tuple[Any, Value]:
        """A pass's first row, and its steps. Checks where slot `a` is read."""
        i, config, step = dut.job.instruction, dut.config, dut.steps.payload
        whole = steps_in_a_pass(self.profile, i, config)
        if Option.WINDOWS not in self.profile.options:
            return 0, whole
        m.d.comb += dut.window.eq(window := any_window(self, config))
        self.assume(~window.active | is_one_of(i, *WINDOWED))
        rows, size, least = GROUP // self.profile.lanes, len(count), self.profile.log_lanes + 1
        backwards = pick([0] * least + [count[:bits][::-1] for bits in range(size)], config.layers)
        source = Mux(
            is_one_of(i, "pick"),
            Mux(i.reversed, backwards, window.source * rows + 2 * count),
            Mux(is_one_of(i, "slide"), -1, window.source * rows) + count,
        )
        with m.If(dut.steps.valid & ~is_one_of(i, "ntt", "intt")):
            self.check("a step's source", step.source == source[:size])
        steps = Mux(window.active, (window.final - window.first + 1) * rows, whole)
        return wire(m, window.first * rows), wire(m, steps.as_unsigned()[: size + 1])


class Pipelining(ProfileHarness):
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
        table = dut.twiddles.data
        if Option.CONVOLVER in profile.options:
            table = Mux(dut.convolver.collected, dut.convolver.row, table)
            self._convolver(m, dut, fired[0])
        self.check("the datapath's twiddles", datapath.twiddles == table)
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

    def _convolver(self, m: Module, dut: Lanes, fired: Any) -> None:
        port = dut.convolver
        self.check("the convolver sees each step", port.valid == fired.owner.any())
        self.check("the convolver's request", ~port.valid | (port.request == fired.plan.request))
        self.check("the convolver's words", port.words == dut.datapath.results[0])
        for job, thread in zip(dut.jobs, dut.threads, strict=True):
            wanted = self.past(is_one_of(job.instruction, "feed", "convolve", "collect") & port.busy)
            self.check(
                "the convolver's instructions start only once it is free, and no others wait",
                thread.job.run == job.run & (~wanted | self.past(thread.job.run)),
            )

    def _order(self, m: Module, thread: Any, staged: list[Any], fired: list[Any]) -> None:
        """For each step, youngest first: whether it is this thread's, ends a pass, and ends the last."""
        contract = PassContract(self, thread)
        self.assume(contract.thread_keeps)
        self.check("the pipeline keeps its contract", contract.pipeline_keeps)
        self.check("an instruction ends with a pass", *(ends | ~last for _, ends, last in staged))
        self.check(
            "an instruction is done as its last row is written",
            thread.finish == (fired[-1][0] & fired[-1][2]),
        )

        answered_at = len(staged) + len(fired) - RESUME_LEAD
        places = list(enumerate(staged + fired))
        unanswered = [own & (ends if place < answered_at else last) for place, (own, ends, last) in places]
        self.check("a thread waits for its answer", any_of(unanswered) == contract.waiting)
        for open_, (_, (_, _, last)) in zip(unanswered, places, strict=True):
            self.check("an answer is of the right kind", ~open_ | (contract.last == last))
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
    for name, profile in PARALLEL_PROFILES.items():
        yield Threading(f"{name}-thread", profile)
        yield Pipelining(f"{name}-lane-pipeline", profile)

"""The unit that runs the lane instructions."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import Profile
from ..job import CONFIG, Job
from ..memory import polynomials, twiddles
from ..pipeline import any_of, delay, one_hot_select, wire
from .datapath import RowDatapath
from .plan import Planner, plan_layout
from .thread import Thread, step_layout

# From a step's last read being granted to its write.
WRITE_DELAY = polynomials.READ_LATENCY + RowDatapath.LATENCY
# From `resume` to the thread's first read: its own register, then the `chosen` and `issued` stages.
RESUME_LEAD = 3


class Lanes(wiring.Component):
    """Interleaves the threads' steps on one pipeline, a step a cycle.

        threads -> chosen -> issued (waits for its rows) -> datapath (runs free) -> written

    A layer of a transform waits for the one before it, which takes `WRITE_DELAY` cycles. Another thread fills
    the gap, so two transforms of 16 steps a layer take no longer than one.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.threads = [Thread(profile) for _ in range(profile.threads)]
        self.datapath = RowDatapath(profile)
        super().__init__(
            {
                "jobs": In(Job()).array(profile.threads),
                "config": In(CONFIG),
                "reads": Out(polynomials.row_read_port(profile)).array(3),
                "writes": Out(polynomials.row_write_port(profile)).array(2),
                "twiddles": Out(twiddles.twiddle_read_port(profile)),
                "stepping": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        profile = self.profile
        m.submodules.planner = planner = Planner(profile)
        m.submodules.datapath = datapath = self.datapath
        for number, (thread, job) in enumerate(zip(self.threads, self.jobs, strict=True)):
            m.submodules[f"thread{number}"] = thread
            wiring.connect(m, wiring.flipped(job), thread.job)
            m.d.comb += thread.config.eq(self.config)

        # Each has a bit for each thread, and all are 0 in an empty stage.
        tag = data.StructLayout(
            {"owner": profile.threads, "resume": profile.threads, "finish": profile.threads}
        )
        chosen_tag, issued_tag = Signal(tag), Signal(tag)
        chosen, issued = Signal(step_layout(profile)), Signal(plan_layout(profile))
        pending = Signal(len(self.reads))
        m.d.comb += [planner.config.eq(self.config), planner.step.eq(chosen)]
        for port, access, wanted in zip(self.reads, issued.reads, pending, strict=True):
            m.d.comb += [port.request.eq(wanted), port.address.eq(access.location)]
        # Rows in the same RAM are read in turn. The memory holds each until the last has come.
        still_pending = wire(m, pending & ~Cat(port.grant for port in self.reads), "still_pending")
        advance = wire(m, still_pending == 0, "advance")

        choice = self._choose(m, chosen_tag.owner)
        m.d.sync += pending.eq(still_pending)
        with m.If(advance):
            step = one_hot_select(zip(choice, (thread.steps.payload for thread in self.threads), strict=True))
            m.d.comb += Cat(thread.steps.ready for thread in self.threads).eq(choice)
            m.d.sync += [
                chosen.eq(step),
                chosen_tag.owner.eq(choice),
                issued.eq(planner.plan),
                issued_tag.owner.eq(chosen_tag.owner),
                issued_tag.resume.eq(Mux(chosen.ends_pass & ~chosen.ends_instruction, chosen_tag.owner, 0)),
                issued_tag.finish.eq(Mux(chosen.ends_instruction, chosen_tag.owner, 0)),
                pending.eq(Mux(chosen_tag.owner.any(), Cat(read.enable for read in planner.plan.reads), 0)),
            ]

        firing = wire(m, advance & issued_tag.owner.any(), "firing")
        fired = delay(m, firing, name="fired")
        lead = polynomials.READ_LATENCY - 1
        m.d.comb += [
            self.stepping.eq(fired),
            self.twiddles.request.eq(issued_tag.owner.any() & issued.routing.w_is_twiddle),
            self.twiddles.address.eq(issued.twiddle_row),
            datapath.modulus.eq(self.config.modulus),
            datapath.valid.eq(delay(m, fired, lead - 1, "valid")),
            datapath.routing.eq(delay(m, issued.routing, lead, "routing")),
            datapath.twiddles.eq(delay(m, self.twiddles.data, lead - twiddles.READ_LATENCY)),
            Cat(datapath.operands).eq(Cat(port.data for port in self.reads)),
        ]

        def later(value: Any, cycles: int, name: str) -> Any:
            """`value` of the step that fired so many cycles ago, or 0 if none did."""
            return delay(m, Mux(fired, delay(m, value, name=name), 0), cycles - 1, name)

        for port, access, row in zip(self.writes, issued.writes, datapath.results, strict=True):
            m.d.comb += [
                port.request.eq(later(access.enable, WRITE_DELAY, "write")),
                port.address.eq(delay(m, access.location, WRITE_DELAY, "location")),
                port.data.eq(row),
            ]
        m.d.comb += [
            Cat(t.resume for t in self.threads).eq(
                later(issued_tag.resume, WRITE_DELAY + 1 - RESUME_LEAD, "resume")
            ),
            Cat(t.finish for t in self.threads).eq(later(issued_tag.finish, WRITE_DELAY, "finish")),
        ]
        return m

    def _choose(self, m: Module, current: Value) -> Value:
        """Transforms go first, since their layers are a chain of waits. Ties go to the thread that had the
        last turn, whose reads and writes are already out of each other's way."""
        ready = Cat(thread.steps.valid for thread in self.threads)
        urgent = ready & Cat(thread.transforming for thread in self.threads)
        candidates = wire(m, Mux(urgent.any(), urgent, ready), "candidates")
        lowest = Cat(bit & ~any_of(candidates[:number]) for number, bit in enumerate(candidates))
        return wire(m, Mux((candidates & current).any(), current, lowest), "choice")

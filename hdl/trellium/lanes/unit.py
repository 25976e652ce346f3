"""The unit that runs the lane instructions."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..convolver.unit import convolver_port
from ..isa.profile import Profile
from ..isa.table import Option
from ..job import CONFIG, FLAGS, WINDOW, Job, is_one_of
from ..memory import polynomials, twiddles
from ..pipeline import any_of, carry, delay, gate, one_hot_select, wire
from .datapath import RowDatapath
from .issuer import Issuer
from .plan import Planner, shared_layer, twiddle_row
from .thread import Thread, step_layout

# From a step's last read to its write's request, which leads the data by a cycle.
WRITE_DELAY = polynomials.LANE_READ_LATENCY + RowDatapath.LATENCY - 1
# From `resume` to the thread's first read: its own register, then the three stages.
RESUME_LEAD = 4


class Lanes(wiring.Component):
    """Interleaves the threads' steps on one pipeline, a step a cycle.

        threads -> chosen -> planned -> issued (waits for its rows) -> datapath (runs free) -> written

    A layer of a transform waits for the one before it, which takes `WRITE_DELAY` cycles. Another thread fills
    the gap, so two transforms of 16 steps a layer take no longer than one.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.planner: wiring.Component = Planner(profile)
        self.issuer = Issuer(profile)
        self.threads: list[wiring.Component] = [Thread(profile) for _ in range(profile.threads)]
        self.datapath: wiring.Component = RowDatapath(profile)
        super().__init__(
            {
                "jobs": In(Job()).array(profile.threads),
                "config": In(CONFIG),
                "reads": Out(polynomials.lane_port(profile, In)).array(3),
                "writes": Out(polynomials.lane_port(profile, Out)).array(2),
                "twiddles": Out(twiddles.twiddle_read_port(profile)),
                "set_flags": Out(FLAGS),
                "stepping": Out(1),
            }
            | ({"windows": In(WINDOW).array(profile.threads)} if Option.WINDOWS in profile.options else {})
            | ({"convolver": Out(convolver_port(profile))} if Option.CONVOLVER in profile.options else {})
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        profile = self.profile
        m.submodules.planner = planner = self.planner
        m.submodules.issuer = issuer = self.issuer
        m.submodules.datapath = datapath = self.datapath
        for number, (thread, job) in enumerate(zip(self.threads, self.jobs, strict=True)):
            m.submodules[f"thread{number}"] = thread
            wiring.connect(m, wiring.flipped(job), thread.job)
            m.d.comb += thread.config.eq(self.config)
            if Option.WINDOWS in profile.options:
                m.d.comb += thread.window.eq(self.windows[number])

        # Each has a bit for each thread, and all are 0 in an empty stage.
        tag = data.StructLayout(
            {"owner": profile.threads, "resume": profile.threads, "finish": profile.threads}
        )
        owner = Signal(profile.threads)
        planned_tag = Signal(tag)
        advance = issuer.advance
        choice = self._choose(m, owner)
        step = step_layout(profile)(
            one_hot_select(zip(choice, (t.steps.payload for t in self.threads), strict=True))
        )
        with m.If(advance):
            m.d.comb += Cat(thread.steps.ready for thread in self.threads).eq(choice)
            chosen = carry(m, step, name="chosen")
            planned = carry(m, planner.plan, name="planned")
            issued, issued_tag = carry(m, planned, name="issued"), delay(m, planned_tag, name="issued_tag")
            m.d.sync += [
                owner.eq(choice),
                planned_tag.owner.eq(owner),
                planned_tag.resume.eq(gate(chosen.ends_pass & ~chosen.ends_instruction, owner)),
                planned_tag.finish.eq(gate(chosen.ends_instruction, owner)),
                issuer.wanted.eq(gate(owner.any(), Cat(read.enable for read in planner.plan.reads))),
            ]
        m.d.comb += [planner.config.eq(self.config), planner.step.eq(chosen)]
        for k, port in enumerate(self.reads):
            m.d.comb += [
                issuer.next_rams[k].eq(planned.reads[k].location.ram),
                issuer.rams[k].eq(issued.reads[k].location.ram),
                port.request.eq(issuer.granted[k]),
                port.address.eq(issued.reads[k].location),
            ]

        def later(value: Any, cycles: int, name: str) -> Any:
            """`value` of the step that fired so many cycles ago, or 0 if none did."""
            return delay(m, gate(advance & issued_tag.owner.any(), value), cycles, name)

        lead, twiddle = polynomials.LANE_READ_LATENCY - 1, issued.twiddle
        m.d.comb += [
            self.stepping.eq(later(1, 1, "fired")),
            self.set_flags.eq(datapath.set_flags),
            self.twiddles.request.eq(
                later(issued.routing.w_is_twiddle, lead - twiddles.READ_LATENCY, "twiddle")
            ),
            self.twiddles.address.eq(carry(m, twiddle_row(profile, twiddle), lead - twiddles.READ_LATENCY)),
            datapath.modulus.eq(self.config.modulus),
            datapath.valid.eq(later(1, lead, "valid")),
            datapath.routing.eq(carry(m, issued.routing, lead, "routing")),
            datapath.shared_layer.eq(carry(m, shared_layer(profile, twiddle), lead, "shared_layer")),
            datapath.twiddles.eq(self.twiddles.data),
            Cat(datapath.operands).eq(Cat(port.data for port in self.reads)),
            Cat(t.resume for t in self.threads).eq(
                later(issued_tag.resume, WRITE_DELAY + 1 - RESUME_LEAD, "resume")
            ),
            Cat(t.finish for t in self.threads).eq(later(issued_tag.finish, WRITE_DELAY + 1, "finish")),
        ]
        for k, (port, access) in enumerate(zip(self.writes, issued.writes, strict=True)):
            location = carry(m, access.location, WRITE_DELAY - 1, f"location{k}")
            m.d.comb += [
                issuer.writing[k].eq(later(access.enable, WRITE_DELAY - 1, f"writing{k}")),
                issuer.written_rams[k].eq(location.ram),
                port.request.eq(delay(m, issuer.writing[k], name=f"writing{k}")),
                port.address.eq(carry(m, location, name=f"location{k}")),
                port.data.eq(datapath.results[k]),
            ]
        if Option.CONVOLVER in profile.options:
            self._use_convolver(m, advance & issued_tag.owner.any(), issued.request)
        return m

    def _use_convolver(self, m: Module, fired: Value, request: Any) -> None:
        convolver, datapath = self.convolver, self.datapath
        m.d.comb += [
            convolver.valid.eq(fired),
            convolver.request.eq(request),
            convolver.words.eq(datapath.results[0]),
            datapath.twiddles.eq(Mux(convolver.collected, convolver.row, self.twiddles.data)),
        ]
        for thread, job in zip(self.threads, self.jobs, strict=True):
            wanted = is_one_of(job.instruction, "feed", "convolve", "collect")
            held = delay(m, wanted & convolver.busy & ~thread.job.run, name="held")
            m.d.comb += thread.job.run.eq(job.run & ~held)

    def _choose(self, m: Module, current: Value) -> Value:
        """Transforms go first, since their layers are a chain of waits. Ties go to the thread that had the
        last turn, whose reads and writes are already out of each other's way."""
        ready = Cat(thread.steps.valid for thread in self.threads)
        urgent = ready & Cat(thread.transforming for thread in self.threads)
        candidates = wire(m, Mux(urgent.any(), urgent, ready), "candidates")
        lowest = Cat(bit & ~any_of(candidates[:number]) for number, bit in enumerate(candidates))
        return wire(m, Mux((candidates & current).any(), current, lowest), "choice")

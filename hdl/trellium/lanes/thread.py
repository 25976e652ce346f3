"""One lane instruction, taken apart into steps of a row, or of a pair of rows."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import MAX_LOG_N, Profile
from ..isa.table import Option, Unit
from ..job import CONFIG, INSTRUCTION, Job, final_row, first_row, fresh_for_each, is_one_of, window_member
from ..pipeline import delay, gate

# Instructions of one step.
BRIEF = ("get", "put", "compute", "convolve")


def step_layout(profile: Profile) -> data.StructLayout:
    """`count` numbers the steps of a pass, and `passes` those of a transform before this one. With windows,
    a pass starts at its window's first row, and `source` is the row of slot `a`."""
    row = MAX_LOG_N - profile.log_lanes
    return data.StructLayout(
        {
            "instruction": INSTRUCTION,
            "kind": data.StructLayout(dict.fromkeys(profile.mnemonics(Unit.LANES), 1)),
            "count": row,
            "passes": range(MAX_LOG_N),
            "ends_pass": 1,
            "ends_instruction": 1,
        }
        | ({"source": row} if Option.WINDOWS in profile.options else {})
    )


class Thread(wiring.Component):
    """A pass over R rows is R steps, and a transform is a pass of R / 2 steps for each layer.

    After a pass it waits for `resume`, which says that the next one will find the results in memory.
    `finish` says that the instruction's last row is being written.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        super().__init__(
            {
                "job": In(Job()),
                "config": In(CONFIG),
                "steps": Out(stream.Signature(step_layout(profile))),
                "transforming": Out(1),
                "resume": In(1),
                "finish": In(1),
            }
            | window_member(profile)
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        i, step, config = self.job.instruction, self.steps.payload, self.config
        transform = is_one_of(i, "ntt", "intt")
        mnemonics, windows = self.profile.mnemonics(Unit.LANES), Option.WINDOWS in self.profile.options
        first_step = first_row(self.profile, self.window.first) if windows else 0
        last_row = final_row(self.profile, self.window, config.last_row) if windows else config.last_row
        brief = is_one_of(i, *(name for name in BRIEF if name in mnemonics))
        last_step = Mux(transform, config.last_row >> 1, Mux(brief, 0, last_row))
        m.d.sync += self.transforming.eq(transform)
        m.d.comb += [
            step.instruction.eq(i),
            step.kind.eq(delay(m, Cat(is_one_of(i, name) for name in mnemonics), name="kind")),
            step.ends_instruction.eq(
                step.ends_pass & delay(m, ~transform | (step.passes + 1 == config.layers))
            ),
        ]
        before_last = delay(m, (last_step - 1)[: len(step.count)], name="before_last")
        with m.If(~self.steps.valid):
            m.d.sync += step.ends_pass.eq(last_step == first_step)
        with m.If(self.steps.valid & self.steps.ready):
            m.d.sync += [step.count.eq(step.count + 1), step.ends_pass.eq(step.count == before_last)]
            with m.If(step.ends_pass):
                m.d.sync += [self.steps.valid.eq(0), step.count.eq(0), step.passes.eq(step.passes + 1)]
        started = delay(m, Const(1), name="started")
        with m.If(self.resume | ~started):
            m.d.sync += self.steps.valid.eq(1)
        if windows:
            self._walk_window(m, started)
        m.d.sync += self.job.done.eq(self.finish)
        return fresh_for_each(self.job, m)

    def _walk_window(self, m: Module, started: Value) -> None:
        i, step, last_row = self.job.instruction, self.steps.payload, self.config.last_row
        source, size = step.source, len(step.source)
        # Counting in bit-reversed order is adding from the top down. A `pick` reads the rows in pairs.
        quarter = delay(m, ((last_row >> 1) & ~(last_row >> 2))[:size], name="quarter")
        backwards = (source[::-1] + quarter[::-1])[:size][::-1]
        with m.If(self.steps.valid & self.steps.ready):
            m.d.sync += source.eq(
                Mux(step.kind.pick & i.reversed, backwards, source + Mux(step.kind.pick, 2, 1))
            )
        from_the_start = is_one_of(i, "pick") & i.reversed
        first_source = first_row(self.profile, self.window.source)
        with m.If(~started):
            m.d.sync += [
                step.count.eq(first_row(self.profile, self.window.first)),
                source.eq(Mux(is_one_of(i, "slide"), -1, gate(~from_the_start, first_source))),
            ]

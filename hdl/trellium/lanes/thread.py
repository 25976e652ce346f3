"""One lane instruction, taken apart into steps of a row, or of a pair of rows."""

from typing import Any

from amaranth import Cat, Const, Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import MAX_LOG_N, Profile
from ..isa.table import OPERATIONS, Unit
from ..job import CONFIG, INSTRUCTION, Job, fresh_for_each, is_one_of
from ..pipeline import delay

MNEMONICS = [operation.mnemonic for operation in OPERATIONS if operation.unit == Unit.LANES]


def step_layout(profile: Profile) -> data.StructLayout:
    """`count` numbers the steps of a pass, and `passes` those of a transform before this one."""
    return data.StructLayout(
        {
            "instruction": INSTRUCTION,
            "kind": data.StructLayout(dict.fromkeys(MNEMONICS, 1)),
            "count": MAX_LOG_N - profile.log_lanes,
            "passes": range(MAX_LOG_N),
            "ends_pass": 1,
            "ends_instruction": 1,
        }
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
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        i, step, config = self.job.instruction, self.steps.payload, self.config
        transform = is_one_of(i, "ntt", "intt")
        last_step = Mux(transform, config.last_row >> 1, Mux(is_one_of(i, "get", "put"), 0, config.last_row))
        m.d.sync += self.transforming.eq(transform)
        m.d.comb += [
            step.instruction.eq(i),
            step.kind.eq(delay(m, Cat(is_one_of(i, name) for name in MNEMONICS), name="kind")),
            step.ends_instruction.eq(
                step.ends_pass & delay(m, ~transform | (step.passes + 1 == config.layers))
            ),
        ]
        before_last = delay(m, (last_step - 1)[: len(step.count)], name="before_last")
        with m.If(~self.steps.valid):
            m.d.sync += step.ends_pass.eq(last_step == 0)
        with m.If(self.steps.valid & self.steps.ready):
            m.d.sync += [step.count.eq(step.count + 1), step.ends_pass.eq(step.count == before_last)]
            with m.If(step.ends_pass):
                m.d.sync += [self.steps.valid.eq(0), step.count.eq(0), step.passes.eq(step.passes + 1)]
        with m.If(self.resume | ~delay(m, Const(1), name="started")):
            m.d.sync += self.steps.valid.eq(1)
        m.d.sync += self.job.done.eq(self.finish)
        return fresh_for_each(self.job, m)

"""From an instruction to what it touches, and whether it is possible."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Const, Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa import rules
from ..isa.profile import WORD_BITS, Profile
from ..isa.table import (
    ADDRESS,
    CALL_DEPTH,
    CHANNEL,
    FLAG,
    LOG_N,
    OPERATIONS,
    SCALAR,
    SINK,
    D,
    Operand,
    Operation,
    Sink,
    Unit,
)
from ..job import FLAGS, INSTRUCTION, WORD_COUNT_BITS, is_one_of
from ..pipeline import any_of, one_hot_select

CONTEXT = data.StructLayout(
    {
        "q": WORD_BITS,
        "log_n": LOG_N.width,
        "narrow": 1,
        "slot_limit": D.width + 1,
        "sponge": range(len(rules.SpongePhase)),
        "calls": range(CALL_DEPTH + 1),
    }
)

# What there is only one of, or for the sponge one in a channel. Flags 1 to 3 follow these, and are `written`
# by what may set them.
SINGLES = ("sponge", "table", "scalar")
USE = data.StructLayout({"used": 1, "written": 1})
FOOTPRINT = data.StructLayout(
    {
        "slots": data.ArrayLayout(data.StructLayout({"use": USE, "slot": D.width}), len(rules.SLOTS)),
        "scratch": data.StructLayout({"use": USE, "start": ADDRESS.width, "end": ADDRESS.width + 1}),
        "channel": CHANNEL.width,
        "singles": data.ArrayLayout(USE, len(SINGLES) + FLAGS - 1),
    }
)


def _where(i: Any, condition: Callable[[Operation], Any]) -> Value:
    """Whether the condition holds for the operation that `i` is. It may depend on `i`'s operands."""
    conditions = [(operation, condition(operation)) for operation in OPERATIONS]
    return any_of(is_one_of(i, op.mnemonic) & holds for op, holds in conditions if holds is not False)


def has_operand(i: Any, operand: Operand) -> Value:
    return _where(i, lambda operation: operand in operation.operands)


def stream_words(i: Any, log_n: Value) -> Value:
    counts = ((is_one_of(i, op.mnemonic), rules.stream_words(op, i, log_n)) for op in OPERATIONS)
    return one_hot_select(counts)[:WORD_COUNT_BITS]


class Decoder(wiring.Component):
    """Combinational, and derived from the instruction table and its rules.

    `instruction` has its counter added. `queue` has a bit for each of the profile's queues, and is 0 for what
    the sequencer does itself.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        super().__init__(
            {
                "instruction": In(INSTRUCTION),
                "words": In(WORD_COUNT_BITS),
                "context": In(CONTEXT),
                "bad": Out(1),
                "queue": Out(len(profile.queues)),
                "footprint": Out(FOOTPRINT),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, footprint = self.instruction, self.footprint
        context = rules.Context(**{name: self.context[name] for name, _ in CONTEXT})

        def possible(operation: Operation) -> Value:
            faults = rules.faults(operation, i, context, self.words, self.profile).values()
            return ~any_of([(i.as_value() & ~operation.mask).any(), *faults]).any()

        def on(unit: Unit, number: int) -> Value:
            return _where(i, lambda op: op.unit == unit and op.runner_number(i) == number)

        m.d.comb += [
            self.bad.eq(~_where(i, possible)),
            self.queue.eq(Cat(on(*runner) for runner in self.profile.runners)),
            footprint.channel.eq(i.channel & (self.profile.channels > 1)),
        ]

        def declare(use: Any, name: str, used: Any = 1, written: Any = 1) -> None:
            m.d.comb += [
                use.used.eq(_where(i, lambda op: name in op.reads + op.writes) & used),
                use.written.eq(_where(i, lambda op: name in op.writes) & written),
            ]

        for name, entry in zip(rules.SLOTS, footprint.slots, strict=True):
            declare(entry.use, name, used=_where(i, lambda op, name=name: rules.uses_slot(op, i, name)))  # type: ignore[misc]
            m.d.comb += entry.slot.eq(i[name])

        has_sink = has_operand(i, SINK)
        comparing = has_sink & (i.sink == Sink.COMPARE)
        declare(footprint.scratch.use, "scratch", used=self.words != 0, written=~comparing)
        m.d.comb += [footprint.scratch.start.eq(i.address), footprint.scratch.end.eq(i.address + self.words)]

        needed = {"scalar": ~has_operand(i, SCALAR) | i.scalar}
        for name, use in zip(SINGLES, footprint.singles, strict=False):
            declare(use, name, used=needed.get(name, Const(1)))
        has_flag = has_operand(i, FLAG)
        for flag in range(1, FLAGS):
            use = footprint.singles[len(SINGLES) + flag - 1]
            m.d.comb += [
                use.used.eq(has_flag & (i.flag == flag)),
                use.written.eq(comparing | ~(has_sink | is_one_of(i, "check", "branch"))),
            ]
        return m

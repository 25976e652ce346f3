"""From an instruction to what it touches, and whether it is possible."""

from collections.abc import Callable
from functools import partial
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
    GROUPS,
    LOG_N,
    SCALAR,
    SINK,
    D,
    Operand,
    Operation,
    Option,
    Sink,
    Unit,
)
from ..job import FLAGS, INSTRUCTION, WORD_COUNT_BITS, is_one_of
from ..pipeline import any_of, one_hot_select

USE = data.StructLayout({"used": 1, "written": 1})


def context_layout(profile: Profile) -> data.StructLayout:
    """The fields of `rules.Context`."""
    window = {"groups": GROUPS.width, "displaced": 1} if Option.WINDOWS in profile.options else {}
    return data.StructLayout(
        {
            "q": WORD_BITS,
            "log_n": LOG_N.width,
            "narrow": 1,
            "slot_limit": D.width + 1,
            "sponge": range(len(rules.SpongePhase)),
            "calls": range(CALL_DEPTH + 1),
        }
        | window
    )


def singles(profile: Profile) -> list[str]:
    """What there is only one of, or for the sponge one in a channel. In a footprint, flags 1 to 3 follow
    these, and are `written` by what may set them."""
    optional = {Option.SCALARS: "total", Option.CONVOLVER: "convolver"}
    names = ["sponge", "table", *["scalar"] * profile.scalar_registers]
    return names + [name for option, name in optional.items() if option in profile.options]


def footprint_layout(profile: Profile) -> data.StructLayout:
    return data.StructLayout(
        {
            "slots": data.ArrayLayout(data.StructLayout({"use": USE, "slot": D.width}), len(rules.SLOTS)),
            "scratch": data.StructLayout({"use": USE, "start": ADDRESS.width, "end": ADDRESS.width + 1}),
            "channel": CHANNEL.width,
            "singles": data.ArrayLayout(USE, len(singles(profile)) + FLAGS - 1),
        }
    )


def _where(profile: Profile, i: Any, condition: Callable[[Operation], Any]) -> Value:
    """Whether the condition holds for the operation that `i` is. It may depend on `i`'s operands."""
    conditions = [(operation, condition(operation)) for operation in profile.operations]
    return any_of(is_one_of(i, op.mnemonic) & holds for op, holds in conditions if holds is not False)


def has_operand(profile: Profile, i: Any, operand: Operand) -> Value:
    return _where(profile, i, lambda operation: operand in operation.operands)


def stream_words(profile: Profile, i: Any, log_n: Value) -> Value:
    counts = ((is_one_of(i, op.mnemonic), rules.stream_words(op, i, log_n)) for op in profile.operations)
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
                "context": In(context_layout(profile)),
                "bad": Out(1),
                "queue": Out(len(profile.queues)),
                "footprint": Out(footprint_layout(profile)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        profile, i, footprint = self.profile, self.instruction, self.footprint
        where, has = partial(_where, profile, i), partial(has_operand, profile, i)
        context = rules.Context(**{name: self.context[name] for name, _ in context_layout(profile)})

        def possible(operation: Operation) -> Value:
            faults = rules.faults(operation, i, context, self.words, profile).values()
            return ~any_of([(i.as_value() & ~operation.mask).any(), *faults]).any()

        def on(unit: Unit, number: int) -> Value:
            return where(lambda op: op.unit == unit and op.runner_number(i) == number)

        m.d.comb += [
            self.bad.eq(~where(possible)),
            self.queue.eq(Cat(on(*runner) for runner in profile.runners)),
            footprint.channel.eq(i.channel & (profile.channels > 1)),
        ]

        def declare(use: Any, name: str, used: Any = 1, written: Any = 1) -> None:
            m.d.comb += [
                use.used.eq(where(lambda op: name in op.reads + op.writes) & used),
                use.written.eq(where(lambda op: name in op.writes) & written),
            ]

        for name, entry in zip(rules.SLOTS, footprint.slots, strict=True):
            declare(entry.use, name, used=where(lambda op, name=name: rules.uses_slot(op, i, name)))  # type: ignore[misc]
            m.d.comb += entry.slot.eq(i[name])

        has_sink = has(SINK)
        comparing = has_sink & (i.sink == Sink.COMPARE)
        declare(footprint.scratch.use, "scratch", used=self.words != 0, written=~comparing)
        m.d.comb += [footprint.scratch.start.eq(i.address), footprint.scratch.end.eq(i.address + self.words)]

        needed = {"scalar": ~has(SCALAR) | i.scalar}
        names = singles(profile)
        for place, (name, use) in enumerate(zip(names, footprint.singles, strict=False)):
            declare(use, name, used=needed.get(name, Const(1)))
            if name == "scalar" and profile.scalar_registers > 1:
                number = place - names.index(name)
                own = where(lambda op: "scalar" in op.reads + op.writes) & (i.register == number)
                other = where(lambda op: "other" in op.reads) & i.with_other & (i.other == number)
                m.d.comb += [
                    use.used.eq((own & needed[name]) | other),
                    use.written.eq(own & where(lambda op: "scalar" in op.writes)),
                ]
        has_flag = has(FLAG)
        for flag in range(1, FLAGS):
            use = footprint.singles[len(names) + flag - 1]
            m.d.comb += [
                use.used.eq(has_flag & (i.flag == flag)),
                use.written.eq(comparing | ~(has_sink | is_one_of(i, "check", "branch"))),
            ]
        return m

"""What the sequencer gives a unit: an instruction to run, and the ring to run it in."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .arith.word import MODULUS
from .isa.profile import MAX_LOG_N, Profile
from .isa.table import ADDRESS, BY_MNEMONIC, FIRST, FLAG, GROUP, INSTRUCTION_BYTES, OPERANDS, Option

INSTRUCTION = data.FlexibleLayout(
    8 * INSTRUCTION_BYTES,
    {name: data.Field(operand.width, operand.offset) for name, operand in OPERANDS.items()},
)
WORD_COUNT_BITS = ADDRESS.width
# Flag 0 stands for none, and is never set.
FLAGS = 1 << FLAG.width

# `last_row` is a slot's rows less one, and `layers` the base-2 logarithm of its words.
CONFIG = data.StructLayout({"modulus": MODULUS, "last_row": MAX_LOG_N, "layers": range(MAX_LOG_N + 1)})


# In groups. It holds still as the instruction does, and is all zeros for one that has no window.
WINDOW = data.StructLayout({"active": 1, "first": FIRST.width, "final": FIRST.width, "source": FIRST.width})


def window_member(profile: Profile) -> dict[str, Any]:
    """A unit's port for its instruction's window, if the profile has those."""
    return {"window": In(WINDOW)} if Option.WINDOWS in profile.options else {}


def first_row(profile: Profile, group: Value) -> Value:
    return group.shift_left(GROUP.bit_length() - 1 - profile.log_lanes)


def final_row(profile: Profile, window: Any, last_row: Value) -> Value:
    return Mux(window.active, first_row(profile, window.final) | GROUP // profile.lanes - 1, last_row)


class Job(wiring.Signature):
    """As the sequencer sees it.

    `instruction` has its counter added, and `words` is how many 8-byte words it moves. Both hold still from
    the cycle before `run` rises. `done` is high for the last cycle of `run`, which then falls for one or
    more.
    """

    def __init__(self) -> None:
        super().__init__(
            {"run": Out(1), "instruction": Out(INSTRUCTION), "words": Out(WORD_COUNT_BITS), "done": In(1)}
        )


def is_one_of(instruction: Any, *mnemonics: str) -> Value:
    return instruction.opcode.matches(
        *(opcode for mnemonic in mnemonics for opcode in BY_MNEMONIC[mnemonic].opcodes)
    )


def fresh_for_each(job: Any, m: Module) -> Any:
    """Holds a unit in reset between instructions, so that none leaves state or data for the next."""
    return ResetInserter(~job.run | job.done)(m)

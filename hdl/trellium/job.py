"""What the sequencer gives a unit: an instruction to run, and the ring to run it in."""

from typing import Any

from amaranth import Module, ResetInserter, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .arith.word import MODULUS
from .isa.profile import MAX_LOG_N
from .isa.table import ADDRESS, BY_MNEMONIC, FLAG, INSTRUCTION_BYTES, OPERANDS

INSTRUCTION = data.FlexibleLayout(
    8 * INSTRUCTION_BYTES,
    {name: data.Field(operand.width, operand.offset) for name, operand in OPERANDS.items()},
)
WORD_COUNT_BITS = ADDRESS.width
# Flag 0 stands for none, and is never set.
FLAGS = 1 << FLAG.width

# `last_row` is a slot's rows less one, and `layers` the base-2 logarithm of its words.
CONFIG = data.StructLayout({"modulus": MODULUS, "last_row": MAX_LOG_N, "layers": range(MAX_LOG_N + 1)})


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

"""Instructions as text."""

from collections.abc import Iterable

from .table import Instruction, Operand


def _operand(instruction: Instruction, operand: Operand) -> str:
    value = getattr(instruction, operand.name)
    names = {choice.value: choice.name for choice in operand.choices or ()}
    return f"{operand.name}={names.get(value, value)}"


def describe(instruction: Instruction) -> str:
    """The mnemonic and the operands. Those that mean "none" at 0 are left out then."""
    if instruction.operation is None:
        return f"unknown   {instruction.word:#018x}"
    optional = {"channel", "counter", "flag", "drop", "spread", "scalar", "accumulate"}
    shown = [
        o for o in instruction.operation.operands if getattr(instruction, o.name) or o.name not in optional
    ]
    return f"{instruction.mnemonic:9} {' '.join(_operand(instruction, o) for o in shown)}".rstrip()


def disassemble(instructions: Iterable[Instruction]) -> str:
    return "".join(f"{number:4}  {describe(i)}\n" for number, i in enumerate(instructions))

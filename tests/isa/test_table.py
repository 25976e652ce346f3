from itertools import combinations

import pytest

from trellium.isa.assembler import disassemble
from trellium.isa.table import CHANNEL, OPCODE, OPERANDS, OPERATIONS, Instruction, Map, ProgramError


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.mnemonic)
def test_operands_have_their_own_bits(operation):
    # The channel is a bit of the opcode, so an operation with one has two opcodes.
    others = (operand for operand in operation.operands if operand is not CHANNEL)
    assert not any(a.mask & b.mask for a, b in combinations((OPCODE, *others), 2))
    assert not any({*operation.opcodes} & {*other.opcodes} for other in OPERATIONS if other is not operation)
    assert operation.mask < 1 << 64
    for operand in operation.operands:
        assert OPERANDS[operand.name] is operand
        largest = (1 << operand.width) - 1
        instruction = Instruction.of(operation.mnemonic, **{operand.name: largest})
        assert (instruction.operation, getattr(instruction, operand.name)) == (operation, largest)
        with pytest.raises(ProgramError, match=operand.name):
            Instruction.of(operation.mnemonic, **{operand.name: largest + 1})


def test_disassembly():
    code = [Instruction.of("sample", d=3, width=12, map=Map.REJECT, last=1, value=3329), Instruction(0)]
    assert disassemble(code).splitlines() == [
        "   0  sample    d=3 width=12 map=REJECT last=1 value=3329",
        "   1  unknown   0x0000000000000000",
    ]

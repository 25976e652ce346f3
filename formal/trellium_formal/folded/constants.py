"""The folded lane's constants. `transforms` has the twiddles of `ntt` and `intt`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trellium.folded.constants import QUOTIENT_SHIFT, Constants, leading_shift
from trellium.folded.routines import Constant
from trellium.isa.profile import TINY, WORD_BITS
from trellium.isa.rings import Modulus, built_in_tables
from trellium.isa.table import AMOUNT, OPCODE, TABLE, Instruction
from trellium.job import INSTRUCTION
from trellium.spec.ntt import Ring

from ..proof import Finding, Proof, RunProof
from ..symbolic import Polynomial, Simulation, gates_of, number


def constant(kind: Constant, q: int, amount: Any = 0) -> Any:
    """What the lane's proof takes the ROM to give."""
    if kind == Constant.POWER:
        return 1 << QUOTIENT_SHIFT - amount
    return {
        Constant.ZERO: 0,
        Constant.ONE: 1,
        Constant.RECIPROCAL: (1 << leading_shift(Modulus(q)) + QUOTIENT_SHIFT) // q,
        Constant.MINUS_Q: (1 << WORD_BITS) - q,
    }[kind]


def with_unknowns(instruction: Instruction, known: int) -> list[Any]:
    """The instruction's bits under the mask `known`, and any others."""
    return [
        instruction.word >> k & 1 if known >> k & 1 else Polynomial.any() for k in range(INSTRUCTION.size)
    ]


def table_of(ring: Ring, mnemonic: str) -> list[Any]:
    """Any instruction of this kind that the decoder passes: it names the ring's own table."""
    instruction = Instruction.of(mnemonic, table=built_in_tables(TINY).places[ring][mnemonic])
    return with_unknowns(instruction, OPCODE.mask | TABLE.mask)


class LookingUp(RunProof):
    """Every case, with the inputs that should not matter unknown."""

    effort = 2

    def subjects(self) -> list[Any]:
        return [Constants(TINY)]

    def run(self, folder: Path) -> None:
        dut = Simulation(gates_of(Constants(TINY), folder), Polynomial)

        def gives(expected: int, ring: Ring, kind: Constant, **inputs: Any) -> None:
            dut.tick(narrow=int(ring.paired), kind=kind.value, **inputs)
            if (found := number(dut.held("value"))) != expected:
                raise Finding(f"{kind.name} is {found}, not {expected}, for q = {ring.q}", found is not None)

        for ring in TINY.rings:
            for kind in (Constant.ZERO, Constant.ONE, Constant.RECIPROCAL, Constant.MINUS_Q):
                gives(constant(kind, ring.q), ring, kind)
            for amount in range(WORD_BITS + 1):
                shift = with_unknowns(Instruction.of("shift", amount=amount), AMOUNT.mask)
                gives(constant(Constant.POWER, ring.q, amount), ring, Constant.POWER, instruction=shift)
            for index in range(ring.n) if ring.paired else ():
                factor = 1 if index % 2 else ring.gammas[index // 2]
                gives(factor, ring, Constant.TWIDDLE, instruction=table_of(ring, "twist"), index=index)


def proofs() -> Iterator[Proof]:
    yield LookingUp("folded-constants")

"""The folded round, run once on an unknown state for each round number."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from operator import and_, or_, xor
from pathlib import Path
from typing import Any

from trellium.folded.keccak import PART_BITS, PARTS, ROUND_CYCLES, FoldedRound
from trellium.spec.keccak import LANE_BITS, LANES, ROUND_CONSTANTS, keccak_round

from ..proof import Finding, Proof, RunProof
from ..symbolic import Polynomial, Simulation, bits_of, gates_of, number

# Between rounds. Any other register may hold anything.
AT_REST = {"step": 0, "live": 0, "valid": 0, "done": 0}
COLUMNS = 5


class Lane:
    """Bits with the operators that the specification's round uses."""

    def __init__(self, bits: Sequence[Any]) -> None:
        self.bits = list(bits)

    def _each(self, gate: Any, other: Any) -> Lane:
        theirs = other.bits if isinstance(other, Lane) else bits_of(other, LANE_BITS)
        return Lane(list(map(gate, self.bits, theirs, strict=True)))

    def __xor__(self, other: Any) -> Lane:
        return self._each(xor, other)

    def __and__(self, other: Any) -> Lane:
        return self._each(and_, other)

    def __or__(self, other: Any) -> Lane:
        return self._each(or_, other)

    def __lshift__(self, amount: int) -> Lane:
        return Lane(([0] * amount + self.bits)[:LANE_BITS])

    def __rshift__(self, amount: int) -> Lane:
        return Lane(self.bits[amount:] + [0] * amount)


def _unknown_state() -> list[Lane]:
    return [Lane([Polynomial.any() for _ in range(LANE_BITS)]) for _ in range(LANES)]


def stored(state: list[Lane], side: int) -> Iterator[tuple[str, int, list[Any]]]:
    """The RAM and the row of each word of a state, and of its columns' parities."""
    for part in range(PARTS):
        for k, lane in enumerate(state):
            yield "state", part | k << 2 | side << 7, lane.bits[part::PARTS]
        for x in range(COLUMNS):
            yield "parities", x | part << 3 | side << 5, reduce(xor, state[x::COLUMNS]).bits[part::PARTS]


def same(name: str, found: Sequence[Any], expected: Sequence[Any]) -> None:
    pairs = [(Polynomial.of(a), Polynomial.of(b)) for a, b in zip(found, expected, strict=True)]
    if any(a.terms != b.terms for a, b in pairs):
        raise Finding(name, certain=any(a.samples != b.samples for a, b in pairs))


class Rounding(RunProof):
    """From rest, a round takes a state and its parities on either side of the RAMs to the specification's
    next, XORed with the addend, on the other side. A blank round needs nothing of the RAMs. It comes to rest
    from any state when `run` falls, and keeps its state there.
    """

    effort = 10

    def subjects(self) -> list[Any]:
        return [FoldedRound()]

    def run(self, folder: Path) -> None:
        self.dut = dut = Simulation(gates_of(FoldedRound(), folder), Polynomial)
        for inputs in ({"run": 0}, {"rst": 1}):
            dut.forget()
            dut.tick(**inputs)
            self._rests()
        for side in range(2):
            self._start(state := _unknown_state(), side)
            dut.tick(run=0)
            self._holds("a pause", state, side)
            self._start(None, side)
            self._round("a blank round", [Lane([0] * LANE_BITS)] * LANES, side, blank=1, round=0)
            for index, constant in enumerate(ROUND_CONSTANTS):
                self._start(state, side)
                self._round(f"round {index}", keccak_round(state, constant), side, blank=0, round=index)

    def _start(self, state: list[Lane] | None, side: int) -> None:
        self.dut.forget()
        self.dut.put(side=side, **AT_REST)
        for ram, row, word in stored(state, side) if state else ():
            self.dut.rams[ram].rows[row] = word

    def _rests(self) -> None:
        for name, value in AT_REST.items():
            same(f"{name} is not at rest", self.dut.held(name), bits_of(value, len(self.dut.held(name))))

    def _holds(self, name: str, state: list[Lane], side: int) -> None:
        self._rests()
        same(f"{name} ends on the wrong side", self.dut.held("side"), [side])
        for ram, row, word in stored(state, side):
            same(f"{name} leaves the wrong {ram}", self.dut.rams[ram].rows[row], word)

    def _round(self, name: str, result: list[Lane], side: int, **inputs: int) -> None:
        """This is also the contract that the sponge's proof gives its stub."""
        dut, addends = self.dut, _unknown_state()
        coming: Any = None
        result = [lane ^ addend for lane, addend in zip(result, addends, strict=True)]
        due = {lane * PARTS + part for lane, part in product(range(LANES), range(PARTS))}
        for cycle in range(ROUND_CYCLES):
            lane, part = divmod(coming if coming in due else 0, PARTS)
            valid = number(dut.held("valid"))
            addend = (
                addends[lane].bits[part::PARTS] if valid else [Polynomial.any() for _ in range(PART_BITS)]
            )
            dut.tick(run=1, addend=addend, **inputs)
            same(f"{name} ends at the wrong time", dut["done"], [int(cycle == ROUND_CYCLES - 1)])
            if valid != 0:
                if valid is None or coming not in due or number(dut["place"]) != coming:
                    raise Finding(f"{name} shows a word out of turn", certain=valid == 1)
                due.remove(coming)
                same(f"{name} shows a wrong word", dut["word"], result[lane].bits[part::PARTS])
            coming = number(dut["coming"])
        if due:
            raise Finding(f"{name} leaves out a word")
        self._holds(name, result, 1 - side)


def proofs() -> Iterator[Proof]:
    yield Rounding("folded-round")

"""Proofs over the integers, with z3, for the steps that multiply."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import z3

from .netlist import Bit, Netlist, outputs, parameter
from .proof import PROVEN, Proof, Verdict

TIME_LIMIT_MILLISECONDS = 120_000
ONE_BIT_CELLS = ("$eq", "$not", "$and", "$or", "$reduce_bool", "$logic_not")


@dataclass(frozen=True)
class Claim:
    name: str
    given: list[Any]
    holds: Any


class IntegerProof(Proof):
    """Each claim's assumptions can be met, which is its cover, and then it cannot be false."""

    @abstractmethod
    def claims(self, folder: Path) -> Iterator[Claim]: ...

    def prove(self, folder: Path) -> Verdict:
        for claim in self.claims(folder):
            for extra, wanted in (([], z3.sat), ([z3.Not(claim.holds)], z3.unsat)):
                solver = z3.Solver()
                solver.set(timeout=TIME_LIMIT_MILLISECONDS)
                solver.add(*claim.given, *extra)
                answer = solver.check()
                if answer == z3.sat and extra:
                    (trace := folder / "counterexample.txt").write_text(f"{claim.name}\n{solver.model()}\n")
                    return Verdict("refuted", claim.name, str(trace))
                if answer != wanted:
                    return Verdict("undecided", f"{claim.name}: z3 says {answer}")
        return PROVEN


@dataclass(frozen=True)
class Term:
    """An integer, and the least and greatest values that it can have."""

    value: Any
    low: int
    high: int

    @staticmethod
    def constant(value: int) -> Term:
        return Term(value, value, value)

    def __add__(self, other: Term) -> Term:
        return Term(self.value + other.value, self.low + other.low, self.high + other.high)

    def __mul__(self, other: Term) -> Term:
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        value = self.value * other.value if any(corners) else 0
        return Term(value, min(corners), max(corners))

    def field(self, start: int, width: int) -> Term:
        """A division and a remainder, each left out only where the bounds show that it does nothing."""
        value, low, high = self.value, self.low >> start, self.high >> start
        if start:
            value = value >> start if isinstance(value, int) else value / (1 << start)
        if low == high:
            return Term.constant(low % (1 << width))
        if low < 0 or high >> width:
            return Term(value % (1 << width), 0, (1 << width) - 1)
        return Term(value, low, high)


class IntegerCircuit:
    """A feed-forward netlist as exact integer terms. A register is its input a cycle earlier.

    `inputs` has, for each port and number of cycles ago, its fields from the lowest, each with its width. A
    cell or a register that this does not know is an error, as is a look at an input at any other time. A
    register that is named among them is cut out, and is an input too.
    """

    def __init__(self, netlist: Netlist, inputs: dict[tuple[str, int], list[tuple[Term, int]]]) -> None:
        self.netlist, self.inputs = netlist, inputs
        self.sources: dict[Bit, tuple[str, int]] = {}
        for name, port in netlist.ports.items():
            if port["direction"] == "input":
                self.sources |= {bit: (name, place) for place, bit in enumerate(port["bits"])}
        for name, cell in netlist.cells.items():
            (port,) = outputs(cell)
            self.sources |= {bit: (name, place) for place, bit in enumerate(cell["connections"][port])}
        for name, _ in inputs:
            if name not in netlist.ports and name in netlist.names:
                self.sources |= {bit: (name, place) for place, bit in enumerate(netlist.bits(name))}

    def read(self, bits: list[Bit], ago: int = 0) -> Term:
        """The bits as an unsigned number."""

        def origin(numbered: tuple[int, Bit]) -> tuple[Any, int]:
            place, bit = numbered
            return (bit, 0) if isinstance(bit, str) else (self.sources[bit][0], self.sources[bit][1] - place)

        total = Term.constant(0)
        for (source, offset), run in groupby(enumerate(bits), origin):
            places = [place for place, _ in run]
            if isinstance(bits[places[0]], str):
                part = Term.constant(int(source * len(places), 2))
            else:
                part = self._field(source, places[0] + offset, len(places), ago)
            total += part * Term.constant(1 << places[0])
        return total

    def _field(self, source: str, start: int, width: int, ago: int) -> Term:
        if source not in self.netlist.cells:
            total, at = Term.constant(0), 0
            for term, size in self.inputs[source, ago]:
                low, high = max(start, at), min(start + width, at + size)
                if low < high:
                    total += term.field(low - at, high - low) * Term.constant(1 << low - start)
                at += size
            return total

        cell = self.netlist.cells[source]
        ports, kind = cell["connections"], cell["type"]

        def operand(name: str) -> Term:
            term = self.read(ports[name], ago)
            if parameter(cell, f"{name}_SIGNED") and term.high >> len(ports[name]) - 1:
                raise ValueError(f"{source} may have a negative operand")
            return term

        def same_bits(name: str, ago: int) -> Term:
            return self.read((ports[name] + ["0"] * (start + width))[start : start + width], ago)

        def known(bits: list[Bit]) -> int | None:
            term = self.read(bits, ago)
            return term.low if term.low == term.high else None

        if (
            kind == "$dff"
            and ports["CLK"] == self.netlist.ports["clk"]["bits"]
            and parameter(cell, "CLK_POLARITY")
        ):
            return same_bits("D", ago + 1)
        if kind == "$mux" and (select := known(ports["S"])) is not None:
            return same_bits("AB"[select], ago)
        if kind in ("$and", "$or") and len(ports["Y"]) > 1:
            a, b = same_bits("A", ago), same_bits("B", ago)
            for x, y in ((a, b), (b, a)):
                if x.high == 0 or x.low == (1 << width) - 1:
                    return y if (x.high == 0) == (kind == "$or") else x
        if kind in ("$add", "$mul", "$sub"):
            a, b = operand("A"), operand("B")
            return (a * b if kind == "$mul" else a + b * Term.constant(-1 if kind == "$sub" else 1)).field(
                start, width
            )
        if kind in ONE_BIT_CELLS and len(ports["Y"]) == 1:
            left, right = known(ports["A"]), known(ports.get("B", []))
            if left is not None and right is not None:
                truths = (left == right, not left & 1, left & right & 1, (left | right) & 1, left, not left)
                return Term.constant(int(bool(truths[ONE_BIT_CELLS.index(kind)])))
        raise ValueError(f"{source}, a {kind}, has no integer form here")

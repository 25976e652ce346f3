"""Runs a netlist gate by gate, on bits that are 0, 1 or unknown.

Where control does not depend on data it stays known, and one run stands for all data. An unknown is a
`Polynomial`, to compare XORs exactly; a `Formula`, for z3; or a `Taint`, to see what depends on a secret.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from operator import and_, or_, xor
from pathlib import Path
from random import getrandbits
from typing import Any

import z3

from .flows import MEMORY
from .netlist import Bit, Netlist, parameter

GATES = {"$_AND_": and_, "$_OR_": or_, "$_XOR_": xor, "$_NOT_": xor, "$_MUX_": None}
REGISTER = "$dff"
# Wide enough for any number that a formula makes, with a sign.
NUMBER_BITS = 64


class Unknown(ABC):
    """A gate with a known input is worked out here. The rest are a subclass's."""

    @classmethod
    @abstractmethod
    def any(cls, influences: Iterable[Any] = ()) -> Unknown:
        """A bit of which nothing is known, but that only these have a say in it."""

    @abstractmethod
    def _and(self, other: Any) -> Any: ...

    @abstractmethod
    def _xor(self, other: Any) -> Any: ...

    def _or(self, other: Any) -> Any:
        return (self ^ 1) & (other ^ 1) ^ 1

    def __and__(self, other: Any) -> Any:
        return (other and self) if isinstance(other, int) else self._and(other)

    def __or__(self, other: Any) -> Any:
        return (other or self) if isinstance(other, int) else self._or(other)

    def __xor__(self, other: Any) -> Any:
        return self if isinstance(other, int) and not other else self._xor(other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__


class Polynomial(Unknown):
    """The XOR of its `terms`: 1, variables, and products of two such sets. Equal terms make equal functions.

    `samples` are its values at 64 random points, so a difference there is a counterexample.
    """

    def __init__(self, terms: frozenset[Any], samples: int) -> None:
        self.terms, self.samples = terms, samples

    @classmethod
    def any(cls, influences: Iterable[Any] = ()) -> Polynomial:
        return cls(frozenset([object()]), getrandbits(64))

    @classmethod
    def of(cls, bit: Any) -> Polynomial:
        return cls(frozenset([1] * bit), (1 << 64 * bit) - 1) if isinstance(bit, int) else bit

    def _and(self, other: Any) -> Any:
        return Polynomial(frozenset([frozenset([self.terms, other.terms])]), self.samples & other.samples)

    def _xor(self, other: Any) -> Any:
        other = Polynomial.of(other)
        return Polynomial(self.terms ^ other.terms, self.samples ^ other.samples)


class Formula(Unknown):
    """A z3 vector of one bit."""

    KNOWN = (z3.BitVecVal(0, 1), z3.BitVecVal(1, 1))

    def __init__(self, term: Any) -> None:
        self.term = term

    @classmethod
    def any(cls, influences: Iterable[Any] = ()) -> Formula:
        return cls(z3.FreshConst(z3.BitVecSort(1), "unknown"))

    @classmethod
    def term_of(cls, bit: Any) -> Any:
        return cls.KNOWN[bit] if isinstance(bit, int) else bit.term

    @classmethod
    def join(cls, bits: Sequence[Any]) -> Any:
        """The bits as a z3 number."""
        return z3.Concat(z3.BitVecVal(0, NUMBER_BITS - len(bits)), *map(cls.term_of, reversed(bits)))

    @classmethod
    def split(cls, number: Any, width: int) -> list[Formula]:
        return [cls(z3.Extract(place, place, number)) for place in range(width)]

    def _make(self, gate: Any, other: Any) -> Formula:
        """z3's own operators spend most of their time checking sorts."""
        context = self.term.ctx
        return Formula(z3.BitVecRef(gate(context.ref(), self.term.ast, self.term_of(other).ast), context))

    def _and(self, other: Any) -> Any:
        return self._make(z3.Z3_mk_bvand, other)

    def _or(self, other: Any) -> Any:
        return self._make(z3.Z3_mk_bvor, other)

    def _xor(self, other: Any) -> Any:
        return self._make(z3.Z3_mk_bvxor, other)


class Taint(Unknown):
    """Only whether a secret may have a say. At the start every bit is one."""

    @classmethod
    def any(cls, influences: Iterable[Any] = ()) -> Taint:
        influences = list(influences)
        return SECRET if SECRET in influences or not influences else PUBLIC

    def _and(self, other: Any) -> Any:
        return SECRET if other is SECRET else self

    _xor = _or = _and


PUBLIC, SECRET = Taint(), Taint()


def bits_of(value: int, width: int) -> list[int]:
    return [value >> place & 1 for place in range(width)]


def number(bits: Sequence[Any]) -> int | None:
    """None unless every bit is known."""
    known = all(isinstance(bit, int) for bit in bits)
    return sum(bit << place for place, bit in enumerate(bits)) if known else None


def _choose(select: Any, low: Any, high: Any) -> Any:
    if isinstance(select, int):
        return high if select else low
    return low if isinstance(low, int) and low == high else (low & (select ^ 1)) | (high & select)


class Ram:
    """It promises no more than an iCE40's: a read that meets a write, or is not enabled, gives anything."""

    def __init__(self, cell: dict[str, Any], kind: type[Unknown]) -> None:
        self.ports, self.kind, self.width = cell["connections"], kind, parameter(cell, "WIDTH")
        reads, writes, size = (parameter(cell, name) for name in ("RD_PORTS", "WR_PORTS", "SIZE"))
        if writes > 1 or parameter(cell, "RD_CLK_ENABLE") != (1 << reads) - 1:
            raise ValueError("a RAM must have clocked reads, and one write port at most")
        self.is_rom = not writes
        initial = cell["parameters"]["INIT"][::-1]
        self.rows: list[list[Any]] = [
            [int(initial[row * self.width + k]) if self.is_rom else kind.any() for k in range(self.width)]
            for row in range(size)
        ]

    def fill(self, bit: Any) -> None:
        self.rows = [[bit] * self.width for _ in self.rows]

    def tick(self, values: dict[Bit, Any]) -> Iterable[tuple[Bit, Any]]:
        """Writes, and returns what the read registers get."""
        enables, target, word, reading, sources = (
            [values[bit] for bit in self.ports[port]]
            for port in ("WR_EN", "WR_ADDR", "WR_DATA", "RD_EN", "RD_ADDR")
        )
        writing, row, size = number(enables) != 0, number(target), len(sources) // len(reading)
        write = [*enables, *target, *word] if writing else []
        read: list[Any] = []
        for port, enable in enumerate(reading):
            address = sources[port * size :][:size]
            source = number(address)
            named = self.rows if source is None else self.rows[source : source + 1]
            if source is None or enable != 1 or not named or (writing and row in (None, source)):
                held = [values[bit] for bit in self.ports["RD_DATA"] if enable != 1]
                influences = {enable, *address, *write, *held, *(bit for each in named for bit in each)}
                named = [[self.kind.any(influences) for _ in range(self.width)]]
            read += named[0]
        if writing and row is not None:
            self.rows[row] = list(map(_choose, enables, self.rows[row], word, strict=True))
        elif writing:
            self.rows = [[self.kind.any([bit, *write]) for bit in each] for each in self.rows]
        return zip(self.ports["RD_DATA"], read, strict=True)


def gates_of(block: Any, folder: Path) -> Netlist:
    tidy = "opt_expr -keepdc; opt_clean"
    return Netlist(block, folder, f"{tidy}; memory_collect; techmap -dont_map {REGISTER}; {tidy}")


class Simulation:
    """Registers and RAMs start unknown, and ROMs with their contents. An input that is not given is unknown.

    The wires in `cut` count as inputs, whatever drives them.
    """

    def __init__(self, netlist: Netlist, kind: type[Unknown], cut: Iterable[Bit] = ()) -> None:
        self.netlist, self.kind = netlist, kind
        ports: dict[str, list[Bit]] = {"input": [], "output": []}
        for port in netlist.ports.values():
            ports[port["direction"]] += port["bits"]
        self.inputs, needed = [*ports["input"], *cut, "x"], ports["output"]
        self.registers: dict[Bit, Bit] = {}
        self.memories: dict[str, Any] = {}
        gates: dict[Bit, tuple[Any, ...]] = {}
        for name, cell in netlist.cells.items():
            pins = cell["connections"]
            if cell["type"] == MEMORY:
                self.memories[name] = cell
                needed += [bit for bits in pins.values() for bit in bits]
            elif cell["type"] == REGISTER and pins["CLK"] == netlist.bits("clk"):
                self.registers.update(zip(pins["Q"], pins["D"], strict=True))
            else:
                operands = [pins.get(pin, ["1"])[0] for pin in "ABS"]
                gates[pins["Y"][0]] = (GATES[cell["type"]], *operands)
        for bit in self.inputs:
            gates.pop(bit, None)
        needed += self.registers.values()
        graph: dict[Bit, Any] = {}
        while needed:
            if (bit := needed.pop()) in gates and bit not in graph:
                graph[bit] = gates[bit][1:]
                needed += graph[bit]
        self.gates: list[Any] = [
            (bit, *gates[bit]) for bit in TopologicalSorter(graph).static_order() if bit in graph
        ]
        self.forget()

    def forget(self) -> None:
        self.rams = {name: Ram(cell, self.kind) for name, cell in self.memories.items()}
        read = [bit for ram in self.rams.values() for bit in ram.ports["RD_DATA"]]
        self.state: dict[Bit, Any] = {bit: self.kind.any() for bit in [*self.registers, *read]}
        self.values: dict[Bit, Any] = {}

    def _named(self, values: dict[str, Any]) -> Iterable[tuple[Bit, Any]]:
        for name, value in values.items():
            wires = self.netlist.bits(name)
            yield from zip(
                wires, bits_of(value, len(wires)) if isinstance(value, int) else value, strict=True
            )

    def put(self, **registers: Any) -> None:
        """Gives registers a number or a list of bits each."""
        self.state.update(pair for pair in self._named(registers) if pair[0] in self.state)

    def held(self, name: str) -> list[Any]:
        """A register, after the last cycle."""
        return [int(bit) if bit in ("0", "1") else self.state[bit] for bit in self.netlist.bits(name)]

    def __getitem__(self, name: str) -> list[Any]:
        """A wire, in the last cycle."""
        return [self.values[bit] for bit in self.netlist.bits(name)]

    def tick(self, **inputs: Any) -> None:
        given = dict(self._named({"rst": 0} | inputs))
        self.values = values = self.state | {"0": 0, "1": 1}
        values.update((bit, given[bit] if bit in given else self.kind.any()) for bit in self.inputs)
        for output, gate, a, b, select in self.gates:
            values[output] = (
                gate(values[a], values[b]) if gate else _choose(values[select], values[a], values[b])
            )
        self.state = {output: values[source] for output, source in self.registers.items()}
        for ram in self.rams.values():
            self.state.update(ram.tick(values))

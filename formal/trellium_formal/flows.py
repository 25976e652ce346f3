"""Where secrets can go in a netlist: at any time, or cycle by cycle."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from graphlib import TopologicalSorter
from typing import Any

from .netlist import Bit, Netlist, outputs, parameter

Cell = dict[str, Any]
BITWISE = ("$and", "$or", "$xor", "$not", "$pos", "$mux", "$pmux", "$dff")
MEMORY = "$mem_v2"


def _inputs(cell: Cell) -> dict[str, list[Bit]]:
    return {
        port: bits for port, bits in cell["connections"].items() if cell["port_directions"][port] == "input"
    }


def _is_bitwise(cell: Cell) -> bool:
    signed = any(parameter(cell, name) for name in cell["parameters"] if name.endswith("_SIGNED"))
    return cell["type"] in BITWISE and not signed


def _dependencies(cell: Cell) -> Iterator[tuple[Bit, list[Bit]]]:
    """Each input, and the outputs that may depend on it: its own column of a bitwise cell, or else all."""
    (output,) = (cell["connections"][port] for port in outputs(cell))
    bitwise = _is_bitwise(cell)
    for port, bits in _inputs(cell).items():
        for place, bit in enumerate(bits):
            yield bit, [output[place % len(output)]] if bitwise and port not in ("S", "CLK") else output


def reach(netlist: Netlist, sources: list[Bit], is_cut: Callable[[str, Bit], bool]) -> dict[Bit, Bit | None]:
    """Every wire that the sources can influence, with the one before it on a shortest way there. `is_cut` is
    given a cell's name and one of its inputs."""
    following = defaultdict(list)
    for name, cell in netlist.cells.items():
        for source, targets in _dependencies(cell):
            if not is_cut(name, source):
                following[source].append(targets)
    reached: dict[Bit, Bit | None] = dict.fromkeys(sources)
    waiting = deque(reached)
    while waiting:
        source = waiting.popleft()
        for target in (bit for targets in following[source] for bit in targets if bit not in reached):
            reached[target] = source
            waiting.append(target)
    return reached


# What is known of a wire: its value, or only that no secret has a say in it, or nothing.
ZERO, ONE, PUBLIC, SECRET = range(4)


def _either(a: int, b: int) -> int:
    return a if a == b else max(a, b, PUBLIC)


def _choose(select: int, low: int, high: int) -> int:
    if select <= ONE:
        return high if select else low
    return low if low == high <= ONE else max(select, low, high)


def _any(values: list[int]) -> int:
    return ONE if ONE in values else max(values, default=ZERO)


def _invert(value: int) -> int:
    return 1 - value if value <= ONE else value


def _xor(a: int, b: int) -> int:
    return a ^ b if max(a, b) <= ONE else max(a, b)


class Knowledge:
    """Runs a netlist on what is known of each wire. It errs only towards `SECRET`."""

    def __init__(self, netlist: Netlist) -> None:
        self.values: dict[Bit, int] = defaultdict(lambda: SECRET, {"0": ZERO, "1": ONE, "x": PUBLIC})
        self.registers = [cell["connections"] for cell in netlist.cells.values() if cell["type"] == "$dff"]
        self.memories = {name: cell for name, cell in netlist.cells.items() if cell["type"] == MEMORY}
        self.rows = {name: [SECRET] * parameter(cell, "SIZE") for name, cell in self.memories.items()}
        logic = {n: c for n, c in netlist.cells.items() if c["type"] != "$dff" and not self._is_clocked(c)}
        drivers = {bit: n for n, c in logic.items() for port in outputs(c) for bit in c["connections"][port]}

        def needs(cell: Cell) -> set[str]:
            ports = [cell["connections"]["RD_ADDR"]] if cell["type"] == MEMORY else _inputs(cell).values()
            return {drivers[bit] for bits in ports for bit in bits if bit in drivers}

        order = TopologicalSorter({name: needs(cell) for name, cell in logic.items()}).static_order()
        self.logic = [
            (name, logic[name], _is_bitwise(logic[name]), outputs(logic[name])[0]) for name in order
        ]

    def _is_clocked(self, cell: Cell) -> bool:
        return cell["type"] == MEMORY and bool(parameter(cell, "RD_CLK_ENABLE"))

    def _read(self, bits: list[Bit], width: int = 0) -> list[int]:
        return [self.values[bit] for bit in bits] + [ZERO] * (width - len(bits))

    def _addressed(self, name: str, port: str) -> tuple[list[int], int]:
        """The rows that an address may name, and what is known of it."""
        address = self._read(self.memories[name]["connections"][port])
        if max(address) > ONE:
            return list(range(len(self.rows[name]))), max(address)
        return [sum(bit << place for place, bit in enumerate(address))], ONE

    def _row(self, name: str) -> int:
        rows, address = self._addressed(name, "RD_ADDR")
        return max(PUBLIC, address, *(self.rows[name][row] for row in rows))

    def _evaluate(self, name: str, cell: Cell, bitwise: bool, width: int) -> list[int]:
        kind, ports = cell["type"], cell["connections"]
        if kind == MEMORY:
            return [self._row(name)] * width
        size = max(width if bitwise else 0, len(ports["A"]), len(ports.get("B", [])) * (kind != "$pmux"))
        a, b = self._read(ports["A"], size), self._read(ports.get("B", []), size)
        if kind in ("$mux", "$pmux"):
            for case, select in enumerate(self._read(ports["S"])):
                if select != ZERO:
                    a = [_choose(select, x, y) for x, y in zip(a, b[case * width :], strict=False)]
            return a
        if bitwise and kind == "$and":
            return [ZERO if ZERO in pair else max(pair) for pair in zip(a, b, strict=True)]
        if bitwise and kind in ("$or", "$xor"):
            return [_any([x, y]) if kind == "$or" else _xor(x, y) for x, y in zip(a, b, strict=True)]
        if bitwise and kind == "$not":
            return [_invert(x) for x in a]
        if kind in ("$eq", "$ne", "$reduce_or", "$reduce_bool", "$logic_not") and width == 1:
            differs = _any([_xor(x, y) for x, y in zip(a, b, strict=True)])
            return [_invert(differs) if kind in ("$eq", "$logic_not") else differs]
        return [
            max(PUBLIC, *(max(self._read(bits), default=ZERO) for bits in _inputs(cell).values()))
        ] * width

    def tick(self, forced: dict[Bit, int]) -> None:
        """One cycle, in which these inputs and registers have these values."""
        values = self.values
        values.update(forced)
        for name, cell, bitwise, port in self.logic:
            bits = cell["connections"][port]
            values.update(zip(bits, self._evaluate(name, cell, bitwise, len(bits)), strict=False))
        following = {
            q: values[d] for ports in self.registers for d, q in zip(ports["D"], ports["Q"], strict=True)
        }
        for name, cell in self.memories.items():
            ports = cell["connections"]
            if self._is_clocked(cell):
                enable, row = values[ports["RD_EN"][0]], self._row(name)
                following |= {bit: _choose(enable, values[bit], row) for bit in ports["RD_DATA"]}
            enables, (rows, address) = self._read(ports["WR_EN"]), self._addressed(name, "WR_ADDR")
            written = max(PUBLIC, address, *enables, *self._read(ports["WR_DATA"]))
            certain = set(enables) == {ONE} and len(rows) == 1
            for row in rows if any(enables) else ():
                self.rows[name][row] = written if certain else _either(self.rows[name][row], written)
        values.update(following)

    def secret_registers(self) -> set[Bit]:
        """The RAMs' read registers among them."""
        reads = [cell["connections"]["RD_DATA"] for cell in self.memories.values() if self._is_clocked(cell)]
        held = [ports["Q"] for ports in self.registers] + reads
        return {bit for bits in held for bit in bits if self.values[bit] == SECRET}

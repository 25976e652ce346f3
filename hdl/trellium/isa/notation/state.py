"""Sapphire's polynomials and registers, as the builder's values."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from ...spec.codec import fields
from ...spec.ntt import CyclicRing, root_of_unity
from ..builder import Bytes, Index, Operator, Poly, Program, Register
from ..graph import Block
from ..profile import HALF_BITS, WORD_BITS
from ..table import GROUP, ProgramError
from .syntax import Statement, number

SEEDS, COUNTERS, REGISTERS = ("r0", "r1"), ("c0", "c1"), ("reg", "tmp", "flag")
SEED_BYTES = 32
COUNTER_BITS = 16
POLYNOMIAL_NAMES = ("poly", "poly_dst", "poly_src", "other", "source")
NEED_A_ROOT = ("transform", "mult_psi", "mult_psi_inv")


def choose[Choice](text: str, choices: Mapping[str, Choice]) -> Choice:
    if text not in choices:
        raise ProgramError(f"{text!r} is none of {', '.join(choices)}")
    return choices[text]


def bounded(text: str, bits: int) -> int:
    if (value := number(text)) >> bits:
        raise ProgramError(f"{value} does not fit {bits} bits")
    return value


class State:
    """Everything starts at zero, but for the seeds that the program reads first, which are its inputs.

    Without labels, each value is a new one, and the builder is free to reorder. With them, each has one place
    from start to end.
    """

    def __init__(self, p: Program, statements: list[Statement]) -> None:
        self.p, self.statements = p, statements
        self.labels = {each.arguments["label"]: Block() for each in statements if each.name == "label"}
        self.polynomials: dict[int, Poly] = {}
        self.written: set[int] = set()
        self.shown: list[int] = []
        self.seeds: dict[str, Bytes] = {}
        self.counters: dict[str, int | Index] = {name: p.counter() if self.labels else 0 for name in COUNTERS}

    def configure(self, n: int, q: int) -> None:
        p = self.p
        try:
            needed = any(each.name in NEED_A_ROOT for each in self.statements)
            self.ring = CyclicRing(q, n, root_of_unity(q, 2 * n) if needed else None)
        except ValueError as error:
            raise ProgramError(str(error)) from error
        p.use_ring(self.ring, wide=True)
        for name in SEEDS:
            first = next(
                (each for each in self.statements if any(name in x for x in each.arguments.values())), None
            )
            if first and first.name != "digest":
                self.seeds[name] = p.input(name, SEED_BYTES, secret=False).read()
            elif first:
                self.seeds[name] = p.constant(bytes(SEED_BYTES))
        self.registers = {name: p.compute(p.register(), Operator.MOVE, 0) for name in REGISTERS}
        for each in self.statements * bool(self.labels):
            for name in POLYNOMIAL_NAMES:
                if each.arguments.get(name, "").isdecimal():
                    self.read(each.arguments[name])

    @cached_property
    def spare(self) -> Register:
        return self.p.spare_register()

    def read(self, poly: str) -> Poly:
        if number(poly) not in self.polynomials:
            self.polynomials[number(poly)] = self.p.filled(0)
        return self.polynomials[number(poly)]

    def write(self, poly: str, value: Poly) -> None:
        self.written.add(number(poly))
        if self.labels:
            self.p.assign(self.read(poly), value)
        else:
            value.slot.bound = self.p.q
            self.polynomials[number(poly)] = value

    def set_counter(self, name: str, value: int | Index) -> None:
        if isinstance(counter := self.counters[name], Index):
            self.p.count(counter, value)
        elif isinstance(value, int):
            self.counters[name] = value % (1 << COUNTER_BITS)

    def copy(self, name: str) -> Register:
        """A register or a counter, in the spare register."""
        p = self.p
        if name in REGISTERS:
            return p.compute(self.spare, Operator.MOVE, self.registers[name])
        return p.compute(
            p.compute(self.spare, Operator.MOVE, self.counters[name]), Operator.AND, (1 << COUNTER_BITS) - 1
        )

    def write_outputs(self) -> None:
        p = self.p
        self.shown = self.shown or sorted(self.written)
        if self.shown:
            output = p.output("polynomials", len(self.shown) * p.n * WORD_BITS // 8)
            for poly in self.shown:
                output.write(p.encode(self.read(str(poly)), WORD_BITS))
        if self.seeds:
            p.output("seeds", len(self.seeds) * SEED_BYTES).write(*self.seeds.values())
        with p.modulo(1 << HALF_BITS):
            halves = p.filled(0, GROUP)
            for place, name in enumerate(REGISTERS + COUNTERS):
                p.set_coefficient(halves, 2 * place, self.copy(name))
                p.set_coefficient(halves, 2 * place + 1, p.compute(self.spare, Operator.RIGHT, HALF_BITS))
            p.output("registers", GROUP * HALF_BITS // 8).write(p.encode(halves, HALF_BITS))

    def describe(self, name: str, data: bytes) -> Iterator[str]:
        """An output's lines."""
        words, n = list(fields(data, WORD_BITS)), self.ring.n
        if name == "polynomials":
            for place, poly in enumerate(self.shown):
                yield f"poly {poly}: {' '.join(map(str, words[place * n :][:n]))}"
        elif name == "seeds":
            yield from (
                f"{seed}: {data[place * SEED_BYTES :][:SEED_BYTES].hex()}"
                for place, seed in enumerate(self.seeds)
            )
        else:
            for register, value in zip(REGISTERS + COUNTERS, words, strict=False):
                yield f"{register}: {-1 if register == 'flag' and value > 1 else value}"

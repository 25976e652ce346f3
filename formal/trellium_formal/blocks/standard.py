"""The multiplier for the standards' two moduli."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import z3
from amaranth import Module, Mux, Value

from trellium.arith.multiplier import Result
from trellium.arith.standard import StandardMultiplier, StandardReducer
from trellium.isa.profile import FAST, STANDARD_MODULI, WORD_BITS
from trellium.isa.rings import Modulus

from ..contracts import Coefficient, Multiplication, ProductContract, all_of
from ..harness import Harness
from ..integers import Claim, IntegerCircuit, IntegerProof, Term
from ..netlist import Netlist
from ..proof import Proof
from .arithmetic import MODES, any_modulus


class Reducing(IntegerProof):
    """The reducer's netlist gives a quotient that is at most one short, and its remainder; or a shift. A
    product is below q words, as `barrett` proves, or for a shift below 2^24."""

    def subjects(self) -> list[Any]:
        return [StandardReducer()]

    def claims(self, folder: Path) -> Iterator[Claim]:
        netlist = Netlist(StandardReducer(), folder)
        for q in STANDARD_MODULI:
            narrow = Modulus(q).fits_narrow
            bits, count = WORD_BITS >> narrow, 1 + narrow
            for amount in (None, *range(FAST.least_shift, bits + 1)):
                limit = q << bits if amount is None else 1 << WORD_BITS
                products = [Term(z3.Int(f"p{k}"), 0, limit - 1) for k in range(count)]
                inputs = {("p", StandardReducer.LATENCY): [(p, 2 * bits) for p in products]}
                for port, value in (("shifted", amount is not None), ("amount", amount or 0)):
                    inputs[port, StandardReducer.LATENCY] = [(Term.constant(value), 5)]
                inputs |= {
                    ("narrow", ago): [(Term.constant(narrow), 1)]
                    for ago in range(StandardReducer.LATENCY + 1)
                }
                inputs |= {
                    ("rst", ago): [(Term.constant(0), 1)] for ago in range(StandardReducer.LATENCY + 1)
                }
                circuit = IntegerCircuit(netlist, inputs)
                for k, p in enumerate(products):
                    given = [p.value >= 0, p.value < limit]
                    t = circuit.read(netlist.bits("t")[k * bits :][:bits]).value
                    if amount is not None:
                        yield Claim(f"a shift by {amount}", given, t == p.value / (1 << amount) % (1 << bits))
                        continue
                    remainder, width = p.value - t * q, len(netlist.bits("r")) // count
                    bounds = all_of(remainder >= 0, remainder < 2 * q)
                    yield Claim(f"the estimate for {q}", given, bounds)
                    r = circuit.read(netlist.bits("r")[k * width :][:width]).value
                    yield Claim(f"the remainder for {q}", [*given, bounds], r == remainder)


class Assembling(Harness):
    """The reducer gets the product in time with its options, and its estimate is corrected."""

    depth = Multiplication.latency + 2
    reach = depth + 2

    def __init__(self, name: str, narrow: bool) -> None:
        super().__init__(name)
        self.narrow = narrow

    def state(self, m: Module) -> None:
        dut = StandardMultiplier()
        dut.product, dut.reducer = product, reducer = self.stub(dut.product), self.stub(dut.reducer)
        self.add(dut)
        modulus, q = any_modulus(self, self.narrow)
        m.d.comb += dut.modulus.eq(modulus)
        self.check("both have the mode", product.narrow == self.narrow, reducer.narrow == self.narrow)
        self.check("the product's operands", product.a == dut.a, product.b == dut.b, product.bias == dut.bias)
        lead, kind = Multiplication.latency - StandardReducer.LATENCY, Value.cast(dut.kind)
        with m.If(self.since_reset(Multiplication.latency)):
            self.check(
                "the reducer's product",
                reducer.p == self.past(product.product, lead - ProductContract.latency),
            )
            self.check(
                "the reducer's options", reducer.shifted == self.past(kind == Result.SHIFTED.value, lead)
            )
            self.check("the reducer's options", reducer.amount == self.past(dut.amount, lead))
            asked = self.past(kind, Multiplication.latency)
            for c in Coefficient.each(self.narrow):
                t, r, result = c.of(reducer.t), c.of(reducer.r), c.of(dut.result)
                with m.If(asked == Result.SHIFTED.value):
                    self.check("a shifted product", result == t)
                with m.If((asked == Result.REMAINDER.value) & (r < 2 * q)):
                    self.check("a remainder", result == Mux(r >= q, r - q, r))
                with m.If(asked == Result.QUOTIENT.value):
                    self.check("a quotient", result == (t + (r >= q))[: c.bits])
                    self.cover("a corrected quotient", result != t)


def proofs() -> Iterator[Proof]:
    yield Reducing("standard-reducer")
    for mode, narrow in MODES.items():
        yield Assembling(f"standard-multiplier-{mode}", narrow)

"""The multiplier for the standards' two moduli."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import z3
from amaranth import Module, Mux, Value

from trellium.arith.multiplier import Result
from trellium.arith.standard import NARROW_Q, POINT, WIDE_Q, StandardMultiplier, StandardReducer
from trellium.isa.profile import FAST, HALF_BITS, WORD_BITS

from ..contracts import Coefficient, Multiplication, ProductContract, all_of
from ..harness import Harness
from ..integers import Claim, IntegerCircuit, IntegerProof, Term
from ..netlist import Netlist
from ..proof import Proof
from .arithmetic import MODES, any_modulus

Fields = list[tuple[Term, int]]


class Unknown(NamedTuple):
    fields: Fields
    value: Any
    given: list[Any]


def _unknown(name: str, widths: list[int]) -> Unknown:
    """Any number that is made of fields of these widths."""
    fields = [(Term(z3.Int(f"{name}_{k}"), 0, (1 << width) - 1), width) for k, width in enumerate(widths)]
    value = sum(term.value * (1 << sum(widths[:k])) for k, (term, _) in enumerate(fields))
    return Unknown(fields, value, [z3.And(term.value >= 0, term.value <= term.high) for term, _ in fields])


class Reducing(IntegerProof):
    """The reducer's netlist gives a quotient that is at most one short, and its remainder; or a shift. A
    product is below q words, as `barrett` proves, or for a shift below 2^24."""

    def subjects(self) -> list[Any]:
        return [StandardReducer()]

    def claims(self, folder: Path) -> Iterator[Claim]:
        self.netlist = Netlist(StandardReducer(), folder)
        for narrow in MODES.values():
            bits = WORD_BITS >> narrow
            for amount in range(FAST.least_shift, bits + 1):
                products = [_unknown(f"p{k}", [WORD_BITS]) for k in range(1 + narrow)]
                circuit = self._circuit(narrow, [field for p in products for field in p.fields], amount)
                for k, p in enumerate(products):
                    shifted = p.value / (1 << amount) % (1 << bits)
                    yield Claim(
                        f"a shift by {amount}", p.given, self._part(circuit, "t", k, narrow) == shifted
                    )
        yield from self._narrow()
        yield from self._wide()

    def _circuit(self, narrow: bool, p: Fields, amount: int | None = None, **cuts: Any) -> IntegerCircuit:
        cycles = StandardReducer.LATENCY
        levels = {"narrow": narrow, "rst": 0, "shifted": amount is not None, "amount": amount or 0}
        inputs = {
            (port, ago): [(Term.constant(x), 5)] for port, x in levels.items() for ago in range(cycles + 1)
        }
        inputs |= {(name, ago): fields for name, (ago, fields) in cuts.items()}
        return IntegerCircuit(self.netlist, inputs | {("p", cycles): p})

    def _part(self, circuit: IntegerCircuit, port: str, k: int, narrow: bool) -> Any:
        bits = self.netlist.bits(port)
        return circuit.read(bits[k * len(bits) // 2 :][: len(bits) >> narrow]).value

    def _narrow(self) -> Iterator[Claim]:
        products = [_unknown(f"p{k}", [WORD_BITS]) for k in range(2)]
        circuit = self._circuit(True, [field for p in products for field in p.fields])
        for k, p in enumerate(products):
            t, r = (self._part(circuit, port, k, True) for port in "tr")
            holds = all_of(r == p.value - t * NARROW_Q, r >= 0, r < 2 * NARROW_Q)
            yield Claim("a narrow remainder", [*p.given, p.value < NARROW_Q << HALF_BITS], holds)

    def _wide(self) -> Iterator[Claim]:
        """In steps, from register to register, and with each number in the
        pieces that the netlist cuts it into."""
        after_estimate = StandardReducer.LATENCY - 2
        p = _unknown("p", [13, 8, 2, 1, 6, 17])
        estimate = self._circuit(False, p.fields).read(self.netlist.bits("estimate"), after_estimate).value

        def is_close(t: Any) -> Any:
            return all_of(p.value >= t * WIDE_Q, p.value < (t + 2) * WIDE_Q, t < 1 << WORD_BITS)

        given = [*p.given, p.value < WIDE_Q << WORD_BITS]
        yield Claim("a wide estimate", given, is_close(estimate / (1 << POINT)))
        t, fraction = _unknown("t", [1, HALF_BITS - 1, HALF_BITS]), _unknown("fraction", [POINT])
        cuts: dict[str, Any] = {"estimate": (after_estimate, fraction.fields + t.fields)}
        circuit = self._circuit(False, p.fields, **cuts)
        yield Claim("a wide quotient", t.given, self._part(circuit, "t", 0, False) == t.value)

        # The remainder is right modulo 2^24, and both it and the true one are below that.
        low, remainder = _unknown("low", [13, 10, 1, 14]), p.value - t.value * WIDE_Q
        total = circuit.read(self.netlist.bits("r_low"), 1).value
        known = [*given, *t.given, *low.given, low.value == total]
        r = self._part(self._circuit(False, p.fields, r_low=(1, low.fields), **cuts), "r", 0, False)
        yield Claim("the sum has no more pieces", [*given, *t.given], total < 1 << 38)
        odd, top = t.fields[0][0].value, low.fields[2][0].value
        wraps = (
            (t.value - odd) / 2
            + z3.If(top == 0, odd, 0)
            - p.value / (1 << WORD_BITS)
            - low.fields[3][0].value
        )
        for bits in ((0, 0), (0, 1), (1, 0), (1, 1)):
            holds = all_of(r == remainder + wraps * (1 << WORD_BITS), r >= 0, r < 1 << WORD_BITS)
            yield Claim("a wide remainder", [*known, odd == bits[0], top == bits[1]], holds)
        assert 2 * WIDE_Q <= 1 << WORD_BITS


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

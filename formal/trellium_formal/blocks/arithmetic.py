"""The adders, the products, the multiplier and the butterfly, for every modulus."""

from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import z3
from amaranth import Module, Signal, Value

from trellium.arith.adder import ModularAdder, ModularHalver
from trellium.arith.butterfly import CONTROL, Butterfly, Mode
from trellium.arith.multiplier import ModularMultiplier, Result
from trellium.arith.product import ConstantProduct
from trellium.arith.standard import StandardMultiplier
from trellium.arith.word import MODULUS, broadcast
from trellium.isa.profile import HALF_BITS, STANDARD_MODULI, WORD_BITS
from trellium.isa.rings import GUARD_BITS, Modulus
from trellium.pipeline import any_of, wire

from .. import contracts
from ..contracts import (
    Addition,
    Barrett,
    Blocks,
    Coefficient,
    LaneOperation,
    Multiplication,
    ProductContract,
    all_of,
)
from ..harness import Harness
from ..integers import Claim, IntegerCircuit, IntegerProof, Term
from ..netlist import Netlist
from ..proof import Proof

Moduli = tuple[int, ...] | None
# Those of the standards, and a power of two.
FIXED_MODULI = (3329, 8380417, 1 << 15)
# Those of Sapphire's Appendix A.
SAPPHIRE_MODULI = (
    *(7681, 12289, 40961, 65537, 120833, 133121, 184321),
    *(4205569, 4206593, 8058881, 8380417, 8404993),
)
MODES = {"wide": False, "narrow": True}


def any_modulus(harness: Harness, narrow: Any) -> tuple[Any, Value]:
    """The modulus port's value for any q, with any reduction constants; and that q."""
    q = harness.fixed(WORD_BITS)
    constants = harness.fixed(MODULUS)
    modulus = Signal(MODULUS)
    harness.assume(q >= 2, (q < 1 << HALF_BITS) | ~Value.cast(narrow))
    harness.m.d.comb += [modulus.eq(constants), modulus.q.eq(broadcast(q, narrow)), modulus.narrow.eq(narrow)]
    return modulus, q


class Adders(Harness):
    depth = 1

    def state(self, m: Module) -> None:
        self.add(adder := ModularAdder())
        self.add(halver := ModularHalver())
        for narrow in MODES.values():
            for c in Coefficient.each(narrow):
                a, b, q, result = (c.of(word) for word in (adder.a, adder.b, adder.q, adder.result))
                asked = Addition(a, b, adder.subtract, q)
                with m.If((adder.narrow == narrow) & asked.allowed()):
                    self.check("a sum or a difference", result == asked.result(), result < q)
                    self.cover("a sum past the word", a + b >= 1 << c.bits)
                a, q = c.of(halver.a), c.of(halver.q)
                with m.If((halver.narrow == narrow) & q[0] & (a < q)):
                    self.check(
                        "a half", c.of(halver.result) == contracts.halve(a, q), c.of(halver.result) < q
                    )


class Products(IntegerProof):
    """The DSP-sized parts, or the shifts and adds, make the whole product, at the contract's latency."""

    def __init__(self, name: str, moduli: Moduli) -> None:
        super().__init__(name)
        self.moduli = moduli

    def subjects(self) -> list[Any]:
        if self.moduli == STANDARD_MODULI:
            return [StandardMultiplier().product]
        multiplier = ModularMultiplier(self.moduli)
        return [multiplier.product, multiplier.estimate, multiplier.multiple]

    def claims(self, folder: Path) -> Iterator[Claim]:
        for block in self.subjects():
            netlist, half = Netlist(block, folder), block.half
            cases = block.constants if isinstance(block, ConstantProduct) else [(None, False), (None, True)]
            for constant, narrow in cases:
                largest = (1 << half) - 1
                a, b = ([Term(z3.Int(f"{name}{k}"), 0, largest) for k in range(2)] for name in "ab")
                given = [z3.And(term.value >= 0, term.value <= largest) for term in a + b]
                if constant is not None:
                    b = [Term.constant(constant & largest), Term.constant(constant >> half)]
                operands = {
                    (name, ProductContract.latency): [(t, half) for t in x]
                    for name, x in (("a", a), ("b", b))
                }
                mode = {
                    ("narrow", ago): [(Term.constant(narrow), 1)]
                    for ago in range(ProductContract.latency + 1)
                }
                bias = [
                    Term(z3.Int(f"bias{k}"), 0, largest * ("bias" in netlist.ports and not k & narrow))
                    for k in range(2)
                ]
                given += [z3.And(term.value >= 0, term.value <= term.high) for term in bias]
                operands["bias", ProductContract.latency] = [(term, half) for term in bias]
                product = IntegerCircuit(netlist, operands | mode).read(netlist.bits("product")).value
                (a0, a1), (b0, b1) = ([term.value for term in x] for x in (a, b))
                if narrow:
                    expected = ProductContract.result(a0, b0) + ProductContract.result(a1, b1) * (
                        1 << 2 * half
                    )
                else:
                    expected = ProductContract.result(a0 + a1 * (1 << half), b0 + b1 * (1 << half))
                expected += bias[0].value + (
                    bias[0].value * (1 << 2 * half) if narrow else bias[1].value * (1 << half)
                )
                yield Claim(
                    f"the product of halves of {half} bits, narrow={narrow}", given, product == expected
                )


class BarrettFormula(IntegerProof):
    """The word-level formula gives the quotient and the remainder, for every q of each bit length."""

    def claims(self, folder: Path) -> Iterator[Claim]:
        a, b, bias, q, p, wide_reciprocal = z3.Ints("a b bias q p reciprocal")
        for bits in (HALF_BITS, WORD_BITS):
            # Only the product's bound matters below, so the product is made opaque.
            operands = [a >= 0, b >= 0, b < 1 << bits, bias >= 0, q >= 2, q < 1 << bits]
            for kind in Result:
                asked = Multiplication(z3.IntVal(kind.value), a, b, bias, z3.IntVal(bits))
                given, whole = [*operands, asked.allowed(q, bits)], a * b + bias
                if kind == Result.SHIFTED:
                    yield Claim("a product fits two words", given, whole < 1 << 2 * bits)
                    continue
                yield Claim("a product is below q words", given, whole < q * (1 << bits))
                t, r = z3.Ints("t r")
                divided = [*given, whole == t * q + r, r >= 0, r < q]
                yield Claim(
                    "what a result promises", divided, asked.promises(r if kind == Result.REMAINDER else t, q)
                )

            for length in range(2, bits + 1):
                shift = Modulus(1 << length - 1).shift
                top = (1 << shift + WORD_BITS + GUARD_BITS) - 1
                modulus = SimpleNamespace(
                    q=q, shift=shift, reciprocal=wide_reciprocal / (1 << WORD_BITS - bits)
                )
                given = [q >= 1 << length - 1, q < 1 << length, p >= 0, p < q * (1 << bits)]
                given += [wide_reciprocal * q <= top, top < wide_reciprocal * q + q]
                formula = Barrett.of(p, 1, 0, modulus, bits, lambda _, x, y: ProductContract.result(x, y))
                exact = all_of(
                    p == formula.quotient * q + formula.remainder,
                    formula.remainder >= 0,
                    formula.remainder < q,
                )
                for name, holds in (("bounds", all_of(*formula.facts)), ("results", exact)):
                    yield Claim(f"Barrett's {name}, for q of {length} bits in {bits}", given, holds)


class InverseFormula(IntegerProof):
    """The DIF formula goes by way of v - u. Its results are still (u + v) / 2 and (u - v) * w."""

    def claims(self, folder: Path) -> Iterator[Claim]:
        u, v, w, q, t, product = z3.Ints("u v w q t product")
        asked = []

        class Opaque(Blocks):
            def multiply(self, multiplication: Multiplication, q: Any) -> Any:
                asked.append(multiplication.a * multiplication.b + multiplication.bias)
                return product

        y0, y1 = LaneOperation(Mode.DIF, u, v, w, 0, 0, 0).results(q, Opaque())
        given = [u >= 0, u < q, v >= 0, v < q, contracts.is_odd(q), product >= 0, product < q]
        doubled = z3.Or(*(2 * y0 == u + v + k * q for k in (-1, 0, 1)))
        yield Claim("half the sum", given, all_of(y0 >= 0, y0 < q, doubled))
        multiples = z3.If(v < u, w, 0) - t - z3.If(product > 0, 1, 0)
        congruent = (u - v) * w == y1 + multiples * q
        yield Claim(
            "the difference", [*given, asked[0] == t * q + product], all_of(y1 >= 0, y1 < q, congruent)
        )


class Multiplier(Harness):
    """The pipeline equals the formula, with its three products stubbed by their contract."""

    depth = Multiplication.latency + 2
    reach = depth + 2

    def __init__(self, name: str, moduli: Moduli, narrow: bool) -> None:
        super().__init__(name)
        self.moduli, self.narrow = moduli, narrow

    def state(self, m: Module) -> None:
        dut = ModularMultiplier(self.moduli)
        real = [dut.product, dut.estimate, dut.multiple]
        dut.product, dut.estimate, dut.multiple = stubs = [self.stub(block) for block in real]
        self.add(dut)
        modulus, q = any_modulus(self, self.narrow)
        m.d.comb += dut.modulus.eq(modulus)
        bits = WORD_BITS >> self.narrow
        self.assume(modulus.shift <= bits - 2, Value.cast(dut.kind) <= Result.SHIFTED.value)
        if self.moduli is not None:
            known = [Modulus(q) for q in self.moduli if Modulus(q).fits_narrow == self.narrow]
            self.assume(any_of((q == k.q) & (modulus.reciprocal == k.reciprocal) for k in known))
        for block, stub in zip(real, stubs, strict=True):
            self.check("a product has the right mode", stub.narrow == self.narrow)
            if isinstance(block, ConstantProduct):
                self.check(
                    "a constant is known",
                    any_of(stub.b == b for b, mode in block.constants if mode == self.narrow),
                )

        def at_end(value: Any, stage: int) -> Any:
            return self.past(value, Multiplication.latency - stage)

        kind, a, b, bias, amount = (
            at_end(Value.cast(x), 0) for x in (dut.kind, dut.a, dut.b, dut.bias, dut.amount)
        )
        taps = [
            (
                at_end(stub.a, stage),
                at_end(stub.b, stage),
                at_end(stub.product, stage + ProductContract.latency),
            )
            for stub, stage in zip(stubs, (0, 3, 5), strict=True)
        ]
        constants = SimpleNamespace(
            q=q, shift=modulus.shift, reciprocal=modulus.reciprocal >> WORD_BITS - bits
        )
        formulas = []
        wirings: list[dict[int, Value]] = []
        for c in Coefficient.each(self.narrow):
            wirings.append({})

            def multiply(number: int, x: Any, y: Any, c: Coefficient = c, wiring: Any = wirings[-1]) -> Any:
                left, right, product = (c.of(word) for word in taps[number])
                wiring[number] = (left == x) & (right == y)
                return product

            formulas.append(Barrett.of(c.of(a), c.of(b), bias, constants, bits, multiply))

        # Each product's operands are checked knowing only the facts that the products before it give.
        shifted = kind == Result.SHIFTED.value
        allowed = (
            Multiplication(kind, c.of(a), c.of(b), bias, amount).allowed(q, bits)
            for c in Coefficient.each(self.narrow)
        )
        known_so_far = wire(m, all_of(self.since_reset(Multiplication.latency), *allowed))
        for number in range(len(stubs)):
            with m.If(known_so_far & (~shifted | (number == 0))):
                self.check(
                    f"product {number} has the formula's operands", *(wiring[number] for wiring in wirings)
                )
            if number == 0:
                with m.If(known_so_far & shifted & all_of(*(f.p < 1 << 2 * bits for f in formulas))):
                    for c, formula in zip(Coefficient.each(self.narrow), formulas, strict=True):
                        self.check("a shifted product", c.of(dut.result) == (formula.p >> amount)[:bits])
            known_so_far = wire(m, all_of(known_so_far, *(formula.facts[number] for formula in formulas)))
        for c, formula in zip(Coefficient.each(self.narrow), formulas, strict=True):
            for name, expected in (
                (Result.REMAINDER, formula.remainder),
                (Result.QUOTIENT, formula.quotient),
            ):
                with m.If(known_so_far & (kind == name.value)):
                    self.check(f"a {name.name.lower()}", c.of(dut.result) == expected)
                    self.cover("a result", c.of(dut.result) != 0)


class Lane(Harness):
    """Each mode of the butterfly, with its multiplier and adders stubbed by their contracts."""

    depth = LaneOperation.latency + 1
    reach = depth + 2

    def __init__(self, name: str, narrow: bool) -> None:
        super().__init__(name)
        self.narrow = narrow

    def subjects(self) -> list[Any]:
        """The moduli matter only to the stub."""
        return [Butterfly(moduli) for moduli in (None, FIXED_MODULI, STANDARD_MODULI)]

    def state(self, m: Module) -> None:
        dut = Butterfly()
        dut.multiplier = multiplier = self.stub(dut.multiplier)
        dut.adders = {name: self.stub(adder) for name, adder in dut.adders.items()}
        self.add(dut)
        modulus, q = any_modulus(self, self.narrow)
        m.d.comb += dut.modulus.eq(modulus)
        self.assume(~dut.control.mode.matches(Mode.DIVIDE, Mode.HINT) | (dut.buckets == dut.w))
        self.check("the multiplier has the modulus", multiplier.modulus == modulus)
        self.check("an adder has the mode", *(adder.narrow == self.narrow for adder in dut.adders.values()))

        def at_end(block: Any, stage: int, *names: str) -> SimpleNamespace:
            ports = {name: Value.cast(getattr(block, name)) for name in names}
            return SimpleNamespace(
                **{n: self.past(port, LaneOperation.latency - stage) for n, port in ports.items()}
            )

        inputs, last = at_end(dut, 0, "control", "u", "v", "w"), LaneOperation.latency - 1
        taps = {
            name: at_end(dut.adders[name], stage, "a", "b", "subtract", "q", "result")
            for name, stage in (("before", 1), ("upper", last), ("lower", last))
        }
        taps["halver"] = at_end(dut.adders["halver"], 2, "a", "q", "result")
        taps["multiplier"] = at_end(multiplier, 1, "kind", "a", "b", "bias", "amount")
        taps["multiplier"].result = at_end(multiplier, 1 + Multiplication.latency, "result").result
        control = CONTROL(inputs.control)
        for mode in Mode if not self.narrow else [mode for mode in Mode if mode != Mode.HINT]:
            for c in Coefficient.each(self.narrow):
                u, v, w = (c.of(word) for word in (inputs.u, inputs.v, inputs.w))
                operation = LaneOperation(mode, u, v, w, control.subtract, control.down, control.amount)
                start = (
                    self.since_reset(operation.latency)
                    & (control.mode == mode)
                    & operation.allowed(q, c.bits)
                )
                blocks = _StubbedBlocks(self, mode.name, c, taps, start)
                results = list(zip((dut.y0, dut.y1), operation.results(q, blocks), strict=False))
                with m.If(blocks.known):
                    self.check(
                        f"{mode.name} gives its results", *(c.of(y) == expected for y, expected in results)
                    )
                    self.cover(mode.name, c.of(dut.y0) != 0)


class _StubbedBlocks(Blocks):
    """Checks that each block is asked what the formula asks, within its contract, and takes its answer."""

    def __init__(
        self, harness: Harness, name: str, c: Coefficient, taps: dict[str, Any], known: Value
    ) -> None:
        self.harness, self.name, self.c, self.taps, self.known = harness, name, c, taps, known

    def given(self, value: Any, condition: Any) -> Any:
        self.known = wire(self.harness.m, self.known & condition)
        return value

    def _ask(self, block: str, allowed: Any, words: dict[str, Any], **controls: Any) -> Any:
        tap = self.taps[block]
        with self.harness.m.If(self.known):
            same = [self.c.of(getattr(tap, port)) == value for port, value in words.items()]
            same += [getattr(tap, port) == value for port, value in controls.items()]
            self.harness.check(f"{self.name} asks the right thing of {block}", allowed, all_of(*same))
        return self.c.of(tap.result)

    def add(self, name: str, asked: Addition) -> Any:
        result = self._ask(
            name, asked.allowed(), {"a": asked.a, "b": asked.b, "q": asked.q}, subtract=asked.subtract
        )
        return self.given(result, result < asked.q)

    def halve(self, a: Any, q: Any) -> Any:
        result = self._ask("halver", q[0] & (a < q), {"a": a, "q": q})
        return self.given(result, result < q)

    def multiply(self, asked: Multiplication, q: Any) -> Any:
        controls = {"kind": asked.kind, "bias": asked.bias, "amount": asked.amount}
        result = self._ask(
            "multiplier", asked.allowed(q, self.c.bits), {"a": asked.a, "b": asked.b}, **controls
        )
        return self.given(result, asked.promises(result, q))


def proofs() -> Iterator[Proof]:
    yield Adders("adders")
    yield BarrettFormula("barrett")
    yield InverseFormula("butterfly-inverse")
    yield Products("sapphire-products", SAPPHIRE_MODULI)
    yield Multiplier("sapphire-multiplier", SAPPHIRE_MODULI, narrow=False)
    for prefix, moduli in (("", None), ("fixed-", FIXED_MODULI)):
        yield Products(f"{prefix}products", moduli)
        for mode, narrow in MODES.items():
            yield Multiplier(f"{prefix}multiplier-{mode}", moduli, narrow)
    yield Products("standard-product", STANDARD_MODULI)
    for mode, narrow in MODES.items():
        yield Lane(f"butterfly-{mode}", narrow)

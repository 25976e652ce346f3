"""The scalar registers, their arithmetic and the sum of a `dot`."""

from collections.abc import Iterator
from typing import Any

from amaranth import Const, Module, Mux, Value

from trellium.arith.word import halves
from trellium.isa.profile import FLEX, HALF_BITS, WORD_BITS
from trellium.isa.table import Operator
from trellium.lanes.datapath import RowDatapath
from trellium.lanes.scalars import LowProduct, ScalarAlu, Scalars
from trellium.pipeline import cut, gate, pick

from ..contracts import Addition
from ..harness import Harness, ProfileHarness
from ..proof import Proof


class Digits(Harness):
    """Each stage adds x times its digit of y in base 4, in that digit's place, so the chains sum to x * y."""

    depth = reach = LowProduct.LATENCY + 2
    incremental = False

    def state(self, m: Module) -> None:
        inside = self.add(dut := LowProduct())
        chains = [inside.registers(f"total{half}") for half in range(2)]
        for half, totals in enumerate(chains):
            for stage, before in enumerate([Const(0), *totals][: HALF_BITS // 2]):
                x, y = (self.past(port, stage + 2) for port in (dut.x, halves(dut.y)[half]))
                added = self.past(before) + (x * y.word_select(stage, 2)).shift_left(2 * stage)
                with m.If(self.since_reset(stage + 2)):
                    self.check("a stage adds its multiple", totals[stage] == added[: WORD_BITS >> half])
        low, high = (self.past(totals[HALF_BITS // 2 - 1]) for totals in chains)
        with m.If(self.since_reset(1)):
            self.check("the chains' sum", dut.result == (low + high.shift_left(HALF_BITS))[:WORD_BITS])
        self.cover("a product", self.since_reset(dut.LATENCY) & (dut.result != 0))


class Alu(Harness):
    depth = ScalarAlu.LATENCY + 1
    reach = depth + 2
    incremental = False

    def state(self, m: Module) -> None:
        dut = ScalarAlu()
        dut.product = product = self.stub(dut.product)
        self.add(dut)
        x, y = dut.x, dut.y
        with m.If(self.since_reset(1)):
            self.check("the product's operands", product.x == self.past(x), product.y == self.past(y))
        wanted = {
            Operator.AND: x & y,
            Operator.OR: x | y,
            Operator.XOR: x ^ y,
            Operator.MOVE: y,
            Operator.ADD: x + y,
            Operator.SUBTRACT: x - y,
            Operator.LESS: x < y,
            Operator.LEFT: gate(y < WORD_BITS, x << y[:5]),
            Operator.RIGHT: x >> y,
        }
        results = {operator: self.past(value[:WORD_BITS], dut.LATENCY) for operator, value in wanted.items()}
        results[Operator.MULTIPLY] = self.past(product.result)
        for operator in Operator:
            with m.If(self.past(dut.operator == operator, dut.LATENCY)):
                self.check(operator.name, dut.result == results[operator])
                self.cover(f"{operator.name} gives something", dut.result != 0)


class Registers(ProfileHarness):
    """Each order writes its register and no other, with its own result, and the total takes in each word
    once. The ALU and the adders are stubs."""

    incremental = False

    def state(self, m: Module) -> None:
        dut = Scalars(self.profile.lanes, RowDatapath.LATENCY + 1)
        self.depth, self.reach = dut.latency + 1, dut.latency + 3
        dut.alu, dut.adders = alu, adders = self.stub(dut.alu), [self.stub(adder) for adder in dut.adders]
        self.add(dut)
        order, wait, q = dut.order, dut.latency - 1, self.fixed(WORD_BITS)
        m.d.comb += dut.q.eq(q)
        self.assume(dut.get + order.compute + order.close <= 1)

        def add(a: Any, b: Any) -> Value:
            return Addition(a, b, False, q).result()[:WORD_BITS]

        for adder in adders:
            self.check("an adder adds modulo q", adder.q == q, ~adder.subtract, ~adder.narrow)
            m.d.comb += adder.result.eq(add(adder.a, adder.b))

        def ordered(condition: Value, cycles: int) -> Value:
            return self.past(dut.valid & condition, cycles)

        self.check("a register is shown", dut.value == pick(dut.registers, order.register))
        second = Mux(order.with_other, pick(dut.registers, order.other), dut.constant)
        self.check("the ALU's operands", alu.operator == order.operator, alu.x == dut.value, alu.y == second)
        flag = self.past(gate(dut.valid & order.compute, order.flag), ScalarAlu.LATENCY)
        self.check("a flag", dut.set_flags[1:] == self.past(gate(alu.result != 0, 1 << flag))[1:])

        # Both then have one more register, and a norm's is as late as the sequencer allows.
        self.check("a flag is no later than a norm's", Const(ScalarAlu.LATENCY <= dut.lead))

        sums = cut(self.past(dut.words), WORD_BITS)
        while len(sums) > 1:
            sums = [self.past(add(a, b)) for a, b in zip(sums[::2], sums[1::2], strict=True)]
        closing, adding = ordered(order.close, wait), ordered(order.add, dut.lead + 1 + dut.levels)
        self.check("a step's words are in the tree's last adder", ~adding | (adders[-1].b == sums[0]))
        grown = Mux(adding, add(dut.total, adders[-1].b), dut.total)
        self.check("the total", dut.total == self.past(gate(~closing, grown)))

        for number, register in enumerate(dut.registers):
            value: Value = register
            for writing, result in (
                (dut.get, self.past(dut.got, wait - dut.lead)),
                (order.compute, self.past(alu.result, wait - ScalarAlu.LATENCY)),
                (order.close, dut.total),
            ):
                value = Mux(ordered(writing & (order.register == number), wait), result, value)
            self.check("a register", register == self.past(value))
        self.cover("a sum is written", self.past(closing) & (dut.registers[-1] != 0))


def proofs() -> Iterator[Proof]:
    yield Digits("scalar-product")
    yield Alu("scalar-alu")
    yield Registers("flex-scalar-registers", FLEX)

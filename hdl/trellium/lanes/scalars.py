"""The scalar registers, their arithmetic, and the sum of a `dot`."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arith.adder import ModularAdder
from ..arith.word import add_or_subtract, halves
from ..isa.profile import HALF_BITS, WORD_BITS
from ..isa.table import FLAG, OPERATOR, OTHER, REGISTER, SCALAR_REGISTERS, Operator
from ..job import FLAGS
from ..pipeline import carry, cut, delay, gate, pick

# What a step asks for. `add` adds its results to the total, and `close` then moves that to the register.
ORDER = data.StructLayout(
    {
        "register": REGISTER.width,
        "other": OTHER.width,
        "with_other": 1,
        "operator": OPERATOR.width,
        "flag": FLAG.width,
        "compute": 1,
        "add": 1,
        "close": 1,
    }
)


def bitwise(operator: Value, x: Value, y: Value) -> Value:
    """By the two low bits of an `Operator`, or by a `Bitwise`."""
    return pick([x & y, x | y, x ^ y, y], operator[:2])


class LowProduct(wiring.Component):
    """x * y modulo 2^24, with no DSP block. Each half of y has a chain, whose stages add x times two bits."""

    STAGES = HALF_BITS // 2
    LATENCY = STAGES + 2

    x: In(WORD_BITS)
    y: In(WORD_BITS)
    result: Out(WORD_BITS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        operands = [self.x, self.y, (self.x + (self.x << 1))[:WORD_BITS]]
        totals: list[Value] = [Const(0, WORD_BITS), Const(0, HALF_BITS)]
        for stage in range(self.STAGES):
            reset, place = stage % 3 == 2, 2 * stage
            x, y, thrice = operands = [delay(m, each, name="operand", reset=reset) for each in operands]
            for half, (total, digits) in enumerate(zip(totals, halves(y), strict=True)):
                multiple = pick([0, x, x << 1, thrice], digits[place : place + 2])
                upper = add_or_subtract(total[place:], multiple, Const(0))
                totals[half] = delay(m, Cat(total[:place], upper), name=f"total{half}", reset=reset)
        low, high = halves(totals[0])
        m.d.comb += self.result.eq(carry(m, Cat(low, (high + totals[1])[:HALF_BITS]), name="result"))
        return m


class ScalarAlu(wiring.Component):
    """x `operator` y, modulo 2^24. A result every cycle, in a register, `LATENCY` cycles later."""

    LATENCY = LowProduct.LATENCY + 2

    operator: In(OPERATOR.width)
    x: In(WORD_BITS)
    y: In(WORD_BITS)
    result: Out(WORD_BITS)

    def __init__(self) -> None:
        self.product: wiring.Component = LowProduct()
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.product = product = self.product
        operator, x, y = (carry(m, port, name=port.name) for port in (self.operator, self.x, self.y))
        left = operator == Operator.LEFT
        shifted = (Mux(left, x[::-1], x) >> y[:5])[:WORD_BITS]
        logical, total, shifted = (
            carry(m, part, name="part")
            for part in (
                bitwise(operator, x, y),
                Mux(operator == Operator.ADD, x + y, x - y)[: WORD_BITS + 1],
                gate(y[5:] == 0, shifted),
            )
        )
        result: Value = Signal(WORD_BITS)
        with m.Switch(carry(m, operator, name="operator")):
            for operators, value in (
                ((Operator.AND, Operator.OR, Operator.XOR, Operator.MOVE), logical),
                ((Operator.ADD, Operator.SUBTRACT), total),
                ((Operator.LESS,), total[-1]),
                ((Operator.LEFT,), shifted[::-1]),
                ((Operator.RIGHT,), shifted),
            ):
                with m.Case(*operators):
                    m.d.comb += result.eq(value)
        multiplying = operator == Operator.MULTIPLY
        m.d.comb += [product.x.eq(x), product.y.eq(y)]
        result = carry(m, result, LowProduct.LATENCY - 1, "result")
        result = Mux(carry(m, multiplying, LowProduct.LATENCY, "multiplying"), product.result, result)
        m.d.comb += self.result.eq(carry(m, result, name="result"))
        return m


class Scalars(wiring.Component):
    """Takes an order a cycle, and shows its register in `value` at once.

    The step's `words` and `got` come `lead` cycles later. Whatever it writes is in its register `latency`
    cycles after the order. All writers take equally long, so no two meet.
    """

    def __init__(self, lanes: int, lead: int) -> None:
        self.lead = lead
        self.alu: wiring.Component = ScalarAlu()
        self.adders: list[wiring.Component] = [ModularAdder() for _ in range(lanes)]
        self.registers = [Signal(WORD_BITS, name=f"register{k}") for k in range(SCALAR_REGISTERS)]
        self.total = Signal(WORD_BITS)
        self.levels = lanes.bit_length() - 1
        self.latency = lead + self.levels + 3
        super().__init__(
            {
                "q": In(WORD_BITS),
                "valid": In(1),
                "order": In(ORDER),
                "get": In(1),
                "constant": In(WORD_BITS),
                "value": Out(WORD_BITS),
                "words": In(lanes * WORD_BITS),
                "got": In(WORD_BITS),
                "set_flags": Out(FLAGS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.alu = alu = self.alu
        order, wait = self.order, self.latency - 1

        def later(condition: Value, cycles: int, name: str) -> Value:
            return delay(m, self.valid & condition, cycles, name)

        m.d.comb += [
            self.value.eq(pick(self.registers, order.register)),
            alu.operator.eq(order.operator),
            alu.x.eq(self.value),
            alu.y.eq(Mux(order.with_other, pick(self.registers, order.other), self.constant)),
        ]
        flag = delay(m, gate(self.valid & order.compute, order.flag), ScalarAlu.LATENCY, "flag")
        m.d.sync += self.set_flags.eq(alu.result.any() << flag)

        closing = later(order.close, wait, "closing")
        self._add_up(m, later(order.add, wait - 1, "adding"), closing)
        computing, getting = later(order.compute, wait, "computing"), later(self.get, wait, "getting")
        computed = carry(m, alu.result, wait - ScalarAlu.LATENCY, "computed")
        written = Mux(
            closing, self.total, Mux(getting, carry(m, self.got, wait - self.lead, "got"), computed)
        )
        target = carry(m, order.register, wait, "target")
        for number, register in enumerate(self.registers):
            with m.If((closing | getting | computing) & (target == number)):
                m.d.sync += register.eq(written)
        return m

    def _add_up(self, m: Module, adding: Value, closing: Value) -> None:
        """A tree, and then the total. The next `dot` starts only after this one has closed."""
        terms = cut(carry(m, self.words, name="words"), WORD_BITS)
        for number, adder in enumerate(self.adders):
            m.submodules[f"adder{number}"] = adder
            operands = (
                terms[2 * number : 2 * number + 2]
                if adder is not self.adders[-1]
                else [self.total, terms[-1]]
            )
            m.d.comb += [adder.q.eq(self.q), Cat(adder.a, adder.b).eq(Cat(operands))]
            if adder is not self.adders[-1]:
                terms.append(carry(m, adder.result, name="sum"))
        with m.If(closing):
            m.d.sync += self.total.eq(0)
        with m.Elif(adding):
            m.d.sync += self.total.eq(self.adders[-1].result)

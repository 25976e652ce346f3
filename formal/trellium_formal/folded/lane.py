"""The folded lane, run on unknowns through each routine, in each ring.

One coefficient is followed from its first step to its last. The registers start with anything, and every word
and twiddle but its own is anything, so its neighbours in the pipeline are too. `stepper` proves that the lane
gets these control words, and which words of the memory the reads and the writes are.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import z3

from trellium.arith.butterfly import Mode
from trellium.arith.multiplier import Result
from trellium.folded.constants import QUOTIENT_SHIFT
from trellium.folded.lane import FoldedLane
from trellium.folded.routines import IDLE, LANE_CONTROL, ROUTINES, STEPS, Constant, Row, Slot, control_words
from trellium.isa.profile import TINY, WORD_BITS
from trellium.isa.table import OPERANDS, Accumulate, Map
from trellium.job import INSTRUCTION
from trellium.spec.ntt import Ring

from ..contracts import Addition, Blocks, LaneOperation, Multiplication, all_of, choose, map_field, reaches
from ..integers import Claim, IntegerProof
from ..proof import Proof
from ..symbolic import NUMBER_BITS, Formula, Simulation, gates_of
from .barrett import OPERAND_LIMIT, coefficient_bits, reduction, shift_limit
from .constants import constant

NARROW_ONLY = ("twist",)
WIDE_ONLY = ("hint", "limit", "encode centred", "CENTRE", "SMALL")
REJECTING = ("REJECT", "SMALL")
FIELD_STATE = ("r", "ones")


def lane_words(name: str) -> list[dict[str, Any]]:
    """The control ROM's words for a routine."""
    return [word["lane"] for word in control_words()[list(ROUTINES).index(name) * STEPS :][:STEPS]]


def _unknowns(count: int) -> list[Formula]:
    return [Formula.any() for _ in range(count)]


def _number(value: Any) -> Any:
    return z3.BitVecVal(value, NUMBER_BITS) if isinstance(value, int) else value


class Walk(Blocks):
    """One coefficient's way through a routine. As `Blocks`, it finds a formula's products in the run, whose
    multiplier is stubbed. `given` grows by what `folded-barrett` says of each, once its operands are
    right."""

    def __init__(self, dut: Simulation, name: str, ring: Ring) -> None:
        self.dut, self.name, self.routine, self.ring = dut, name, ROUTINES[name], ring
        self.q, self.bits = ring.q, coefficient_bits(ring.q)
        self.instruction = _unknowns(INSTRUCTION.size)
        self.i = {n: Formula.join(self.instruction[x.offset :][: x.width]) for n, x in OPERANDS.items()}
        self.claims: list[Claim] = []
        self.known: list[Any] = []
        self.read: dict[Any, Any] = {}
        self.written: dict[Row, Any] = {}
        self.products: list[list[Any]] = []
        self.failures: dict[int, Any] = {}
        self.field, self.twiddle = _unknowns(WORD_BITS), Formula.join(_unknowns(self.bits))
        self.kept = _number(1) == 1
        self.sent: list[Any] = []

    def claim(self, what: str, *holds: Any, given: Any = ()) -> None:
        name = f"{self.name}, for q = {self.q}: {what}"
        self.claims.append(Claim(name, [*self.known, *given], z3.And(*holds)))

    def now(self, name: str) -> Any:
        return Formula.join(self.dut[name])

    def held(self, name: str) -> Any:
        return Formula.join(self.dut.held(name))

    def tick(self, word: dict[str, Any], **inputs: Any) -> None:
        control = LANE_CONTROL.const(word).as_bits()
        narrow = int(self.ring.paired)
        self.dut.tick(**{"taking": 0} | inputs, control=control, instruction=self.instruction, narrow=narrow)

    # The run

    def run(self) -> None:
        dut, steps, period = self.dut, self.routine.steps, self.routine.period
        words = lane_words(self.name)
        dut.forget()
        if self.name not in REJECTING:
            dut.put(rejected=0)
        if self.name in Map.__members__:
            dut.put(**dict.fromkeys(FIELD_STATE, 0))
        for time, step in enumerate(steps):
            word, before = words[time % period], steps[time - 1] if time else {}
            inputs = {"constant": self._constant(words[(time - 1) % period], step)} if time else {}
            if "slot" in before and "write" not in before:
                inputs |= self._operand(before["slot"], before["row"])
            if "field" in step:
                self._move_field(word)
            else:
                self.tick(word, **inputs)
            self.products.append([self.now(f"product.{port}") for port in ("a", "b", "c", "result")])
            self.failures[time] = self.now("failed") != 0
            if "write" in step:
                self.written[step["row"]], self.kept = self.now("result"), self.now("rejected") == 0

    def _constant(self, looked_up: dict[str, Any], step: dict[str, Any]) -> Any:
        kind, width = looked_up.get("constant", Constant.ZERO), len(self.dut.netlist.bits("constant"))
        if kind == Constant.TWIDDLE:
            return Formula.split(self.twiddle, width) if "constant" in step else _unknowns(width)
        value = constant(kind, self.q, self.i["amount"])
        return value if isinstance(value, int) else Formula.split(value, width)

    def _operand(self, slot: Slot, row: Row) -> dict[str, Any]:
        data, absent = _unknowns(WORD_BITS), self.i["accumulate"] == Accumulate.NONE.value
        self.read[slot, row] = Formula.join(data)
        return {"data": data, "absent": [_bit(absent) if slot == Slot.C else 0]}

    def _move_field(self, word: dict[str, Any]) -> None:
        """A cycle for each bit that a field can have. One that takes no bit changes nothing, so the waits and
        the bits past the field's end need no cases of their own."""
        taken = self.i["width"] - self.i["drop"]
        for position, bit in enumerate(self.field):
            taking = [_bit(position < taken)] if self.name in Map.__members__ else 0
            self.tick(word, position=position, bit=[bit], taking=taking)
            self.sent += self.dut["given"]
        state = dict(self.dut.state)
        self.dut.put(**{name: _unknowns(len(self.dut.held(name))) for name in FIELD_STATE})
        self.tick(word)
        self.claim("a wait changes nothing", *(self.now(name) == self.held(name) for name in FIELD_STATE))
        self.dut.state = state

    # The multiplier

    def _product(self, number: int, *operands: Any) -> Any:
        *asked, result = self.products[self._first() + number]
        self.claim(
            f"product {number} has its operands", *(x == y for x, y in zip(asked, operands, strict=True))
        )
        return result

    def multiply(self, asked: Multiplication, q: Any) -> Any:
        shifted = asked.kind == Result.SHIFTED.value
        self.claim("a product is within its contract", asked.a < q, asked.b < 1 << self.bits)
        p = self._product(0, asked.a, asked.b, 0 if shifted else asked.bias)
        if shifted:
            self.known += [asked.b < shift_limit(q), p < OPERAND_LIMIT]
            self._multiplies_by_powers(_number(0), QUOTIENT_SHIFT - asked.amount)
            return (p + asked.bias) >> asked.amount
        # The facts do not depend on the operands' claims, so each is added only when its turn has come.
        formula = reduction(p, q, lambda number, *_: self.products[self._first() + number][-1])

        def multiply_add(number: int, *operands: Any) -> Any:
            self.known.append(formula.facts[number - 1])
            return self._product(number, *operands)

        reduction(p, q, multiply_add)
        self.known.append(formula.facts[-1])
        if asked.kind == Result.REMAINDER.value:
            return formula.remainder
        self._multiplies_by_powers(_number(0))
        return self.given(formula.quotient, formula.quotient <= asked.b)

    def _first(self) -> int:
        """The step of the first product. This only says where to look: a wrong place fails a claim."""
        return next(t for t, step in enumerate(self.routine.steps) if step.keys() & {"a_leading", "a_low"})

    def _multiplies_by_powers(self, *exponents: Any) -> None:
        """This much of a * b + c needs no multiplier."""
        for a, b, c, result in self.products[self._first() + 1 :]:
            self.known += [z3.Implies(b == 1 << k, result == (a << k) + c) for k in exponents]

    def given(self, value: Any, condition: Any) -> Any:
        self.known.append(condition)
        return value

    # What the routine is to give

    def _word(self, slot: Slot, row: Row = Row.SAME) -> Any:
        return self.given(self.read[slot, row], self.read[slot, row] < self.q)

    def _addend(self) -> tuple[Any, Any]:
        """Slot c or 0, and whether the instruction subtracts."""
        accumulate, word = self.i["accumulate"], self.read[Slot.C, Row.SAME]
        c = choose(accumulate == Accumulate.NONE.value, 0, word)
        return self.given(c, c < self.q), accumulate == Accumulate.SUBTRACT.value

    def _operation(self, mode: Mode, u: Any, v: Any, w: Any, subtract: Any = False) -> tuple[Any, ...]:
        sign = choose(subtract, _number(1), _number(0))
        operation = LaneOperation(mode, u, v, w, sign, self.i["down"], self.i["amount"])
        self.known.append(operation.allowed(_number(self.q), self.bits))
        return operation.results(self.q, self)

    def expected(self) -> tuple[dict[Row, Any], Any]:
        """The words to write, and whether to fail."""
        q, value = self.q, self.i["value"] & (1 << self.bits) - 1
        match self.name:
            case "ntt":
                u, v = self._word(Slot.SOURCE), self._word(Slot.SOURCE, Row.UPPER)
                even, odd = self._operation(Mode.DIT, u, v, self.twiddle)
                return {Row.EVEN: even, Row.ODD: odd}, False
            case "intt":
                u, v = self._word(Slot.SOURCE, Row.EVEN), self._word(Slot.SOURCE, Row.ODD)
                total, difference = (Addition(u, v, subtract, q).result() for subtract in (False, True))
                product = Multiplication(Result.REMAINDER.value, difference, self.twiddle, 0, 0)
                return {Row.SAME: self.halve(total, q), Row.UPPER: self.multiply(product, q)}, False
            case "multiply" | "scale" | "twist":
                twist, (c, subtract) = self.name == "twist", self._addend()
                a = self._word(Slot.SOURCE, Row.SWAPPED if twist else Row.SAME)
                b = (
                    self._word(Slot.B, Row.SPREAD)
                    if self.name == "multiply"
                    else self.twiddle
                    if twist
                    else value
                )
                total, difference = self._operation(Mode.DIT, c, a, b)
                return {Row.SAME: choose(subtract, difference, total)}, False
            case "divide" | "shift":
                c, subtract = self._addend()
                self.known += [value < q] * (self.name == "divide")
                mode = Mode[self.name.upper()]
                return {
                    Row.SAME: self._operation(mode, c, self._word(Slot.SOURCE), value, subtract)[0]
                }, False
            case "hint":
                hints = self.read[Slot.C, Row.SAME]
                return {Row.SAME: self._operation(Mode.HINT, hints, self._word(Slot.SOURCE), value)[0]}, False
            case "limit":
                c, subtract = self._addend()
                total = Addition(c, self._word(Slot.SOURCE), subtract, q).result()
                return {Row.SAME: total}, reaches(total, value, q)
            case "encode":
                self.claim("its field", Formula.join(self.sent) == self.read[Slot.TARGET, Row.SAME])
                return {}, False
            case "encode centred":
                centred = Addition(value, self._word(Slot.TARGET), True, q).result()
                self.claim("its field", Formula.join(self.sent) == centred)
                return {}, False
        return self._mapped(Map[self.name])

    def _mapped(self, kind: Map) -> tuple[dict[Row, Any], Any]:
        width, drop, value = (self.i[name] for name in ("width", "drop", "value"))
        field = Formula.join(self.field) & (1 << width - drop) - 1
        mapped = map_field(kind, field, width, value, self.q, self.bits)
        self.known += [width <= self.bits, drop < width, mapped.allowed]
        self.known += {Map.BINOMIAL: [drop == 0], Map.REJECT: [value <= self.q]}.get(kind, [])
        self.claim("it rejects what it should", self.kept == mapped.is_kept)
        self.claim("it is ready for the next field", *(self.held(name) == 0 for name in FIELD_STATE))
        self.known.append(mapped.is_kept)
        return {Row.SAME: mapped.coefficient}, z3.Not(mapped.in_range)

    def check(self) -> list[Claim]:
        self.run()
        results, fails = self.expected()
        if results.keys() != self.written.keys():
            self.claim("it writes the rows that it should", False)
            return self.claims
        # A pipelined routine's first steps also hold the tests of the coefficient before.
        own = [time for time, step in enumerate(self.routine.steps) if "test" in step]
        phases = {time % self.routine.period for time in own}
        failures = [x for t, x in self.failures.items() if t in own or t % self.routine.period not in phases]
        self.claim("it fails when it should", z3.Or(failures) == fails)
        if self.name not in REJECTING:
            self.claim("it rejects nothing", self.held("rejected") == 0)
        cases = [[self.i["amount"] == k] for k in range(self.bits + 1)] if self.name == "shift" else [[]]
        for case, row in ((case, row) for case in cases for row in results):
            self.claim("its result", self.written[row] == results[row], given=case)
        return self.claims


def _bit(condition: Any) -> Formula:
    return Formula(z3.If(condition, *reversed(Formula.KNOWN)))


class Walking(IntegerProof):
    """Each routine gives the results, the flags and the rejections of `contracts`."""

    effort = 30

    def __init__(self, name: str, ring: Ring) -> None:
        super().__init__(name)
        self.ring = ring

    def subjects(self) -> list[Any]:
        return [FoldedLane(TINY)]

    def claims(self, folder: Path) -> Iterator[Claim]:
        netlist = gates_of(FoldedLane(TINY), folder)
        dut = Simulation(netlist, Formula, cut=netlist.bits("product.result"))
        for name in ROUTINES:
            if name not in (WIDE_ONLY if self.ring.paired else NARROW_ONLY):
                dut.forget()
                walk = Walk(dut, name, self.ring)
                walk.tick(lane_words(name)[IDLE])
                walk.claim("the idle step clears", all_of(*(walk.held(name) == 0 for name in FIELD_STATE)))
                yield from walk.check()


def proofs() -> Iterator[Proof]:
    for ring in TINY.rings:
        yield Walking(f"folded-lane-{'narrow' if ring.paired else 'wide'}", ring)

"""The folded lane: five registers around an adder and a multiplier. `routines` says what they do when."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arith.adder import ModularAdder, ModularHalver
from ..arith.butterfly import HINT_BITS
from ..codec.fields import draw_small
from ..isa.profile import HALF_BITS, WORD_BITS, Profile
from ..isa.rings import Modulus
from ..isa.table import WIDTH, Accumulate
from ..job import INSTRUCTION
from ..pipeline import gate, one_hot_select, wire
from .constants import QUOTIENT_SHIFT, leading_shift
from .product import PRODUCT_HALF, ChainedProduct
from .routines import LANE_CONTROL, SOURCES, Test


class FoldedLane(wiring.Component):
    """It has no say in the timing, but through `rejected`.

    `data` is the word that was read in the last cycle, or with `absent` counts as 0. `result` is the one to
    write. While `taking`, `bit` goes to `position` in r, and `given` is always r's bit there.

        data, value -> u, r -> u ± r mod q -> result
        data, value -> a, b, c -> a * b + c -> p -> r
    """

    control: In(LANE_CONTROL)
    instruction: In(INSTRUCTION)
    narrow: In(1)
    data: In(WORD_BITS)
    absent: In(1)
    constant: In(2 * PRODUCT_HALF)
    position: In(WIDTH.width)
    taking: In(1)
    bit: In(1)
    given: Out(1)
    result: Out(WORD_BITS)
    rejected: Out(1)
    failed: Out(1)

    def __init__(self, profile: Profile) -> None:
        self.moduli = {ring.paired: Modulus(ring.q) for ring in profile.rings}
        self.product: wiring.Component = ChainedProduct()
        self.adder: wiring.Component = ModularAdder()
        self.halver: wiring.Component = ModularHalver()
        # The idle step flushes these. Without a reset the multiplier's fit inside its DSP blocks.
        self.u, self.r, self.p = (Signal(WORD_BITS, name=name, reset_less=True) for name in "urp")
        self.a = Signal(WORD_BITS + 2, reset_less=True)
        self.b, self.c = (Signal(2 * PRODUCT_HALF, name=name, reset_less=True) for name in "bc")
        self.ones = Signal(range(WORD_BITS + 1))
        self.noted = Signal()
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.product = product = self.product
        m.submodules.adder = adder = self.adder
        m.submodules.halver = halver = self.halver
        control, i, u, r, p = self.control, self.instruction, self.u, self.r, self.p

        def of_modulus(function: Any) -> Value:
            return Mux(self.narrow, function(self.moduli[True]), function(self.moduli[False]))

        q = of_modulus(lambda modulus: modulus.q)
        m.d.comb += [
            adder.q.eq(q),
            adder.a.eq(gate(control.use_u, u)),
            adder.b.eq(r),
            adder.subtract.eq(control.subtract | (control.signed & (i.accumulate == Accumulate.SUBTRACT))),
            halver.q.eq(q),
            halver.a.eq(adder.result),
            self.result.eq(Mux(control.halve, halver.result, adder.result)),
            product.a.eq(self.a),
            product.b.eq(self.b),
            product.c.eq(self.c),
            self.given.eq(r.bit_select(self.position, 1)),
        ]
        total, corrected, whole = adder.result, adder.corrected[0], product.result
        zero = wire(m, total == 0, "zero")
        drawn, accepted = draw_small(r[:4], i.value)
        words = {
            "sum": total,
            "product": p,
            "eta": i.width[1:],
            "ones": self.ones,
            "small": drawn,
            "hinted": self._hinted(m),
            "low": whole[: len(self.a)],
            "quotient": whole[QUOTIENT_SHIFT:][:WORD_BITS],
            "half_q": q >> 1,
            "below_q": Cat(Const(0), q[1:]),
            "half": Cat(i.down.replicate(QUOTIENT_SHIFT - 1), ~i.down),
            "carry": corrected,
        }

        def sources(register: str) -> Value:
            """Conditions join the selects, where each costs one gate and not a word of them."""
            cases = []
            for source in SOURCES[register]:
                chosen = control[f"{register}_{source}"]
                if source == "data":
                    cases.append((chosen & ~self.absent if register in "ur" else chosen, self.data))
                elif source == "value":
                    cases.append((chosen, i.value[:HALF_BITS]))
                    cases.append((chosen & ~self.narrow, i.value[HALF_BITS:].shift_left(HALF_BITS)))
                elif source == "leading":
                    for narrow, modulus in self.moduli.items():
                        leading = whole[leading_shift(modulus) :][: len(self.a)]
                        cases.append((chosen & (self.narrow == narrow), leading))
                else:
                    cases.append((chosen, words[source]))
            return one_hot_select(cases)

        kept = gate(~(control.load_r | (control.wrap & zero)), r)
        m.d.sync += r.eq(kept | sources("r") | gate(self.taking & self.bit, 1 << self.position))
        with m.If(control.load_u):
            m.d.sync += u.eq(sources("u"))
        with m.If(control.load_a):
            m.d.sync += self.a.eq(sources("a"))
        with m.If(control.load_b):
            m.d.sync += [self.b.eq(sources("b") | self.constant), self.c.eq(sources("c"))]
        with m.If(control.load_p):
            m.d.sync += p.eq(whole)

        # A binomial coefficient is eta, less the zeros of its field's lower half and the ones of its upper.
        with m.If(control.load_r):
            m.d.sync += self.ones.eq(0)
        with m.Elif(self.taking & (self.bit == (self.position >= words["eta"]))):
            m.d.sync += self.ones.eq(self.ones + 1)
        with m.If(control.r_small):
            m.d.sync += self.rejected.eq(~accepted)
        self._test(m, corrected, zero)
        return m

    def _hinted(self, m: Module) -> Value:
        """r is a half arc, and `value` how many there are. A hint moves to the nearer neighbour."""
        arc, arcs, upper_half = self.r[1:HINT_BITS], self.instruction.value[1:HINT_BITS], self.r[0]
        down = self.noted & ~upper_half
        start = Mux(down & (arc == 0), arcs, arc)
        moved = wire(m, (start + Cat(self.noted, down.replicate(len(arc) - 1)))[: len(arc)], "moved")
        return gate(moved != arcs, moved)

    def _test(self, m: Module, corrected: Value, zero: Value) -> None:
        with m.Switch(self.control.test):
            with m.Case(Test.REDUCED):
                m.d.comb += self.failed.eq(corrected)
            with m.Case(Test.BELOW):
                m.d.sync += self.rejected.eq(corrected | zero)
            with m.Case(Test.REACHES):
                m.d.sync += self.noted.eq(corrected | zero)
            with m.Case(Test.EXCEEDS):
                m.d.sync += self.noted.eq(corrected)
            with m.Case(Test.WITHIN):
                m.d.comb += self.failed.eq(self.noted & (~corrected | zero))
            with m.Case(Test.INSIDE):
                m.d.comb += self.failed.eq(self.noted & ~corrected)
            with m.Case(Test.HINT):
                m.d.sync += self.noted.eq(self.data[:8].bit_select(self.instruction.amount[:3], 1))

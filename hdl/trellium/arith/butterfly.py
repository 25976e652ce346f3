"""A lane's arithmetic: the unified butterfly, which also multiplies, accumulates and rounds."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import WORD_BITS
from ..isa.table import AMOUNT
from ..pipeline import delay
from .adder import ModularAdder, ModularHalver
from .multiplier import ModularMultiplier, Result
from .word import MODULUS


class Mode(enum.Enum, shape=2):
    DIT = 0  # y0, y1 = u ± v * w
    DIF = 1  # y0, y1 = (u + v) / 2, (u - v) * w
    DIVIDE = 2  # y0 = (v ± u) * w / q, rounded
    SHIFT = 3  # y0 = (v ± u) * w / 2^amount, rounded


# `subtract` and `amount` matter only to the modes that round.
CONTROL = data.StructLayout({"mode": Mode, "subtract": 1, "amount": AMOUNT.width})


class Butterfly(wiring.Component):
    """One multiplier, three adders and a halver. `u`, `v` and any rounded result are below q.

    The pipeline runs free: results every cycle, `LATENCY` cycles after their operands.

        v ──(± u)──┬──(* w)──┬──(u + .)── y0
                   └──(/ 2)──┴──(u - .)── y1
    """

    LATENCY = ModularMultiplier.LATENCY + 2

    modulus: In(MODULUS)
    control: In(CONTROL)
    u: In(WORD_BITS)
    v: In(WORD_BITS)
    w: In(WORD_BITS)
    y0: Out(WORD_BITS)
    y1: Out(WORD_BITS)

    def __init__(self, moduli: tuple[int, ...] | None = None) -> None:
        self.multiplier: wiring.Component = ModularMultiplier(moduli)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.multiplier = multiplier = self.multiplier
        m.submodules.before = before = ModularAdder()
        m.submodules.halver = halver = ModularHalver()
        m.submodules.upper = upper = ModularAdder()
        m.submodules.lower = lower = ModularAdder()
        m.d.comb += multiplier.modulus.eq(self.modulus)
        for unit in (before, halver, upper, lower):
            m.d.comb += [unit.q.eq(self.modulus.q), unit.narrow.eq(self.modulus.narrow)]

        mode = self.control.mode
        dit, dif = mode == Mode.DIT, mode == Mode.DIF
        m.d.comb += [
            before.a.eq(self.v),
            before.b.eq(Mux(dit, 0, self.u)),
            before.subtract.eq(dif | self.control.subtract),
        ]
        kind = Signal(Result)
        with m.If(mode == Mode.DIVIDE):
            m.d.comb += kind.eq(Result.QUOTIENT)
        with m.Elif(mode == Mode.SHIFT):
            m.d.comb += kind.eq(Result.SHIFTED)
        x = delay(m, before.result, name="x")
        m.d.comb += [
            multiplier.a.eq(x),
            multiplier.b.eq(delay(m, self.w, name="w")),
            multiplier.kind.eq(delay(m, kind, name="kind")),
            multiplier.amount.eq(delay(m, self.control.amount, name="amount")),
            halver.a.eq(x),
        ]

        # In DIF, x is v - u. So (u + v) / 2 is u + x / 2, and (u - v) * w is 0 - x * w.
        wait = ModularMultiplier.LATENCY
        u, was_dif = delay(m, Mux(dit | dif, self.u, 0), wait, "u"), delay(m, dif, wait, "dif")
        m.d.comb += [
            upper.a.eq(delay(m, u, name="u")),
            upper.b.eq(Mux(delay(m, was_dif), delay(m, halver.result, wait, "half"), multiplier.result)),
            lower.a.eq(delay(m, Mux(was_dif, 0, u), name="u")),
            lower.b.eq(multiplier.result),
            lower.subtract.eq(1),
        ]
        m.d.sync += [self.y0.eq(upper.result), self.y1.eq(lower.result)]
        return m

"""A lane's arithmetic: the unified butterfly, which also multiplies, accumulates and rounds."""

from enum import Enum
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import HALF_BITS, STANDARD_MODULI, WORD_BITS
from ..isa.table import AMOUNT
from ..pipeline import carry, gate
from .adder import ModularAdder, ModularHalver
from .multiplier import ModularMultiplier, Result
from .standard import StandardMultiplier
from .word import MODULUS

# In HINT mode, w and the quotient have this many bits.
HINT_BITS = 7


class Mode(Enum):
    """The names on the right are those of `spec.modular`."""

    DIT = 0  # y0, y1 = dit_butterfly(u, v, w)
    DIF = 1  # y0, y1 = dif_butterfly(u, v, w)
    DIVIDE = 2  # y0 = bucket(v ± u, w)
    SHIFT = 3  # y0 = rescale(v ± u, w, 2^amount, down), which must be below q
    HINT = 4  # y0 = hinted_bucket(bit `amount` of u, v, w / 2), in wide mode


CONTROL = data.StructLayout({"mode": Mode, "subtract": 1, "down": 1, "amount": AMOUNT.width})


class Butterfly(wiring.Component):
    """One multiplier, three adders and a halver. `u` and `v` are below q. In DIVIDE and HINT, `buckets` is
    `w` again: it is the same in every lane, so synthesis delays it once for all.

    The pipeline runs free: results every cycle, `LATENCY` cycles after their operands.

        v ──(± u)──┬──(* w)──┬──(u + .)── y0
                   └──(/ 2)──┴──(u - .)── y1
    """

    LATENCY = ModularMultiplier.LATENCY + 3

    modulus: In(MODULUS)
    control: In(CONTROL)
    u: In(WORD_BITS)
    v: In(WORD_BITS)
    w: In(WORD_BITS)
    buckets: In(WORD_BITS)
    y0: Out(WORD_BITS)
    y1: Out(WORD_BITS)

    def __init__(self, moduli: tuple[int, ...] | None = None) -> None:
        self.multiplier: wiring.Component = (
            StandardMultiplier() if moduli == STANDARD_MODULI else ModularMultiplier(moduli)
        )
        self.adders: dict[str, wiring.Component] = {
            name: ModularAdder() for name in ("before", "upper", "lower")
        }
        self.adders["halver"] = ModularHalver()
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.multiplier = multiplier = self.multiplier
        for name, adder in self.adders.items():
            m.submodules[name] = adder
        before, upper, lower, halver = self.adders.values()
        q, mode = self.modulus.q, self.control.mode
        m.d.comb += multiplier.modulus.eq(self.modulus)
        m.d.comb += [unit.narrow.eq(self.modulus.narrow) for unit in (before, halver, upper, lower)]
        m.d.comb += [unit.q.eq(q) for unit in (before, halver, lower)]

        dit, dif, hint = mode == Mode.DIT, mode == Mode.DIF, mode == Mode.HINT
        w = carry(m, self.w, name="w")
        m.d.comb += [
            before.a.eq(carry(m, self.v, name="v")),
            before.b.eq(carry(m, gate(~(dit | hint), self.u), name="u_before")),
            before.subtract.eq(carry(m, dif | self.control.subtract, name="subtract")),
            multiplier.a.eq(before.result),
            multiplier.b.eq(w),
            halver.a.eq(carry(m, before.result, name="x")),
        ]
        self._steer_multiplier(m)

        # In DIF the multiplier takes x = v - u. So (u + v) / 2 is u + x / 2, and (u - v) * w is 0 - x * w.
        # DIVIDE and HINT reduce their quotient with the upper adder, whose modulus is then their buckets.
        wait = ModularMultiplier.LATENCY
        u = carry(m, self.u, name="u")
        hinted = carry(
            m, carry(m, hint) & u[:8].bit_select(carry(m, self.control.amount[:3]), 1), wait, "hinted"
        )
        u, w = carry(m, gate(carry(m, dit | dif), u), wait, "u"), carry(m, self.buckets, wait + 1, "buckets")
        was_dif, was_divide, was_hint = (
            carry(m, mode == x, wait + 1) for x in (Mode.DIF, Mode.DIVIDE, Mode.HINT)
        )
        product, buckets = multiplier.result, w[1:HINT_BITS]
        halved = Cat(Mux(was_hint, product[1:HINT_BITS], product[:HINT_BITS]), product[HINT_BITS:])
        step = Mux(product[0], 1, (buckets - 1)[: len(buckets)])
        for port, value in (
            (upper.q, Mux(was_divide, w, Mux(was_hint, buckets, q))),
            (upper.a, u | gate(hinted, step)),
            (upper.b, Mux(was_dif, carry(m, halver.result, wait - 1, "half"), halved)),
            (lower.a, gate(~was_dif, u)),
            (lower.b, product),
            (self.y0, upper.result),
            (self.y1, lower.result),
        ):
            m.d.comb += port.eq(carry(m, value, name=port.name))
        m.d.comb += lower.subtract.eq(1)
        return m

    def _steer_multiplier(self, m: Module) -> None:
        """The bias turns the multiplier's rounding down into rounding to nearest, or for HINT, up."""
        control, multiplier = carry(m, self.control, name="control"), self.multiplier
        q = Mux(self.modulus.narrow, self.modulus.q[:HALF_BITS], self.modulus.q)
        kind = Signal(Result)
        bias = Signal(WORD_BITS)
        with m.Switch(control.mode):
            with m.Case(Mode.DIVIDE):
                m.d.comb += [kind.eq(Result.QUOTIENT), bias.eq(q >> 1)]
            with m.Case(Mode.HINT):
                m.d.comb += [kind.eq(Result.QUOTIENT), bias.eq(Cat(Const(0), q[1:]))]
            with m.Case(Mode.SHIFT):
                divisor = Cat(
                    Mux(control.down, control.amount > k, control.amount == k) for k in range(WORD_BITS + 1)
                )
                m.d.comb += [kind.eq(Result.SHIFTED), bias.eq(divisor >> 1)]
        m.d.comb += [multiplier.kind.eq(kind), multiplier.bias.eq(bias), multiplier.amount.eq(control.amount)]

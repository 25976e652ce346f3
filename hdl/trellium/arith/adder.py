"""Modular addition, subtraction and halving."""

from typing import Any

from amaranth import Cat, Const, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import HALF_BITS, WORD_BITS
from .word import choose, split_add


class ModularAdder(wiring.Component):
    """a ± b mod q, for operands below q. Combinational.

    `corrected` says, for each half, whether q had to be taken off a sum or added to a difference.
    """

    q: In(WORD_BITS)
    narrow: In(1)
    a: In(WORD_BITS)
    b: In(WORD_BITS)
    subtract: In(1)
    result: Out(WORD_BITS)
    corrected: Out(2)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plain, carries = split_add(m, self.a, self.b, self.subtract, self.narrow)
        wrapped, reaches_q = split_add(m, plain, self.q, ~self.subtract, self.narrow)
        m.d.comb += [
            self.corrected.eq(Mux(self.subtract, ~carries, carries | reaches_q)),
            self.result.eq(choose(self.corrected, wrapped, plain)),
        ]
        return m


class ModularHalver(wiring.Component):
    """a / 2 mod q, for odd q. Combinational."""

    q: In(WORD_BITS)
    narrow: In(1)
    a: In(WORD_BITS)
    result: Out(WORD_BITS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        odd = Cat(self.a[0], Mux(self.narrow, self.a[HALF_BITS], self.a[0]))
        even, carries = split_add(m, self.a, choose(odd, self.q, Const(0, WORD_BITS)), 0, self.narrow)
        middle = Mux(self.narrow, carries[0], even[HALF_BITS])
        m.d.comb += self.result.eq(Cat(even[1:HALF_BITS], middle, even[HALF_BITS + 1 :], carries[1]))
        return m

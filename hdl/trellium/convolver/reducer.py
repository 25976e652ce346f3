"""From a stand-alone convolver's sums to coefficients."""

from typing import Any

from amaranth import Cat, Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import carry, wire


class Reducer(wiring.Component):
    """(total + addend) mod q, for an addend below q. A result every cycle, `latency` cycles later.

    A multiple of q makes the sum positive, and each stage of a long division then takes a bit off it.
    """

    def __init__(self, q: int, bits: int) -> None:
        self.q, width = q, (q - 1).bit_length()
        half = 1 << bits - 1
        self.offset = half + -half % q
        self.stages = 0 if q.bit_count() == 1 else ((self.offset + half + q) // q).bit_length()
        self.latency = self.stages + 1
        super().__init__({"total": In(signed(bits)), "addend": In(width), "result": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        q, width = self.q, len(self.result)
        rest = carry(m, (self.total + (self.addend + self.offset))[: width + self.stages], name="rest")
        for place in reversed(range(self.stages)):
            less = wire(m, rest[place:] - q, "less")
            rest = carry(m, Cat(rest[:place], Mux(less < 0, rest[place:], less)[:width]), name="rest")
        m.d.comb += self.result.eq(rest)
        return m

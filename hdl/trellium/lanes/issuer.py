"""Decides, a cycle ahead, which of a step's rows can be read."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import Profile
from ..pipeline import any_of, gate, wire


class Issuer(wiring.Component):
    """Keeps the lanes from asking for a RAM twice in a cycle. Writes never wait, and reads go in port order.

    The issued step reads `rams`, and `granted` are those that it reads in this cycle. With `advance` they are
    its last, and the next step takes its place: that one reads the `wanted` ones of `next_rams`. `writing`
    and `written_rams` are the next cycle's. Both outputs are registers, since hundreds of others hang on
    them.
    """

    def __init__(self, profile: Profile) -> None:
        ram = In(range(2 * profile.banks))
        self.pending = Signal(3)
        super().__init__(
            {
                "rams": ram.array(3),
                "next_rams": ram.array(3),
                "wanted": In(3),
                "writing": In(2),
                "written_rams": ram.array(2),
                "granted": Out(3),
                "advance": Out(1, init=1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        wanted = wire(m, self.pending | gate(self.advance, self.wanted), "wanted")
        rams = [Mux(self.advance, new, old) for new, old in zip(self.next_rams, self.rams, strict=True)]
        claims = list(zip(self.writing, self.written_rams, strict=True)) + list(
            zip(wanted, rams, strict=True)
        )
        blocked = Cat(
            any_of(claimed & (other == ram) for claimed, other in claims[: len(self.writing) + k])
            for k, ram in enumerate(rams)
        )
        m.d.sync += [
            self.granted.eq(wanted & ~blocked),
            self.pending.eq(wanted & blocked),
            self.advance.eq((wanted & blocked) == 0),
        ]
        return m

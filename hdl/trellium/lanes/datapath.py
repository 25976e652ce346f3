"""A row of butterflies, with the shuffles on either side."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arith.butterfly import Butterfly, Mode
from ..arith.word import MODULUS, broadcast, choose, halves
from ..isa.profile import HALF_BITS, WORD_BITS, Profile
from ..isa.table import Spread
from ..pipeline import cut, delay, pick, wire
from .plan import routing_layout


class RowDatapath(wiring.Component):
    """Three rows in and two out, every cycle, in `LATENCY` cycles.

    `valid`, `routing` and `twiddles` lead `operands` by a cycle. It holds the scalar register, which a `get`
    has written one cycle after its results would appear.
    """

    LATENCY = Butterfly.LATENCY + 1

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.butterflies: list[wiring.Component] = [Butterfly(profile.moduli) for _ in range(profile.lanes)]
        self.scalar = Signal(WORD_BITS)
        row = profile.lanes * WORD_BITS
        super().__init__(
            {
                "modulus": In(MODULUS),
                "valid": In(1),
                "routing": In(routing_layout(profile)),
                "twiddles": In(row),
                "operands": In(row).array(3),
                "results": Out(row).array(2),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        lanes, narrow = self.profile.lanes, self.modulus.narrow
        early, routing = self.routing, delay(m, self.routing, name="routing")

        table = cut(self.twiddles, WORD_BITS)
        twiddles = []
        for lane in range(lanes):
            shared = [table[(1 << layer) + lane % (1 << layer)] for layer in range(self.profile.log_lanes)]
            twiddles.append(delay(m, pick([*shared, table[lane]], early.shared_layer), name="twiddle"))
        constant = delay(
            m, broadcast(Mux(early.use_scalar, self.scalar, early.constant), narrow), name="constant"
        )
        # A `put` computes 0 + 1 * scalar in its own cells, and u + 1 * 0 in the others.
        own = [
            (early.cell[1:] == cell >> 1) & (~narrow | (early.cell[0] == cell & 1))
            for cell in range(2 * lanes)
        ]
        keep_u = delay(m, Cat(early.has_u & ~(early.put & mine) for mine in own), name="keep_u")
        keep_w = delay(m, Cat(~early.put | mine for mine in own), name="keep_w")
        inverse = delay(m, early.control.mode == Mode.DIF, name="inverse")

        first, second, third = (cut(row, WORD_BITS) for row in self.operands)
        adjacent = first + second
        zero, one = Const(0, WORD_BITS), broadcast(Const(1, WORD_BITS), narrow)
        for lane, butterfly in enumerate(self.butterflies):
            m.submodules[f"lane{lane}"] = butterfly
            u = Mux(inverse, adjacent[2 * lane], first[lane])
            v = Mux(
                inverse,
                adjacent[2 * lane + 1],
                Mux(routing.swap, second[lane].rotate_left(HALF_BITS), second[lane]),
            )
            even, odd = halves(third[lane])
            row = Cat(
                Mux(routing.spread == Spread.ODD, odd, even), Mux(routing.spread == Spread.EVEN, even, odd)
            )
            w = Mux(routing.w_is_row, row, Mux(routing.w_is_twiddle, twiddles[lane], constant))
            m.d.comb += butterfly.modulus.eq(self.modulus)
            m.d.sync += [
                butterfly.control.eq(routing.control),
                butterfly.u.eq(choose(keep_u.word_select(lane, 2), u, zero)),
                butterfly.v.eq(Mux(routing.put, one, v)),
                butterfly.w.eq(choose(keep_w.word_select(lane, 2), w, zero)),
            ]

        sums = [butterfly.y0 for butterfly in self.butterflies]
        differences = [butterfly.y1 for butterfly in self.butterflies]
        interleaved = Cat(Cat(pair) for pair in zip(sums, differences, strict=True))
        forward = delay(m, routing.forward, self.LATENCY, "forward")
        m.d.comb += Cat(self.results).eq(Mux(forward, interleaved, Cat(sums + differences)))
        self._get(m, sums)
        return m

    def _get(self, m: Module, words: list[Value]) -> None:
        cell = delay(m, self.routing.cell, self.LATENCY + 1, "cell")
        low, high = halves(wire(m, pick(words, cell[1:]), "got"))
        with m.If(delay(m, self.valid & self.routing.get, self.LATENCY + 1, "getting")):
            m.d.sync += self.scalar.eq(Cat(Mux(cell[0], high, low), Mux(self.modulus.narrow, 0, high)))

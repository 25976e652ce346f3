"""A row of butterflies, with the shuffles on either side."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arith.butterfly import Butterfly, Mode
from ..arith.word import MODULUS, broadcast, halves
from ..isa.profile import HALF_BITS, WORD_BITS, Profile
from ..isa.table import Option, Spread
from ..job import FLAGS
from ..pipeline import carry, cut, delay, gate, pick, wire
from .plan import routing_layout
from .scalars import Scalars, bitwise


class RowDatapath(wiring.Component):
    """Three rows in and two out, every cycle, in `LATENCY` cycles.

    The other inputs lead `operands` by a cycle. In the first `log_lanes` layers several lanes share a
    twiddle, and `shared_layer` is the layer; after those it is `log_lanes`. The scalar register is here: a
    `get` has written it a cycle after its results would appear. A `limit` pulses `set_flags` two cycles
    after. With the option SCALARS, `scalar` is the register that the step names.
    """

    LATENCY = Butterfly.LATENCY

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.butterflies: list[wiring.Component] = [Butterfly(profile.moduli) for _ in range(profile.lanes)]
        self.scalar = Signal(WORD_BITS)
        if Option.SCALARS in profile.options:
            self.scalars: wiring.Component = Scalars(profile.lanes, self.LATENCY + 1)
        row = profile.lanes * WORD_BITS
        super().__init__(
            {
                "modulus": In(MODULUS),
                "valid": In(1),
                "routing": In(routing_layout(profile)),
                "twiddles": In(row),
                "shared_layer": In(range(profile.log_lanes + 1)),
                "operands": In(row).array(3),
                "results": Out(row).array(2),
                "set_flags": Out(FLAGS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        lanes, narrow = self.profile.lanes, self.modulus.narrow
        early, routing = self.routing, carry(m, self.routing, name="routing")

        options = self.profile.options
        twiddles = [carry(m, self._twiddle(lane), name="twiddle") for lane in range(lanes)]
        factor = Mux(early.use_one, 1, Mux(early.use_scalar, self.scalar, early.constant))
        constant = carry(m, broadcast(factor, narrow), name="constant")
        # A `put` computes 0 + 1 * scalar in its own cells, and u + 1 * 0 in the others.
        own = [
            (early.cell[1:] == cell >> 1) & (~narrow | (early.cell[0] == cell & 1))
            for cell in range(2 * lanes)
        ]
        keep_u = delay(m, Cat(early.has_u & ~(early.put & mine) for mine in own), name="keep_u")
        keep_w = delay(m, Cat(~early.put | mine for mine in own), name="keep_w")
        paired = (
            early.paired if options & (Option.WINDOWS | Option.MIRROR) else early.control.mode == Mode.DIF
        )
        inverse = delay(m, paired, name="inverse")

        first, second, third = (cut(row, WORD_BITS) for row in self.operands)
        adjacent = first + second
        one = broadcast(Const(1, WORD_BITS), narrow)
        local_narrow = narrow
        for lane, butterfly in enumerate(self.butterflies):
            m.submodules[f"lane{lane}"] = butterfly
            # Hundreds of gates in a lane look at this bit. Copies in a chain stay apart in synthesis.
            if lane % max(lanes // 4, 1) == 0:
                local_narrow = carry(m, local_narrow, name="narrow")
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
            v_is_one = routing.put
            if Option.WINDOWS in options:
                v = Mux(routing.slide, adjacent[lanes + lane - 1], v)
            if Option.LOGIC in options:
                v_is_one |= routing.v_is_one
                mixed = bitwise(routing.bitwise, third[lane], constant)
                w = Mux(routing.w_is_logic, mixed, Mux(routing.w_is_reversed, third[lane][::-1], w))
            m.d.comb += [
                butterfly.modulus.eq(self.modulus),
                butterfly.modulus.narrow.eq(local_narrow),
                butterfly.control.eq(routing.control),
                butterfly.buckets.eq(constant),
                butterfly.u.eq(Cat(map(gate, keep_u.word_select(lane, 2), halves(u), strict=True))),
                butterfly.v.eq(Mux(v_is_one, one, v)),
                butterfly.w.eq(Cat(map(gate, keep_w.word_select(lane, 2), halves(w), strict=True))),
            ]

        sums = [butterfly.y0 for butterfly in self.butterflies]
        differences = [butterfly.y1 for butterfly in self.butterflies]
        interleaved = Cat(Cat(pair) for pair in zip(sums, differences, strict=True))
        forward = delay(m, routing.forward, self.LATENCY, "forward")
        chosen = self._compare(m, second, sums, differences) if Option.LOGIC in options else sums
        m.d.comb += Cat(self.results).eq(Mux(forward, interleaved, Cat(chosen + differences)))
        self._get(m, sums)
        self._limit(m, sums, differences)
        return m

    def _twiddle(self, lane: int) -> Value:
        table = cut(self.twiddles, WORD_BITS)
        words = [*((1 << layer) + lane % (1 << layer) for layer in range(self.profile.log_lanes)), lane]
        if Option.MIRROR not in self.profile.options:
            return pick([table[word] for word in words], self.shared_layer)
        word = pick([Const(word, self.profile.log_lanes) for word in words], self.shared_layer)
        return pick(table, Mux(self.routing.mirrored, self.routing.twiddle_words[lane], word))

    def _compare(
        self, m: Module, words: list[Value], sums: list[Value], differences: list[Value]
    ) -> list[Value]:
        """A butterfly gives both c + a and c - a, and the comparison has all its latency to choose."""
        comparing, threshold = (carry(m, self.routing[name], 2, name) for name in ("compare", "constant"))
        reached = Cat(comparing & (carry(m, word, name="compared") >= threshold) for word in words)
        return list(map(Mux, carry(m, reached, self.LATENCY - 1, "reached"), differences, sums, strict=True))

    def _limit(self, m: Module, sums: list[Value], differences: list[Value]) -> None:
        early, wait = self.routing, self.LATENCY + 1
        subtract = delay(m, early.control.subtract, wait, "subtract")
        bound = carry(m, early.constant, wait, "bound")
        low, high = carry(m, bound, name="low"), carry(m, self.modulus.q - bound, name="high")
        words = [
            carry(m, Mux(subtract, y1, y0), name="word") for y0, y1 in zip(sums, differences, strict=True)
        ]
        reached = Cat((word >= low) & (word <= high) for word in words).any()
        flag = delay(m, Mux(self.valid, early.flag, 0), wait + 1, "flag")
        computed = self.scalars.set_flags if Option.SCALARS in self.profile.options else None
        m.d.sync += self.set_flags.eq(reached << flag if computed is None else reached << flag | computed)

    def _get(self, m: Module, words: list[Value]) -> None:
        cell = carry(m, self.routing.cell, self.LATENCY + 1, "cell")
        low, high = halves(wire(m, pick(words, cell[1:]), "got"))
        got = Cat(Mux(cell[0], high, low), Mux(self.modulus.narrow, 0, high))
        if Option.SCALARS in self.profile.options:
            m.submodules.scalars = scalars = self.scalars
            m.d.comb += [
                getattr(scalars, name).eq(self.routing[name]) for name in ("order", "get", "constant")
            ]
            m.d.comb += [
                scalars.q.eq(self.modulus.q),
                scalars.valid.eq(self.valid),
                scalars.words.eq(Cat(words)),
                scalars.got.eq(got),
                self.scalar.eq(scalars.value),
            ]
            return
        with m.If(delay(m, self.valid & self.routing.get, self.LATENCY + 1, "getting")):
            m.d.sync += self.scalar.eq(got)

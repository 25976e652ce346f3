"""Keccak-f[1600] at a round a cycle."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import pick, wire
from ..spec.keccak import LANE_BITS, LANES, ROTATION_OFFSETS, ROUND_CONSTANTS, ROUNDS


class Permutation(wiring.Component):
    """The state, and one round of logic in front of it.

    On `step` the state takes a round's result, or with `restart` zeros and goes back before round 0. With
    `take`, `block` is XORed in on the way, so that absorbing costs no cycle and, on six-input LUTs, no logic.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "step": In(1),
                "restart": In(1),
                "take": In(1),
                "block": In(LANE_BITS).array(LANES),
                "state": Out(LANE_BITS).array(LANES),
                "round": Out(range(ROUNDS)),
                "last_round": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Looking the constant up a cycle early keeps the table out of the round's path.
        self.constant = Signal(LANE_BITS, init=ROUND_CONSTANTS[0])
        following = wire(m, Mux(self.restart | self.last_round, 0, self.round + 1)[: len(self.round)])
        result = self._round(m, self.constant)
        with m.If(self.step):
            m.d.sync += [
                self.round.eq(following),
                self.last_round.eq(following == ROUNDS - 1),
                self.constant.eq(pick([Const(rc, LANE_BITS) for rc in ROUND_CONSTANTS], following)),
            ]
            for lane, new, block in zip(self.state, result, self.block, strict=True):
                m.d.sync += lane.eq(Mux(self.restart, 0, new) ^ Mux(self.take, block, 0))
        return m

    def _round(self, m: Module, constant: Value) -> list[Value]:
        rows = [self.state[5 * y : 5 * y + 5] for y in range(5)]
        parity = [wire(m, a ^ b ^ c ^ d ^ e, "parity") for a, b, c, d, e in zip(*rows, strict=True)]
        moved = {}
        for y, row in enumerate(rows):
            for x, lane in enumerate(row):
                mixed = lane ^ parity[x - 1] ^ parity[x - 4].rotate_left(1)
                moved[y, (2 * x + 3 * y) % 5] = wire(m, mixed).rotate_left(ROTATION_OFFSETS[x + 5 * y])
        result = [
            moved[x, y] ^ (~moved[(x + 1) % 5, y] & moved[(x + 2) % 5, y]) for y in range(5) for x in range(5)
        ]
        return [result[0] ^ constant, *result[1:]]

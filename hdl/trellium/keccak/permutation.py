"""The Keccak state, and one round of logic in front of it."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import gate, wire
from ..spec.keccak import LANE_BITS, LANES, ROTATION_OFFSETS


class Permutation(wiring.Component):
    """A round on each `step`. With `take`, `block` is XORed into its result, so that absorbing costs no cycle
    and, on six-input LUTs, no logic. A round turns zeros into zeros if `constant` is 0, which is how a
    cleared state takes its first block.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "step": In(1),
                "take": In(1),
                "constant": In(LANE_BITS),
                "block": In(LANE_BITS).array(LANES),
                "state": Out(LANE_BITS).array(LANES),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        result = self._round(m)
        with m.If(self.step):
            for lane, new, block in zip(self.state, result, self.block, strict=True):
                m.d.sync += lane.eq(new ^ gate(self.take, block))
        return m

    def _round(self, m: Module) -> list[Value]:
        rows = [self.state[5 * y : 5 * y + 5] for y in range(5)]
        parity = [wire(m, a ^ b ^ c ^ d ^ e, "parity") for a, b, c, d, e in zip(*rows, strict=True)]
        theta = [wire(m, parity[x - 1] ^ parity[x - 4].rotate_left(1), "theta") for x in range(5)]
        moved = {}
        for y, row in enumerate(rows):
            for x, lane in enumerate(row):
                moved[y, (2 * x + 3 * y) % 5] = wire(m, lane ^ theta[x]).rotate_left(
                    ROTATION_OFFSETS[x + 5 * y]
                )
        result = [
            moved[x, y] ^ (~moved[(x + 1) % 5, y] & moved[(x + 2) % 5, y]) for y in range(5) for x in range(5)
        ]
        return [result[0] ^ self.constant, *result[1:]]

"""A round of Keccak, 16 bits a cycle, on a state in block RAM."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import carry, cut, delay, gate
from ..spec.keccak import LANE_BITS, LANES, ROTATION_OFFSETS, ROUND_CONSTANTS, ROUNDS
from .ram import block_ram, look_up, read, write

# Bit z of a lane is in its part z mod 4, so that rotating a lane only renames its parts and rotates each.
PARTS = 4
PART_BITS = LANE_BITS // PARTS
PLACE = data.StructLayout({"part": range(PARTS), "lane": range(LANES)})

# Steps after a word's own: it is rotated, its row is whole and is read back, and its result is written.
ROTATED, ROW_READ, WRITTEN = 3, 8, 9
ROUND_CYCLES = LANES * PARTS + WRITTEN

SOURCE = data.StructLayout({"place": PLACE, "x": range(5), "rotation": range(PART_BITS)})
# `x` and `odd_row` are also those of the word that is being rotated, a row later.
TARGET = data.StructLayout(
    {"place": PLACE, "x": range(5), "odd_row": 1, "valid": 1, "first_row": 1, "first_lane": 1, "last": 1}
)


def _source(step: int) -> dict[str, Any]:
    """Rho and pi. Words are made a part at a time, and in it a lane at a time."""
    part, lane = divmod(step % (LANES * PARTS), LANES)
    y, x = divmod(lane, 5)
    source = (x + 3 * y) % 5 + 5 * x
    turns, source_part = divmod(part - ROTATION_OFFSETS[source], PARTS)
    place = {"part": source_part, "lane": source}
    # The rotation is looked up with the addresses, and used a cycle after them.
    return {"place": place, "x": source % 5, "rotation": -turns % PART_BITS}


def _target(step: int) -> dict[str, Any]:
    part, lane = divmod(step % (LANES * PARTS), LANES)
    return {
        "place": {"part": part, "lane": lane},
        "x": step % 5,
        "odd_row": step // 5 % 2,
        "valid": 0 <= step < LANES * PARTS,
        "first_row": lane < 5,
        "first_lane": lane == 0,
        "last": step == LANES * PARTS - 1,
    }


def part_of(lane: int, part: int) -> int:
    return sum((lane >> (PARTS * bit + part) & 1) << bit for bit in range(PART_BITS))


def _plus(x: Value, amount: int) -> Value:
    """Modulo 5, as a table, which is smaller than an adder."""
    return Cat(x.matches(*(k for k in range(5) if (k + amount) % 5 >> bit & 1)) for bit in range(3))


class FoldedRound(wiring.Component):
    """While `run` is high it makes a round every `ROUND_CYCLES`. `done` marks the last cycle of each, and the
    other inputs hold still until then. With `blank` a round gives zeros, whatever the state.

    Each result is XORed with `addend`, and shown in `word` while `valid`. `coming` is the next cycle's
    `place`. It takes ten block RAMs, and a DSP block to rotate.

        state, parities -> theta -> rho -> two rows -> chi, iota -> the other state and its parities
    """

    run: In(1)
    round: In(range(ROUNDS))
    blank: In(1)
    addend: In(PART_BITS)
    coming: Out(PLACE)
    place: Out(PLACE)
    word: Out(PART_BITS)
    valid: Out(1)
    done: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        step = Signal(range(ROUND_CYCLES))
        side = Signal()
        going = self.run & ~self.done
        m.d.sync += [step.eq(Mux(going, step + 1, 0)), side.eq(side ^ self.done)]
        steps = range(1 << len(step))
        source = look_up(m, "sources", SOURCE, [_source(k) for k in steps], step)
        target = look_up(m, "targets", TARGET, [_target(k + 1 - ROW_READ) for k in steps], step)
        live = delay(m, going, name="live")
        m.d.sync += [self.valid.eq(going & live & target.valid), self.done.eq(going & live & target.last)]
        m.d.comb += [self.coming.eq(target.place), self.place.eq(carry(m, target.place, name="place"))]

        state = block_ram(m, "state", PART_BITS, 2 << PLACE.size)
        parities = block_ram(m, "parities", PART_BITS, 64)
        part = source.place.part
        left = read(m, parities, Cat(_plus(source.x, -1), part, side))
        right = read(m, parities, Cat(_plus(source.x, 1), (part - 1)[:2], side))
        theta = read(m, state, Cat(source.place, side)) ^ left
        theta ^= Mux(carry(m, part == 0, name="wraps"), right.rotate_left(1), right)

        power = gate(~self.blank, 1 << carry(m, source.rotation, name="rotation"))
        low, high = cut(carry(m, theta, name="theta") * carry(m, power, name="power"), PART_BITS)
        rows = block_ram(m, "rows", PART_BITS, 16)
        write(m, rows, 1, Cat(target.x, ~target.odd_row), low | high)
        b = [read(m, rows, Cat(_plus(target.x, k), target.odd_row)) for k in range(3)]

        constants = [0] * (2 * PARTS << len(self.round))
        for number, constant in enumerate(ROUND_CONSTANTS):
            constants[number * PARTS : (number + 1) * PARTS] = [part_of(constant, k) for k in range(PARTS)]
        without_iota = self.blank | ~target.first_lane
        iota = look_up(m, "constants", PART_BITS, constants, Cat(target.place.part, self.round, without_iota))
        m.d.comb += self.word.eq(b[0] ^ (~b[1] & b[2]) ^ iota ^ self.addend)

        column = Cat(target.x, target.place.part, ~side)
        above = gate(~carry(m, target.first_row, name="first_row"), read(m, parities, column))
        write(m, state, self.valid, Cat(self.place, ~side), self.word)
        write(m, parities, self.valid, carry(m, column, name="column"), self.word ^ above)
        return m

"""Of the folded core's whole netlist: where secrets can flow, and that a wipe leaves none."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from trellium.control.registers import SETTLE_CYCLES
from trellium.folded.core import FoldedCore
from trellium.folded.keccak import TARGET
from trellium.folded.sponge import FoldedSponge
from trellium.isa.profile import TINY
from trellium.spec.keccak import LANE_BITS, LANES

from ..blocks.secrecy import Timing
from ..netlist import Bit, path_of
from ..proof import Finding, Proof, RunProof
from ..symbolic import PUBLIC, SECRET, Simulation, Taint, gates_of, number
from .keccak import COLUMNS, Lane, stored

# The sponge's inputs from a wipe's second cycle on, when the sequencer is in reset.
WIPING = {"wipe": 1, "release": 0, "rate": 0, "end": 0}
DECLASSIFIED = {
    "sequencer.fetched": "the program, which is trusted; it is taken only from a fetch",
    "stepper.rejected": "which fields a rejection sampler drops",
    "sequencer.tested_flag": "the flag that a `check` or a `branch` names",
    "indexer.bits__payload": "the challenge's hash",
    "indexer.byte": "the challenge, and the hints of a signature",
}


class FoldedTiming(Timing):
    effort = 5
    deep_inside = "lane.result"

    def declassified(self) -> Iterable[str]:
        return DECLASSIFIED


def _leaves_nothing(dut: Simulation, spared: set[Bit], spared_rams: tuple[str, ...] = ()) -> None:
    bits = {bit for bit, value in dut.state.items() if value is SECRET} - spared
    left = sorted({dut.netlist.name_of(bit) or "a register" for bit in bits}, key=len)
    for name, ram in dut.rams.items():
        if not name.startswith(spared_rams) and any(SECRET in row for row in ram.rows):
            left.append(name)
    if left:
        raise Finding(f"a wipe leaves {', '.join(left[:4])}")


class SpongeWipe(RunProof):
    """From any state and whatever is offered to it, a wipe makes the sponge `clean`, and it stays so. By
    then nothing in it depends on a secret. Rows that no round ever writes hold none to begin with."""

    effort = 10
    patience = 2 * LANES * LANE_BITS

    def run(self, folder: Path) -> None:
        dut = Simulation(gates_of(FoldedSponge(), folder), Taint)
        targets = [TARGET.from_bits(number(row)) for row in dut.rams["rounds.targets"].rows]
        if any(target.x >= COLUMNS or target.place.lane >= LANES for target in targets):
            raise Finding("a round writes outside the state")
        state = [Lane([0] * LANE_BITS)] * LANES
        used = {(f"rounds.{ram}", row) for side in range(2) for ram, row, _ in stored(state, side)}
        used |= {("output", row) for ram, row, _ in stored(state, 0) if ram == "state"}
        used |= {("rounds.rows", x | odd << 3) for x in range(COLUMNS) for odd in range(2)}
        for side in range(2):
            dut.forget()
            dut.put(wiped=0, clean=0)
            dut.tick(wipe=1)
            dut.tick(**WIPING)
            # By now control is known, but for this bit.
            dut.put(**{"rounds.side": side})
            for name in {name for name, _ in used}:
                for row, word in enumerate(dut.rams[name].rows):
                    word[:] = word if (name, row) in used else [PUBLIC] * len(word)
            for _ in range(self.patience):
                dut.tick(**WIPING)
                if dut.held("clean") == [1]:
                    break
            self._stays_clean(dut)

    def _stays_clean(self, dut: Simulation) -> None:
        """Forgets each bit that changes, until what is left holds for all time."""
        _leaves_nothing(dut, set())
        for ram in (ram for ram in dut.rams.values() if not ram.is_rom):
            ram.fill(PUBLIC)
        before: dict[Bit, Any] = {}
        while before != dut.state:
            before = dut.state
            dut.tick(**WIPING)
            dut.state = {
                bit: x if x == before[bit] else Taint.any([x, before[bit]]) for bit, x in dut.state.items()
            }
        _leaves_nothing(dut, set())
        if dut.held("clean") != [1]:
            raise Finding("the sponge is not clean")


class FoldedWipe(RunProof):
    """After the settling time, no register and no RAM depends on what it held before, or on the bus.

    It starts where the proofs of the memory, the sponge and the lifecycle leave off: the first two are clean
    and stay so, no program runs, and `age` counts. The CPU's registers never see data.
    """

    effort = 10

    def run(self, folder: Path) -> None:
        dut = Simulation(netlist := gates_of(FoldedCore(TINY), folder), Taint)
        spared = ("registers.", "sponge.")
        cells = [
            cell["connections"] for name, cell in netlist.cells.items() if path_of(name).startswith(spared)
        ]
        own = {bit for pins in cells for bit in (*pins.get("Q", ()), *pins.get("RD_DATA", ()))}
        cpu = {
            name: [PUBLIC] * len(port["bits"])
            for name, port in netlist.ports.items()
            if name.startswith("bus__")
        }
        levels = {"registers.running": 0, "registers.wiping": 1, "sponge.clean": 1}
        levels |= {"memory.sweep.clean": 1, "memory.sweep.used": 0, "memory.sweep.address": 0}
        dut.rams["memory.storage"].fill(0)
        for age in range(SETTLE_CYCLES):
            dut.state.update(dict.fromkeys(own, PUBLIC))
            for ram in (ram for name, ram in dut.rams.items() if name.startswith(spared)):
                ram.fill(PUBLIC)
            dut.put(**levels, **{"registers.age": age})
            dut.tick(**cpu)
            if age == 0 and SECRET not in dut["lane.result"]:
                raise Finding("the lane held no secret to begin with", certain=False)
            if age and any(number(dut[f"sponge.{name}"]) != value for name, value in WIPING.items()):
                raise Finding("the sponge is disturbed in its wipe")
        _leaves_nothing(dut, own, spared)
        if any(number(row) != 0 for row in dut.rams["sequencer.counters"].rows):
            raise Finding("a wipe leaves a counter")


def proofs() -> Iterator[Proof]:
    yield FoldedTiming("tiny-timing", TINY)
    yield SpongeWipe("folded-sponge-wipe")
    yield FoldedWipe("tiny-wipe")

"""The folded core's whole transforms.

The real stepper and the real constants run once for each, on a memory of tokens. If the graph of butterflies
is the specification's, then so is the transform on any data: `folded-lane-*` proves the butterfly, and
`folded-stepper` that other slots are treated alike.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from amaranth import Module
from amaranth.sim import Simulator

from trellium.folded.constants import Constants
from trellium.folded.routines import MAX_LAG, ROUTINES, Constant, Row
from trellium.folded.stepper import Stepper
from trellium.isa.profile import TINY
from trellium.isa.rings import built_in_tables
from trellium.isa.table import Instruction
from trellium.spec.ntt import Ring

from ..blocks.transforms import SOURCE, SPARE, TARGET
from ..proof import Finding, Proof, RunProof

# The rows of a butterfly's operands u and v, and of its two results.
HALVES, NEIGHBOURS = (Row.SAME, Row.UPPER), (Row.EVEN, Row.ODD)
GEOMETRY = {"ntt": (HALVES, NEIGHBOURS), "intt": (NEIGHBOURS, HALVES)}


class TokenTransforms(RunProof):
    effort = 10

    def run(self, folder: Path) -> None:
        m = Module()
        m.submodules.stepper = self.stepper = stepper = Stepper()
        m.submodules.constants = self.constants = constants = Constants(TINY)
        m.d.comb += [constants.kind.eq(stepper.control.constant)] + [
            getattr(constants, name).eq(getattr(stepper, name))
            for name in ("instruction", "narrow", "layer", "index")
        ]

        async def each(context: Any) -> None:
            for ring in TINY.rings:
                for mnemonic in GEOMETRY:
                    if not await self._matches(context, ring, mnemonic):
                        raise Finding(f"{mnemonic} is not the specification's, for {ring}")

        simulator = Simulator(m)
        simulator.add_clock(1e-6)
        simulator.add_testbench(each)
        simulator.run()

    async def _matches(self, context: Any, ring: Ring, mnemonic: str) -> bool:
        stepper, routine, (operands, results) = self.stepper, ROUTINES[mnemonic], GEOMETRY[mnemonic]
        tokens: dict[Any, int] = defaultdict(count(ring.n).__next__)

        def butterfly(u: Any, v: Any, w: int, q: int) -> tuple[int, int]:
            return tokens[u, v, w, 0], tokens[u, v, w, 1]

        table = built_in_tables(TINY).places[ring][mnemonic]
        instruction = Instruction.of(mnemonic, d=TARGET, a=SOURCE, c=SPARE, table=table)
        context.set(stepper.instruction.as_value(), instruction.word)
        context.set(stepper.narrow, ring.paired)
        await context.tick()
        context.set(stepper.run, 1)
        await context.tick()

        memory: dict[int, int | None] = {SOURCE * ring.n + k: k for k in range(ring.n)}
        taken: dict[int, dict[Any, Any]] = defaultdict(dict)
        watched = (stepper.address, stepper.write, self.constants.value, stepper.done)
        writes = []
        for cycle in range(ring.layers * (ring.n // 2 + MAX_LAG) * routine.period):
            *_, address, write, value, done = await context.tick().sample(*watched)
            for time in range(cycle % routine.period, len(routine.steps), routine.period):
                step, own = routine.steps[time], taken[cycle - time]
                if step.get("constant") == Constant.TWIDDLE:
                    own["w"] = value
                if "write" in step and write:
                    writes.append((cycle - time, address, results.index(step["row"])))
                    memory[address] = None
                elif "slot" in step and "write" not in step:
                    own[step["row"]] = memory.get(address)
            # An inverse butterfly writes its sum before it has its twiddle, and gets its token a step later.
            for start, address, which in [write for write in writes if "w" in taken[write[0]]]:
                u, v = (taken[start][row] for row in operands)
                memory[address] = butterfly(u, v, taken[start]["w"], ring.q)[which]
                writes.remove((start, address, which))
        context.set(stepper.run, 0)
        expected = getattr(ring, mnemonic)(range(ring.n), butterfly)
        return done and [memory.get(TARGET * ring.n + k) for k in range(ring.n)] == expected


def proofs() -> Iterator[Proof]:
    yield TokenTransforms("folded-transforms")

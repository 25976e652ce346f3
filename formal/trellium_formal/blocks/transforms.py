"""The whole transforms, for each size and lane count.

The real threads, planner, shuffles and memories run once on unique tokens, with the builder's real twiddles.
A stub gives each butterfly's results new tokens and shows what it was given. If that graph is the
specification's, then so is the transform on any data: the butterfly is proven, and no control depends on
data.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.sim import Simulator

from trellium.arith.butterfly import Butterfly, Mode
from trellium.isa.profile import FLEX, MAX_LOG_N, MIN_LOG_N, PARALLEL_PROFILES, WORD_BITS, Profile
from trellium.isa.rings import RingLayout, built_in_tables, to_words
from trellium.isa.table import Instruction
from trellium.lanes.unit import Lanes
from trellium.memory.polynomials import PolynomialMemory, locate
from trellium.memory.twiddles import TwiddleMemory
from trellium.pipeline import delay
from trellium.spec.ntt import MirroredRing, Ring

from ..proof import PROVEN, Proof, Verdict
from .memories import LANE_COUNTS, with_lanes

SOURCE, SPARE, TARGET = 5, 2, 11
WIDE_MODULUS = 12289


@cache
def ring_of(q: int, n: int, paired: bool) -> Ring | None:
    roots = (zeta for zeta in range(2, q) if pow(zeta, n >> paired, q) == q - 1)
    return next((Ring(q, n, zeta) for zeta in roots), None)


def every_size() -> list[Ring]:
    """A wide ring of each size, and a narrow one of each size for which a 12-bit modulus has the root."""
    rings = []
    for n in (1 << log_n for log_n in range(MIN_LOG_N, MAX_LOG_N + 1)):
        narrow = (ring_of(q, n, True) for q in range(n + 1, 1 << WORD_BITS // 2, n))
        rings += [ring_of(WIDE_MODULUS, n, False), next(filter(None, narrow), None)]
    return [ring for ring in rings if ring]


class TokenButterfly(wiring.Component):
    """Its results name the cycle and the lane that it was asked in."""

    def __init__(self, lane: int, lanes: int, time: Signal) -> None:
        self.token = (time * lanes + lane) * 2
        super().__init__(Butterfly().signature)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        asked = delay(m, self.token[:WORD_BITS], Butterfly.LATENCY)
        m.d.comb += [self.y0.eq(asked), self.y1.eq(asked + 1)]
        return m


class Transforms(Proof):
    effort = 30

    def __init__(self, name: str, profile: Profile, rings: list[Ring]) -> None:
        super().__init__(name)
        self.profile, self.rings = profile, rings

    def prove(self, folder: Path) -> Verdict:
        m, profile = Module(), self.profile
        self.time = Signal(WORD_BITS, init=1 << MAX_LOG_N)
        m.d.sync += self.time.eq(self.time + 1)
        m.submodules.lanes = self.lanes = lanes = Lanes(profile)
        m.submodules.rows = self.rows = PolynomialMemory(profile)
        m.submodules.twiddles = self.twiddles = TwiddleMemory(profile)
        stubs = lanes.datapath.butterflies = [
            TokenButterfly(k, profile.lanes, self.time) for k in range(profile.lanes)
        ]
        ports = [*self.rows.lane_reads, *self.rows.lane_writes, self.twiddles.read]
        for mine, theirs in zip([*lanes.reads, *lanes.writes, lanes.twiddles], ports, strict=True):
            wiring.connect(m, mine, theirs)
        self.asked = Signal(3 * WORD_BITS * profile.lanes)
        m.d.comb += self.asked.eq(Cat(Cat(stub.u, stub.v, stub.w) for stub in stubs))
        self.turn, self.mode = delay(m, lanes.datapath.valid), stubs[0].control.mode
        self.slot, self.row = Signal(7), Signal(MAX_LOG_N)
        self.place = Signal(len(ports[0].address.as_value()))
        m.d.comb += self.place.eq(locate(profile, self.slot, self.row, lanes.config.last_row))

        faults: list[str] = []

        async def run(context: Any) -> None:
            for ring in self.rings:
                for mnemonic in ("ntt", "intt"):
                    if not faults and not await self._matches(context, RingLayout(ring, profile), mnemonic):
                        faults.append(f"{mnemonic} is not the specification's, for {ring}")

        simulator = Simulator(m)
        simulator.add_clock(1e-6)
        simulator.add_testbench(run)
        simulator.run()
        if not faults:
            return PROVEN
        faults.clear()
        simulator.reset()
        with simulator.write_vcd(str(trace := folder / "trace.vcd")):
            simulator.run()
        return Verdict("refuted", faults[0], str(trace))

    def _row(self, context: Any, slot: int, row: int) -> Any:
        context.set(Cat(self.slot, self.row), slot | row << len(self.slot))
        address, ram = divmod(context.get(self.place), len(self.rows.rams))
        return self.rows.rams[ram].storage.data[address]

    async def _matches(self, context: Any, layout: RingLayout, mnemonic: str) -> bool:
        lanes, config, job = self.profile.lanes, self.lanes.config, self.lanes.jobs[-1]
        context.set(config.layers, layout.ring.layers)
        context.set(config.last_row, layout.rows - 1)
        context.set(config.modulus.narrow, layout.narrow)

        def rows(words: list[int]) -> Iterator[tuple[int, int]]:
            return enumerate(
                sum(word << k * WORD_BITS for k, word in enumerate(words[start : start + lanes]))
                for start in range(0, len(words), lanes)
            )

        built_in = built_in_tables(self.profile)
        table = (built_in.places.get(layout.ring) or layout.place_tables(built_in.rows))[mnemonic]
        if layout.ring not in built_in.places:
            for row, value in rows(to_words(layout.tables()[mnemonic], layout.narrow)):
                context.set(self.twiddles.ram.storage.data[table + row], value)
        for row, value in rows(list(range(layout.words))):
            context.set(self._row(context, SOURCE, row), value)

        context.set(
            job.instruction.as_value(),
            Instruction.of(mnemonic, d=TARGET, a=SOURCE, c=SPARE, table=table, mirrored=layout.mirrored).word,
        )
        await context.tick()
        context.set(job.run, 1)
        graph, mask = {}, (1 << WORD_BITS) - 1
        mode = Mode.DIT if mnemonic == "ntt" else Mode.DIF
        patience = iter(range(4 * layout.ring.layers * (layout.rows + 16)))
        async for _, _, done, turn, asked, time, given in context.tick().sample(
            job.done, self.turn, self.asked, self.time, self.mode
        ):
            for k in range(lanes if turn and given == mode.value else 0):
                graph[tuple(asked >> (3 * k + port) * WORD_BITS & mask for port in range(3))] = (
                    time * lanes + k
                ) * 2
            if done or next(patience, None) is None:
                break
        context.set(job.run, 0)
        await context.tick().repeat(2)

        expected = _specified(layout, mnemonic, graph)
        return expected is not None and all(
            context.get(self._row(context, TARGET, r)) == x for r, x in rows(expected)
        )


def _specified(layout: RingLayout, mnemonic: str, graph: dict[Any, int]) -> list[int] | None:
    """The tokens that the specification's loop leaves, or None if it needs a butterfly that never ran."""

    def butterfly(u: Any, v: Any, w: int, q: int) -> tuple[Any, Any]:
        (word,) = to_words([w] * (1 + layout.narrow), layout.narrow)
        token = graph.get((u, v, word))
        return (None, None) if token is None else (token, token + 1)

    tokens = [index >> layout.narrow for index in range(layout.ring.n)]
    result = getattr(layout.ring, mnemonic)(tokens, butterfly)
    return None if None in result else result[:: 1 + layout.narrow]


def proofs() -> Iterator[Proof]:
    for name, profile in PARALLEL_PROFILES.items():
        yield Transforms(f"{name}-built-in-transforms", profile, list(profile.rings))
    mirrored: list[Ring] = [
        MirroredRing(ring.q, ring.n, ring.zeta) for ring in every_size() if not ring.paired
    ]
    yield Transforms("flex-transforms", FLEX, every_size())
    yield Transforms("flex-mirrored-transforms", FLEX, mirrored)
    for lanes in LANE_COUNTS:
        yield Transforms(f"transforms-{lanes}-lanes", with_lanes(lanes), every_size())

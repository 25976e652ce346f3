"""Of the whole core's netlist: where secrets can flow, and that a wipe leaves none."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from trellium.control.registers import SETTLE_CYCLES
from trellium.generator import make_core
from trellium.isa.profile import PARALLEL_PROFILES
from trellium.isa.table import Option

from ..flows import MEMORY, ONE, PUBLIC, SECRET, ZERO, Knowledge, reach
from ..netlist import Bit, Netlist, path_of
from ..proof import PROVEN, ProfileProof, Proof, Verdict

# The only ways from data into control. Within its block, each carries just what the design declassifies.
DECLASSIFIED = {
    "fetcher.port__data": "the program, which is trusted; `wishbone` proves that no other data gets there",
    "sequencer.tested_flag": "the flag that a `check` or a `branch` names",
}
IN_EACH_CHANNEL = {
    "unpacker.rejections": "which fields a rejection sampler drops",
    "unpacker.scout.accepted": "the same, found sooner",
    "packer.indexer.words__payload": "the challenge's hash",
    "packer.indexer.read__data": "the challenge, and the hints of a signature",
}
WITH_SAMPLERS = {
    "channel0.packer.placer.words__payload": "a fixed-weight sampler's draws, as scratch addresses",
    "channel0.packer.placer.read__data": "whether a drawn position was free",
}
MEMORIES = ("polynomials", "scratch", "twiddles")
# Nothing else can reach these RAMs, so their read addresses may be secret.
RESERVED = ("convolver.work.convolver.terms.", "convolver.work.convolver.factor.")


class WholeCore(ProfileProof):
    effort = 20

    def netlist(self, folder: Path) -> Netlist:
        return Netlist(make_core(self.profile), folder, "opt_expr -keepdc; opt_clean; memory_collect")

    def refuted(self, detail: str, lines: list[str], folder: Path) -> Verdict:
        (trace := folder / "counterexample.txt").write_text("\n".join(lines) + "\n")
        return Verdict("refuted", detail, str(trace))


class Timing(WholeCore):
    """No wire leads from the data that the core reads to anything that shows in its timing or its addresses,
    except through `declassified`. So two runs that agree on those agree, cycle for cycle, on every port but
    the bus's write data, and on each memory's addresses and read enables.
    """

    deep_inside = "lanes.datapath.scalar"

    def declassified(self) -> Iterable[str]:
        channels = range(self.profile.channels)
        optional = WITH_SAMPLERS if Option.SAMPLERS in self.profile.options else {}
        return [
            *DECLASSIFIED,
            *optional,
            *(f"channel{k}.{name}" for k in channels for name in IN_EACH_CHANNEL),
        ]

    def prove(self, folder: Path) -> Verdict:
        netlist = self.netlist(folder)
        cuts = [(name.rpartition(".")[0] + ".", set(netlist.bits(name))) for name in self.declassified()]

        def is_cut(cell: str, bit: Bit) -> bool:
            return any(bit in bits and path_of(cell).startswith(block) for block, bits in cuts)

        reached = reach(netlist, netlist.bits("dma__dat_r"), is_cut)
        shown = {name: port["bits"] for name, port in netlist.ports.items() if port["direction"] == "output"}
        if not reached.keys() >= {*shown.pop("dma__dat_w"), *netlist.bits(self.deep_inside)}:
            return Verdict("undecided", "secrets do not even reach the lanes and the output")
        for name, cell in netlist.cells.items():
            if cell["type"] == MEMORY:
                ports = ["RD_EN", "WR_ADDR"] + ["RD_ADDR"] * (not path_of(name).startswith(RESERVED))
                shown |= {f"{name}'s {port}": cell["connections"][port] for port in ports}
        for name, bits in shown.items():
            for bit in (bit for bit in bits if bit in reached):
                way: list[Bit] = [bit]
                while (earlier := reached[way[-1]]) is not None:
                    way.append(earlier)
                names = dict.fromkeys(name for name in map(netlist.name_of, reversed(way)) if name)
                return self.refuted(f"{name} depends on a secret", list(names), folder)
        return PROVEN


class Wipe(WholeCore):
    """After the settling time, no register and no buffer depends on what it held before, or on the bus.

    It starts where the memories' and the lifecycle's proofs leave off: the memories are clean and stay so, no
    program runs, and `age` counts. The CPU's registers and the program's queue never see data.
    """

    def prove(self, folder: Path) -> Verdict:
        netlist = self.netlist(folder)
        knowledge = Knowledge(netlist)
        own = [cell for name, cell in netlist.cells.items() if path_of(name).startswith("registers.")]
        given = {bit: PUBLIC for cell in own for bit in cell["connections"].get("Q", [])}
        levels = {
            "rst": ZERO,
            "registers.running": ZERO,
            "registers.wiping": ONE,
            "program_reset": ONE,
            "work_reset": ONE,
        }
        memories = [*MEMORIES, *["convolver"] * (Option.CONVOLVER in self.profile.options)]
        for memory in memories:
            levels |= {
                f"{memory}.sweep.clean": ONE,
                f"{memory}.sweep.used": ZERO,
                f"{memory}.sweep.address": ZERO,
            }
        given |= {bit: level for name, level in levels.items() for bit in netlist.bits(name)}
        clean = [name for name in knowledge.rows if path_of(name).startswith((*memories, "fetcher."))]

        for age in range(SETTLE_CYCLES):
            knowledge.rows |= {name: [PUBLIC] * len(knowledge.rows[name]) for name in clean}
            counted = {bit: age >> place & 1 for place, bit in enumerate(netlist.bits("registers.age"))}
            knowledge.tick(given | counted)
            if age == 0 and SECRET not in (
                knowledge.values[bit] for bit in netlist.bits("lanes.datapath.lane0.y0")
            ):
                return Verdict("undecided", "the lanes held no secret to begin with")

        bits = knowledge.secret_registers() - given.keys()
        left = [
            name
            for name, net in netlist.names.items()
            if not net["hide_name"] and bits.intersection(net["bits"])
        ]
        left += [name for name, rows in knowledge.rows.items() if SECRET in rows and name not in clean]
        if bits or left:
            return self.refuted(f"a wipe leaves {', '.join(sorted(left, key=len)[:4])}", left, folder)
        return PROVEN


def proofs() -> Iterator[Proof]:
    for name, profile in PARALLEL_PROFILES.items():
        yield Timing(f"{name}-timing", profile)
        yield Wipe(f"{name}-wipe", profile)

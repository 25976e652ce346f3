"""Times the paths through an iCE40's DSP blocks, which nextpnr takes for registers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from graphlib import TopologicalSorter
from math import inf
from typing import Any

from trellium.entropy.oscillators import RING_NAME

# The slowest figures of IceStorm's timings_up5k.txt, in nanoseconds: a 16-bit multiplication, a 32-bit
# addition, and from the clock to a register's output.
MULTIPLIER_NS, ADDER_NS, REGISTER_NS = 9.05, 5.27, 2.01
DSP_INPUT_NS = {"A": MULTIPLIER_NS + ADDER_NS, "B": MULTIPLIER_NS + ADDER_NS, "C": ADDER_NS, "D": ADDER_NS}
DSP_INPUT_BITS = 16

CLOCK = "the clock"
CLOCK_PINS = ("CLK", "CLOCK", "RCLK")
DELAY = r"\((\d+):"
WIRE = re.compile(rf"\(INTERCONNECT (\S+) (\S+) {DELAY}")
CELL = re.compile(r'\(CELLTYPE "(\w+)"\)\s+\(INSTANCE (\S+)\)(.*?)(?=\(CELLTYPE|\Z)', re.DOTALL)
PATH = re.compile(rf"\(IOPATH (\S+) (\S+) {DELAY}")
SETUP = re.compile(rf"\(SETUPHOLD \(posedge (\S+)\) \(\S+ \S+\) {DELAY}")


def _dsp_inputs(name: str, parameters: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    """Where an output comes from. Leaving out the registers after the inputs' can only overstate a delay."""
    for port, ns in DSP_INPUT_NS.items():
        if int(parameters[f"{port}_REG"], 2):
            yield CLOCK, REGISTER_NS + ns
        else:
            yield from ((f"{name}/{port}_{bit}", ns) for bit in range(DSP_INPUT_BITS))


def longest_dsp_path_ns(sdf: str, cells: Mapping[str, Any]) -> float:
    """From a register to a register, through at least one DSP block; or 0 if there is none.

    `sdf` is nextpnr's file of the routed delays, and `cells` are those of the netlist that it routed.
    """
    sdf = sdf.replace("\\", "")
    sources: dict[str, list[tuple[str, float]]] = defaultdict(list)
    setups: dict[str, float] = {}
    dsp_outputs = set()
    for source, pin, ps in WIRE.findall(sdf):
        sources[pin].append((source, int(ps) / 1e3))
    for kind, name, body in CELL.findall(sdf):
        setups |= {f"{name}/{port}": int(ps) / 1e3 for port, ps in SETUP.findall(body)}
        for start, end, ps in PATH.findall(body):
            pin = f"{name}/{end}"
            if kind == "ICESTORM_DSP":
                dsp_outputs.add(pin)
                sources[pin] += _dsp_inputs(name, cells[name.removesuffix("_DSP")]["parameters"])
            elif RING_NAME not in name:
                sources[pin].append((CLOCK if start in CLOCK_PINS else f"{name}/{start}", int(ps) / 1e3))

    def latest(pin: str, arrivals: Mapping[str, float]) -> float:
        return max((arrivals[source] + ns for source, ns in sources[pin]), default=-inf)

    by_any_path: dict[str, float] = {}
    through_dsp: dict[str, float] = {}
    graph = {pin: [source for source, _ in arcs] for pin, arcs in sources.items()}
    for pin in TopologicalSorter(graph).static_order():
        by_any_path[pin] = 0 if pin == CLOCK else latest(pin, by_any_path)
        through_dsp[pin] = by_any_path[pin] if pin in dsp_outputs else latest(pin, through_dsp)
    return max([0.0, *(through_dsp.get(pin, -inf) + ns for pin, ns in setups.items())])

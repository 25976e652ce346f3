"""The run on unknowns, against Amaranth's simulator."""

from random import Random

import pytest
import z3
from amaranth import Value
from amaranth.lib import wiring
from amaranth.sim import Simulator

from trellium.folded.keccak import ROUND_CYCLES, FoldedRound
from trellium.folded.lane import FoldedLane
from trellium.isa.profile import TINY
from trellium_formal.symbolic import (
    PUBLIC,
    SECRET,
    Formula,
    Polynomial,
    Simulation,
    Taint,
    bits_of,
    gates_of,
    number,
)

LANE_CYCLES = 12


def ports(block, flow):
    return {
        path[0]: Value.cast(port)
        for path, member, port in block.signature.flatten(block)
        if member.flow == flow
    }


def simulated(block, stimuli):
    """The outputs in each cycle."""
    inputs, outputs, seen = ports(block, wiring.In), ports(block, wiring.Out), []

    async def drive(context):
        for stimulus in stimuli:
            for name, value in stimulus.items():
                context.set(inputs[name], value)
            seen.append({name: context.get(port) for name, port in outputs.items()})
            await context.tick()

    simulator = Simulator(block)
    simulator.add_clock(1e-6)
    simulator.add_testbench(drive)
    simulator.run()
    return seen


@pytest.fixture(scope="module")
def lane(tmp_path_factory):
    return gates_of(FoldedLane(TINY), tmp_path_factory.mktemp("lane"))


def lane_stimuli(seed):
    random, inputs = Random(seed), ports(FoldedLane(TINY), wiring.In)
    return [
        {name: random.getrandbits(len(port)) for name, port in inputs.items()} for _ in range(LANE_CYCLES)
    ]


def from_zeros(netlist, kind):
    dut = Simulation(netlist, kind)
    dut.state = dict.fromkeys(dut.state, 0)
    return dut


@pytest.mark.parametrize("seed", range(3))
def test_formulas_have_the_simulators_values(lane, seed):
    stimuli, dut, values = lane_stimuli(seed), from_zeros(lane, Formula), []
    for stimulus, expected in zip(stimuli, simulated(FoldedLane(TINY), stimuli), strict=True):
        unknowns = {name: [Formula.any() for _ in lane.bits(name)] for name in ("data", "bit", "position")}
        for name, bits in unknowns.items():
            values += [(x.term, Formula.KNOWN[stimulus[name] >> k & 1]) for k, x in enumerate(bits)]
        dut.tick(**stimulus | unknowns)
        found = {name: z3.simplify(z3.substitute(Formula.join(dut[name]), *values)) for name in expected}
        assert {name: value.as_long() for name, value in found.items()} == expected


def test_what_is_not_tainted_does_not_depend_on_the_secret(lane):
    spared = 0
    for seed in range(8):
        stimuli, dut = lane_stimuli(seed)[:3], from_zeros(lane, Taint)
        runs = [from_zeros(lane, Taint) for _ in range(2)]
        secret = Random(seed).choice(["data", "narrow", "position", "absent"])
        for stimulus in stimuli:
            width = len(lane.bits(secret))
            dut.tick(
                **stimulus | {"constant": [PUBLIC] * len(lane.bits("constant")), secret: [SECRET] * width}
            )
            for run, flips in zip(runs, (0, (1 << width) - 1), strict=True):
                run.tick(**stimulus | {secret: stimulus[secret] ^ flips})
            clear = [bit for bit, value in dut.values.items() if value is not SECRET]
            assert [runs[0].values[bit] for bit in clear] == [runs[1].values[bit] for bit in clear]
            spared += sum(dut.values[bit] is PUBLIC for bit in clear)
    assert spared


def test_polynomials_and_rams_have_the_simulators_values(tmp_path):
    """A blank round and two real ones. Each addend's bit is a variable with one value in all its samples."""
    random, dut = Random(0), Simulation(gates_of(FoldedRound(), tmp_path), Polynomial)
    stimuli = [
        {"run": 1, "blank": int(index == 0), "round": index, "addend": random.getrandbits(16)}
        for index in range(3)
        for _ in range(ROUND_CYCLES)
    ]
    dut.tick(rst=1)
    dut.put(side=0)
    for stimulus, expected in zip(stimuli, simulated(FoldedRound(), stimuli), strict=True):
        addend = [
            Polynomial(frozenset([object()]), Polynomial.of(bit).samples)
            for bit in bits_of(stimulus["addend"], 16)
        ]
        dut.tick(**stimulus | {"addend": addend})
        assert (number(dut["valid"]), number(dut["done"])) == (expected["valid"], expected["done"])
        if expected["valid"]:
            samples = [Polynomial.of(bit).samples for bit in dut["word"]]
            assert samples == [Polynomial.of(bit).samples for bit in bits_of(expected["word"], 16)]


def test_a_read_that_meets_a_write_is_unknown(tmp_path):
    ram = Simulation(gates_of(FoldedRound(), tmp_path), Polynomial).rams["state"]
    ram.fill(1)
    for source, found in ((5, None), (6, 0xFFFF)):
        ports = {"WR_EN": 0xFFFF, "WR_ADDR": 5, "WR_DATA": 0xFFFF, "RD_ADDR": source, "RD_EN": 1}
        values = {}
        for port, value in ports.items():
            values |= zip(ram.ports[port], bits_of(value, len(ram.ports[port])), strict=True)
        assert number([bit for _, bit in ram.tick(values)]) == found

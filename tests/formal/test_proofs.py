import json
import shutil
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from random import Random

import pytest
from amaranth.sim import Simulator

import trellium
from trellium.arith.multiplier import ModularMultiplier
from trellium.isa.profile import FLEX, PROFILES
from trellium_formal.blocks.arithmetic import FIXED_MODULI
from trellium_formal.catalogue import all_proofs
from trellium_formal.coverage import unproven
from trellium_formal.integers import IntegerCircuit, Term
from trellium_formal.mutants import MUTANTS, Mutant
from trellium_formal.netlist import Netlist
from trellium_formal.runner import hunt
from trellium_host.cli import main


def prove(capsys, *arguments):
    status = main(["prove", "--json", *arguments])
    return status, {report["name"]: report for report in json.loads(capsys.readouterr().out)}


# Each takes a quarter of a minute or more, or is `flex`'s again at four times the width.
LONG = """fast-* *-sums *-mapper-* transforms-* flex-*transforms cutter-* joiner-* scout scalar-* sponge
flex-polynomial-memory flex-scalar-registers flex-convolver-unit flex-transfer-bounds flex-lane-results
flex-scoreboard flex-trivium folded-hint-scatter folded-ball tiny-sharing prefetcher-384 butterfly-narrow
keccak-round"""


@pytest.mark.parametrize("long", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["short", "long"])
def test_every_proof_passes(capsys, long):
    names = [name for name in all_proofs() if any(fnmatch(name, glob) for glob in LONG.split()) == long]
    status, reports = prove(capsys, *names)
    assert [report for report in reports.values() if report["status"] != "pass"] == []
    assert (status, list(reports)) == (0, names)


@pytest.mark.slow
def test_every_mutant_is_killed(capsys):
    status, reports = prove(capsys, "--mutants")
    assert [report for report in reports.values() if report["status"] != "killed"] == []
    assert (status, len(reports)) == (0, len(MUTANTS))


def test_the_mutants_fit_the_source_and_reach_every_kind_of_proof(tmp_path):
    for mutant in MUTANTS:
        (tmp_path / mutant.file).parent.mkdir(exist_ok=True)
        shutil.copy(Path(trellium.__file__).parent / f"{mutant.file}.py", tmp_path / f"{mutant.file}.py")
        mutant.plant(tmp_path)
    proofs = all_proofs()
    hunters = {type(proofs[mutant.proof]) for mutant in MUTANTS}
    # That one is about a formula alone, and has no gateware to plant a fault in.
    assert {type(proof).__name__ for proof in proofs.values() if type(proof) not in hunters} == {
        "InverseFormula"
    }
    assert len({mutant.name for mutant in MUTANTS}) == len(MUTANTS) >= 40


def test_a_failure_names_its_property_and_leaves_a_waveform():
    report = hunt(MUTANTS[0], keep=True)
    assert report.status == "killed"
    assert "a sum or a difference" in report.detail
    assert "$enddefinitions" in Path(report.trace).read_text()
    shutil.rmtree(Path(report.trace).parents[2])


def test_an_error_kills_no_mutant():
    assert (
        hunt(Mutant("typo", "adders", "arith/adder", "carries | reaches_q", "undefined")).status == "survived"
    )


def test_an_unknown_name_is_refused(capsys):
    assert main(["prove", "nothing"]) == 2
    assert "no proof named 'nothing'" in capsys.readouterr().err


def test_every_block_of_every_profile_has_its_proof():
    *shipped, other = unproven([*PROFILES.values(), replace(FLEX, moduli=(7681,), rings=())])
    assert shipped == [set()] * len(PROFILES)
    assert {"ModularMultiplier((7681,))", "Butterfly((7681,))"} <= other


@pytest.mark.parametrize("moduli", [None, FIXED_MODULI], ids=["dsp", "shifts"])
def test_the_integer_form_of_a_netlist_agrees_with_the_simulator(moduli, tmp_path):
    block, random = ModularMultiplier(moduli).estimate, Random(0)
    netlist, width = Netlist(block, tmp_path), len(block.a)

    async def compare(context):
        for _ in range(30):
            b, narrow = (
                random.choice(block.constants) if moduli else (random.getrandbits(width), random.randrange(2))
            )
            values = {"a": random.getrandbits(width), "b": b, "narrow": narrow}
            for name, value in values.items():
                context.set(getattr(block, name), value)
            await context.tick().repeat(2)
            # Loose bounds keep the divisions and remainders that a proof would have.
            terms = {name: Term.constant(value) for name, value in values.items()}
            terms["a"] = Term(values["a"], 0, (1 << width) - 1)
            inputs = {(name, ago): [(term, width)] for name, term in terms.items() for ago in range(3)}
            assert IntegerCircuit(netlist, inputs).read(netlist.bits("product")).value == context.get(
                block.product
            )

    simulator = Simulator(block)
    simulator.add_clock(1e-6)
    simulator.add_testbench(compare)
    simulator.run()

import json
from fractions import Fraction

import pytest
from amaranth.back import verilog

from trellium.entropy.claim import Claim
from trellium.entropy.oscillators import LUTS, RING_NAME, RING_STAGES, RingOscillators
from trellium_soc.synthesis import yowasp
from trellium_soc.tools import run_tool


def test_the_cut_offs_are_those_of_sp_800_90b():
    """Its table 2, for binary data."""
    claims = [Claim(Fraction(fifths, 5), alarm_bits=20) for fifths in range(1, 6)]
    assert [claim.proportion_cutoff for claim in claims] == [941, 840, 748, 664, 589]
    assert [claim.repetition_cutoff for claim in claims] == [101, 51, 35, 26, 21]


@pytest.mark.parametrize("claim", [(0, 20), (2, 20), (1, 20, 1000), (Fraction(1, 100), 20)])
def test_a_claim_that_cannot_be_tested_is_refused(claim):
    with pytest.raises(ValueError, match=r"entropy|window"):
        Claim(*claim)


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_an_unknown_family_is_refused():
    with pytest.raises(ValueError, match="choose from ecp5"):
        RingOscillators("cyclone", 50_000_000)


@pytest.mark.parametrize(
    ("family", "synthesis"),
    [
        ("ice40", "synth_ice40"),
        ("ecp5", "synth_ecp5"),
        pytest.param("xc7", "synth_xilinx -family xc7 -flatten -abc9", marks=pytest.mark.slow),
    ],
)
def test_synthesis_keeps_each_ring_of_inverters(tmp_path, family, synthesis):
    (tmp_path / "rings.v").write_text(verilog.convert(RingOscillators(family, 50_000_000)))
    script = f"read_verilog rings.v; {synthesis} -top top; write_json rings.json"
    run_tool([yowasp("yosys"), "-q", "-p", script], tmp_path)
    cells = json.loads((tmp_path / "rings.json").read_text())["modules"]["top"]["cells"]
    lut = LUTS[family]
    stages = [cell for name, cell in cells.items() if name.startswith(RING_NAME)]
    assert {int(cell["parameters"][lut.table], 2) & 0b1111 for cell in stages} == {0b0001}
    feeds = {cell["connections"][lut.inputs[0]][0]: cell["connections"][lut.output][0] for cell in stages}
    lengths = []
    while feeds:
        start, net = feeds.popitem()
        lengths.append(1)
        while net != start:
            net = feeds.pop(net)
            lengths[-1] += 1
    assert sorted(lengths) == sorted(RING_STAGES)
    assert all(length % 2 for length in lengths)

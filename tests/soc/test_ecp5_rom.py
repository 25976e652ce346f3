"""Putting the firmware into a routed ECP5 design, here one that is only the ULX3S's ROM."""

from random import Random

import pytest

from trellium_soc.builds.ecp5 import BLOCK_RAM_CONTENTS, pack
from trellium_soc.builds.product import ROM_CONTENTS, synthesise_soc
from trellium_soc.synthesis import ECP5_DEVICE, NETLIST, run_nextpnr, yowasp
from trellium_soc.tools import BuildError, run_tool

WORDS = 32768
DESIGN = f"""
module soc(input clock, input [14:0] address, output reg [31:0] word);
    reg [31:0] rom[0:{WORDS - 1}];
    initial $readmemh("{ROM_CONTENTS}", rom);
    always @(posedge clock) word <= rom[address];
endmodule
"""


def contents(seed):
    random = Random(seed)
    return b"".join(b"%08x\n" % random.getrandbits(32) for _ in range(WORDS))


def routed(folder, seed):
    (folder / "soc.v").write_text(DESIGN)
    (folder / ROM_CONTENTS).write_bytes(contents(seed))
    netlist = synthesise_soc("ecp5", folder) / NETLIST
    return run_nextpnr("ecp5", netlist, [*ECP5_DEVICE, "--textcfg", "soc.config"]).folder / "soc.config"


def block_rams(configuration):
    return sorted(block.split() for block in BLOCK_RAM_CONTENTS.findall(configuration.read_bytes()))


@pytest.mark.slow
def test_a_replaced_rom_is_as_if_synthesised(tmp_path):
    (tmp_path / "soc.bit").write_bytes(pack(routed(tmp_path, 1), contents(1), contents(2)))
    run_tool([yowasp("ecpunpack"), "soc.bit", "unpacked.config"], tmp_path)
    assert block_rams(tmp_path / "unpacked.config") == block_rams(routed(tmp_path, 2)) != []


@pytest.mark.slow
def test_a_rom_that_is_not_found_is_an_error(tmp_path):
    with pytest.raises(BuildError, match="did not find"):
        pack(routed(tmp_path, 1), contents(3), contents(2))

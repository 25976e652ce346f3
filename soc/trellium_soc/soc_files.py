"""Writes a SoC into a folder: all its Verilog, with module `soc` on top, and `layout.json`."""

import logging
import re
import shutil
from contextlib import chdir
from pathlib import Path
from random import Random

from trellium.isa.profile import Profile

from . import targets
from .boards import ICEBREAKER, ULX3S, Board
from .full_soc import FullSoC
from .verilog import MODULE

COMBINATIONAL_BLOCK = re.compile(r"^assign .*?;$|^always @\(\*\) begin$.*?^end$", re.MULTILINE | re.DOTALL)

VERILOG_MODULE = re.compile(r"^module .*?^endmodule", re.MULTILINE | re.DOTALL)
CLOCKED_TARGET = re.compile(r"(\S+) +<= ")
DECLARATION = re.compile(r"^(  reg (?:\[\d+:\d+\] )?(\S+?) ?)( = .*)?;$", re.MULTILINE)


def _with_public_registers(verilog: str) -> str:
    """So that the harness can count their flips."""

    def in_module(module: re.Match[str]) -> str:
        registers = set(CLOCKED_TARGET.findall(module[0]))
        return DECLARATION.sub(
            lambda reg: (
                f"{reg[1]} /*verilator public_flat_rd*/{reg[3] or ''};" if reg[2] in registers else reg[0]
            ),
            module[0],
        )

    return VERILOG_MODULE.sub(in_module, verilog)


def _repeatable(verilog: str) -> str:
    """LiteX's comments hold the date and earlier SoCs, and it takes combinational blocks from sets, in an
    order that depends on how many signals the process made before.

    Either would defeat the build cache.
    """
    verilog = re.sub(r"(?ms)^//.*?\n|^/\*$.*?^\*/\n", "", verilog)
    blocks = iter(sorted(COMBINATIONAL_BLOCK.findall(verilog)))
    return COMBINATIONAL_BLOCK.sub(lambda _: next(blocks), verilog)


def _gather(soc: targets.SoC, folder: Path) -> None:
    """Leaves the platform with sources that are in the folder, and named relative to it."""
    soc.finalize()
    soc.layout().write(folder / "layout.json")
    sources = [(Path(path), *kind) for path, *kind in soc.platform.sources]
    for path, *_ in sources:
        if path.parent != folder:
            shutil.copy(path, folder)
    soc.platform.sources = [(path.name, *kind) for path, *kind in sources]


def write_simulation(profile: Profile, board: Board | None, folder: Path) -> None:
    """The memories are empty, for the harness to fill."""
    logging.disable(logging.INFO)
    soc = targets.in_harness(profile, folder, board)
    _gather(soc, folder)
    fragment = soc.get_fragment()
    soc.platform.finalize(fragment)
    verilog = soc.platform.get_verilog(fragment, name="soc", regular_comb=False).main_source
    (folder / "soc.v").write_text(_repeatable(verilog))
    core = folder / f"{MODULE}.v"
    core.write_text(_with_public_registers(core.read_text()))


def write_project(profile: Profile, board: Board, folder: Path) -> None:
    """Adds the constraints, and LiteX's scripts for the board's tools.

    A ROM in block RAM holds the random words of `soc_rom.init`, so that synthesis keeps every bit of it and
    the firmware can take their place afterwards.
    """
    logging.disable(logging.INFO)
    if board == ICEBREAKER:
        soc = targets.on_icebreaker(profile, folder)
    elif board == ULX3S:
        soc = targets.on_ulx3s(profile, folder)
    else:
        soc = targets.on_arty(profile, folder)
    if isinstance(soc, FullSoC):
        random = Random(0)
        soc.rom.mem.init = [random.getrandbits(soc.rom.mem.width) for _ in range(soc.rom.mem.depth)]
    _gather(soc, folder)
    with chdir(folder):
        soc.platform.build(soc, build_dir=".", build_name="soc", run=False)
    (folder / "soc.v").write_text(_repeatable((folder / "soc.v").read_text()))
    # LiteX names the top module's file by its whole path, and the folder will move.
    for script in folder.glob("*.tcl"):
        script.write_text(script.read_text().replace(f"{folder.resolve()}/", ""))

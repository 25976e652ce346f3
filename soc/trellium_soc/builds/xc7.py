"""The Arty's Vivado project, and its bitstream if Vivado or openXC7 is there to route it."""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from trellium.isa.profile import Profile

from ..boards import Board
from ..cache import Ingredient, cached
from ..entropy import NEXTPNR_OPTIONS
from ..soc_cache import project_folder
from ..synthesis import NETLIST, xc7_usage
from ..tools import BuildError, run_tool
from .product import ROM_CONTENTS, Product, firmware_for, rom_contents, synthesise_soc

PART = "xc7a100tcsg324-1"
AVAILABLE = {"lut": 63_400, "ff": 126_800, "dsp": 240, "bram36": 135}
VIVADO_SITES = {"lut": "Slice LUTs", "ff": "Slice Registers", "dsp": "DSPs", "bram36": "Block RAM Tile"}
PROJECT_SUFFIXES = (".v", ".xdc", ".tcl")
BITSTREAM = "soc.bit"

Files = Mapping[str, bytes]


def _run_once(tool: str, files: Files, run: Callable[[Path], None], *settings: str) -> Path:
    """The folder where `run` found the files, and left its own."""

    def build(folder: Path) -> None:
        for name, contents in files.items():
            (folder / name).write_bytes(contents)
        run(folder)

    ingredients: list[Ingredient] = [*files.values(), str(shutil.which(tool)), *settings]
    return cached(tool, ingredients, build, f"Placing and routing with {tool}")


def _figure(pattern: str, report: Path) -> float:
    if found := re.search(pattern, report.read_text(errors="replace")):
        return float(found[1])
    raise BuildError(f"{report} lacks a figure that the build reports")


def _with_vivado(board: Board, files: Files) -> Product:
    command = ["vivado", "-mode", "batch", "-source", "soc.tcl"]
    folder = _run_once("vivado", files, lambda folder: run_tool(command, folder))
    timing, usage = folder / "soc_timing.rpt", folder / "soc_utilization_place.rpt"
    slack_ns = _figure(r"WNS\(ns\).*\n[-\s]+\n\s*(-?[\d.]+)", timing)
    if slack_ns >= 0 and b"All user specified timing constraints are met" not in timing.read_bytes():
        raise BuildError(f"the design misses a hold or pulse-width constraint: see {timing}")
    used = {name: _figure(rf"\| {site}\*? +\| +([\d.]+)", usage) for name, site in VIVADO_SITES.items()}
    fmax_mhz = 1e3 / (1e9 / board.clock_hz - slack_ns)
    return Product({BITSTREAM: (folder / BITSTREAM).read_bytes()}, used, AVAILABLE, BITSTREAM, fmax_mhz)


def _setting(name: str) -> Path:
    if not os.environ.get(name):
        raise BuildError(f"openXC7 needs the environment variable {name}")
    return Path(os.environ[name]).absolute()


def _with_openxc7(board: Board, files: Files) -> Product:
    chip = _setting("CHIPDB") / f"{PART.partition('-')[0]}.bin"
    database = _setting("PRJXRAY_DB_DIR") / "artix7"

    def run(folder: Path) -> None:
        synthesis = synthesise_soc("xc7", folder)
        shutil.copy(synthesis / "stat.json", folder)
        inputs: list[str | Path] = ["--chipdb", chip, "--json", synthesis / NETLIST, "--xdc", "soc.xdc"]
        options = [*NEXTPNR_OPTIONS, "--freq", f"{board.clock_hz / 1e6:g}", "--timing-allow-fail"]
        run_tool(["nextpnr-xilinx", *inputs, *options, "--fasm", "soc.fasm", "--log", "nextpnr.log"], folder)
        run_tool(["fasm2frames", "--part", PART, "--db-root", database, "soc.fasm", "soc.frames"], folder)
        part: list[str | Path] = ["--part_file", database / PART / "part.yaml", "--part_name", PART]
        run_tool(["xc7frames2bit", *part, "--frm_file", "soc.frames", "--output_file", BITSTREAM], folder)

    folder = _run_once("nextpnr-xilinx", files, run, str(chip), str(database))
    # The log gives each clock's figure after placement, and then after routing.
    log = (folder / "nextpnr.log").read_text(errors="replace")
    by_clock = dict(re.findall(r"Max frequency for clock +'(.*)': ([\d.]+) MHz", log))
    fmax_mhz = min(map(float, by_clock.values()), default=0.0)
    bitstream = (folder / BITSTREAM).read_bytes()
    return Product({BITSTREAM: bitstream}, xc7_usage(folder), AVAILABLE, BITSTREAM, fmax_mhz)


def find_router() -> Callable[[Board, Files], Product] | None:
    routers = {"vivado": _with_vivado, "nextpnr-xilinx": _with_openxc7}
    return next((router for tool, router in routers.items() if shutil.which(tool)), None)


def build(board: Board, profile: Profile) -> Product:
    project = project_folder(profile, board)
    firmware = firmware_for(profile, project)
    files = {
        file.name: file.read_bytes() for file in sorted(project.iterdir()) if file.suffix in PROJECT_SUFFIXES
    }
    files[ROM_CONTENTS] = rom_contents(firmware, profile, project)
    if router := find_router():
        product = router(board, files)
    else:
        product = Product({}, xc7_usage(synthesise_soc("xc7", project)), AVAILABLE)
    return replace(product, files={**files, "firmware.bin": firmware, **product.files})

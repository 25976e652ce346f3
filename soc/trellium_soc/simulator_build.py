"""Builds a shared library of the simulated SoC, with Verilator."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from trellium.isa.profile import Profile

from .boards import BAUD_RATE, Board
from .cache import cached
from .layout import Layout
from .soc_cache import simulation_folder
from .tools import run_tool

HARNESS = Path(__file__).with_name("harness")
LIBRARY = "simulation.so"
# Each job can take most of a gigabyte.
MAX_JOBS = 4
INCLUDED = (".h", ".vh")

VERILATOR_OPTIONS = (
    *("--cc", "--exe", "--build", "-o", LIBRARY),
    *("-O3", "--x-assign", "fast", "--x-initial", "fast", "--noassert", "--no-timing"),
    # Verilator 5.006 makes a & b & ~c & ~d of a & b & ~(c & d), where the four are bits of two vectors.
    "-fno-const-bit-op-tree",
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-COMBDLY", "--timescale", "1ns/1ps"),
    *("--output-split", "60000", "--output-split-cfuncs", "2000"),
    *("-CFLAGS", "-std=c++23 -fPIC -fvisibility=hidden", "-LDFLAGS", "-shared"),
    *("-MAKEFLAGS", "OPT_FAST=-O2 OPT_SLOW=-O0 OPT_GLOBAL=-O1"),
)


def verilate(name: str, top: str, sources: list[Path], extra_options: Sequence[str] = ()) -> Path:
    """A shared library of the Verilog and the C++ that drives it."""
    options = [*VERILATOR_OPTIONS, "--top-module", top, *extra_options]

    def build(folder: Path) -> None:
        # Verilator's makefiles fail on a path with a space in it, which the cache's or the sources' may have.
        with TemporaryDirectory(prefix="trellium-") as temporary:
            work = Path(temporary)
            for source in sources:
                shutil.copy(source, work)
            jobs = str(min(os.cpu_count() or 1, MAX_JOBS))
            names = [source.name for source in sources if source.suffix not in INCLUDED]
            run_tool(["verilator", *options, "-j", jobs, *names], work)
            shutil.copy(work / "obj_dir" / LIBRARY, folder)

    return cached(name, [*sources, *options], build, f"Compiling the {name} with Verilator") / LIBRARY


def harness_options(board: Board | None, layout: Layout) -> list[str]:
    """Chooses what harness.cpp joins to the SoC's pins."""
    macros = {"FLASH_OFFSET": layout.flash_offset}
    if board:
        macros |= {"CYCLES_PER_BIT": board.clock_hz // BAUD_RATE, "BOOT_CYCLES": board.boot_cycles}
    definitions = [f"-D{name}={value}" for name, value in macros.items() if value is not None]
    return [word for definition in definitions for word in ("-CFLAGS", definition)]


def simulator_library(profile: Profile, board: Board | None, vcd: bool = False) -> Path:
    """The library that harness.cpp describes. One that can write a VCD is slower, and is built apart."""
    soc = simulation_folder(profile, board)
    options = harness_options(board, Layout.read(soc / "layout.json")) + ["--trace"] * vcd
    return verilate("simulator", "soc", [*sorted(HARNESS.iterdir()), *sorted(soc.glob("*.v"))], options)

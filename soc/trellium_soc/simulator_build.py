"""Builds the simulated SoC: its Verilog with LiteX, and a shared library from that with Verilator."""

import os
import shutil
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from trellium.isa.profile import Profile
from trellium.isa.registers import REGION_BYTES

from .cache import cached
from .tools import run_tool
from .verilog import core_verilog

HERE = Path(__file__).parent
LIBRARY = "simulation.so"
# Each job can take most of a gigabyte.
MAX_JOBS = 4

VERILATOR_OPTIONS = (
    *("--cc", "--exe", "--build", "-o", LIBRARY),
    *("-O3", "--x-assign", "fast", "--x-initial", "fast", "--noassert", "--no-timing"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-COMBDLY", "--timescale", "1ns/1ps"),
    *("--output-split", "60000", "--output-split-cfuncs", "2000"),
    *("-CFLAGS", "-fPIC -fvisibility=hidden", "-LDFLAGS", "-shared"),
    *("-MAKEFLAGS", "OPT_FAST=-O2 OPT_SLOW=-O0 OPT_GLOBAL=-O1"),
)


def soc_folder(profile: Profile) -> Path:
    """Holds `soc.v`, `cpu.v` and `layout.json`."""

    def build(folder: Path) -> None:
        # A cached run should not pay for importing LiteX.
        from .simulated_soc import write_soc

        write_soc(profile, folder)

    sources = [HERE / "simulated_soc.py", HERE / "litex_core.py"]
    versions = [version(package) for package in ("litex", "migen", "pythondata-cpu-vexriscv")]
    return cached("soc", [*sources, *versions, repr((profile, REGION_BYTES))], build, "Generating the SoC")


def verilate(name: str, top: str, sources: list[Path], vcd: bool = False) -> Path:
    """A shared library of the Verilog and the C++ that drives it."""
    options = [*VERILATOR_OPTIONS, "--top-module", top, *(["--trace"] if vcd else [])]

    def build(folder: Path) -> None:
        # Verilator's makefiles fail on a path with a space in it, which the cache's or the sources' may have.
        with TemporaryDirectory(prefix="trellium-") as temporary:
            work = Path(temporary)
            for source in sources:
                shutil.copy(source, work)
            jobs = str(min(os.cpu_count() or 1, MAX_JOBS))
            run_tool(["verilator", *options, "-j", jobs, *(source.name for source in sources)], work)
            shutil.copy(work / "obj_dir" / LIBRARY, folder)

    return cached(name, [*sources, *options], build, f"Compiling the {name} with Verilator") / LIBRARY


def simulator_library(profile: Profile, vcd: bool = False) -> Path:
    """The library that harness.cpp describes. One that can write a VCD is slower, and is built apart."""
    core, soc = core_verilog(profile), soc_folder(profile)
    sources = [HERE / "harness.vlt", HERE / "harness.cpp", soc / "soc.v", soc / "cpu.v", core]
    return verilate("simulator", "soc", sources, vcd)

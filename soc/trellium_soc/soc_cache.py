"""The folders that soc_files.py writes, cached. A cached run does not pay for importing LiteX."""

from importlib.metadata import version
from pathlib import Path

from trellium.isa.profile import Profile

from .boards import Board
from .cache import Ingredient, cached
from .verilog import core_verilog

PACKAGES = ("amaranth", "litex", "litex-boards", "migen", "pythondata-cpu-vexriscv")


def _ingredients(profile: Profile, board: Board | None) -> list[Ingredient]:
    # The core's folder is named after all of the gateware's sources, the entropy source's among them.
    core = core_verilog(profile).parent.name
    return [*sorted(Path(__file__).parent.rglob("*.py")), *map(version, PACKAGES), core, repr(board)]


def simulation_folder(profile: Profile, board: Board | None) -> Path:
    def build(folder: Path) -> None:
        from .soc_files import write_simulation

        write_simulation(profile, board, folder)

    return cached("soc", _ingredients(profile, board), build, "Generating the SoC")


def project_folder(profile: Profile, board: Board) -> Path:
    def build(folder: Path) -> None:
        from .soc_files import write_project

        write_project(profile, board, folder)

    return cached("project", _ingredients(profile, board), build, f"Generating the {board.name} SoC")

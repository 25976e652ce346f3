"""The core as Verilog."""

from importlib.metadata import version
from pathlib import Path

import trellium
from trellium.isa.profile import Profile

from .cache import Ingredient, cached

MODULE = "trellium"
SHARED = ("profile", "registers", "rings", "rules", "table")


def core_verilog(profile: Profile) -> Path:
    """A file that holds module `trellium`, with `clk`, `rst`, and the core's ports as in `dma__adr`."""

    def build(folder: Path) -> None:
        # Importing Amaranth takes longer than all the rest of a cached run.
        from amaranth.back import verilog

        from trellium.core import Core

        (folder / f"{MODULE}.v").write_text(verilog.convert(Core(profile), name=MODULE, emit_src=False))

    # The builder and the model have no say in the gateware.
    package = Path(trellium.__file__).parent
    sources = [
        file for file in sorted(package.rglob("*.py")) if file.parent.name != "isa" or file.stem in SHARED
    ]
    ingredients: list[Ingredient] = [*sources, repr(profile), version("amaranth")]
    return cached("core", ingredients, build, f"Generating the {profile.name} core") / f"{MODULE}.v"

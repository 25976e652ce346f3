"""The core as Verilog."""

import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import trellium
from trellium.isa.profile import Profile

from .cache import Ingredient, cached

MODULE = "trellium"
SHARED = ("profile", "registers", "rings", "rules", "table")
# Amaranth gives every RAM first contents, and an iCE40's large ones cannot have any. A reset wipes them.
HUGE_RAM_CONTENTS = re.compile(r'(ram_style = "huge" \*\)\n.*;\n)  initial begin\n(?:    .*\n)*  end\n')


def module_verilog(block: Any, name: str) -> str:
    # Importing Amaranth takes longer than all the rest of a cached run.
    from amaranth.back import verilog

    return HUGE_RAM_CONTENTS.sub(r"\1", verilog.convert(block, name=name, emit_src=False))


def core_verilog(profile: Profile) -> Path:
    """A file that holds module `trellium`, with `clk`, `rst`, and the core's ports as in `dma__adr`."""

    def build(folder: Path) -> None:
        from trellium.generator import make_core

        (folder / f"{MODULE}.v").write_text(module_verilog(make_core(profile), MODULE))

    # The builder and the model have no say in the gateware.
    package = Path(trellium.__file__).parent
    sources = [
        file
        for file in sorted(package.rglob("*.py"))
        if "isa" not in file.relative_to(package).parts or file.stem in SHARED
    ]
    ingredients: list[Ingredient] = [
        *sources,
        Path(__file__),
        repr(profile),
        repr(profile.options),
        version("amaranth"),
    ]
    return cached("core", ingredients, build, f"Generating the {profile.name} core") / f"{MODULE}.v"

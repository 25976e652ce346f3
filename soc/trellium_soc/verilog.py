"""The core as Verilog."""

from importlib.metadata import version
from pathlib import Path

import trellium
from trellium.isa.profile import Profile

from .cache import cached

MODULE = "trellium"


def core_verilog(profile: Profile) -> Path:
    """A file that holds module `trellium`, with `clk`, `rst`, and the core's ports as in `dma__adr`."""

    def build(folder: Path) -> None:
        # Importing Amaranth takes longer than all the rest of a cached run.
        from amaranth.back import verilog

        from trellium.core import Core

        (folder / f"{MODULE}.v").write_text(verilog.convert(Core(profile), name=MODULE, emit_src=False))

    ingredients = [Path(trellium.__file__).parent, repr(profile), version("amaranth")]
    return cached("core", ingredients, build, f"Generating the {profile.name} core") / f"{MODULE}.v"

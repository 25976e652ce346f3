"""A block as Yosys's flat netlist, for the proofs that read its structure."""

import json
from pathlib import Path
from typing import Any

from amaranth.back import rtlil

from trellium_soc.synthesis import yowasp
from trellium_soc.tools import run_tool

# A wire's number, or "0", "1" or "x".
Bit = int | str


class Netlist:
    def __init__(self, block: Any, folder: Path, passes: str = "opt_clean") -> None:
        (folder / "design.il").write_text(rtlil.convert(block, name="top", emit_src=False))
        script = f"read_rtlil design.il; hierarchy -top top; proc -noopt -norom; flatten; {passes}"
        run_tool([yowasp("yosys"), "-q", "-p", f"{script}; write_json netlist.json"], folder)
        module = json.loads((folder / "netlist.json").read_text())["modules"]["top"]
        self.ports, self.names = module["ports"], module["netnames"]
        self.cells = {name: cell for name, cell in module["cells"].items() if cell["type"] != "$scopeinfo"}

    def bits(self, name: str) -> list[Bit]:
        return self.names[name]["bits"]

    def name_of(self, bit: Bit) -> str | None:
        """The shortest name that the design gives a wire."""
        names = (name for name, net in self.names.items() if not net["hide_name"] and bit in net["bits"])
        return min(names, key=len, default=None)


def path_of(cell: str) -> str:
    """A cell's name starts with those of the blocks that it is in."""
    return cell.removeprefix("$flatten").replace("\\", "")


def parameter(cell: dict[str, Any], name: str) -> int:
    return int(cell["parameters"][name], 2)


def outputs(cell: dict[str, Any]) -> list[str]:
    return [port for port, direction in cell["port_directions"].items() if direction == "output"]

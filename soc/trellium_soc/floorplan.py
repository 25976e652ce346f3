"""Where the lanes' DSP blocks go on an ECP5 85F.

Left to itself, nextpnr scatters them, and a block's registers end up half the chip away from it. With each
lane's side by side, the lane gathers around them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import Any

from .cache import cached

DSP_ROWS = (10, 34, 58)
# Each block has four multipliers, at these steps from its first column.
DSP_COLUMNS = (*range(4, 59, 9), *range(69, 115, 9))
MULTIPLIERS = (0, 1, 4, 5)
LANE = re.compile(r"datapath\.lane(\d+)\.|convolver\.")
# Its blocks count as one more lane's.
CONVOLVER = 99
# The order of a lane's pipeline.
STAGES = ("product", "estimate", "reducer", "multiple")


def _stage(name: str) -> tuple[int, str]:
    return next((rank for rank, stage in enumerate(STAGES) if f".{stage}" in name), len(STAGES)), name


def _sites(y: int) -> Iterator[str]:
    return (f"X{x + step}/Y{y}/MULT18_{step}" for x in DSP_COLUMNS for step in MULTIPLIERS)


def with_lanes_placed(netlist: Path) -> Path:
    def build(folder: Path) -> None:
        design = json.loads(netlist.read_bytes())
        lanes = defaultdict[int, dict[str, Any]](dict)
        for module in design["modules"].values():
            for name, cell in module["cells"].items():
                if cell["type"] == "MULT18X18D" and (lane := LANE.search(name)):
                    lanes[int(lane[1] or CONVOLVER)][name] = cell
        in_a_row = max(2, ceil(len(lanes) / len(DSP_ROWS)))
        sites = [_sites(y) for y in DSP_ROWS]
        for number, (_, cells) in enumerate(sorted(lanes.items())):
            for name in sorted(cells, key=_stage, reverse=number % 2 == 0):
                cells[name]["attributes"]["BEL"] = next(sites[number // in_a_row])
        (folder / netlist.name).write_text(json.dumps(design))

    return cached("floorplan", [netlist, Path(__file__)], build, "Placing the DSP blocks") / netlist.name

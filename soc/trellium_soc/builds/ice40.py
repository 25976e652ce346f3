"""The iCEBreaker's flash image: the bitstream, and then the firmware."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from trellium.isa.profile import Profile

from ..boards import Board
from ..entropy import NEXTPNR_OPTIONS
from ..small.memory_map import FLASH_OFFSET
from ..soc_cache import project_folder
from ..synthesis import ICE40_DEVICE, NETLIST, run_nextpnr, yowasp
from ..tools import run_tool
from .ice40_timing import longest_dsp_path_ns
from .product import Product, firmware_for, synthesise_soc

ERASED = b"\xff"


def _pack(configuration: Path) -> bytes:
    with TemporaryDirectory(prefix="trellium-") as scratch:
        shutil.copy(configuration, scratch)
        # Without -s, the FPGA would put the flash to sleep once it is configured.
        run_tool([yowasp("icepack"), "-s", configuration.name, "soc.bin"], Path(scratch))
        return Path(scratch, "soc.bin").read_bytes()


def build(board: Board, profile: Profile) -> Product:
    project = project_folder(profile, board)
    firmware = firmware_for(profile, project)
    netlist = synthesise_soc("ice40", project) / NETLIST
    options = [*ICE40_DEVICE, *NEXTPNR_OPTIONS, "--freq", f"{board.clock_hz / 1e6:g}"]
    options += ["--pcf", "soc.pcf", "--asc", "soc.asc", "--sdf", "soc.sdf"]
    routed = run_nextpnr("ice40", netlist, options, project / "soc.pcf")
    cells = json.loads(netlist.read_bytes())["modules"]["soc"]["cells"]
    dsp_path_ns = longest_dsp_path_ns((routed.folder / "soc.sdf").read_text(), cells)
    fmax_mhz = 1e3 / max(1e3 / routed.fmax_mhz, dsp_path_ns)
    name = f"{board.name}.bin"
    image = _pack(routed.folder / "soc.asc").ljust(FLASH_OFFSET, ERASED) + firmware
    files = {name: image, "firmware.bin": firmware}
    return Product(
        files, routed.used, routed.available, name, fmax_mhz, {"dsp_path_ns": round(dsp_path_ns, 1)}
    )

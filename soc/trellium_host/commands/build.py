"""Build the SoC, the core and the firmware for a board. The ULX3S's first build takes many minutes."""

import json
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from trellium.isa.profile import PROFILES, Profile
from trellium_soc.boards import ARTY, BAUD_RATE, BOARDS, ICEBREAKER, ULX3S, Board

from ..errors import DeviceError, InputError
from .terminal import print_table

if TYPE_CHECKING:
    from trellium_soc.builds.product import Product

LOADER = "openFPGALoader"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("board", type=str.lower, choices=BOARDS)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="where the files go")
    parser.add_argument("--load", action="store_true", help=f"then load the board, with {LOADER}")
    parser.set_defaults(default_profile=None)


def _shortfall(board: Board, product: Product) -> str | None:
    for name, used in product.used.items():
        if used > product.available[name]:
            return (
                f"the design does not fit: {name} is {used:,g}, and the FPGA has {product.available[name]:,}"
            )
    if product.fmax_mhz is not None and product.fmax_mhz * 1e6 < board.clock_hz:
        return f"timing is missed: {product.fmax_mhz:.2f} MHz, and the clock is {board.clock_hz / 1e6:g} MHz"
    return None


def _write(folder: Path, board: Board, profile: Profile, product: Product, usable: bool) -> None:
    for name, contents in product.files.items():
        if usable or name != product.bitstream:
            (folder / name).write_bytes(contents)
    report = {
        "board": board.name,
        "profile": profile.name,
        "bitstream": product.bitstream if usable else None,
        "clock_mhz": board.clock_hz / 1e6,
        "fmax_mhz": product.fmax_mhz and round(product.fmax_mhz, 2),
        "resources": product.used,
        "available": product.available,
        "baud_rate": BAUD_RATE,
        **product.other_figures,
    }
    (folder / "report.json").write_text(json.dumps(report, indent=2) + "\n")


def _load(board: Board, bitstream: Path) -> None:
    # An absolute path cannot pass for an option.
    if status := subprocess.call(
        [LOADER, *board.loader_options, bitstream.absolute()], stdout=sys.__stderr__
    ):
        raise DeviceError(f"{LOADER} failed with status {status}; the bitstream is {bitstream}")


def main(arguments: Namespace) -> int:
    # The other commands should not pay for importing the synthesis tools.
    from trellium_soc.builds import ecp5, ice40, xc7

    board, folder = BOARDS[arguments.board], arguments.output
    profile = arguments.profile or PROFILES[board.profiles[0]]
    if profile.name not in board.profiles:
        raise InputError(f"the {board.name} takes {' or '.join(board.profiles)}, not {profile.name}")
    if arguments.load and not shutil.which(LOADER):
        raise InputError(f"--load needs {LOADER}; on Debian or Ubuntu: apt install openfpgaloader")
    if arguments.load and board == ARTY and not xc7.find_router():
        raise InputError("--load needs a bitstream, and neither vivado nor nextpnr-xilinx is on the PATH")
    folder.mkdir(parents=True, exist_ok=True)

    product = {ICEBREAKER: ice40, ULX3S: ecp5, ARTY: xc7}[board].build(board, profile)
    shortfall = _shortfall(board, product)
    _write(folder, board, profile, product, usable=not shortfall)
    if shortfall:
        raise DeviceError(shortfall)

    rows = [(name, used, product.available[name]) for name, used in product.used.items()]
    print_table((f"{board.name}, {profile.name}", "used", "available"), rows)
    if product.bitstream:
        print(f"\nClock: {board.clock_hz / 1e6:g} MHz, of at most {product.fmax_mhz:.1f} MHz")
        print(f"Bitstream: {folder / product.bitstream}")
    else:
        print(f"\nNot routed. With Vivado, in {folder}: vivado -mode batch -source soc.tcl")
    if arguments.load:
        _load(board, folder / product.bitstream)
    return 0

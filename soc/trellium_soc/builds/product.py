"""What a build yields."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from trellium.isa.profile import Profile

from ..firmware import build_firmware
from ..layout import Layout

ROM_CONTENTS = "soc_rom.init"


@dataclass(frozen=True)
class Product:
    """`files` are for the user, by name, and `bitstream` is the name of one. With no routing, there is no
    bitstream and no `fmax_mhz`."""

    files: Mapping[str, bytes]
    used: Mapping[str, float]
    available: Mapping[str, float]
    bitstream: str | None = None
    fmax_mhz: float | None = None
    other_figures: Mapping[str, float] = field(default_factory=dict)


def design_files(project: Path) -> list[Path]:
    """What Yosys reads."""
    return [*sorted(project.glob("*.v")), *project.glob(ROM_CONTENTS)]


def firmware_for(profile: Profile, project: Path) -> bytes:
    return build_firmware(profile, Layout.read(project / "layout.json")).read_bytes()


def rom_contents(firmware: bytes, project: Path) -> bytes:
    """The whole ROM, as `$readmemh` reads it."""
    rom = firmware.ljust(len(Layout.read(project / "layout.json").memories["rom"]), b"\0")
    return b"".join(b"%08x\n" % word for (word,) in struct.iter_unpack("<I", rom))

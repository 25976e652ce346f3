"""What a build yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from trellium.isa.profile import Profile

from ..firmware import build_firmware
from ..layout import Layout
from ..synthesis import synthesise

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


def synthesise_soc(family: str, project: Path) -> Path:
    inputs = [*sorted(project.glob("*.v")), *project.glob(ROM_CONTENTS)]
    # Amaranth names an array's elements as Yosys 0.71's ABC9 names a wire's bits, which can crash it.
    return synthesise(family, "soc", inputs, first="rename -hide w:*]; ")


def firmware_for(profile: Profile, project: Path) -> bytes:
    return build_firmware(profile, Layout.read(project / "layout.json")).read_bytes()


def rom_contents(firmware: bytes, profile: Profile, project: Path) -> bytes:
    """The whole ROM, as `$readmemh` reads it."""
    rom = firmware.ljust(len(Layout.read(project / "layout.json").memories["rom"]), b"\0")
    words = (rom[start : start + profile.bus_bytes] for start in range(0, len(rom), profile.bus_bytes))
    return "".join(f"{word[::-1].hex()}\n" for word in words).encode()

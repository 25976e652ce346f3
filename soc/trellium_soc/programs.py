"""The schemes' programs, built for a profile: as C for the library, and their sizes for the host."""

import json
import os
import struct
from collections.abc import Hashable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from trellium.isa.image import Image
from trellium.isa.profile import Profile

from . import c_text
from .c_text import define, header, identifier, source
from .cache import Ingredient, cached

MAX_JOBS = 8
# The parameters that a family's C struct holds beside its programs.
C_PARAMETERS = {"sha3": ("rate", "suffix")}


@dataclass(frozen=True)
class Entry:
    """A parameter set. `number` is its place in its family, and `lengths` has its fixed buffers by name."""

    family: str
    number: int
    lengths: dict[str, int]
    parameters: dict[str, Any]
    program_bytes: int


def program_in_c(name: str, image: Image) -> list[str]:
    code = image.code
    words = [f"{word:#010x}," for (word,) in struct.iter_unpack("<I", code + bytes(-len(code) % 4))]
    extents = [f"{spec.length}{' | TRELLIUM_BUFFER_EXTENT_OUTPUT' * spec.output}" for spec in image.buffers]
    return [
        f"static const _Alignas({image.profile.bus_bytes}) uint32_t {name}_code[] = {{",
        *(f"    {' '.join(words[start : start + 8])}" for start in range(0, len(words), 8)),
        "};",
        # The driver reads this on every call, so it starts a cache line.
        f"static const _Alignas(32) trellium_program {name} = {{",
        f"    TRELLIUM_PROGRAMS_IDENTITY, {name}_code, {len(code)},",
        f"    {len(extents)}, {{{', '.join(extents)}}}}};",
    ]


def _build(name: str, operation: str, profile: Profile) -> Image:
    # A cached run should not pay for importing the builder.
    from trellium_programs import SCHEMES

    return SCHEMES[name].build(operation, profile)


def _build_all(profile: Profile) -> dict[tuple[str, str], Image]:
    """By set and operation. The first is built here, so that the search is compiled once and not by each
    worker."""
    from trellium_programs import SCHEMES

    first, *others = jobs = [(name, operation) for name in SCHEMES for operation in SCHEMES[name].operations]
    images = [_build(*first, profile)]
    with ProcessPoolExecutor(min(os.cpu_count() or 1, MAX_JOBS), get_context("fork")) as pool:
        images += pool.map(_build, *zip(*others, strict=True), repeat(profile))
    return dict(zip(jobs, images, strict=True))


def _write_programs(profile: Profile, folder: Path) -> None:
    from trellium_programs import FAMILIES

    images = _build_all(profile)
    declarations = [define("trellium_programs_identity", profile.identity)]
    declarations.append(define("trellium_programs_options", profile.options.value))
    definitions = [f"#include <trellium/{family}.h>" for family in FAMILIES]
    # Sets whose programs come out the same share them in the ROM.
    in_rom: dict[Hashable, str] = {}
    listing = {}
    for family, schemes in FAMILIES.items():
        for number, (name, scheme) in enumerate(schemes.items()):
            members = {key: getattr(scheme.parameters, key) for key in C_PARAMETERS.get(family, ())}
            lengths: dict[str, int] = {}
            for operation in scheme.operations:
                image = images[name, operation]
                content = image.code, tuple((spec.length, spec.output) for spec in image.buffers)
                if content not in in_rom:
                    in_rom[content] = identifier(name, operation)
                    definitions += program_in_c(in_rom[content], image)
                members[operation] = f"&{in_rom[content]}"
                lengths |= {spec.name: spec.length for spec in image.buffers if not spec.streamed}
            size = sum(len(images[name, operation].code) for operation in scheme.operations)
            listing[name] = asdict(Entry(family, number, lengths, asdict(scheme.parameters), size))

            symbol = identifier("trellium", name)
            variable = f"const struct trellium_{family} {symbol}"
            fields = ", ".join(f".{member} = {value}" for member, value in members.items())
            definitions.append(f"{variable} = {{{fields}}};")
            declarations += ["", f"extern {variable};"]
            declarations += [
                define(identifier(symbol, buffer, "bytes"), str(size)) for buffer, size in lengths.items()
            ]
        sets = ", ".join(f"&{identifier('trellium', name)}" for name in schemes)
        declarations.append(define(f"trellium_{family}_sets", sets))

    (folder / "trellium").mkdir()
    (folder / "trellium" / "programs.h").write_text(header("trellium/programs.h", declarations))
    (folder / "programs.c").write_text(source(definitions))
    (folder / "catalogue.json").write_text(json.dumps(listing))


def _package_folder(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent


def program_ingredients(profile: Profile) -> list[Ingredient]:
    packages = [_package_folder(name) for name in ("trellium.spec", "trellium.isa", "trellium_programs")]
    return [*packages, Path(__file__), Path(c_text.__file__), repr(profile), str(profile.identity)]


def programs_folder(profile: Profile) -> Path:
    """Holds `programs.c` and `trellium/programs.h`."""
    return cached(
        "programs",
        program_ingredients(profile),
        lambda folder: _write_programs(profile, folder),
        "Building the programs",
    )


@cache
def catalogue(profile: Profile) -> dict[str, Entry]:
    listing = json.loads((programs_folder(profile) / "catalogue.json").read_bytes())
    return {name: Entry(**entry) for name, entry in listing.items()}

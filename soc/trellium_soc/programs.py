"""The schemes' programs, built for a profile: as C for the library, and their buffers for the host."""

import json
import struct
from collections import defaultdict
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from trellium.isa.image import BufferSpec, Image
from trellium.isa.profile import Profile

from . import c_text
from .c_text import define, header, identifier, source
from .cache import cached

# By scheme, then by operation.
Catalogue = dict[str, dict[str, tuple[BufferSpec, ...]]]


def family(scheme: str) -> str:
    """ML-KEM for ML-KEM-768. A family has one C header, and one struct that lists a set's programs."""
    return scheme.rpartition("-")[0]


def _program_in_c(name: str, image: Image) -> list[str]:
    code = image.code
    words = [f"{word:#010x}," for (word,) in struct.iter_unpack("<I", code + bytes(-len(code) % 4))]
    extents = [f"{spec.length}{' | TRELLIUM_BUFFER_EXTENT_OUTPUT' * spec.output}" for spec in image.buffers]
    return [
        f"static const uint32_t {name}_code[] = {{",
        *(f"    {' '.join(words[start : start + 8])}" for start in range(0, len(words), 8)),
        "};",
        # The driver reads this on every call, so it starts a cache line.
        f"static const _Alignas(32) trellium_program {name} = {{",
        f"    TRELLIUM_PROGRAMS_IDENTITY, {name}_code, {len(code)},",
        f"    {len(extents)}, {{{', '.join(extents)}}}}};",
    ]


def _write_programs(profile: Profile, folder: Path) -> None:
    # A cached run should not pay for importing the builder.
    from trellium_programs import SCHEMES

    declarations = [define("trellium_programs_identity", profile.identity)]
    definitions = []
    families = defaultdict(list)
    listing = {}
    for name, scheme in SCHEMES.items():
        images = {operation: scheme.build(operation, profile) for operation in scheme.operations}
        listing[name] = {operation: list(map(asdict, image.buffers)) for operation, image in images.items()}
        symbol, kind = identifier("trellium", name), identifier("trellium", family(name))
        families[family(name)].append(f"&{symbol}")

        lengths = {spec.name: spec.length for image in images.values() for spec in image.buffers}
        declarations += ["", f"extern const struct {kind} {symbol};"]
        declarations += [
            define(identifier(symbol, buffer, "bytes"), str(size)) for buffer, size in lengths.items()
        ]
        for operation, image in images.items():
            definitions += _program_in_c(identifier(name, operation), image)
        members = ", ".join(f".{operation} = &{identifier(name, operation)}" for operation in images)
        definitions.append(f"const struct {kind} {symbol} = {{{members}}};")

    declarations += [
        define(identifier("trellium", name, "sets"), ", ".join(sets)) for name, sets in families.items()
    ]
    includes = [f"#include <trellium/{identifier(name)}.h>" for name in families]
    (folder / "trellium").mkdir()
    (folder / "trellium" / "programs.h").write_text(header("trellium/programs.h", declarations))
    (folder / "programs.c").write_text(source(includes + definitions))
    (folder / "catalogue.json").write_text(json.dumps(listing))


def _package_folder(name: str) -> Path:
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent


def programs_folder(profile: Profile) -> Path:
    """Holds `programs.c` and `trellium/programs.h`."""
    packages = [_package_folder(name) for name in ("trellium.spec", "trellium.isa", "trellium_programs")]
    ingredients = [*packages, Path(__file__), Path(c_text.__file__)]
    return cached(
        "programs",
        [*ingredients, repr(profile)],
        lambda folder: _write_programs(profile, folder),
        "Building the programs",
    )


def catalogue(profile: Profile) -> Catalogue:
    listing = json.loads((programs_folder(profile) / "catalogue.json").read_bytes())
    return {
        scheme: {
            operation: tuple(BufferSpec(**spec) for spec in specs) for operation, specs in operations.items()
        }
        for scheme, operations in listing.items()
    }

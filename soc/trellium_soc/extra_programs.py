"""The programs of a set that is not in every C library, built when it is asked for."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from trellium.isa.profile import Profile
from trellium.isa.registers import BUFFER_EXTENT, BUFFERS

from .c_text import define, header, identifier, source
from .cache import cached
from .programs import program_in_c, program_ingredients
from .protocol import UPLOAD


@dataclass(frozen=True)
class ExtraEntry:
    """`title` heads the set's known answers. A KEM has no `expected_attempts`."""

    title: str
    lengths: dict[str, int]
    draw_bytes: int
    expected_attempts: float | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / "entry.json").read_bytes()))


def _write(name: str, profile: Profile, folder: Path) -> None:
    from trellium_programs import EXTRA_SCHEMES

    scheme = EXTRA_SCHEMES[name]
    images = {operation: scheme.build(operation, profile) for operation in scheme.operations}
    lengths = {
        spec.name: spec.length
        for image in images.values()
        for spec in image.buffers
        if spec.name != "message"
    }
    draw_bytes = getattr(scheme.parameters, "draw_bytes", lengths["seed"] + lengths["coins"])
    entry = ExtraEntry(
        scheme.parameters.title, lengths, draw_bytes, getattr(scheme.parameters, "expected_attempts", None)
    )
    (folder / "entry.json").write_text(json.dumps(asdict(entry)))
    for operation, image in images.items():
        extents = [spec.length | BUFFER_EXTENT["output"].mask * spec.output for spec in image.buffers]
        head = UPLOAD.pack(draw_bytes, *extents, *[0] * (BUFFERS - 1 - len(extents)))
        (folder / f"{operation}.upload").write_bytes(head + image.code)

    kind, api = ("signature", "research/signature") if entry.expected_attempts else ("kem", "kem")
    research = ["research"] * scheme.is_research
    symbol, header_name = (
        identifier("trellium", *research, name),
        "/".join(["trellium", *research, f"{identifier(name)}.h"]),
    )
    variable = f"const trellium_{kind} {symbol}"
    declarations = [f"#include <trellium/{api}.h>", f"extern {variable};"]
    declarations += [
        define(identifier(symbol, buffer, "bytes"), str(size)) for buffer, size in lengths.items()
    ]
    definitions = [f"#include <{header_name}>", "#include <trellium/programs.h>"]
    for operation, image in images.items():
        definitions += program_in_c(operation, image)
    definitions.append(
        f"{variable} = {{{', '.join(f'&{operation}' for operation in images)}, {draw_bytes}}};"
    )
    (folder / "c" / header_name).parent.mkdir(parents=True)
    (folder / "c" / header_name).write_text(header(header_name, declarations))
    (folder / "c" / f"{identifier(name)}.c").write_text(source(definitions))


def extra_folder(name: str, profile: Profile) -> Path:
    """Holds the entry, each operation's program as the server takes it, and in `c` the source and its
    header."""
    ingredients = [*program_ingredients(profile), Path(__file__), name, UPLOAD.format]
    return cached("set", ingredients, lambda folder: _write(name, profile, folder), f"Building {name}")

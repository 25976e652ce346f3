"""The programs of a set that is not in every C library, built when it is asked for."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from runpy import run_path
from typing import TYPE_CHECKING, Self

from trellium.isa.image import Image
from trellium.isa.profile import Profile
from trellium.isa.registers import BUFFER_EXTENT, BUFFERS

from .c_text import define, header, identifier, source
from .cache import cached
from .programs import program_in_c, program_ingredients
from .protocol import UPLOAD

if TYPE_CHECKING:
    from trellium_programs.scheme import Scheme

# Each operation's buffers, in the order of its C function's arguments.
KEM = {"keygen": "seed pk sk", "encaps": "pk coins ct ss", "decaps": "sk ct ss"}
MASKED_DECAPS = "sk ct masks ss"
SIGNATURE = {"keygen": "seed pk sk", "sign": "sk message coins signature", "verify": "pk message signature"}


@dataclass(frozen=True)
class ExtraEntry:
    """`title` heads the set's known answers. A KEM has no `expected_attempts`, and by design its two secrets
    may differ in `wrong_bits`. `key_draws` are the ways in which a key may draw, if not `draw_bytes` at a
    time."""

    title: str
    lengths: dict[str, int]
    draw_bytes: int
    expected_attempts: float | None
    api: str
    wrong_bits: int
    key_draws: list[list[int]]

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / "entry.json").read_bytes()))


def _entry(scheme: Scheme, images: dict[str, Image]) -> ExtraEntry:
    stated = partial(getattr, scheme.parameters)
    specs = (spec for image in images.values() for spec in image.buffers if spec.name != "message")
    lengths = stated("lengths", {spec.name: spec.length for spec in specs})
    attempts = stated("expected_attempts", None)
    return ExtraEntry(
        scheme.parameters.title,
        lengths,
        stated("draw_bytes", lengths["seed"] + lengths["coins"]),
        attempts,
        stated("api", "research/signature" if attempts else "kem"),
        stated("wrong_bits", 0),
        stated("key_draws", []),
    )


def _write(name: str, scheme: Scheme, images: dict[str, Image], folder: Path) -> None:
    entry = _entry(scheme, images)
    lengths, draw_bytes, api = entry.lengths, entry.draw_bytes, entry.api
    (folder / "entry.json").write_text(json.dumps(asdict(entry)))
    for operation, image in images.items():
        extents = [spec.length | BUFFER_EXTENT["output"].mask * spec.output for spec in image.buffers]
        head = UPLOAD.pack(draw_bytes, *extents, *[0] * (BUFFERS - 1 - len(extents)))
        (folder / f"{operation}.upload").write_bytes(head + image.code)

    kind = api.rpartition("/")[2]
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
    members = [f"&{operation}" for operation in images] + [str(draw_bytes)] * (not entry.key_draws)
    definitions.append(f"{variable} = {{{', '.join(members)}}};")
    (folder / "c" / header_name).parent.mkdir(parents=True)
    (folder / "c" / header_name).write_text(header(header_name, declarations))
    (folder / "c" / f"{identifier(name)}.c").write_text(source(definitions))


def is_file(name: str) -> bool:
    return name.lower().endswith(".py")


def _own_scheme(path: Path, profile: Profile) -> tuple[Scheme, dict[str, Image]]:
    from trellium.isa.table import ProgramError
    from trellium_programs.scheme import Scheme

    names = run_path(str(path))
    if not {"PARAMETERS", "SOURCES"} <= names.keys():
        raise ProgramError("a scheme's file defines PARAMETERS and SOURCES")
    scheme = Scheme(names["PARAMETERS"], names["SOURCES"])
    wanted = SIGNATURE if hasattr(scheme.parameters, "expected_attempts") else KEM
    if scheme.operations != tuple(wanted):
        raise ProgramError(f"SOURCES must be {', '.join(wanted)}; only a signature has `expected_attempts`")
    images, lengths = scheme.build_all(profile), dict[str, int]()
    for operation, image in images.items():
        declared = " ".join(spec.name for spec in image.buffers)
        if declared != wanted[operation] and (operation, declared) != ("decaps", MASKED_DECAPS):
            raise ProgramError(f"{operation} must declare these buffers, in turn: {wanted[operation]}")
        for spec in image.buffers:
            if lengths.setdefault(spec.name, spec.length) != spec.length:
                raise ProgramError(
                    f"{spec.name} has {lengths[spec.name]} bytes, but in {operation} {spec.length}"
                )
    return scheme, images


def extra_folder(name: str, profile: Profile) -> Path:
    """Holds the entry, each operation's program as the server takes it, and in `c` the source and its
    header. `name` is a shipped set's, or the path of a user's scheme."""
    ingredients = [*program_ingredients(profile), Path(__file__), UPLOAD.format]
    if is_file(name):
        # It may import anything, so only what it builds tells whether it has changed.
        stem, (scheme, images) = Path(name).stem, _own_scheme(Path(name), profile)
        built = [f"{image.code.hex()} {image.buffers}" for image in images.values()]
        facts = _entry(scheme, images)
        write = partial(_write, stem, scheme, images)
        return cached("set", [*ingredients, stem, *built, repr(facts)], write, f"Storing {stem}")

    def build(folder: Path) -> None:
        from trellium_programs import EXTRA_SCHEMES

        _write(name, EXTRA_SCHEMES[name], EXTRA_SCHEMES[name].build_all(profile), folder)

    return cached("set", [*ingredients, name], build, f"Building {name}")

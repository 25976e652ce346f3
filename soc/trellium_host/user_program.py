"""Builds a user's program from its file, in Python or in Sapphire's notation."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from trellium.isa.builder import Program
from trellium.isa.image import Image
from trellium.isa.notation.syntax import NotationError
from trellium.isa.notation.translator import translate
from trellium.isa.profile import Profile
from trellium.isa.table import ProgramError

from .errors import InputError, blaming
from .files import read_file

MAX_SOURCE_BYTES = 1 << 20

# The lines that show an output, from its name and its bytes.
Describe = Callable[[str, bytes], Iterable[str]]


def build_user_program(path: Path, profile: Profile) -> tuple[Image, Describe]:
    """Any error in the file becomes one line that says where."""
    source = read_file(path, MAX_SOURCE_BYTES)
    if path.suffix.lower() == ".py":
        return _from_python(path, source, profile), lambda name, data: [f"{name}: {data.hex()}"]
    try:
        state = translate(builder := Program(profile), source.decode("utf-8-sig", errors="replace"))
        return builder.build(), state.describe
    except ProgramError as error:
        where = f"{path}, line {error.line}" if isinstance(error, NotationError) else path
        raise InputError(f"{where}: {error}") from error


def _from_python(path: Path, source: bytes, profile: Profile) -> Image:
    """Runs the file, which defines `program(p)`."""
    namespace: dict[str, Any] = {"__name__": "user_program", "__file__": str(path)}
    with blaming(path):
        exec(compile(source, str(path), "exec"), namespace)
        if not callable(namespace.get("program")):
            raise ProgramError("it defines no function `program(p)`")
        builder = Program(profile)
        namespace["program"](builder)
        return builder.build()

"""Builds a user's program from its Python file."""

import traceback
from pathlib import Path
from typing import Any

from trellium.isa.builder import Program
from trellium.isa.image import Image
from trellium.isa.profile import Profile
from trellium.isa.table import ProgramError

from .errors import InputError
from .files import read_file

MAX_SOURCE_BYTES = 1 << 20


def build_user_program(path: Path, profile: Profile) -> Image:
    """Runs the file, which defines `program(p)`. Any error in it becomes one line that says where."""
    source = read_file(path, MAX_SOURCE_BYTES)
    namespace: dict[str, Any] = {"__name__": "user_program", "__file__": str(path)}
    try:
        exec(compile(source, str(path), "exec"), namespace)
        if not callable(namespace.get("program")):
            raise ProgramError("it defines no function `program(p)`")
        builder = Program(profile)
        namespace["program"](builder)
        return builder.build()
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        kind = "" if isinstance(error, ProgramError) else f"{type(error).__name__}: "
        raise InputError(f"{where}: {kind}{error}") from error

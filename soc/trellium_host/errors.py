"""The failures that the command line reports in one line."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trellium.isa.table import ProgramError


class InputError(Exception):
    """Bad input or usage: exit status 2."""


class DeviceError(Exception):
    """The device failed, or gave a wrong answer, or a signature is invalid: exit status 1."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Any error in a user's Python file becomes one line that says where."""
    try:
        yield
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        kind = "" if isinstance(error, ProgramError) else f"{type(error).__name__}: "
        raise InputError(f"{where}: {kind}{error}") from error

"""Reading and writing the user's files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from .errors import InputError


def read_at_most(stream: IO[bytes], limit: int, name: Path) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name} holds more than {limit:,} bytes")
    return data


def read_file(path: Path, limit: int) -> bytes:
    with path.open("rb") as stream:
        return read_at_most(stream, limit, path)


def refuse_overwriting(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} would overwrite another of the command's files")
        taken.add(path.resolve())


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """A file to write, which becomes `path` only if the block succeeds. A bad path fails before the block."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(
            f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}"
        )
    if path.exists() and not path.is_file():
        # A pipe or a device is written, never replaced.
        yield path
        return
    target = path.resolve()
    with TemporaryDirectory(dir=target.parent, prefix=".trellium-") as folder:
        partial = Path(folder) / target.name
        partial.touch(0o600 if private else 0o666)
        yield partial
        os.replace(partial, target)

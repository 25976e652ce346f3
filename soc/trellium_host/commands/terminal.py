"""What the commands share: argument types, tables and progress."""

import os
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from rich import box
from rich.console import Console
from rich.progress import track, wrap_file
from rich.table import Table


def count_up_to(limit: int, least: int = 1) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not least <= int(text) <= limit:
            raise ArgumentTypeError(f"must be from {least} to {limit:,}")
        return int(text)

    return count


def hexadecimal(text: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except ValueError as error:
        # Argparse's own message would repeat the value, which may be a secret.
        raise ArgumentTypeError("is not hexadecimal") from error


def text_up_to(limit: int) -> Callable[[str], bytes]:
    def text(argument: str) -> bytes:
        if len(data := os.fsencode(argument)) > limit:
            raise ArgumentTypeError(f"has {len(data):,} bytes, and the limit is {limit:,}")
        return data

    return text


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    """Numbers are rounded and set to the right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading, cell in zip(headings, rows[0], strict=True):
        table.add_column(heading, justify="left" if isinstance(cell, str) else "right")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, str) else f"{cell:,.0f}" for cell in row))
    Console(markup=False, highlight=False, width=120).print(table)


def _progress_options() -> dict[str, Any]:
    console = Console(stderr=True)
    return {"console": console, "transient": True, "disable": not console.is_terminal}


def with_progress[Item](items: Sequence[Item], doing: str) -> Iterable[Item]:
    return track(items, doing, **_progress_options())


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """A file of any size, or a pipe, with progress shown as it is read."""
    with path.open("rb") as stream, wrap_file(stream, path.stat().st_size, **_progress_options()) as watched:
        yield watched

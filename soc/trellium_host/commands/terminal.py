"""What the commands share: argument types, tables and progress."""

from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

Item = TypeVar("Item")


def count_up_to(limit: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not 1 <= int(text) <= limit:
            raise ArgumentTypeError(f"must be from 1 to {limit:,}")
        return int(text)

    return count


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    """Numbers are rounded and set to the right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading, cell in zip(headings, rows[0], strict=True):
        table.add_column(heading, justify="left" if isinstance(cell, str) else "right")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, str) else f"{cell:,.0f}" for cell in row))
    Console(markup=False, highlight=False, width=120).print(table)


def with_progress(items: Sequence[Item], doing: str) -> Iterable[Item]:
    console = Console(stderr=True)
    return track(items, doing, console=console, transient=True, disable=not console.is_terminal)

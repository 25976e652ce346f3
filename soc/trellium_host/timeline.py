"""A picture of which unit was busy when."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from trellium.isa.image import Image

UNNAMED = "busy"
# Start and length, in cycles.
Run = tuple[int, int]


def busy_runs(activity: Sequence[int], bit: int) -> list[Run]:
    runs, cycle = [], 0
    for busy, cycles in groupby(word >> bit & 1 for word in activity):
        length = len(list(cycles))
        if busy:
            runs.append((cycle, length))
        cycle += length
    return runs


def _runs_by_mnemonic(image: Image, row: int, runs: list[Run]) -> dict[str, list[Run]]:
    """A queue's runs match its instructions in order, unless the program jumped or stopped early."""
    mnemonics = [i.mnemonic for i in image.instructions if i.runner in image.profile.runners[row : row + 1]]
    if len(mnemonics) != len(runs):
        return {UNNAMED: runs}
    named = defaultdict(list)
    for mnemonic, run in zip(mnemonics, runs, strict=True):
        named[mnemonic].append(run)
    return named


def draw_timeline(image: Image, activity: Sequence[int], core_cycles: int, title: str, path: Path) -> None:
    """Writes an SVG. `activity` has the core's port for each cycle; time starts where it is first set."""
    busy = [cycle for cycle, word in enumerate(activity) if word] or [0]
    activity = activity[busy[0] : busy[-1] + 1]
    names = image.profile.activities
    palette = [
        colour for name in ("tab20", "tab20b") for colour in map(matplotlib.colormaps[name], range(20))
    ]
    colours = {UNNAMED: (0.3, 0.3, 0.3, 1.0)}
    legend = {}

    figure = Figure(figsize=(16, 2 + 0.4 * len(names)), layout="constrained")
    axes = figure.subplots()
    labels = []
    for row, name in enumerate(names):
        runs = busy_runs(activity, row)
        labels.append(f"{name}: {sum(length for _, length in runs):,}")
        for mnemonic, its_runs in _runs_by_mnemonic(image, row, runs).items():
            colour = colours.setdefault(mnemonic, palette[(len(colours) - 1) % len(palette)])
            legend[mnemonic] = axes.broken_barh(
                its_runs, (row - 0.4, 0.8), facecolors=colour, edgecolor="white", linewidth=0.3
            )
    axes.axvline(core_cycles, color="black", linestyle="--", linewidth=0.8)
    axes.set_yticks(range(len(names)), labels)
    axes.set(xlabel="cycle", ylabel="unit: busy cycles", xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
    axes.set_title(f"{title}: {core_cycles:,} core cycles", parse_math=False)
    figure.legend(list(legend.values()), list(legend), loc="outside lower center", ncols=10, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "trellium"}):
        figure.savefig(path, format="svg", metadata={"Date": None})

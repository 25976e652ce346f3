"""Running the programs that a build needs."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

SHOWN_LINES = 30


class BuildError(Exception):
    """A tool is missing, or failed."""


def run_tool(
    command: Sequence[str | Path], folder: Path, environment: Mapping[str, str] | None = None
) -> None:
    """Runs a command quietly in `folder`. If it fails, the error holds the end of its output."""
    if not shutil.which(command[0]):
        raise BuildError(
            f"{command[0]} is not installed; on Debian or Ubuntu: apt install verilator g++ make"
        )
    done = subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise BuildError(
            "\n".join([f"a build step failed in {folder}:", *done.stdout.splitlines()[-SHOWN_LINES:]])
        )

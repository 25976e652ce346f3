"""Runs proofs and mutants side by side. Nothing is cached: each run checks everything again."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import trellium
from trellium_soc.cache import cache_root
from trellium_soc.synthesis import yowasp
from trellium_soc.tools import run_tool

from .mutants import Mutant
from .proof import Proof, Verdict
from .worker import VERDICT


@dataclass(frozen=True)
class Report:
    """`status` is `pass` or `fail` for a proof, and `killed` or `survived` for a mutant."""

    name: str
    status: str
    seconds: float
    detail: str
    trace: str | None

    @property
    def is_good(self) -> bool:
        return self.status in ("pass", "killed")


def _new_folder(name: str) -> Path:
    (parent := cache_root() / "proofs").mkdir(parents=True, exist_ok=True)
    return Path(mkdtemp(prefix=f"{name}-", dir=parent))


def _work(action: str, proof: str, folder: Path) -> tuple[Verdict, float]:
    """The worker finds a `trellium` package in its folder before the installed one."""
    started = time.monotonic()
    command = [sys.executable, "-m", f"{__package__}.worker", action, proof, str(folder)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        (log := folder / "error.log").write_text(done.stderr)
        verdict = Verdict("undecided", f"the proof could not be run: see {log}")
    else:
        verdict = Verdict(**json.loads((folder / VERDICT).read_text()))
    return verdict, round(time.monotonic() - started, 1)


def check(proof: Proof) -> Report:
    """A proof that fails leaves its files."""
    verdict, seconds = _work("prove", proof.name, folder := _new_folder(proof.name))
    if verdict.outcome != "proven":
        return Report(proof.name, "fail", seconds, verdict.detail, verdict.trace)
    shutil.rmtree(folder)
    return Report(proof.name, "pass", seconds, "", None)


def hunt(mutant: Mutant, keep: bool = False) -> Report:
    """Only a counterexample kills a mutant: not a failed induction, an error or a time-out."""
    package = (folder := _new_folder(mutant.name)) / "trellium"
    shutil.copytree(Path(trellium.__file__).parent, package)
    mutant.plant(package)
    verdict, seconds = _work("refute", mutant.proof, folder)
    if verdict.outcome != "refuted":
        return Report(mutant.name, "survived", seconds, verdict.detail, verdict.trace)
    if not keep:
        shutil.rmtree(folder)
    return Report(
        mutant.name, "killed", seconds, f"{mutant.proof}: {verdict.detail}", verdict.trace if keep else None
    )


def side_by_side[Task](action: Callable[[Task], Report], tasks: Iterable[Task]) -> Iterator[Report]:
    """The reports as they come, from as many tasks at once as there are processors."""
    # A YoWASP tool compiles itself when first called, and says so in the middle of a solver's answers.
    for tool, option in (("yosys", "-V"), ("boolector", "--version")):
        run_tool([yowasp(tool), option], Path.cwd())
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for future in as_completed([pool.submit(action, task) for task in tasks]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)

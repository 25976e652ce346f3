"""Checks one proof in a process of its own, so that a mutant's gateware can stand in for the real one."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from .catalogue import all_proofs

VERDICT = "verdict.json"


def main(action: str, name: str, folder: str) -> None:
    proof = all_proofs()[name]
    verdict = proof.refute(Path(folder)) if action == "refute" else proof.prove(Path(folder))
    (Path(folder) / VERDICT).write_text(json.dumps(asdict(verdict)))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Prove the gateware equal to its specification, or check that the proofs catch planted faults."""

import json
import sys
from argparse import ArgumentParser, Namespace
from fnmatch import fnmatchcase

from ..errors import InputError
from .terminal import print_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="proofs or mutants, with * for any text (default: all)"
    )
    parser.add_argument(
        "--mutants", action="store_true", help="plant each fault, and look for its counterexample"
    )
    parser.add_argument("--list", action="store_true", help="only print the names")
    parser.add_argument("--json", action="store_true", help="print JSON")


def _chosen(known: list[str], patterns: list[str], what: str) -> list[str]:
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise InputError(f"there is no {what} named {pattern!r}; `--list` shows them")
    return [name for name in known if any(fnmatchcase(name, pattern) for pattern in patterns or ["*"])]


def main(arguments: Namespace) -> int:
    # The other commands should not pay for importing the solvers.
    from trellium_formal.catalogue import all_proofs
    from trellium_formal.mutants import MUTANTS
    from trellium_formal.runner import check, hunt, side_by_side

    proofs, mutants = all_proofs(), {mutant.name: mutant for mutant in MUTANTS}
    names = _chosen(
        list(mutants if arguments.mutants else proofs),
        arguments.names,
        "mutant" if arguments.mutants else "proof",
    )
    if arguments.list:
        print("\n".join(names))
        return 0
    if arguments.mutants:
        running = side_by_side(hunt, [mutants[name] for name in names])
    else:
        running = side_by_side(
            check, sorted((proofs[name] for name in names), key=lambda proof: -proof.effort)
        )

    reports = []
    for report in running:
        reports.append(report)
        print(f"[{len(reports)}/{len(names)}] {report.name}: {report.status}", file=sys.stderr, flush=True)
    reports.sort(key=lambda report: names.index(report.name))
    if arguments.json:
        print(json.dumps([vars(report) for report in reports], indent=2))
    else:
        print_table(
            ("name", "status", "seconds"),
            [(report.name, report.status, report.seconds) for report in reports],
        )
        for report in (report for report in reports if not report.is_good):
            print(f"\n{report.name}: {report.detail}" + (f"\n  {report.trace}" if report.trace else ""))
    return 0 if all(report.is_good for report in reports) else 1

"""Measure each operation's cycles, and compare them with other implementations'."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from random import Random

from trellium_soc.programs import catalogue

from ..benchmark import Measurement, measure
from ..device import open_device
from ..ml_kem import MlKem
from ..peers import PEERS
from .terminal import count_up_to, print_table, with_progress

MAX_RUNS = 10_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheme", action="append", help="such as ML-KEM-768; may be repeated (default: all)"
    )
    parser.add_argument(
        "--runs",
        type=count_up_to(MAX_RUNS),
        default=10,
        metavar="N",
        help="runs to average (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="repeats the inputs of the _derand forms")
    parser.add_argument("--json", action="store_true", help="print JSON")


def _print_scheme(measurements: list[Measurement]) -> None:
    scheme = measurements[0].scheme
    peers = [peer for peer in PEERS if scheme in peer.cycles]
    rows = [
        (each.operation, each.core_cycles, each.call_cycles, each.plain_call_cycles, *theirs)
        for each, *theirs in zip(measurements, *(peer.cycles[scheme] for peer in peers), strict=True)
    ]
    print_table((scheme, "core cycles", "call cycles", "plain call", *(peer.name for peer in peers)), rows)
    print("ratio to", ", ".join(f"{peer.name} {peer.ratio(measurements):.3g}" for peer in peers), end="\n\n")


def main(arguments: Namespace) -> int:
    schemes = [MlKem(name, arguments.profile) for name in arguments.scheme or catalogue(arguments.profile)]
    with open_device(arguments.profile) as device:
        measured = [
            measure(device, kem, arguments.runs, Random(arguments.seed))
            for kem in with_progress(schemes, "Measuring")
        ]
    if arguments.json:
        print(json.dumps([asdict(each) for measurements in measured for each in measurements], indent=2))
        return 0
    for measurements in measured:
        _print_scheme(measurements)
    print(f"Means of {arguments.runs} back-to-back runs on {arguments.profile.name}.", end=" ")
    print("A ratio is the geometric mean of our cycles over theirs.")
    for peer in PEERS:
        print(f"{peer.name} ({peer.counts} cycles): {peer.source}")
    return 0

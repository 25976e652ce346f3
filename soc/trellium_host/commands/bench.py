"""Measure each operation's cycles, and compare them with other implementations'."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from itertools import chain
from random import Random

from trellium.isa.profile import FLEX
from trellium_soc.programs import catalogue

from ..benchmark import HashMeasurement, Measurement, measure, measure_hash
from ..errors import InputError
from ..families import Signature, find_scheme, matching_names
from ..peers import PEERS
from ..sha3 import Sha3
from .target import open_target
from .terminal import count_up_to, print_table, with_progress

MAX_RUNS = 10_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scheme",
        action="append",
        help="such as ML-KEM-768 or 'newhope*'; may be repeated (default: the standards)",
    )
    parser.add_argument(
        "--runs",
        type=count_up_to(MAX_RUNS),
        default=10,
        metavar="N",
        help="runs to average (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="repeats the inputs")
    parser.add_argument(
        "--kernels", action="store_true", help="compare a permutation and a transform with plain C"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def _print_scheme(measurements: list[Measurement]) -> None:
    scheme = measurements[0].scheme
    peers = [peer for peer in PEERS if scheme in peer.cycles]
    rows = [
        (
            each.operation,
            each.core_cycles or "-",
            each.call_cycles,
            each.plain_call_cycles,
            *(x or "-" for x in theirs),
        )
        for each, *theirs in zip(measurements, *(peer.cycles[scheme] for peer in peers), strict=True)
    ]
    print_table((scheme, "core cycles", "call cycles", "plain call", *(peer.name for peer in peers)), rows)
    if peers:
        print("ratio to", ", ".join(f"{peer.name} {peer.ratio(measurements):.3g}" for peer in peers))
    print()


def _print_hashes(measurements: list[HashMeasurement]) -> None:
    rows: list[list[str | float]] = []
    for each in measurements:
        ours, limit = each.cycles_per_byte, each.limit_cycles_per_byte
        rows.append([each.scheme, each.call_cycles, f"{ours:.3f}", f"{limit:.3f}", f"{ours / limit:.3f}"])
    print_table(
        (f"{measurements[0].message_bytes:,} bytes", "call cycles", "cycles a byte", "limit", "ratio"), rows
    )
    print("The limit is the larger of the bus's and that of a permutation at a round a cycle.\n")


def _compare_kernels(arguments: Namespace) -> int:
    from ..kernels import measure_kernels

    if arguments.port or arguments.scheme or arguments.profile != FLEX:
        raise InputError(f"--kernels runs on the simulated {FLEX.name} SoC, and takes no --port or --scheme")
    kernels = measure_kernels(Random(arguments.seed))
    if arguments.json:
        print(json.dumps([asdict(each) for each in kernels], indent=2))
        return 0
    rows = [
        (each.kernel, each.cpu_cycles, each.core_cycles, each.cpu_cycles / each.core_cycles)
        for each in kernels
    ]
    print_table(("", "plain C", "core", "times faster"), rows)
    print("\nCycles of the same SoC. The core's are what one more adds, when each waits for the one before.")
    return 0


def main(arguments: Namespace) -> int:
    profile, runs = arguments.profile, arguments.runs
    if arguments.kernels:
        return _compare_kernels(arguments)
    # A cSHAKE runs the same instructions as its SHAKE.
    names = [name for pattern in arguments.scheme or () for name in matching_names(pattern, profile)]
    names = names or [name for name in catalogue(profile) if not name.startswith("cSHAKE")]
    schemes = [find_scheme(name, profile) for name in names]
    keyed, hashes = [], []
    with open_target(arguments) as device:
        for scheme in with_progress(schemes, "Measuring"):
            if isinstance(scheme, Sha3):
                hashes.append(measure_hash(device, scheme, runs, Random(arguments.seed)))
            else:
                keyed.append(measure(device, scheme, runs, Random(arguments.seed)))
    if arguments.json:
        print(json.dumps([asdict(each) for each in chain(*keyed, hashes)], indent=2))
        return 0
    for measurements in keyed:
        _print_scheme(measurements)
    if hashes:
        _print_hashes(hashes)
    print(f"Means of {runs} back-to-back runs on {profile.name}.")
    if any(isinstance(scheme, Signature) for scheme in schemes):
        print("Signing is a signature with no failed attempt, plus a failed attempt for each one expected.")
    if keyed:
        print("A ratio to a peer is the geometric mean of our cycles over theirs.")
    for peer in PEERS:
        if any(scheme.name in peer.cycles for scheme in schemes):
            print(f"{peer.name} ({peer.counts} cycles): {peer.source}")
    return 0

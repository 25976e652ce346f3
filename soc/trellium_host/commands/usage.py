"""Show how busy each unit is in a scheme's operations, and the scheme's code, program and stack sizes."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from random import Random

from ..errors import InputError
from ..families import find_keyed_scheme
from ..files import replacing
from .terminal import print_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scheme", help="such as ML-KEM-768")
    parser.add_argument("--seed", type=int, metavar="N", help="repeats the inputs")
    parser.add_argument("--timeline", nargs=2, metavar=("OPERATION", "F.svg"), help="draw one operation's")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(arguments: Namespace) -> int:
    from ..usage import measure_usage

    profile, scheme = arguments.profile, find_keyed_scheme(arguments.scheme, arguments.profile)
    usage = measure_usage(profile, scheme, Random(arguments.seed))
    if arguments.timeline:
        from trellium_programs import SCHEMES

        from ..timeline import draw_timeline

        operation, file = arguments.timeline
        if not (recording := usage.recordings.get(operation)):
            raise InputError(f"unknown operation {operation!r}; choose from {', '.join(usage.recordings)}")
        image, title = (
            SCHEMES[scheme.name].build(operation, profile),
            f"{scheme.name} {operation} on {profile.name}",
        )
        with replacing(Path(file)) as path:
            draw_timeline(image, recording.activity, recording.core_cycles, title, path)

    shares = {operation: recording.shares(profile) for operation, recording in usage.recordings.items()}
    if arguments.json:
        print(json.dumps({"busy": shares, "bytes": usage.sizes}, indent=2))
        return 0
    rows: list[tuple[str | float, ...]] = [
        (unit, *(100 * each[unit] for each in shares.values())) for unit in shares["keygen"]
    ]
    print_table(("% of core cycles", *shares), rows)
    print("\nBytes:", ", ".join(f"{name} {size:,}" for name, size in usage.sizes.items()))
    return 0

"""Print the .rsp file of NIST's generator of known-answer tests."""

from argparse import ArgumentParser, Namespace

from ..families import find_keyed_scheme
from ..kat import cases
from .target import open_target
from .terminal import count_up_to

MAX_COUNT = 1000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scheme", metavar="SCHEME", help="such as ML-KEM-768 or ML-DSA-65")
    parser.add_argument(
        "--count", type=count_up_to(MAX_COUNT), default=100, metavar="N", help="cases (default: %(default)s)"
    )


def main(arguments: Namespace) -> int:
    scheme = find_keyed_scheme(arguments.scheme, arguments.profile)
    with open_target(arguments) as device:
        print(f"# {scheme.name}\n")
        for case in cases(device, scheme, arguments.count):
            print(case, flush=True)
    return 0

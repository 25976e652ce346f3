"""Print the .rsp file of NIST's generator of known-answer tests."""

from argparse import ArgumentParser, Namespace

from ..errors import InputError
from ..families import find_scheme
from ..kat import cases
from ..sha3 import Sha3
from .target import open_target
from .terminal import count_up_to

MAX_COUNT = 1000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scheme", metavar="SCHEME", help="such as ML-KEM-768 or frodokem-640-shake, or your own .py file"
    )
    parser.add_argument(
        "--count", type=count_up_to(MAX_COUNT), default=100, metavar="N", help="cases (default: %(default)s)"
    )


def main(arguments: Namespace) -> int:
    scheme = find_scheme(arguments.scheme, arguments.profile)
    if isinstance(scheme, Sha3):
        raise InputError(f"{scheme.name} is a hash, and NIST's generator has no file for one")
    with open_target(arguments) as device:
        print(f"# {scheme.title}\n")
        for case in cases(device, scheme, arguments.count):
            print(case, flush=True)
    return 0

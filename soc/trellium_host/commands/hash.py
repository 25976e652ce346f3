"""Print a file's SHA-3, SHAKE or cSHAKE in hexadecimal."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..sha3 import Sha3, hash_stream
from .target import open_target
from .terminal import count_up_to, reading, text_up_to

MAX_LENGTH = 1 << 30
MAX_TEXT_BYTES = 64 << 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scheme", metavar="ALG", help="such as SHA3-256, SHAKE128 or cSHAKE256")
    parser.add_argument("file", type=Path, metavar="FILE", help="a file of any size")
    parser.add_argument(
        "--length",
        type=count_up_to(MAX_LENGTH),
        metavar="N",
        help="bytes of a SHAKE's output (default: 32 for SHAKE128, 64 for SHAKE256)",
    )
    for option, meaning in (("--function-name", "cSHAKE's N"), ("--customisation", "cSHAKE's S")):
        parser.add_argument(
            option, type=text_up_to(MAX_TEXT_BYTES), default=b"", metavar="TEXT", help=meaning
        )


def main(arguments: Namespace) -> int:
    function = Sha3(arguments.scheme, arguments.profile)
    length = arguments.length or function.usual_bytes
    if function.digest_bytes not in (None, length):
        raise InputError(
            f"{function.name} gives {function.digest_bytes} bytes; --length is for SHAKE and cSHAKE"
        )
    strings = arguments.function_name, arguments.customisation
    if any(strings) and not function.customisable:
        raise InputError("--function-name and --customisation are for cSHAKE")
    with open_target(arguments) as device:
        with reading(arguments.file) as stream:
            parts = hash_stream(device, function.begin(*strings), stream, length)
            first = next(parts)
        # The progress bar has the terminal until the file is read.
        print(first.hex(), end="")
        for part in parts:
            print(part.hex(), end="")
    print()
    return 0

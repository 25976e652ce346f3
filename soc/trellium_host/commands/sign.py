"""Sign a file with an ML-DSA private key."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..keys import load_key
from ..ml_dsa import MlDsa
from .messages import add_message, read_message
from .outputs import Output, add_force, writing
from .target import open_target


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("key", type=Path, metavar="KEY", help="the private key")
    add_message(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="SIG", required=True, help="the file to write")
    parser.add_argument("--deterministic", action="store_true", help="use no randomness")
    add_force(parser)


def main(arguments: Namespace) -> int:
    outputs, inputs = [Output(arguments.output)], [arguments.key, arguments.message]
    with writing(outputs, inputs, arguments.force) as (file,), open_target(arguments) as device:
        key = load_key(device, arguments.key, MlDsa, private=True)
        sign = key.scheme.sign_deterministic if arguments.deterministic else key.scheme.sign
        file.write_bytes(*device.outputs(sign(key.private, read_message(device, key, arguments))))
    return 0

"""Make a shared secret and its ciphertext, for an ML-KEM public key."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..keys import load_key
from ..ml_kem import MlKem
from .outputs import Output, add_force, writing
from .target import open_target


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("key", type=Path, metavar="PUB", help="the public key, or the private one")
    parser.add_argument("--ciphertext", type=Path, metavar="F", required=True, help="the file to send")
    parser.add_argument("--secret", type=Path, metavar="F", required=True, help="the file to keep")
    add_force(parser)


def main(arguments: Namespace) -> int:
    outputs = [Output(arguments.ciphertext), Output(arguments.secret, secret=True)]
    with (
        writing(outputs, [arguments.key], arguments.force) as files,
        open_target(arguments) as device,
    ):
        key = load_key(device, arguments.key, MlKem)
        for file, data in zip(files, device.outputs(key.scheme.encaps(key.public)), strict=True):
            file.write_bytes(data)
    return 0

"""Recover a shared secret from its ciphertext, with an ML-KEM private key."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from ..files import read_file
from ..keys import load_key
from ..ml_kem import MlKem
from .outputs import Output, add_force, writing
from .target import open_target

MAX_FILE_BYTES = 64 << 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("key", type=Path, metavar="KEY", help="the private key")
    parser.add_argument("--ciphertext", type=Path, metavar="F", required=True, help="the file received")
    parser.add_argument("--secret", type=Path, metavar="F", required=True, help="the file to write")
    add_force(parser)


def main(arguments: Namespace) -> int:
    c = read_file(arguments.ciphertext, MAX_FILE_BYTES)
    outputs, inputs = [Output(arguments.secret, secret=True)], [arguments.key, arguments.ciphertext]
    with writing(outputs, inputs, arguments.force) as (file,), open_target(arguments) as device:
        key = load_key(device, arguments.key, MlKem, private=True)
        kem = key.scheme
        if len(c) != kem.c_bytes:
            raise InputError(
                f"{arguments.ciphertext} has {len(c):,} bytes; an {kem.name} ciphertext has {kem.c_bytes:,}"
            )
        file.write_bytes(*device.outputs(kem.decaps(key.private, c)))
    return 0

"""Check a file's ML-DSA signature. The exit status is 0 only if it is valid."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from trellium.isa.registers import Status

from ..errors import DeviceError
from ..keys import load_key
from ..ml_dsa import MlDsa
from .messages import add_message, read_message
from .target import open_target


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("key", type=Path, metavar="PUB", help="the public key, or the private one")
    add_message(parser)
    parser.add_argument("signature", type=Path, metavar="SIG", help="the signature's raw bytes")


def main(arguments: Namespace) -> int:
    with arguments.signature.open("rb") as stream, open_target(arguments) as device:
        key = load_key(device, arguments.key, MlDsa)
        dsa = key.scheme
        signature = stream.read(dsa.signature_bytes + 1)
        result = device.call(dsa.verify(key.public, read_message(device, key, arguments), signature))
    if result.status == Status.BAD_LENGTH:
        raise DeviceError(
            f"{Status.BAD_SIGNATURE.meaning}: an {dsa.name} signature has {dsa.signature_bytes:,} bytes"
        )
    if result.status == Status.BAD_SIGNATURE:
        raise DeviceError(result.status.meaning)
    result.checked()
    print("The signature is valid.")
    return 0

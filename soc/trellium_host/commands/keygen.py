"""Make a key pair, in files that OpenSSL reads."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..calls import random_bytes
from ..errors import InputError
from ..families import find_keyed_scheme
from ..key_files import KeyFile
from .outputs import Output, add_force, writing
from .target import open_target
from .terminal import hexadecimal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scheme", metavar="ALG", help="such as ML-KEM-768 or ML-DSA-65")
    parser.add_argument("-o", "--output", type=Path, metavar="KEY", required=True, help="the private key")
    parser.add_argument("--public", type=Path, metavar="PUB", help="also write the public key")
    parser.add_argument("--seed", type=hexadecimal, metavar="HEX", help="in place of a random seed")
    parser.add_argument(
        "--form",
        choices=("both", "seed", "expanded"),
        default="both",
        help="what KEY holds (default: %(default)s)",
    )
    parser.add_argument("--der", action="store_true", help="write DER in place of PEM")
    add_force(parser)


def main(arguments: Namespace) -> int:
    scheme = find_keyed_scheme(arguments.scheme, arguments.profile)
    seed = arguments.seed
    if seed is not None and len(seed) != scheme.seed_bytes:
        raise InputError(f"the seed has {len(seed)} bytes; {scheme.name} needs {scheme.seed_bytes}")
    outputs = [
        Output(arguments.output, secret=True),
        *([Output(arguments.public)] if arguments.public else []),
    ]
    with writing(outputs, [], arguments.force) as files, open_target(arguments) as device:
        # The file holds the seed, which the plain form would keep to itself.
        seed = seed or device.outputs(random_bytes(scheme.seed_bytes))[0]
        public, expanded = device.outputs(scheme.keygen(seed))
        parts = {"seed": seed, "expanded": expanded}
        private = {name: part for name, part in parts.items() if arguments.form in (name, "both")}
        for file, key in zip(
            files, (KeyFile(scheme.name, **private), KeyFile(scheme.name, public)), strict=False
        ):
            file.write_bytes(key.encode(arguments.der))
    return 0

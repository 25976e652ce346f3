"""The message that `sign` and `verify` take."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..device import Device
from ..keys import Key
from ..ml_dsa import MAX_CONTEXT_BYTES, PREHASHES, Message, MlDsa
from ..sha3 import hash_stream
from .terminal import reading, text_up_to

# A message this short goes with the key, which then crosses the line only once.
WHOLE_BYTES = 8192


def add_message(parser: ArgumentParser) -> None:
    parser.add_argument("message", type=Path, metavar="MESSAGE", help="a file of any size")
    parser.add_argument(
        "--context",
        type=text_up_to(MAX_CONTEXT_BYTES),
        default=b"",
        metavar="TEXT",
        help=f"what the signature is for, in at most {MAX_CONTEXT_BYTES} bytes",
    )
    parser.add_argument(
        "--prehash", metavar="HASH", help=f"use HashML-DSA, with one of {', '.join(PREHASHES)}"
    )


def read_message(device: Device, key: Key[MlDsa], arguments: Namespace) -> Message:
    with reading(arguments.message) as stream:
        if arguments.prehash is not None:
            return Message.prehashed(stream, arguments.context, arguments.prehash)
        if len(start := stream.read(WHOLE_BYTES + 1)) <= WHOLE_BYTES:
            return Message(start, arguments.context)
        begin = key.scheme.begin_mu(key.public, arguments.context)
        (mu,) = hash_stream(device, begin, stream, key.scheme.mu_bytes, start)
        return Message(mu, form="mu")

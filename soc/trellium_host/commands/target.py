"""Where a command computes: on the board at `--port`, or in the simulator."""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager

from ..device import Device, open_device


def add_port(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port", metavar="DEVICE", help="a board's serial port, such as /dev/ttyUSB1 (default: simulate)"
    )


def open_target(arguments: Namespace) -> AbstractContextManager[Device]:
    """The command line has already opened a board, to learn its profile."""
    return arguments.connected or open_device(arguments.profile)

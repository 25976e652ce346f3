"""The `trellium` command."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from trellium.isa.profile import FLEX, PROFILES
from trellium_soc.tools import BuildError

from .commands import (
    acvp,
    area,
    bench,
    build,
    convolver,
    decaps,
    demo,
    encaps,
    hash,
    kat,
    keygen,
    prove,
    run,
    sign,
    usage,
    verify,
)
from .commands.target import add_port
from .device import open_board
from .errors import DeviceError, InputError

# A command is a module: its docstring is the help, and it has `add_arguments(parser)` and `main(arguments)`.
COMPUTING = (demo, keygen, encaps, decaps, sign, verify, hash, acvp, kat, bench, run)
COMMANDS = (*COMPUTING, usage, area, build, convolver, prove)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def build_parser() -> Parser:
    parser = Parser(prog="trellium", description="An open, programmable post-quantum co-processor.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__
        )
        command.set_defaults(main=module.main, default_profile=FLEX, profile=None, port=None, connected=None)
        module.add_arguments(command)
        if module in COMPUTING:
            add_port(command)
        if module is not convolver:
            command.add_argument(
                "--profile",
                type=str.lower,
                choices=PROFILES,
                help=f"the core (default: a board's own, or else {FLEX.name})",
            )
    return parser


def _run(arguments: argparse.Namespace) -> int:
    named = PROFILES.get(arguments.profile)
    if arguments.port is None:
        arguments.profile = named or arguments.default_profile
        return arguments.main(arguments)
    with open_board(arguments.port, named) as board:
        arguments.connected, arguments.profile = board, board.profile
        return arguments.main(arguments)


def _fail(message: object, status: int) -> int:
    print(f"trellium: {message}", file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(build_parser().parse_args(argv))
    except InputError as error:
        return _fail(" ".join(str(error).splitlines()), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error, 2)
    except BuildError as error:
        return _fail(error, 2)
    except DeviceError as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)

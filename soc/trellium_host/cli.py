"""The `trellium` command."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from trellium.isa.profile import FLEX, PROFILES
from trellium_soc.tools import BuildError

from .commands import acvp, area, bench, decaps, demo, encaps, hash, kat, keygen, prove, run, sign, verify
from .errors import DeviceError, InputError

# A command is a module: its docstring is the help, and it has `add_arguments(parser)` and `main(arguments)`.
COMMANDS = (demo, keygen, encaps, decaps, sign, verify, hash, acvp, kat, bench, area, prove, run)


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
        module.add_arguments(command)
        command.add_argument(
            "--profile",
            type=str.lower,
            choices=PROFILES,
            default=FLEX.name,
            help="the core (default: %(default)s)",
        )
        command.set_defaults(main=module.main)
    return parser


def _fail(message: object, status: int) -> int:
    print(f"trellium: {message}", file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
        arguments.profile = PROFILES[arguments.profile]
        return arguments.main(arguments)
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

"""The files that the commands for keys write."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..files import refuse_overwriting, replacing
from ..key_files import holds_private_key


class Output(NamedTuple):
    path: Path
    secret: bool = False


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="overwrite a private key or a shared secret")


def _refuse_losing_secrets(outputs: Sequence[Output]) -> None:
    for path, secret in outputs:
        if path.is_file() and (secret or holds_private_key(path)):
            raise InputError(f"{path} {'exists' if secret else 'holds a private key'}; --force overwrites it")


@contextmanager
def writing(outputs: Sequence[Output], inputs: Sequence[Path], force: bool) -> Iterator[list[Path]]:
    """A file to write for each output. They take their places only if the block succeeds."""
    refuse_overwriting(inputs, [output.path for output in outputs])
    guarded = () if force else outputs
    _refuse_losing_secrets(guarded)
    with ExitStack() as files:
        yield [files.enter_context(replacing(path, private=secret)) for path, secret in outputs]
        # A first run spends a minute building, in which another may have written there.
        _refuse_losing_secrets(guarded)

"""Which of a core's datapath blocks no proof is about."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from amaranth import Fragment
from amaranth.lib import wiring

from trellium.generator import make_core
from trellium.isa.profile import Profile

from .catalogue import all_proofs

WATCHED = tuple(
    f"trellium.{part}." for part in ("arith", "codec", "convolver", "folded", "keccak", "lanes", "memory")
)
# These only wire proven blocks together. The tests run them against the model.
TESTED = ("Packer", "Unpacker")


@contextmanager
def _recording() -> Iterator[None]:
    """Each component that is made keeps the arguments that it was made with."""
    make = wiring.Component.__new__

    def recorded(cls: type, *arguments: Any, **options: Any) -> Any:
        component = make(cls)
        plain = [replace(value, name="") if isinstance(value, Profile) else value for value in arguments]
        component.made_as = f"{cls.__name__}({', '.join(map(repr, [*plain, *options.items()]))})"
        return component

    with patch.object(wiring.Component, "__new__", staticmethod(recorded)):
        yield


def _components(fragment: Fragment) -> Iterator[Any]:
    yield from (origin for origin in fragment.origins or () if type(origin).__module__.startswith(WATCHED))
    for child, *_ in fragment.subfragments:
        yield from _components(child)


def unproven(profiles: list[Profile]) -> list[set[str]]:
    """For each profile, the blocks of its core that no proof has with the same parameters."""
    with _recording():
        proven = {subject.made_as for proof in all_proofs().values() for subject in proof.subjects()}
        cores = [
            {block.made_as for block in _components(Fragment.get(make_core(profile), None))}
            for profile in profiles
        ]
    return [{block for block in blocks - proven if not block.startswith(TESTED)} for blocks in cores]

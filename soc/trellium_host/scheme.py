"""A parameter set of the firmware's library, found by name."""

from collections.abc import Sequence
from typing import Any, ClassVar

from trellium.isa.profile import Profile
from trellium_soc.programs import catalogue
from trellium_soc.protocol import Function, Job

from .calls import Call
from .errors import InputError


def spelling(name: str) -> str:
    """Case and hyphens vary: ACVP has SHAKE-128, and OpenSSL has MLKEM768 too."""
    return name.upper().replace("-", "").replace("_", "")


def look_up(name: str, names: Sequence[str], kind: str) -> str:
    for known in names:
        if spelling(known) == spelling(name):
            return known
    raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(names)}")


class Scheme:
    """Its methods make calls, for a device to run."""

    FAMILY: ClassVar[str]

    def __init__(self, name: str, profile: Profile) -> None:
        self.name = self.title = look_up(name, self.names(profile), "scheme")
        self._entry = catalogue(profile)[self.name]

    @classmethod
    def names(cls, profile: Profile) -> list[str]:
        return [name for name, entry in catalogue(profile).items() if entry.family == cls.FAMILY]

    def _call(self, function: Function, *buffers: bytes | int, random_bytes: int = 0, **fields: Any) -> Call:
        job = Job(function, parameter_set=self._entry.number, **fields)
        return Call(job, buffers, random_bytes=random_bytes)

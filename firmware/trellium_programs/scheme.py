"""A scheme: a set of parameters, and a program source for each of its operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trellium.isa.builder import Program
from trellium.isa.image import Image
from trellium.isa.profile import Profile


@dataclass(frozen=True)
class Scheme:
    parameters: Any
    sources: Sequence[Callable[[Program, Any], None]]

    @property
    def operations(self) -> tuple[str, ...]:
        return tuple(source.__name__ for source in self.sources)

    @property
    def is_research(self) -> bool:
        return ".research." in self.sources[0].__module__

    def build(self, operation: str, profile: Profile) -> Image:
        program = Program(profile)
        self.sources[self.operations.index(operation)](program, self.parameters)
        return program.build()

    def build_all(self, profile: Profile) -> dict[str, Image]:
        return {operation: self.build(operation, profile) for operation in self.operations}

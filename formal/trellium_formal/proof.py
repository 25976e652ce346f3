"""What a proof is, whichever tool checks it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from trellium.isa.profile import Profile


@dataclass(frozen=True)
class Verdict:
    """`refuted` comes only with a counterexample. Whatever else keeps a proof from passing is `undecided`."""

    outcome: Literal["proven", "refuted", "undecided"]
    detail: str = ""
    trace: str | None = None


PROVEN = Verdict("proven")


class Proof(ABC):
    """One claim about the gateware, checked by one tool."""

    # Roughly how many seconds it takes, so that the long ones can start first.
    effort = 5

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def prove(self, folder: Path) -> Verdict:
        """Checks the claim, and that it is not empty. Files are left in `folder`."""

    def refute(self, folder: Path) -> Verdict:
        """Only looks for a counterexample."""
        return self.prove(folder)

    def subjects(self) -> list[Any]:
        """The components that this proof is about."""
        return []


class ProfileProof(Proof):
    """A claim about the gateware of one profile."""

    def __init__(self, name: str, profile: Profile) -> None:
        super().__init__(name)
        self.profile = profile


class Finding(Exception):
    """What a run found wrong. It is not `certain` where the run only failed to show the opposite."""

    def __init__(self, detail: str, certain: bool = True) -> None:
        self.detail, self.certain = detail, certain


class RunProof(Proof):
    """A claim that is checked by running the gateware, on unknowns or on every case."""

    @abstractmethod
    def run(self, folder: Path) -> None:
        """Raises a `Finding` unless the claim holds."""

    def prove(self, folder: Path) -> Verdict:
        try:
            self.run(folder)
        except Finding as finding:
            return Verdict("refuted" if finding.certain else "undecided", finding.detail)
        return PROVEN

"""The proofs of the folded core, a file for each of its blocks."""

from collections.abc import Iterator

from ..proof import Proof
from . import (
    barrett,
    bus,
    constants,
    core,
    indexer,
    keccak,
    lane,
    memory,
    mover,
    product,
    registers,
    secrecy,
    sequencer,
    sponge,
    stepper,
    transforms,
)

PARTS = (
    keccak,
    sponge,
    product,
    barrett,
    constants,
    lane,
    stepper,
    transforms,
    mover,
    indexer,
    memory,
    bus,
    sequencer,
    registers,
    core,
    secrecy,
)


def proofs() -> Iterator[Proof]:
    for part in PARTS:
        yield from part.proofs()

"""Every proof, by name."""

from . import folded
from .blocks import (
    arithmetic,
    codecs,
    control,
    dma,
    entropy,
    keccak,
    lanes,
    memories,
    positions,
    secrecy,
    standard,
    threads,
    transforms,
)
from .proof import Proof

PARTS = (
    arithmetic,
    standard,
    memories,
    lanes,
    threads,
    transforms,
    keccak,
    codecs,
    positions,
    control,
    dma,
    secrecy,
    entropy,
    folded,
)


def all_proofs() -> dict[str, Proof]:
    return {proof.name: proof for part in PARTS for proof in part.proofs()}

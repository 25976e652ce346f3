"""Every proof, by name."""

from . import folded
from .blocks import (
    arithmetic,
    codecs,
    control,
    convolution,
    convolver,
    dma,
    entropy,
    keccak,
    lanes,
    memories,
    placer,
    positions,
    scalars,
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
    scalars,
    threads,
    transforms,
    keccak,
    codecs,
    positions,
    placer,
    convolution,
    convolver,
    control,
    dma,
    secrecy,
    entropy,
    folded,
)


def all_proofs() -> dict[str, Proof]:
    return {proof.name: proof for part in PARTS for proof in part.proofs()}

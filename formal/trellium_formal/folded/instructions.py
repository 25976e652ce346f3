"""What a block of the folded core may assume of its instruction. `sequencer` proves it."""

from typing import Any

from amaranth import Const, Mux, Value

from trellium.isa.profile import FOLDED_LOG_N, TINY
from trellium.isa.rules import Context, SpongePhase
from trellium.job import is_one_of
from trellium.pipeline import any_of

from ..jobs import is_legal


def is_legal_one_of(i: Any, narrow: Value, *mnemonics: str) -> Value:
    """Whether the decoder passes `i` as one of these, in the ring that `narrow` says."""
    moduli = {ring.paired: ring.q for ring in TINY.rings}
    context = Context(
        q=Mux(narrow, moduli[True], moduli[False]),
        log_n=Const(FOLDED_LOG_N),
        narrow=narrow,
        slot_limit=TINY.slots(1 << FOLDED_LOG_N),
        sponge=Mux(is_one_of(i, "absorb"), SpongePhase.IDLE, SpongePhase.SQUEEZING),
    )
    return any_of(is_legal(i, mnemonic, context, TINY) for mnemonic in mnemonics)

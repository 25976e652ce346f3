"""What a unit may assume of the sequencer: its job, and the ring."""

from typing import Any

from amaranth import Mux, Signal, Value

from trellium.control.decoder import context_layout
from trellium.isa import rules
from trellium.isa.profile import MAX_LOG_N, MIN_LOG_N, Profile
from trellium.isa.table import GROUP
from trellium.job import CONFIG, WINDOW, is_one_of
from trellium.pipeline import any_of, low_bits, pick

from .harness import Harness


def job_contract(harness: Harness, job: Any) -> Value:
    """The promise of `Job`, which the scoreboard's proof asserts and each unit's proof assumes."""
    same = harness.past(Value.cast(job.instruction)) == Value.cast(job.instruction)
    still = same & (harness.past(job.words) == job.words) & harness.since_reset(1)
    running, ending = harness.past(job.run & ~job.done), harness.past(job.run & job.done)
    return (~job.run | still) & (~running | job.run) & (~ending | ~job.run)


def any_job(harness: Harness, job: Any) -> Any:
    harness.assume(job_contract(harness, job))
    return job.instruction


def any_ring(harness: Harness, profile: Profile) -> tuple[Any, Any]:
    """The units' configuration and the rules' context, for any size in either mode."""
    config = Signal(CONFIG)
    context = Signal(context_layout(profile))
    chosen = harness.fixed(CONFIG)
    narrow, layers = chosen.modulus.narrow, chosen.layers
    harness.assume(layers + narrow >= MIN_LOG_N, layers + narrow <= MAX_LOG_N)
    moduli = profile.moduli or (3,)
    harness.m.d.comb += [
        config.eq(chosen),
        config.last_row.eq(low_bits(layers, MAX_LOG_N) >> profile.log_lanes),
        context.q.eq(Mux(narrow, min(moduli), max(moduli))),
        context.narrow.eq(narrow),
        context.log_n.eq(layers + narrow),
        context.slot_limit.eq(pick([profile.slots(1 << k) for k in range(16)], layers)),
    ]
    return config, rules.Context(**{name: context[name] for name, _ in context.shape()})


def any_window(harness: Harness, config: Any) -> Any:
    """None, or one that the decoder passes."""
    window = harness.fixed(WINDOW)
    inside = (window.first <= window.final) & (window.final * GROUP < 1 << config.layers)
    harness.assume(Mux(window.active, inside & ~config.modulus.narrow, window.as_value() == 0))
    return window


def is_legal(i: Any, mnemonic: str, context: Any, profile: Profile) -> Value:
    """Whether the decoder passes `i` as this instruction."""
    (operation,) = (op for op in profile.operations if op.mnemonic == mnemonic)
    faults = rules.faults(operation, i, context, 0, profile).values()
    return is_one_of(i, mnemonic) & ((Value.cast(i) & ~operation.mask) == 0) & (any_of(faults) == 0)

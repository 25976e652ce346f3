"""Checked key exchanges, signatures and hashes, and the cycles that they take."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

from trellium.spec.keccak import ROUNDS
from trellium_soc.protocol import SEED_BYTES

from .calls import Result
from .device import Device
from .errors import DeviceError
from .extra_sets import RLizard
from .families import Kem, Signature, decapsulation, require_agreement
from .ml_dsa import Message
from .sha3 import Sha3

MESSAGE_BYTES = 32
# The first of these that fits in the arena twice.
HASHED_BYTES = (100_000, 10_000)
# A first-time signature's cycles hardly vary, but a failed attempt's depend on which check stops it.
LEAST_FIRST_TIME_SIGNATURES = 2
LEAST_FAILED_ATTEMPTS = 30
EXTRA_SIGNATURES = 4


@dataclass(frozen=True)
class Measurement:
    """Means over `runs`. `call_cycles` is the `_derand` form's; the plain form also draws its seed. A
    call that runs the core several times has no `core_cycles`."""

    scheme: str
    operation: str
    profile: str
    core_cycles: float | None
    call_cycles: float
    plain_call_cycles: float
    runs: int


def _seeds(inputs: Random, plain: bool, length: int, runs: int) -> list[bytes | None]:
    """A plain form draws its own."""
    return [None if plain else inputs.randbytes(length) for _ in range(runs)]


def exchange_keys(
    device: Device, kem: Kem, runs: int, inputs: Random, plain: bool, warm_up: bool = False
) -> dict[str, list[Result]]:
    """Each operation's results, checked to agree."""
    keygens = device.call_all(list(map(kem.keygen, _seeds(inputs, plain, kem.seed_bytes, runs))), warm_up)
    keys = [result.checked() for result in keygens]
    cases = zip(keys, _seeds(inputs, plain, kem.m_bytes, runs), strict=True)
    encapsulations = device.call_all([kem.encaps(ek, m) for (ek, *_), m in cases], warm_up)
    sent = [result.checked() for result in encapsulations]
    decapsulations = device.call_all(
        [decapsulation(kem, ek, dk, c) for (ek, dk, *_), (c, _) in zip(keys, sent, strict=True)], warm_up
    )
    for result, (_, k) in zip(decapsulations, sent, strict=True):
        require_agreement(kem, k, result.checked()[0])
    return {"keygen": keygens, "encaps": encapsulations, "decaps": decapsulations}


def sign_and_verify(
    device: Device, dsa: Signature, runs: int, inputs: Random, plain: bool, warm_up: bool = False
) -> dict[str, list[Result]]:
    """Each operation's results, every signature verified."""
    keygens = device.call_all(list(map(dsa.keygen, _seeds(inputs, plain, dsa.seed_bytes, runs))), warm_up)
    keys = [result.checked() for result in keygens]
    messages = [Message(inputs.randbytes(MESSAGE_BYTES)) for _ in range(runs)]
    cases = list(zip(keys, messages, strict=True))
    hedged = zip(cases, _seeds(inputs, plain, dsa.rnd_bytes, runs), strict=True)
    signings = device.call_all([dsa.sign(sk, message, rnd) for ((_, sk), message), rnd in hedged], warm_up)
    signed = zip(cases, signings, strict=True)
    verifications = device.call_all(
        [dsa.verify(pk, message, *result.checked()) for ((pk, _), message), result in signed], warm_up
    )
    for result in verifications:
        result.checked()
    return {"keygen": keygens, "sign": signings, "verify": verifications}


def run_operations(
    device: Device, scheme: Kem | Signature, runs: int, inputs: Random, plain: bool, warm_up: bool = False
) -> dict[str, list[Result]]:
    if isinstance(scheme, Kem):
        return exchange_keys(device, scheme, runs, inputs, plain, warm_up)
    return sign_and_verify(device, scheme, runs, inputs, plain, warm_up)


def expected_signing_cycles(signings: Sequence[Result], expected_attempts: float) -> float:
    """The mean of a signature with no failed attempt, plus that of a failed attempt for each one expected."""
    first_time = fmean(result.core_cycles for result in signings if not result.retries)
    lost = sum(result.core_cycles - first_time for result in signings)
    return first_time + lost / sum(result.retries for result in signings) * (expected_attempts - 1)


def _is_enough(signings: Sequence[Result]) -> bool:
    retries = [result.retries for result in signings]
    return retries.count(0) >= LEAST_FIRST_TIME_SIGNATURES and sum(retries) >= LEAST_FAILED_ATTEMPTS


def measure(device: Device, scheme: Kem | Signature, runs: int, seeds: Random) -> list[Measurement]:
    """Every counted call comes right after another of its kind, so it waits for that one's wipe."""

    def run(count: int, plain: bool = False) -> dict[str, list[Result]]:
        return run_operations(device, scheme, count, seeds, plain, warm_up=True)

    # The keys are thrown away, and the generator forgets this when the session closes.
    device.seed(seeds.randbytes(SEED_BYTES))
    derandomised, plain = run(runs), run(runs, plain=True)
    core = {
        operation: fmean(each.core_cycles for each in results) for operation, results in derandomised.items()
    }
    if isinstance(scheme, Signature):
        signings = derandomised["sign"]
        while not _is_enough(signings):
            signings += run(EXTRA_SIGNATURES)["sign"]
        core["sign"] = expected_signing_cycles(signings, scheme.expected_attempts)

    def call_cycles(operation: str, results: dict[str, list[Result]]) -> float:
        return round(
            core[operation] + fmean(each.call_cycles - each.core_cycles for each in results[operation]), 1
        )

    return [
        Measurement(
            scheme.name,
            operation,
            device.profile.name,
            core_cycles=None if isinstance(scheme, RLizard) else round(cycles, 1),
            call_cycles=call_cycles(operation, derandomised),
            plain_call_cycles=call_cycles(operation, plain),
            runs=runs,
        )
        for operation, cycles in core.items()
    ]


@dataclass(frozen=True)
class HashMeasurement(Measurement):
    """`limit_cycles_per_byte` is the larger of the bus's and that of a permutation at a round a cycle."""

    message_bytes: int
    cycles_per_byte: float
    limit_cycles_per_byte: float


def measure_hash(device: Device, function: Sha3, runs: int, seeds: Random) -> HashMeasurement:
    # An uncustomised cSHAKE is SHAKE.
    reference = function.name.removeprefix("c").replace("SHAKE", "SHAKE-").replace("-", "_").lower()
    size = next((size for size in HASHED_BYTES if 2 * size < device.room), HASHED_BYTES[-1])
    results: list[Result] = []
    for _ in range(runs):
        data = seeds.randbytes(size)
        results += device.call_all([function.digest(data, function.usual_bytes)], warm_up=not results)
        length = () if function.digest_bytes else (function.usual_bytes,)
        if results[-1].checked() != (hashlib.new(reference, data).digest(*length),):
            raise DeviceError(f"{function.name}: the digest is wrong")
    call_cycles = round(fmean(result.call_cycles for result in results), 1)
    return HashMeasurement(
        function.name,
        "hash",
        device.profile.name,
        core_cycles=round(fmean(result.core_cycles for result in results), 1),
        call_cycles=call_cycles,
        plain_call_cycles=call_cycles,
        runs=runs,
        message_bytes=size,
        cycles_per_byte=round(call_cycles / size, 4),
        limit_cycles_per_byte=round(max(1 / device.profile.bus_bytes, ROUNDS / function.rate), 4),
    )

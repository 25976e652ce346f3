"""Checked key exchanges, and the cycles that they take."""

from dataclasses import dataclass
from random import Random
from statistics import fmean

from .device import Device, Result
from .errors import DeviceError
from .ml_kem import MlKem


@dataclass(frozen=True)
class Measurement:
    """Means over `runs`. `call_cycles` is the `_derand` form's; the plain form also draws its seed."""

    scheme: str
    operation: str
    profile: str
    core_cycles: float
    call_cycles: float
    plain_call_cycles: float
    runs: int


def exchange_keys(
    device: Device, kem: MlKem, runs: int, seeds: Random | None = None, warm_up: bool = False
) -> dict[str, list[Result]]:
    """Each operation's results, checked to agree. With no `seeds`, it uses the plain forms."""

    def seed(length: int) -> bytes | None:
        return seeds.randbytes(length) if seeds else None

    keygens = device.call_all([kem.keygen(seed(kem.seed_bytes)) for _ in range(runs)], warm_up)
    keys = [result.checked() for result in keygens]
    encapsulations = device.call_all([kem.encaps(ek, seed(kem.m_bytes)) for ek, _ in keys], warm_up)
    sent = [result.checked() for result in encapsulations]
    decapsulations = device.call_all(
        [kem.decaps(dk, c) for (_, dk), (c, _) in zip(keys, sent, strict=True)], warm_up
    )
    if [result.checked() for result in decapsulations] != [(k,) for _, k in sent]:
        raise DeviceError(f"{kem.name}: the two sides of a key exchange got different keys")
    return {"keygen": keygens, "encaps": encapsulations, "decaps": decapsulations}


def measure(device: Device, kem: MlKem, runs: int, seeds: Random) -> list[Measurement]:
    """Every counted call comes right after another of its kind, so it waits for that one's wipe."""
    derandomised = exchange_keys(device, kem, runs, seeds, warm_up=True)
    plain = exchange_keys(device, kem, runs, warm_up=True)
    return [
        Measurement(
            kem.name,
            operation,
            device.profile.name,
            core_cycles=round(fmean(result.core_cycles for result in results), 1),
            call_cycles=round(fmean(result.call_cycles for result in results), 1),
            plain_call_cycles=round(fmean(result.call_cycles for result in plain[operation]), 1),
            runs=runs,
        )
        for operation, results in derandomised.items()
    ]

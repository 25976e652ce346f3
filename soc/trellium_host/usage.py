"""Where a scheme's cycles and bytes go, on the simulated SoC."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from trellium.isa.profile import Profile
from trellium_soc.code_size import code_bytes
from trellium_soc.firmware import ELF, build_firmware
from trellium_soc.programs import catalogue
from trellium_soc.simulator import Simulator
from trellium_soc.stack import deepest_stack, paint_stack

from .benchmark import run_operations
from .calls import Call, Result
from .device import Device
from .ml_dsa import MlDsa
from .ml_kem import MlKem


@dataclass(frozen=True)
class Recording:
    """One operation, with the core's `activity` port in each cycle."""

    core_cycles: int
    activity: list[int]

    def shares(self, profile: Profile) -> dict[str, float]:
        """Of the core cycles, for each unit. The wipe comes after them."""
        counts = {
            name: sum(word >> bit & 1 for word in self.activity)
            for bit, name in enumerate(profile.activities)
        }
        return {name: round(count / self.core_cycles, 3) for name, count in counts.items() if name != "wipe"}


@dataclass(frozen=True)
class Usage:
    """`sizes` are in bytes: the family's C code, the set's programs, and the deepest stack."""

    recordings: dict[str, Recording]
    sizes: dict[str, int]


class _RecordingDevice(Device):
    def __init__(self, profile: Profile, simulator: Simulator) -> None:
        super().__init__(profile, simulator, memory=simulator)
        self.simulator, self.recordings = simulator, list[Recording]()

    def call_all(self, calls: Sequence[Call], warm_up: bool = False) -> list[Result]:
        # An empty batch returns once the last wipe has ended.
        self.execute([])
        self.simulator.start_recording()
        (result,) = results = super().call_all(calls)
        self.recordings.append(Recording(result.core_cycles, self.simulator.stop_recording()))
        return results


def measure_usage(profile: Profile, scheme: MlKem | MlDsa, seeds: Random) -> Usage:
    """One checked run of each operation's `_derand` form."""
    with Simulator(profile) as simulator:
        paint_stack(simulator)
        device = _RecordingDevice(profile, simulator)
        operations = run_operations(device, scheme, 1, seeds, plain=False)
        sizes = {
            "code": code_bytes(build_firmware(profile, simulator.layout).with_name(ELF), scheme.FAMILY),
            "programs": catalogue(profile)[scheme.name].program_bytes,
            "stack": deepest_stack(simulator),
        }
    return Usage(dict(zip(operations, device.recordings, strict=True)), sizes)

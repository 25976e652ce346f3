"""A call of the firmware's library, and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from trellium.isa.image import Image
from trellium.isa.registers import Status
from trellium_soc.protocol import Function, Job

from .errors import DeviceError


@dataclass(frozen=True)
class Call:
    """A job whose buffers have no place yet. An input is its bytes; an output is its length.

    It draws `random_bytes` from the device's generator, or from `entropy` in a known-answer test.
    Unless it takes them at once, `draws` has the lengths that it asks for: each possible way, shortest first.
    """

    job: Job
    buffers: tuple[bytes | int, ...]
    entropy: bytes = b""
    random_bytes: int = 0
    draws: Sequence[Sequence[int]] = ()


@dataclass(frozen=True)
class Result:
    status: Status
    core_cycles: int
    call_cycles: int
    retries: int
    outputs: tuple[bytes, ...]

    def checked(self) -> tuple[bytes, ...]:
        """The outputs of a call that had no reason to fail."""
        if self.status != Status.OK:
            raise DeviceError(f"the device failed: {self.status.meaning}")
        return self.outputs


def image_call(
    image: Image, inputs: Mapping[str, bytes], lengths: Mapping[str, int], cycle_limit: int
) -> Call:
    """`lengths` has those of the streamed outputs."""
    outputs = sum(spec.output << number for number, spec in enumerate(image.buffers, 1))
    job = Job(Function.IMAGE, identity=image.profile.identity, outputs=outputs, cycle_limit=cycle_limit)
    return Call(
        job,
        (
            image.code,
            *(
                lengths.get(spec.name, spec.length) if spec.output else inputs[spec.name]
                for spec in image.buffers
            ),
        ),
    )


def random_bytes(length: int) -> Call:
    """Outputs so many bytes of the device's generator."""
    return Call(Job(Function.RANDOM_BYTES), (length,), random_bytes=length)

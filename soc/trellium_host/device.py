"""A SoC that runs the firmware server, simulated or on a board."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from trellium.isa.image import Image
from trellium.isa.profile import Profile
from trellium.isa.registers import Status
from trellium_soc import protocol
from trellium_soc.protocol import JOB, Command, Function, Job, Report, Span
from trellium_soc.simulator import Simulator

from .arena import DirectArena, LinkedArena, Memory
from .errors import DeviceError, InputError
from .link import Link, Transport


@dataclass(frozen=True)
class Call:
    """A job whose buffers have no place yet. An input is its bytes; an output is its length."""

    job: Job
    buffers: tuple[bytes | int, ...]
    entropy: bytes = b""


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


def _place(call: Call, offset: int) -> tuple[Job, int]:
    """The call's job with its buffers on word boundaries from `offset`, and where they end."""
    spans = []
    for buffer in (call.entropy, *call.buffers):
        length = buffer if isinstance(buffer, int) else len(buffer)
        spans.append(Span(offset, length))
        offset += length + -length % 4
    return replace(call.job, entropy=spans[0], buffers=tuple(spans[1:])), offset


class Device:
    """With `memory`, buffers are loaded directly. Commands always go over the transport."""

    def __init__(self, profile: Profile, transport: Transport, memory: Memory | None = None) -> None:
        self.profile = profile
        self.link = Link(transport)
        hello = self.link.request(Command.HELLO, protocol.NOTHING)
        version, identity, address, self.arena_size = protocol.HELLO.unpack(hello)
        if (version, identity) != (protocol.VERSION, profile.identity):
            raise DeviceError(f"the device's firmware is not for this version's {profile.name} profile")
        self.arena = DirectArena(memory, address) if memory else LinkedArena(self.link)

    def execute(self, jobs: Sequence[Job]) -> list[Report]:
        """Runs jobs whose buffers are already in the arena. Their table goes at the arena's end."""
        length = len(jobs) * JOB.size
        table = Span(self.arena_size - length, length)
        self.arena.write(table.offset, b"".join(map(bytes, jobs)))
        self.link.request(Command.RUN, table, cycles=sum(job.cycle_limit for job in jobs))
        return protocol.read_reports(self.arena.read(table))

    def call(self, call: Call) -> Result:
        (result,) = self.call_all([call])
        return result

    def call_all(self, calls: Sequence[Call], warm_up: bool = False) -> list[Result]:
        """The firmware runs the calls back to back, as many at a time as its arena holds.

        With `warm_up`, each batch starts with an extra run of its first call, so that every result is that
        of a call which came right after another.
        """
        results: list[Result] = []
        while len(results) < len(calls):
            waiting = calls[len(results) :]
            results += self._run_batch([*waiting[:warm_up], *waiting], least=1 + warm_up)[warm_up:]
        return results

    def outputs(self, call: Call) -> tuple[bytes, ...]:
        """Those of a call that has no reason to fail."""
        return self.call(call).checked()

    def _run_batch(self, calls: Sequence[Call], least: int) -> list[Result]:
        """Runs as many of the calls as fit, and leaves none of their bytes in the arena."""
        batch: list[tuple[Call, Job]] = []
        used = 0
        for call in calls:
            job, end = _place(call, used)
            if end + (len(batch) + 1) * JOB.size > self.arena_size:
                break
            batch.append((call, job))
            used = end
        if len(batch) < least:
            raise InputError(f"the buffers do not fit in the device's {self.arena_size:,} bytes of free RAM")
        try:
            for call, job in batch:
                for buffer, span in zip(
                    (call.entropy, *call.buffers), (job.entropy, *job.buffers), strict=True
                ):
                    if isinstance(buffer, bytes):
                        self.arena.write(span.offset, buffer)
            reports = self.execute([job for _, job in batch])
            return [
                Result(*report, self._read_outputs(*placed))
                for report, placed in zip(reports, batch, strict=True)
            ]
        finally:
            self.arena.clear(Span(0, used))

    def _read_outputs(self, call: Call, job: Job) -> tuple[bytes, ...]:
        placed = zip(call.buffers, job.buffers, strict=True)
        return tuple(self.arena.read(span) for buffer, span in placed if isinstance(buffer, int))


@contextmanager
def open_device(profile: Profile) -> Iterator[Device]:
    with Simulator(profile) as simulator:
        yield Device(profile, simulator, memory=simulator)

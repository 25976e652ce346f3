"""A SoC that runs the firmware server, simulated or on a board."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import Self

from trellium.isa.profile import PROFILES, Profile
from trellium_soc import protocol
from trellium_soc.protocol import JOB, Command, Function, Job, Report, Span
from trellium_soc.simulator import Simulator

from .arena import DirectArena, LinkedArena, Memory
from .batch import Batch
from .calls import Call, Result
from .errors import DeviceError, InputError
from .link import Link, NoSessionError, Transport
from .serial_port import SerialPort

FOLDED_SLOWNESS = 50


def slowness(profile: Profile) -> int:
    """Limits on cycles are written for a parallel core, and are this many times longer on `profile`."""
    return FOLDED_SLOWNESS if profile.folded else 1


def _profile_of(hello: bytes, wanted: Profile | None) -> Profile:
    if len(hello) != protocol.HELLO.size or protocol.HELLO.unpack(hello)[0] != protocol.VERSION:
        raise DeviceError("the device's firmware is not this version's")
    known = {profile.identity: profile for profile in (*PROFILES.values(), wanted) if profile}
    found = known.get(protocol.HELLO.unpack(hello)[1])
    if not found:
        raise DeviceError("the device's core is none of this version's profiles")
    if wanted not in (None, found):
        raise DeviceError(f"the device has the {found.name} profile, not the {wanted.name} profile")
    return found


class Device:
    """A session with the server. With no `profile`, it is whichever the device has.

    With a simulator's `memory`, buffers are loaded directly. Commands always go over the transport.
    """

    def __init__(self, profile: Profile | None, transport: Transport, memory: Memory | None = None) -> None:
        self.link = Link(transport, lossy=not memory)
        hello = self.link.open_session()
        self.profile = _profile_of(hello, profile)
        _, _, address, self.arena_size = protocol.HELLO.unpack(hello)
        self.arena = DirectArena(memory, address) if memory else LinkedArena(self.link)
        self._in_use = protocol.NOTHING
        self._seeded = self._closed = False

    def close(self) -> None:
        """Has the device wipe its open hash, its generator, and what a failed batch left in the arena."""
        if not self._closed:
            self._closed = True
            # A device with no session holds nothing.
            with suppress(NoSessionError):
                self.link.request(Command.CLOSE, self._in_use)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # The first failure is the one to report.
        with suppress(DeviceError) if error else nullcontext():
            self.close()

    @property
    def room(self) -> int:
        """The longest buffer that a call with no other can have."""
        return (self.arena_size - JOB.size) // self.profile.bus_bytes * self.profile.bus_bytes

    def seed(self, seed: bytes | None = None) -> None:
        """Mixes a seed into the generator. The operating system's is, before a session's first draw."""
        seed = os.urandom(protocol.SEED_BYTES) if seed is None else seed
        self.link.request(Command.SEED, Span(0, len(seed)), seed)
        self._seeded = True

    def _run(self, table: Span, jobs: Sequence[Job]) -> None:
        # The firmware holds an image to its limit, whatever the core.
        limits = (
            job.cycle_limit * (1 if job.function == Function.IMAGE else slowness(self.profile))
            for job in jobs
        )
        self.link.request(Command.RUN, table, cycles=sum(limits))

    def execute(self, jobs: Sequence[Job]) -> list[Report]:
        """Runs jobs whose buffers are already in the arena. Their table goes at the arena's end."""
        length = len(jobs) * JOB.size
        table = Span(self.arena_size - length, length)
        self.arena.write(table.offset, b"".join(map(bytes, jobs)))
        self._run(table, jobs)
        return protocol.read_reports(self.arena.read(table))

    def call(self, call: Call) -> Result:
        (result,) = self.call_all([call])
        return result

    def call_all(self, calls: Sequence[Call], warm_up: bool = False) -> list[Result]:
        """The firmware runs the calls back to back, as many at a time as its arena holds.

        With `warm_up`, each batch starts with an extra run of its first call, so that every result is that
        of a call which came right after another.
        """
        if not self._seeded and any(call.random_bytes and not call.entropy for call in calls):
            self.seed()
        results: list[Result] = []
        while len(results) < len(calls):
            waiting = calls[len(results) :]
            batch = Batch([*waiting[:warm_up], *waiting], self.arena_size, self.profile.bus_bytes)
            if len(batch.jobs) <= warm_up:
                raise InputError(
                    f"the buffers do not fit in the device's {self.arena_size:,} bytes of free RAM"
                )
            results += self._run_batch(batch)[warm_up:]
        return results

    def outputs(self, call: Call) -> tuple[bytes, ...]:
        """Those of a call that has no reason to fail."""
        return self.call(call).checked()

    def _run_batch(self, batch: Batch) -> list[Result]:
        self._in_use = Span(0, max(self._in_use.length, batch.length))
        self.arena.write(0, batch.question)
        self._run(batch.table, batch.jobs)
        results = batch.results(self.arena.read(batch.answer))
        self.arena.clear(self._in_use)
        self._in_use = protocol.NOTHING
        return results


@contextmanager
def open_device(profile: Profile) -> Iterator[Device]:
    """The simulated SoC."""
    with Simulator(profile) as simulator:
        yield Device(profile, simulator, memory=simulator)


@contextmanager
def open_board(port: str, profile: Profile | None = None) -> Iterator[Device]:
    with closing(SerialPort(port)) as transport, Device(profile, transport) as device:
        yield device

"""Runs programs on the RTL of the core alone, in Verilator, on a memory that the test controls."""

import ctypes
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from trellium.isa import registers as r
from trellium.isa.registers import Status
from trellium_soc.simulator_build import verilate
from trellium_soc.verilog import MODULE, core_verilog

SIZE = 1 << 20
PROGRAM_AT = 0x100
BUFFERS_AT = 0x40000
GUARD = 0xA5
PATIENCE = {False: 400_000, True: 40_000_000}


class Shared(ctypes.Structure):
    _fields_ = (
        *(
            (name, ctypes.c_uint32)
            for name in ("wait_percent", "fail_at_beat", "scramble_from", "random", "beats", "traced")
        ),
        ("bus_digest", ctypes.c_uint64),
        *((name, ctypes.c_uint8 * SIZE) for name in ("memory", "reads", "writes")),
        ("trace", ctypes.c_uint16 * SIZE),
    )


@dataclass
class Result:
    status: Status
    outputs: dict
    cycles: int
    retries: int
    bus_digest: int


class Bench:
    def __init__(self, profile, verilog=None, options=()):
        """`verilog` has the files of a netlist to run in place of the RTL, and `options` are Verilator's."""
        self.profile = profile
        sources = [Path(__file__).with_name("bench.cpp"), *(verilog or [core_verilog(profile)])]
        self.library = ctypes.CDLL(str(verilate("bench", MODULE, sources, options)))
        self.library.bench_new.restype = ctypes.POINTER(Shared)
        self.library.bench_access.restype = ctypes.c_uint32
        self.library.bench_state.restype = ctypes.c_void_p
        self.handle = self.library.bench_new()
        self.shared = self.handle.contents
        self.memory, self.reads, self.writes = (
            memoryview(getattr(self.shared, name)).cast("B") for name in ("memory", "reads", "writes")
        )
        self.reset()
        self.wait_for_wipe()

    def reset(self):
        self.library.bench_reset(self.handle)
        self.write(r.INTERRUPT.address(), 1)

    def tick(self, cycles):
        return self.library.bench_run(self.handle, cycles, False)

    def read(self, register, field):
        word = self.library.bench_access(self.handle, register.address(), False, 0)
        return (word & register[field].mask) >> register[field].offset

    def write(self, address, word):
        self.library.bench_access(self.handle, address, True, ctypes.c_uint32(word))

    def command(self, name):
        self.write(r.CONTROL.address(), r.CONTROL[name].mask)

    def set_buffer(self, number, base, length, output=False):
        self.write(r.BUFFER_BASE.address(number), base)
        self.write(r.BUFFER_EXTENT.address(number), length | output * r.BUFFER_EXTENT["output"].mask)

    def wait_for_wipe(self):
        while self.read(r.STATE, "wiping"):
            self.tick(16)

    def state(self):
        size = ctypes.c_uint32()
        start = self.library.bench_state(self.handle, ctypes.byref(size))
        return ctypes.string_at(start, size.value)

    def prepare(
        self, image, inputs, *, offset=0, lengths=None, wait_percent=0, fail_at_beat=0, scramble=False
    ):
        """Lays the program and its buffers out, each `offset` bytes past a word, between guard bytes."""
        shared = self.shared
        shared.wait_percent, shared.fail_at_beat = wait_percent, fail_at_beat
        shared.scramble_from = BUFFERS_AT if scramble else SIZE
        self.memory[:], self.reads[:], self.writes[:] = bytes([GUARD]) * SIZE, bytes(SIZE), bytes(SIZE)
        self.memory[PROGRAM_AT : PROGRAM_AT + len(image.code)] = image.code
        self.set_buffer(r.PROGRAM_BUFFER, PROGRAM_AT, len(image.code))
        self.spans, address = {}, BUFFERS_AT
        for number, spec in enumerate(image.buffers, start=1):
            length = (lengths or {}).get(spec.name, spec.length) if spec.output else len(inputs[spec.name])
            self.spans[spec] = span = slice(address + offset, address + offset + length)
            if not spec.output:
                self.memory[span] = inputs[spec.name]
            self.set_buffer(number, span.start, length, spec.output)
            address += length + 16 & ~3

    def start(self):
        self.shared.random = self.shared.beats = self.shared.traced = self.shared.bus_digest = 0
        self.command("start")

    def finish(self):
        assert self.library.bench_run(self.handle, PATIENCE[self.profile.folded], True), "the core hung"
        outputs = {spec.name: bytes(self.memory[span]) for spec, span in self.spans.items() if spec.output}
        inside = sum(sum(map(bool, self.writes[span])) for spec, span in self.spans.items() if spec.output)
        assert SIZE - bytes(self.writes).count(0) == inside, "the core wrote outside its outputs"
        status, cycles = Status(self.read(r.STATE, "status")), self.read(r.CYCLES, "value")
        return Result(status, outputs, cycles, self.read(r.RETRIES, "value"), self.shared.bus_digest)

    def run(self, image, inputs, **options):
        self.wait_for_wipe()
        self.prepare(image, inputs, **options)
        self.start()
        return self.finish()


bench_for = cache(Bench)

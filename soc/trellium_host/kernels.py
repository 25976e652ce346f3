"""What the core is worth on its two kernels, beside plain C on the same SoC's CPU."""

import hashlib
import struct
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from trellium.isa.builder import Program
from trellium.isa.profile import FLEX
from trellium.spec import keccak
from trellium.spec.codec import byte_encode
from trellium.spec.ntt import Ring, root_of_unity
from trellium_soc.firmware import SOURCES
from trellium_soc.simulator import Simulator

from .calls import image_call
from .device import Device, open_device
from .errors import DeviceError

# Those of Sapphire's Table 1.
RINGS = [Ring(q, n, root_of_unity(q, 2 * n)) for q, n in ((7681, 256), (12289, 512), (12289, 1024))]
WIDTH = 16
CYCLE_LIMIT = 1_000_000
# The core runs a kernel this often, and then twice as often.
REPEATS = 4


@dataclass(frozen=True)
class Kernel:
    kernel: str
    cpu_cycles: int
    core_cycles: float


def _on_cpu(simulator: Simulator, request: bytes, expected: bytes) -> int:
    """The second of two runs, with the caches warm."""
    for _ in range(2):
        simulator.send(request)
        reply = b"".join(simulator.receive_byte(CYCLE_LIMIT) for _ in range(4 + len(expected)))
        if reply[4:] != expected:
            raise DeviceError("the C kernel's result is wrong")
    return int.from_bytes(reply[:4], "little")


def _on_core(device: Device, data: bytes, source: Callable[[Program, int], bytes]) -> float:
    """`source` builds so many runs of the kernel, and returns the output that they should give."""
    cycles = []
    for repeats in (REPEATS, 2 * REPEATS):
        expected = source(p := Program(FLEX), repeats)
        result = device.call(image_call(p.build(), {"in": data}, {}, CYCLE_LIMIT))
        if result.checked() != (expected,):
            raise DeviceError("the core's result is wrong")
        cycles.append(result.core_cycles)
    return (cycles[1] - cycles[0]) / REPEATS


def _permutation(cpu: Simulator, device: Device, inputs: Random) -> Kernel:
    state, rate = inputs.randbytes(keccak.STATE_BYTES), keccak.SHAKE128.rate

    def source(p: Program, repeats: int) -> bytes:
        last = (
            p.shake128(p.input("in", len(state)).read()).read(repeats * rate).split((repeats - 1) * rate)[1]
        )
        p.output("out", rate).write(last)
        return hashlib.shake_128(state).digest(repeats * rate)[-rate:]

    request = struct.pack(f"<12x{keccak.ROUNDS}Q", *keccak.ROUND_CONSTANTS) + state
    return Kernel(
        "Keccak-f[1600]", _on_cpu(cpu, request, keccak.permute(state)), _on_core(device, state, source)
    )


def _transform(cpu: Simulator, device: Device, inputs: Random, ring: Ring) -> Kernel:
    f, q, bits = [inputs.randrange(ring.q) for _ in range(ring.n)], ring.q, ring.q.bit_length()

    def source(p: Program, repeats: int) -> bytes:
        p.use_ring(ring)
        expected, g = f, p.decode(p.input("in", ring.n * bits // 8).read(), bits)
        for _ in range(repeats):
            expected, g = ring.ntt(expected), p.ntt(g)
        p.output("out", ring.n * bits // 8).write(p.encode(g, bits))
        return byte_encode(expected, bits)

    twiddles = [(zeta << WIDTH) % q for zeta in ring.zetas]
    request = struct.pack("<3I", ring.n, q, pow(-q, -1, 1 << WIDTH)) + byte_encode(twiddles + f, WIDTH)
    on_cpu = _on_cpu(cpu, request, byte_encode(ring.ntt(f), WIDTH))
    return Kernel(f"NTT, n = {ring.n}, q = {q}", on_cpu, _on_core(device, byte_encode(f, bits), source))


def measure_kernels(inputs: Random) -> list[Kernel]:
    with Simulator(FLEX, SOURCES / "apps" / "kernels") as cpu, open_device(FLEX) as device:
        return [_permutation(cpu, device, inputs), *(_transform(cpu, device, inputs, ring) for ring in RINGS)]

"""The iCEBreaker's SoC: its fabric, its flash, its UART and its start."""

import re
import struct
from pathlib import Path
from random import Random

import pytest
from amaranth.sim import Simulator as BlockSimulator

from firmware.memory import traces_of
from trellium.isa.profile import TINY
from trellium_host.device import Device
from trellium_soc.boards import ICEBREAKER
from trellium_soc.simulator import Simulator
from trellium_soc.small.uart import Receiver

APPLICATION = Path(__file__).with_name("small_checks")
CHECKS = re.findall(
    r"\w+", re.search(r"checks\[\]\)\(void\) = {(.*?)}", (APPLICATION / "main.c").read_text(), re.S)[1]
)
PATTERN = 0x9E3779B1
DIVISOR = 24


def ask(simulator, check, cycles):
    end = simulator.layout.memories["rom"].stop
    for address in range(end - 1024, end, 4):
        simulator.write(address, struct.pack("<I", address * PATTERN % 2**32))
    simulator.send(bytes([CHECKS.index(check)]) + bytes(11))
    return simulator.receive(b"\n", cycles)


@pytest.mark.parametrize("check", [check for check in CHECKS if check != "illegal_instruction"])
def test_on_the_cpu(check):
    with Simulator(TINY, APPLICATION) as simulator:
        assert ask(simulator, check, 5_000_000) == b"ok\n"


def test_a_trap_halts_until_a_reset():
    with Simulator(TINY, APPLICATION) as simulator:
        assert ask(simulator, "illegal_instruction", 2 * ICEBREAKER.boot_cycles) == b""
        assert ask(simulator, "arithmetic", 50_000) == b""
        simulator.reset()
        simulator.receive(b"\n", ICEBREAKER.boot_cycles)
        assert ask(simulator, "arithmetic", 50_000) == b"ok\n"


@pytest.mark.parametrize("cycles", [0, 101, 2_003, 50_007, 400_000])
def test_after_a_reset_at_any_time_nothing_is_left_in_ram(cycles):
    secret = Random(cycles).randbytes(32)
    with Simulator(TINY) as simulator:
        simulator.receive(b"\0", cycles)
        simulator.reset()
        ram = simulator.layout.memories["sram"]
        simulator.write(ram.start, secret * (len(ram) // len(secret)))
        simulator.receive(b"\0", ICEBREAKER.boot_cycles)
        assert not traces_of(secret, simulator)
        assert Device(None, simulator, memory=simulator).profile == TINY


def received(levels):
    """The bytes that the UART takes from a line with these levels, one a cycle."""
    receiver, taken = Receiver(DIVISOR), []

    async def bench(context):
        for level in [1] * 5 + levels + [1] * 12 * DIVISOR:
            context.set(receiver.line, level)
            context.set(receiver.take, full := context.get(receiver.full))
            if full:
                taken.append(context.get(receiver.byte))
            await context.tick()

    simulator = BlockSimulator(receiver)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return bytes(taken)


def line(data, speed=1.0, stop=1):
    bits = [bit for byte in data for bit in (0, *(byte >> k & 1 for k in range(8)), stop)]
    return [bits[int(cycle * speed / DIVISOR)] for cycle in range(int(len(bits) * DIVISOR / speed))]


@pytest.mark.parametrize("speed", [0.97, 1.0, 1.03])
def test_the_uart_follows_a_sender_whose_clock_is_off(speed):
    data = bytes([0x00, 0xFF, 0x55, 0xAA, 0x80, 0x01, 0x7F])
    assert received(line(data, speed)) == data


def test_the_uart_ignores_a_glitch_and_a_byte_with_no_stop_bit():
    idle = [1] * 12 * DIVISOR
    assert received([0] * (DIVISOR // 3) + idle + line(b"a")) == b"a"
    assert b"b" not in received(line(b"b", stop=0) + idle)

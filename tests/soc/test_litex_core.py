"""`add_trellium` on each width of bus. The test takes the place of the core's DMA."""

from random import Random

import pytest
from litex.build.sim import SimPlatform
from litex.gen.sim import run_simulation
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect.wishbone import CTI_BURST_END, CTI_BURST_INCREMENTING
from migen import Memory, Module

from trellium.isa.profile import FAST, FLEX
from trellium_soc import litex_core
from trellium_soc.wide_memory import MemoryPort

RAM_BYTES = 256


def burst(bus, address, words, select=-1):
    """Writes the words, or reads where they are None. Returns what was read, or None after an error."""
    read = []
    for number, word in enumerate(words):
        yield [bus.cyc.eq(1), bus.stb.eq(1), bus.we.eq(word is not None), bus.adr.eq(address + number)]
        yield [bus.sel.eq(select), bus.dat_w.eq(word or 0)]
        yield bus.cti.eq(CTI_BURST_END if number == len(words) - 1 else CTI_BURST_INCREMENTING)
        for _ in range(20):
            yield
            if (yield bus.ack) or (yield bus.err):
                break
        else:
            pytest.fail("the bus hung")
        read.append((yield bus.dat_r))
        if (yield bus.err):
            read = None
            break
    yield [bus.cyc.eq(0), bus.stb.eq(0)]
    yield
    return read


@pytest.mark.parametrize("bus_bits", [32, 64])
@pytest.mark.parametrize("profile", [FLEX, FAST], ids=lambda profile: profile.name)
def test_bursts_reach_the_ram_and_end_in_an_error_beyond_it(monkeypatch, profile, bus_bits):
    monkeypatch.setattr(litex_core, "core_instance", lambda *ports: [])
    monkeypatch.setattr(litex_core, "core_verilog", lambda profile: "trellium.v")
    options = {"bus_data_width": bus_bits, "bus_bursting": True, "integrated_sram_size": RAM_BYTES}
    soc = SoCCore(SimPlatform("SIM", []), 1e6, cpu_type=None, with_uart=False, with_timer=False, **options)
    # With no CPU, there are no interrupts, and the CSRs are where the core would go.
    soc.irq.enable()
    soc.mem_map = soc.mem_map | {"csr": 0xF000_0000}
    dma = litex_core.add_trellium(soc, profile).guard.from_core
    start = soc.bus.regions["sram"].origin // profile.bus_bytes
    words = [Random(number).getrandbits(8 * profile.bus_bytes) for number in range(5)]

    def core():
        yield from burst(dma, start + 1, words)
        assert (yield from burst(dma, start, [None] * 7)) == [0, *words, 0]
        assert (yield from burst(dma, start + RAM_BYTES // profile.bus_bytes - 2, [None] * 3)) is None

    run_simulation(soc, core())


def test_both_ports_of_a_wide_memory_see_the_same_bytes():
    top = Module()
    top.specials += (memory := Memory(64, 8))
    narrow, wide = MemoryPort(memory, 4, writable=True), MemoryPort(memory, 8, writable=True)
    top.submodules += narrow, wide

    def masters():
        yield from burst(narrow.bus, 1, [0x11111111, 0x22222222, 0x33333333])
        assert (yield from burst(wide.bus, 0, [None] * 3)) == [0x11111111_00000000, 0x33333333_22222222, 0]
        yield from burst(wide.bus, 0, [0xAAAAAAAA_BBBBBBBB] * 2, select=0b0001_1000)
        assert (yield from burst(narrow.bus, 1, [None] * 4)) == [0x111111AA, 0xBB222222, 0x333333AA, 0]

    run_simulation(top, masters())

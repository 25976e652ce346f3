"""A memory as wide as the DMA's bus, with a port of its own for the CPU's narrower one."""

from litex.gen import LiteXModule
from litex.soc.interconnect import wishbone
from migen import READ_FIRST, Array, Cat, Memory, Replicate, Signal, log2_int

from trellium.wishbone import BUS_BYTES


class MemoryPort(LiteXModule):
    """A Wishbone slave with the timing of LiteX's bursting SRAM, on a bus that may be narrower than `memory`.

    Its bursts do not wrap.
    """

    def __init__(self, memory: Memory, bus_bytes: int, writable: bool) -> None:
        self.bus = bus = wishbone.Interface(data_width=8 * bus_bytes, address_width=32, bursting=True)
        port = memory.get_port(write_capable=writable, we_granularity=8, mode=READ_FIRST)
        self.specials += port
        parts = memory.width // bus.data_width
        asked, bursting = bus.cyc & bus.stb, bus.cti == wishbone.CTI_BURST_INCREMENTING
        # While a burst's word is acknowledged, the next one is read.
        address = Signal(log2_int(memory.depth * parts))
        part = bus.adr[: log2_int(parts)] if parts > 1 else 0
        words = Array(port.dat_r[k * bus.data_width :][: bus.data_width] for k in range(parts))
        self.sync += bus.ack.eq(asked & (~bus.ack | bursting))
        self.comb += [
            address.eq(bus.adr + (bus.ack & bursting & ~bus.we)),
            port.adr.eq(address[log2_int(parts) :]),
            bus.dat_r.eq(words[part]),
        ]
        if writable:
            enables = (Replicate(asked & bus.we & (part == k), bus_bytes) & bus.sel for k in range(parts))
            self.comb += [port.we.eq(Cat(*enables)), port.dat_w.eq(Replicate(bus.dat_w, parts))]


class WideMemory(LiteXModule):
    """`narrow` is for the SoC's bus and `wide` for the DMA. Neither waits for the other."""

    # LiteX would map the memory among the CSRs too.
    autocsr_exclude = ("mem",)

    def __init__(self, name: str, size: int, wide_bytes: int, writable: bool) -> None:
        self.mem = Memory(8 * wide_bytes, size // wide_bytes, name=name)
        self.narrow = MemoryPort(self.mem, BUS_BYTES, writable)
        self.wide = MemoryPort(self.mem, wide_bytes, writable)

"""What joins the CPU and the core to the RAM, the flash, a UART, the entropy source and a cycle counter."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from trellium.wishbone import BUS_BYTES, WishboneSignature

from .flash import PINS, FlashReader
from .memory_map import CORE, FLASH_OFFSET, PERIPHERALS, RAM, REGISTERS, ROM
from .uart import Receiver, Transmitter

# A single-port RAM, which answers a cycle after the address.
RAM_PORT = wiring.Signature(
    {"adr": Out(range(len(RAM) // BUS_BYTES)), "we": Out(BUS_BYTES), "dat_w": Out(32), "dat_r": In(32)}
)
ENTROPY_PORT = wiring.Signature({"status": In(32), "word": In(32), "word_read": Out(1)})
# The CPU's word addresses are decoded by two bits: I/O or memory, and then which.
IO_BIT = exact_log2(CORE.start // BUS_BYTES)
WHICH_BIT = exact_log2(RAM.start // BUS_BYTES)


def _offset(address: Value, region: range) -> Value:
    return address[: exact_log2(len(region) // BUS_BYTES)]


def _lies_in(address: Value, region: range) -> Value:
    return address[len(_offset(address, region)) :] == region.start // len(region)


class Fabric(wiring.Component):
    """The memories serve one master at a time: the DMA first, then the CPU's data, then its fetches.

    An access to the RAM takes two cycles. The CPU reaches I/O without waiting for the memories. It sees the
    memory map repeat, but the DMA gets `err` outside the memories and for a write to the flash.
    """

    fetch: In(WishboneSignature())
    data: In(WishboneSignature())
    dma: In(WishboneSignature())
    core: Out(WishboneSignature())
    ram: Out(RAM_PORT)
    flash: Out(PINS)
    entropy: Out(ENTROPY_PORT)
    rx: In(1, init=1)
    tx: Out(1, init=1)

    def __init__(self, uart_divisor: int) -> None:
        self.uart_divisor = uart_divisor
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        data, core = self.data, self.core
        to_io, to_peripherals = data.adr[IO_BIT], data.adr[WHICH_BIT]
        asking = data.cyc & data.stb
        memory_word, memory_ack = self._memories(m, asking & ~to_io)
        peripheral_word = self._peripherals(m, asking & to_io & to_peripherals)
        m.d.comb += [
            core.cyc.eq(asking & to_io & ~to_peripherals),
            core.stb.eq(core.cyc),
            core.we.eq(data.we),
            core.adr.eq(data.adr),
            core.sel.eq(data.sel),
            core.dat_w.eq(data.dat_w),
            data.dat_r.eq(Mux(to_io, Mux(to_peripherals, peripheral_word, core.dat_r), memory_word)),
            data.ack.eq(Mux(to_io, to_peripherals | core.ack, memory_ack) & asking),
            self.fetch.dat_r.eq(memory_word),
            self.dma.dat_r.eq(memory_word),
        ]
        return m

    def _memories(self, m: Module, data_asks: Value) -> tuple[Value, Value]:
        """Returns the word read, and the acknowledge of the CPU's data port."""
        fetch, data, dma, ram = self.fetch, self.data, self.dma, self.ram
        m.submodules.flash = flash = FlashReader(FLASH_OFFSET, len(ROM))
        wiring.connect(m, flash.pins, wiring.flipped(self.flash))

        allowed = _lies_in(dma.adr, RAM) | (_lies_in(dma.adr, ROM) & ~dma.we)
        dma_asks = dma.cyc & dma.stb

        # An access is chosen in its first cycle, and is `pending` in the others.
        pending, in_ram, refused = Signal(), Signal(), Signal()
        dma_owns, data_owns = Signal(), Signal()
        for_dma, for_data = Mux(pending, dma_owns, dma_asks), Mux(pending, data_owns, data_asks & ~dma_asks)
        address = Mux(for_dma, dma.adr, Mux(for_data, data.adr, fetch.adr))
        done = pending & (in_ram | refused | flash.ready)
        with m.If(~pending):
            m.d.sync += [
                pending.eq(dma_asks | data_asks | (fetch.cyc & fetch.stb)),
                in_ram.eq(address[WHICH_BIT]),
                refused.eq(dma_asks & ~allowed),
                dma_owns.eq(for_dma),
                data_owns.eq(for_data),
            ]
            with m.If(Mux(dma_asks, _lies_in(dma.adr, RAM), data.adr[WHICH_BIT])):
                m.d.comb += ram.we.eq(Mux(for_dma & dma.we, dma.sel, Mux(for_data & data.we, data.sel, 0)))
        # Only the DMA ever withdraws a request: when its program is aborted.
        with m.Elif(done | (dma_owns & ~dma_asks)):
            m.d.sync += pending.eq(0)

        m.d.comb += [
            ram.adr.eq(address),
            ram.dat_w.eq(Mux(dma_asks, dma.dat_w, data.dat_w)),
            flash.address.eq(address),
            flash.wanted.eq(pending & ~in_ram & ~refused),
            dma.ack.eq(done & dma_owns & dma_asks & ~refused),
            dma.err.eq(pending & refused & dma_asks),
            fetch.ack.eq(done & ~dma_owns & ~data_owns),
        ]
        return Mux(in_ram, ram.dat_r, flash.word), done & data_owns

    def _peripherals(self, m: Module, asked: Value) -> Value:
        """Returns the word read."""
        data = self.data
        m.submodules.transmitter = transmitter = Transmitter(self.uart_divisor)
        m.submodules.receiver = receiver = Receiver(self.uart_divisor)
        cycles = Signal(32)
        m.d.sync += cycles.eq(cycles + 1)

        at = {name: _offset(data.adr, PERIPHERALS) == number for number, name in enumerate(REGISTERS)}
        m.d.comb += [
            self.tx.eq(transmitter.line),
            receiver.line.eq(self.rx),
            transmitter.data.payload.eq(data.dat_w),
            transmitter.data.valid.eq(asked & data.we & at["uart_rxtx"]),
            receiver.take.eq(asked & data.we & at["uart_ev_pending"]),
            self.entropy.word_read.eq(asked & at["entropy_word"]),
        ]
        readable = {
            "uart_rxtx": receiver.byte,
            "uart_txfull": ~transmitter.data.ready,
            "uart_rxempty": ~receiver.full,
            "entropy_status": self.entropy.status,
            "entropy_word": self.entropy.word,
            "cycles": cycles,
        }
        return reduce(or_, (Mux(at[name], value, 0) for name, value in readable.items()))

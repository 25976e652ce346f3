"""A RAM of coefficients, whose two ports take different numbers of them."""

from typing import Any

from amaranth import Module
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import carry, cut, pick

READ_LATENCY = 2


class Store(wiring.Component):
    """Holds 2^`log_count` coefficients. It writes `written` at once and reads `read` at once, and each
    address counts in its own port's words. `read_data` is a register, and a write to its word spoils it."""

    def __init__(self, bits: int, log_count: int, written: int, read: int) -> None:
        self.row, self.written, self.read = max(written, read), written, read
        self.storage = memory.Memory(shape=bits * self.row, depth=(1 << log_count) // self.row, init=[])
        self._write = self.storage.write_port(granularity=bits * written)
        self._read = self.storage.read_port()
        super().__init__(
            {
                "write": In(1),
                "write_address": In(range((1 << log_count) // written)),
                "write_data": In(bits * written),
                "read_address": In(range((1 << log_count) // read)),
                "read_data": Out(bits * read),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.storage = self.storage
        write_bits, read_bits = ((self.row // size).bit_length() - 1 for size in (self.written, self.read))
        piece = carry(m, self.read_address[:read_bits], name="piece")
        m.d.comb += [
            self._write.en.eq(self.write << self.write_address[:write_bits]),
            self._write.addr.eq(self.write_address[write_bits:]),
            self._write.data.eq(self.write_data.replicate(1 << write_bits)),
            self._read.addr.eq(self.read_address[read_bits:]),
            self.read_data.eq(carry(m, pick(cut(self._read.data, len(self.read_data)), piece), name="read")),
        ]
        return m

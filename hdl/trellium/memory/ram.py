"""The single-port RAM, and the sweep that wipes a memory."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out


class SinglePortRam(wiring.Component):
    """One access a cycle. `read_data` follows a read by a cycle, and holds until the next."""

    def __init__(self, width: int, depth: int, init: Sequence[int] = ()) -> None:
        self.storage = memory.Memory(shape=width, depth=depth, init=init)
        self._write, self._read = self.storage.write_port(), self.storage.read_port()
        super().__init__(
            {
                "enable": In(1),
                "write": In(1),
                "address": In(range(depth)),
                "write_data": In(width),
                "read_data": Out(width),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.storage = self.storage
        m.d.comb += [
            self._write.en.eq(self.enable & self.write),
            self._write.addr.eq(self.address),
            self._write.data.eq(self.write_data),
            self._read.en.eq(self.enable & ~self.write),
            self._read.addr.eq(self.address),
            self.read_data.eq(self._read.data),
        ]
        return m


class Sweep(wiring.Component):
    """Visits, during `wipe`, every address made of bits that were seen in `written`, and rests on address 0.

    That is a short walk for a program that used little of the memory. After a reset nothing is known of the
    contents, and it visits all. `written` is 0 in a cycle without a write, and ignored during `wipe`.
    """

    def __init__(self, depth: int) -> None:
        self.used = Signal(range(depth), init=depth - 1)
        super().__init__(
            {"wipe": In(1), "written": In(range(depth)), "address": Out(range(depth)), "clean": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        with m.If(~self.wipe):
            m.d.sync += [self.used.eq(self.used | self.written), self.address.eq(0), self.clean.eq(0)]
        with m.Else():
            m.d.sync += self.address.eq(((self.address | ~self.used) + 1) & self.used)
            with m.If(self.address == self.used):
                m.d.sync += [self.used.eq(0), self.clean.eq(1)]
        return m

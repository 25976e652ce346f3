"""The folded core's one large RAM."""

from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..isa.profile import TINY, WORD_BITS
from ..memory.ram import Sweep
from ..pipeline import gate

ADDRESS_BITS = (TINY.words - 1).bit_length()


class FoldedMemory(wiring.Component):
    """Each address has a coefficient and a byte of the scratch RAM. There is one access a cycle.

    What is read shows in the next cycle, and only then. With `discard` a write of a byte has no effect, and
    takes its turn all the same. `wipe` clears what was written, then raises `clean`.
    """

    address: In(ADDRESS_BITS)
    write_word: In(1)
    write_byte: In(1)
    discard: In(1)
    word_in: In(WORD_BITS)
    byte_in: In(8)
    word: Out(WORD_BITS)
    byte: Out(8)
    wipe: In(1)
    clean: Out(1)

    def __init__(self) -> None:
        self.storage = Memory(shape=WORD_BITS + 8, depth=TINY.words, init=[], attrs={"ram_style": "huge"})
        self._write, self._read = self.storage.write_port(granularity=8), self.storage.read_port()
        self.sweep = Sweep(TINY.words)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.storage = self.storage
        m.submodules.sweep = sweep = self.sweep
        word, byte = (Mux(self.wipe, ~sweep.clean, write) for write in (self.write_word, self.write_byte))
        address = Mux(self.wipe, sweep.address, self.address)
        m.d.comb += [
            sweep.wipe.eq(self.wipe),
            sweep.written.eq(gate(self.write_word | self.write_byte, self.address)),
            self.clean.eq(sweep.clean),
            self._write.en.eq(Cat(word.replicate(WORD_BITS // 8), byte & (self.wipe | ~self.discard))),
            self._write.addr.eq(address),
            self._write.data.eq(gate(~self.wipe, Cat(self.word_in, self.byte_in))),
            self._read.en.eq(~(word | byte)),
            self._read.addr.eq(address),
            Cat(self.word, self.byte).eq(self._read.data),
        ]
        return m

"""The folded core's large RAM."""

from collections.abc import Iterator

from amaranth import Module

from trellium.folded.memory import ADDRESS_BITS, FoldedMemory
from trellium.isa.profile import TINY, WORD_BITS

from ..blocks.memories import MemoryHarness
from ..proof import Proof


class Storing(MemoryHarness):
    """A read is promised nothing but in the cycle after one with no write, as the iCE40's SPRAM has it."""

    def state(self, m: Module) -> None:
        dut, address = FoldedMemory(), self.fixed(ADDRESS_BITS)
        contents = self.follow(self.add(dut, dut.sweep), "storage", address)
        self.single_port(dut)
        here = (dut.address == address) & ~dut.wipe
        reading = here & ~dut.write_word & ~dut.write_byte
        for part, writing, written, shown in (
            (contents[:WORD_BITS], dut.write_word, dut.word_in, dut.word),
            (contents[WORD_BITS:], dut.write_byte & ~dut.discard, dut.byte_in, dut.byte),
        ):
            self.ideal(dut, part, (here & writing, written), [(reading, shown, 1)])
        self.wiped(dut, contents, address)


def proofs() -> Iterator[Proof]:
    yield Storing("tiny-memory", TINY)

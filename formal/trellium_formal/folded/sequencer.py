"""The folded sequencer: what the other blocks' proofs assume of it."""

from collections.abc import Iterator

from amaranth import Cat, Module, Mux

from trellium.folded.sequencer import OWN, FoldedSequencer
from trellium.isa.profile import TINY
from trellium.isa.table import VALUE
from trellium.job import is_one_of

from ..harness import Harness
from ..proof import Proof
from .instructions import is_legal_one_of


class Sequencing(Harness):
    """A unit runs only a legal instruction, which holds still from the cycle before `run` to `done`, but for
    a transfer's offset. A fetch is of the program, holds still until it has moved, and never overlaps a run.
    A failure sets its instruction's flag, and nothing but a `branch` or a `cancel` clears one."""

    depth = 3
    reach = 8

    def state(self, m: Module) -> None:
        inside = self.add(dut := FoldedSequencer(TINY))
        i, flags = dut.instruction, inside["flags"]
        transfer = is_one_of(i, "load", "store")
        self.assume(~dut.count | (dut.run & transfer), ~dut.failed | dut.run, ~dut.wipe.active)
        self.check("a run is its own state", dut.run == inside.in_state("wait"))
        self.check("a run lasts until it is done", ~self.past(dut.run) | (dut.run == ~self.past(dut.done)))
        with m.If(dut.run):
            units = [name for name in TINY.mnemonics() if name not in OWN]
            self.check("an instruction is legal", is_legal_one_of(i, dut.narrow, *units))
            job = Cat(i.as_value()[: VALUE.offset], dut.narrow)
            self.check("an instruction holds still", job == self.past(job))
            self.check("its value holds still", self.past(dut.count) | (i.value == self.past(i.value)))
            self.check("a transfer has the bus", ~dut.fetch, ~dut.whole, dut.offset == i.value)
            self.cover("a transfer", dut.count)
        with m.If(dut.fetch):
            self.check("a fetch is of the program", dut.buffer == 0, dut.offset[:2] == 0, ~dut.whole)
            self.check(
                "a fetch waits", ~self.past(dut.fetch & ~dut.moved) | (dut.offset == self.past(dut.offset))
            )
        clearing = self.past(inside.in_state("obey") & is_one_of(i, "branch", "cancel"))
        raised = self.past(flags | dut.failed << i.flag) & ~1
        self.check("the flags", Mux(clearing, flags & ~raised, flags ^ raised) == 0)
        self.check("there is one modulus at most", ~inside["moduli"].all())


def proofs() -> Iterator[Proof]:
    yield Sequencing("folded-sequencer")

"""How the folded core shares its one RAM and its one bus port between its blocks."""

from collections.abc import Iterator
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value

from trellium.folded.core import FoldedCore
from trellium.folded.memory import ADDRESS_BITS
from trellium.isa.profile import TINY
from trellium.isa.table import LENGTH, STREAM_BYTES, Sink
from trellium.job import is_one_of
from trellium.pipeline import gate

from ..harness import Harness, Inside
from ..proof import Proof
from .bus import requests_keep_still
from .sponge import offers_keep_still

STUBBED = ("registers", "memory", "sponge", "constants", "lane")


class Sharing(Harness):
    """Whichever block names a place in the RAM has it, and no other writes in that cycle. So each finds in
    the next cycle what its own proof expects. A load or a store puts each byte in its place, once.
    """

    depth = 4
    reach = 36
    effort = 20

    def state(self, m: Module) -> None:
        self.dut = dut = FoldedCore(TINY)
        for name in STUBBED:
            setattr(dut, name, self.stub(getattr(dut, name)))
        inside = self.add(dut)
        self.keep_rom(inside / "stepper", "control_words")
        memory, stepper, mover, indexer = dut.memory, dut.stepper, dut.mover, dut.indexer
        i, running = dut.sequencer.instruction, dut.registers.running
        # The lifecycle: a program ends when it is told to, and none runs straight after a reset.
        self.assume(~running | (self.since_reset(1) & ~self.past(dut.registers.stop)))
        # A wipe, which is over by then, has cleared the counters. The one that counts bytes stays 0.
        zero = self.follow(inside / "sequencer", "counters", Const(0))
        self.assume(~running | (~dut.registers.wipe.active & (self.past(running) | (zero == 0))))
        self.check("counter 0 is zero", ~running | (zero == 0))
        self.narrow_search(running == self.since_reset(1), dut.dma.ack, ~dut.dma.err, dut.registers.known)

        with m.If(running):
            self.check("a run is its own state", dut.run == (inside / "sequencer").in_state("wait"))
            self.check("only a run writes", dut.run | ~(memory.write_byte | memory.write_word))
            self.check("only a run fails", dut.run | ~(mover.differs | indexer.failed))
            self.check("only a walk writes words", ~memory.write_word | (stepper.run & ~stepper.field))
            with m.If(self.past(running)):
                self.check("a request keeps its contract", requests_keep_still(self, dut.access))
                self.check("the sponge's contract is kept", offers_keep_still(self, dut.sponge))
            with m.If(self.past(dut.access.request) & dut.access.request):
                self.check(
                    "a request keeps its buffer", dut.registers.buffer == self.past(dut.registers.buffer)
                )
        with m.Else():
            self.check("a stopped core is off the bus", ~dut.dma.cyc, ~dut.dma.stb)
        with m.If(stepper.run & ~stepper.field):
            self.check("a step has its word", memory.address == stepper.address, ~memory.write_byte)
            self.check("a step has its word", memory.write_word == stepper.write)
        with m.If(mover.using & running):
            self._has_byte("the mover", dut.cursor.count, mover.write, mover.written)
            chosen = Mux(dut.sequencer.flag, i.sink != Sink.IF_CLEAR, i.sink != Sink.IF_SET)
            self.check("a flag chooses what is written", memory.discard == (mover.write & ~chosen))
            self.check("the mover has the cursor", dut.cursor.step == mover.step)
        with m.Elif(running):
            self.check("nothing else is discarded", ~memory.discard)
        with m.If(dut.indexing):
            self._has_byte("the indexer", indexer.place, indexer.write, indexer.written)
            self.check("the indexer has no cursor", dut.cursor.count == 0)
        self.cover("a word is written", memory.write_word & running)
        self.cover("the mover writes", mover.write)
        self.cover("the indexer writes", indexer.write)
        self._transfers(m, inside)

    def _address(self, place: Value) -> Value:
        return (self.dut.sequencer.instruction.address * STREAM_BYTES + place)[:ADDRESS_BITS]

    def _has_byte(self, who: str, place: Value, write: Any, written: Value) -> None:
        memory = self.dut.memory
        self.check(f"{who} has its place", memory.address == self._address(place), ~memory.write_word)
        self.check(f"{who} has its write", memory.write_byte == write, ~write | (memory.byte_in == written))

    def _transfers(self, m: Module, inside: Inside) -> None:
        dut, access, i = self.dut, self.dut.access, self.dut.sequencer.instruction
        load, store = (dut.run & is_one_of(i, name) for name in ("load", "store"))
        k, start = Signal(LENGTH.width + 1), Signal.like(i.value)
        moving, end = k < i.length, Mux(load, (i.length + STREAM_BYTES - 1) >> 3 << 3, i.length)
        steps = Mux(moving, access.moved, k < end)
        m.d.sync += [k.eq(gate(load | store, k + steps)), start.eq(Mux(dut.run, start, i.value))]
        with m.If(load | store):
            self.check(
                "each byte is asked for", access.request == moving, access.store == store, ~access.fetch
            )
            self.check("each byte is asked for", ~moving | (access.offset == (start + k)[: len(start)]))
            self.check("each byte is asked for", dut.registers.buffer == i.buffer)
            self.check("a transfer is done at its end", dut.sequencer.done == (k == end), k <= end)
            self._has_byte("a transfer", k[:-1], load & steps, gate(moving, access.byte))
            with m.If(store & dut.dma.stb):
                was_read = self.past(store & (dut.memory.address == self._address(k)))
                self.check("a stored byte is the RAM's", was_read, self.past(k) == k)
                self.check("a stored byte is the RAM's", access.written == dut.memory.byte)
            self.check("the cursor", dut.cursor.count == k[:-1], dut.cursor.reached == ~moving)
            self.cover("a load's zeros", load & ~moving & steps)
            self.cover("a second byte is stored", store & access.moved & (k == 1))
        with m.Elif(dut.registers.running):
            self.check("the bus is otherwise for fetches", access.request == access.fetch, ~access.store)
        with m.If(dut.registers.running):
            self.check("a beat is asked for", ~(inside / "access")["asking"] | access.request)


def proofs() -> Iterator[Proof]:
    yield Sharing("tiny-sharing")

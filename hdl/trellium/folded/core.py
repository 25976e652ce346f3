"""The folded co-processor."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import connect, flipped

from ..core import core_ports
from ..isa.profile import Profile
from ..isa.registers import Status
from ..isa.table import Sink, Unit
from ..job import is_one_of
from ..pipeline import one_hot_select, wire
from .bus import BufferAccess
from .constants import Constants
from .indexer import FoldedIndexer
from .lane import FoldedLane
from .memory import FoldedMemory
from .mover import Cursor, Mover
from .registers import FoldedRegisters
from .sequencer import FoldedSequencer
from .sponge import FoldedSponge
from .stepper import WALKING, Stepper


class FoldedCore(wiring.Component):
    """It has `Core`'s ports and registers. Only the permutation runs beside the current instruction.

    bus <-> buffer access <-> RAM <-> lane (stepper, constants)
                               ^        ^
                  indexer <----+-> mover <-> sponge
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.registers = FoldedRegisters(profile)
        self.memory = FoldedMemory()
        self.sponge = FoldedSponge()
        self.constants = Constants(profile)
        self.cursor = Cursor()
        self.stepper = Stepper()
        self.sequencer = FoldedSequencer(profile)
        self.access = BufferAccess()
        self.lane = FoldedLane(profile)
        self.mover = Mover()
        self.indexer = FoldedIndexer()
        super().__init__(core_ports(profile))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, running = self.sequencer.instruction, self.registers.running
        # A program that has been stopped lets go of everything in the same cycle.
        self.run = run = wire(m, self.sequencer.run & running, "run")
        self.indexing = wire(m, run & is_one_of(i, "ball", "scatter", "gather"), "indexing")
        for name in ("registers", "memory", "sponge", "constants", "cursor", "stepper"):
            m.submodules[name] = getattr(self, name)
        resets = {
            "sequencer": running,
            "access": running,
            "lane": run,
            "mover": run,
            "indexer": self.indexing,
        }
        for name, alive in resets.items():
            m.submodules[name] = ResetInserter(~alive)(getattr(self, name))
        for unit in (self.constants, self.stepper, self.lane, self.mover, self.indexer):
            m.d.comb += unit.instruction.eq(i)

        self._connect_control(m)
        self._connect_lane(m)
        self._connect_bytes(m)
        queues = [run & is_one_of(i, *self.profile.mnemonics(Unit(unit))) for unit in range(Unit.LANES + 1)]
        shared = [self.dma.cyc, self.sponge.permuting, queues[-1], self.registers.wipe.active]
        m.d.sync += self.activity.eq(Cat(queues + shared))
        return m

    def _connect_control(self, m: Module) -> None:
        registers, sequencer, access = self.registers, self.sequencer, self.access
        connect(m, flipped(self.bus), registers.bus)
        connect(m, access.bus, flipped(self.dma))
        faults = ((access.error, Status.BUS_ERROR), (access.refused, Status.BAD_ACCESS))
        faulty = access.error | access.refused
        m.d.comb += [
            self.irq.eq(registers.irq),
            self.dma.cyc.eq(access.bus.cyc & registers.running),
            self.dma.stb.eq(access.bus.stb & registers.running),
            registers.stop.eq(registers.running & (sequencer.stop | faulty)),
            registers.status.eq(Mux(faulty, one_hot_select(faults), sequencer.status)),
            registers.cancel.eq(sequencer.cancel),
            registers.clean.eq(self.memory.clean & self.sponge.clean),
            registers.buffer.eq(sequencer.buffer),
            registers.extent.eq(access.extent),
            self.memory.wipe.eq(registers.wipe.active),
            self.sponge.wipe.eq(registers.wipe.active),
            self.sponge.release.eq(sequencer.release),
            sequencer.wipe.eq(registers.wipe),
            access.word.eq(registers.word),
            access.known.eq(registers.known),
            access.fetch.eq(sequencer.fetch),
            access.offset.eq(sequencer.offset),
            access.whole.eq(sequencer.whole),
            sequencer.moved.eq(access.moved),
            sequencer.fetched.eq(self.dma.dat_r),
            sequencer.inside.eq(access.inside),
            sequencer.left.eq(access.left),
            sequencer.failed.eq(
                (self.lane.failed & self.stepper.real) | self.mover.differs | self.indexer.failed
            ),
        ]

    def _connect_lane(self, m: Module) -> None:
        stepper, constants, lane, mover = self.stepper, self.constants, self.lane, self.mover
        m.d.comb += [
            *(unit.narrow.eq(self.sequencer.narrow) for unit in (stepper, constants, lane)),
            stepper.run.eq(self.run & is_one_of(self.sequencer.instruction, *WALKING)),
            stepper.moved.eq(mover.moved),
            stepper.rejected.eq(lane.rejected),
            constants.kind.eq(stepper.control.constant),
            constants.layer.eq(stepper.layer),
            constants.index.eq(stepper.index),
            lane.control.eq(stepper.control),
            lane.constant.eq(constants.value),
            lane.data.eq(self.memory.word),
            lane.absent.eq(stepper.absent),
            lane.position.eq(mover.position),
            lane.taking.eq(mover.taking),
            lane.bit.eq(mover.bit),
            mover.field.eq(stepper.field),
            mover.given.eq(lane.given),
            self.memory.write_word.eq(stepper.write),
            self.memory.word_in.eq(lane.result),
        ]

    def _connect_bytes(self, m: Module) -> None:
        i, cursor, access, memory = self.sequencer.instruction, self.cursor, self.access, self.memory
        mover, indexer, sponge = self.mover, self.indexer, self.sponge
        loading, storing = (wire(m, self.run & is_one_of(i, name), name) for name in ("load", "store"))
        # A load goes on with zeros, to the end of its last word.
        arrived, filling = loading & access.moved, loading & cursor.reached & ~cursor.whole
        bytes_in = ((arrived, access.byte), (mover.using, mover.written), (Const(1), indexer.written))
        place = cursor.count | indexer.place
        in_scratch = mover.using | ~self.stepper.run
        connect(m, mover.absorb, sponge.absorb)
        for bits in (mover.squeeze, indexer.bits):
            m.d.comb += [bits.valid.eq(sponge.squeeze.valid), bits.payload.eq(sponge.squeeze.payload)]
        m.d.comb += [
            access.request.eq(self.sequencer.fetch | ((loading | storing) & ~cursor.reached)),
            access.store.eq(storing),
            *(port.eq(memory.byte) for port in (access.written, mover.byte, indexer.byte)),
            self.sequencer.count.eq(access.moved & self.run),
            self.sequencer.done.eq(
                (loading & cursor.whole)
                | (storing & cursor.reached)
                | self.stepper.done
                | mover.done
                | indexer.done
            ),
            cursor.run.eq(self.run),
            cursor.length.eq(i.length),
            cursor.step.eq(self.sequencer.count | filling | mover.step),
            mover.run.eq(self.run),
            mover.reached.eq(cursor.reached),
            mover.whole.eq(cursor.whole),
            mover.ended.eq(sponge.ended),
            sponge.rate.eq(i.rate),
            sponge.end.eq(mover.end),
            sponge.squeeze.ready.eq(mover.squeeze.ready | indexer.bits.ready),
            memory.address.eq(Mux(in_scratch, Cat(place[:3], i.address + place[3:]), self.stepper.address)),
            memory.write_byte.eq(arrived | filling | mover.write | indexer.write),
            memory.discard.eq(mover.write & (i.sink == Mux(self.sequencer.flag, Sink.IF_CLEAR, Sink.IF_SET))),
            memory.byte_in.eq(one_hot_select(bytes_in)),
        ]

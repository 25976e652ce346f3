"""The co-processor."""

from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, DomainRenamer, Module, Mux, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from .codec.packer import Packer
from .codec.unpacker import Unpacker
from .control.registers import ADDRESS_BITS, Registers
from .control.scoreboard import Scoreboard
from .control.sequencer import Sequencer
from .dma.bursts import BurstMaster
from .dma.fetcher import Fetcher
from .dma.transfer import Transfer
from .isa.profile import Profile
from .isa.registers import PROGRAM_BUFFER, Status
from .keccak.absorber import Absorber, LaneAligner
from .keccak.sponge import Sponge
from .lanes.unit import Lanes
from .memory.polynomials import PolynomialMemory
from .memory.scratch import Scratch
from .memory.twiddles import TwiddleMemory
from .wishbone import WishboneSignature


def core_ports(profile: Profile) -> dict[str, wiring.Member]:
    """`bus` takes the CPU's register accesses, and `dma` reaches the program and its buffers."""
    return {
        "bus": In(WishboneSignature(ADDRESS_BITS)),
        "dma": Out(WishboneSignature()),
        "irq": Out(1),
        "activity": Out(len(profile.activities)),
    }


class Core(wiring.Component):
    """Units that work side by side.

    There is one clock and three resets. The registers and memories have the SoC's. The sequencer and the bus
    master are also reset between programs, and the units also by `cancel`. A wipe clears the memories, and
    their zeros then flush the data registers that have no reset.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.registers = Registers(profile)
        self.polynomials = PolynomialMemory(profile)
        self.scratch = Scratch(profile)
        self.twiddles = TwiddleMemory(profile)
        self.master = BurstMaster()
        self.fetcher = Fetcher()
        self.sequencer = Sequencer(profile)
        self.scoreboard = Scoreboard(profile)
        self.transfer = Transfer()
        self.absorber = Absorber()
        self.aligner = LaneAligner()
        self.sponge = Sponge()
        self.unpacker = Unpacker(profile)
        self.packer = Packer(profile)
        self.lanes = Lanes(profile)
        super().__init__(core_ports(profile))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stopped = ~self.registers.running
        groups = {
            "program": (stopped, ("master", "fetcher", "sequencer")),
            "work": (
                stopped | self.sequencer.cancel,
                ("scoreboard", "transfer", "absorber", "aligner", "sponge", "unpacker", "packer", "lanes"),
            ),
        }
        for name in ("registers", "polynomials", "scratch", "twiddles"):
            m.submodules[name] = getattr(self, name)
        for domain, (reset, names) in groups.items():
            m.domains += ClockDomain(domain, local=True)
            # The reset reaches thousands of registers, and has a whole cycle to do so.
            held = Signal(init=1, name=f"{domain}_reset")
            m.d.sync += held.eq(reset)
            m.d.comb += [ClockSignal(domain).eq(ClockSignal()), ResetSignal(domain).eq(held)]
            for name in names:
                m.submodules[name] = DomainRenamer(domain)(getattr(self, name))

        self._connect_control(m)
        self._connect_data(m)
        busy = [job.run for job in self.scoreboard.jobs]
        shared = [self.dma.cyc, self.sponge.permuting, self.lanes.stepping, self.registers.wipe.active]
        m.d.sync += self.activity.eq(Cat(busy + shared))
        return m

    def _connect_control(self, m: Module) -> None:
        registers, sequencer, scoreboard, fetcher = (
            self.registers,
            self.sequencer,
            self.scoreboard,
            self.fetcher,
        )
        connect(m, flipped(self.bus), registers.bus)
        connect(m, self.master.bus, flipped(self.dma))
        connect(m, fetcher.port, self.master.fetch)
        connect(m, fetcher.instructions, sequencer.instructions)
        units = [self.transfer.job, self.absorber.job, self.unpacker.job, self.packer.job, *self.lanes.jobs]
        for job, unit in zip(scoreboard.jobs, units, strict=True):
            connect(m, job, unit)

        # A program that has been stopped takes no new burst, and lets go of the bus in the same cycle.
        m.d.comb += [
            signal.eq(self.master.bus.cyc & registers.running) for signal in (self.dma.cyc, self.dma.stb)
        ]
        error, refused = self.master.error, self.transfer.refused
        memories = (self.polynomials, self.scratch, self.twiddles)
        m.d.comb += [
            self.irq.eq(registers.irq),
            registers.stop.eq(registers.running & (sequencer.stop | error | refused)),
            registers.status.eq(
                Mux(error, Status.BUS_ERROR, Mux(refused, Status.BAD_ACCESS, sequencer.status))
            ),
            registers.clean.eq(Cat(memory.clean for memory in memories).all()),
            *(memory.wipe.eq(registers.wipe.active) for memory in memories),
            *(u.wipe.eq(registers.wipe) for u in (self.transfer, self.absorber, self.unpacker, self.packer)),
            *(unit.config.eq(sequencer.config) for unit in (self.unpacker, self.packer, self.lanes)),
            *(mine.eq(theirs) for mine, theirs in zip(self.transfer.buffers, registers.buffers, strict=True)),
            fetcher.program.eq(registers.buffers[PROGRAM_BUFFER]),
            Cat(sequencer.lengths).eq(Cat(buffer.length for buffer in registers.buffers)),
            registers.cancel.eq(sequencer.cancel),
            fetcher.jump.eq(sequencer.jump),
            fetcher.target.eq(sequencer.target),
            sequencer.stranded.eq(fetcher.stranded),
            scoreboard.footprint.eq(sequencer.footprint),
            scoreboard.work.eq(sequencer.work),
            scoreboard.push.eq(sequencer.push),
            sequencer.room.eq(scoreboard.room),
            sequencer.empty.eq(scoreboard.empty),
            sequencer.blocked.eq(scoreboard.blocked),
            sequencer.set_flags.eq(self.unpacker.set_flags | self.packer.set_flags | self.lanes.set_flags),
            self.packer.flags.eq(sequencer.flags),
        ]

    def _connect_data(self, m: Module) -> None:
        transfer, unpacker, packer, lanes = self.transfer, self.unpacker, self.packer, self.lanes
        scratch, polynomials = self.scratch, self.polynomials
        for unit_port, memory_port in (
            (transfer.port, self.master.transfer),
            *zip(
                (transfer.read, unpacker.scratch, *packer.reads, self.absorber.scratch),
                scratch.reads,
                strict=True,
            ),
            *zip((transfer.write, *packer.writes), scratch.writes, strict=True),
            *zip(lanes.reads, polynomials.lane_reads, strict=True),
            *zip(lanes.writes, polynomials.lane_writes, strict=True),
            (unpacker.rows, polynomials.unpack),
            (packer.rows, polynomials.pack),
            (lanes.twiddles, self.twiddles.read),
            (unpacker.twiddles, self.twiddles.write),
            (self.absorber.pieces, self.aligner.pieces),
            (self.aligner.tokens, self.sponge.absorb),
        ):
            connect(m, unit_port, memory_port)
        m.d.comb += [
            self.master.write_data.eq(transfer.write_data),
            transfer.write_taken.eq(self.master.write_taken),
        ]
        # The scoreboard lets only one of the two read the sponge at a time.
        squeeze = self.sponge.squeeze
        m.d.comb += [
            squeeze.request.eq(unpacker.sponge.request | packer.sponge.request),
            squeeze.release.eq(unpacker.sponge.release | packer.sponge.release),
        ]
        for port in (unpacker.sponge, packer.sponge):
            m.d.comb += [port.grant.eq(squeeze.grant & port.request), port.data.eq(squeeze.data)]

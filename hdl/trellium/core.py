"""The co-processor."""

from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, DomainRenamer, Module, Mux, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from .channel import Channel
from .control.registers import ADDRESS_BITS, Registers
from .control.scoreboard import Scoreboard
from .control.sequencer import Sequencer
from .convolver.unit import ConvolverUnit
from .dma.bursts import BurstMaster
from .dma.fetcher import Fetcher
from .dma.transfer import Transfer
from .isa.profile import Profile
from .isa.registers import PROGRAM_BUFFER, Status
from .isa.table import Option, Unit
from .lanes.unit import WRITE_DELAY, Lanes
from .memory.polynomials import PolynomialMemory
from .memory.ports import take_turns
from .memory.scratch import Scratch
from .memory.twiddles import TwiddleMemory
from .pipeline import any_of
from .wishbone import WishboneSignature


def core_ports(profile: Profile) -> dict[str, wiring.Member]:
    """`bus` takes the CPU's register accesses, and `dma` reaches the program and its buffers."""
    return {
        "bus": In(WishboneSignature(ADDRESS_BITS)),
        "dma": Out(WishboneSignature(bus_bytes=profile.bus_bytes)),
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
        self.master = BurstMaster(profile.bus_bytes)
        self.fetcher = Fetcher(profile.bus_bytes)
        self.sequencer = Sequencer(profile)
        self.scoreboard = Scoreboard(profile)
        self.transfer = Transfer(profile.bus_bytes)
        self.channels = [Channel(profile) for _ in range(profile.channels)]
        self.lanes = Lanes(profile)
        has_convolver = Option.CONVOLVER in profile.options
        self.convolvers = [ConvolverUnit(profile, WRITE_DELAY + 1) for _ in range(has_convolver)]
        super().__init__(core_ports(profile))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stopped = ~self.registers.running
        blocks = vars(self) | (
            channels := {f"channel{k}": channel for k, channel in enumerate(self.channels)}
        )
        groups = {
            "program": (stopped, ("master", "fetcher", "sequencer")),
            "work": (stopped | self.sequencer.cancel, ("scoreboard", "transfer", "lanes", *channels)),
        }
        for name in ("registers", "polynomials", "scratch", "twiddles"):
            m.submodules[name] = blocks[name]
        for domain, (reset, names) in groups.items():
            m.domains += ClockDomain(domain, local=True)
            # The reset reaches thousands of registers, and has a whole cycle to do so.
            held = Signal(init=1, name=f"{domain}_reset")
            m.d.sync += held.eq(reset)
            m.d.comb += [ClockSignal(domain).eq(ClockSignal()), ResetSignal(domain).eq(held)]
            for name in names:
                m.submodules[name] = DomainRenamer(domain)(blocks[name])

        for convolver in self.convolvers:
            m.submodules.convolver = convolver
            connect(m, self.lanes.convolver, convolver.lanes)
            m.d.comb += convolver.stopped.eq(ResetSignal("work"))

        self._connect_control(m)
        self._connect_data(m)
        busy = [job.run for job in self.scoreboard.jobs]
        permuting = any_of(channel.sponge.permuting for channel in self.channels)
        convolving = (convolver.lanes.busy for convolver in self.convolvers)
        shared = [self.dma.cyc, permuting, self.lanes.stepping, *convolving, self.registers.wipe.active]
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
        jobs = {
            Unit.DMA: [self.transfer.job],
            Unit.ABSORB: [channel.absorber.job for channel in self.channels],
            Unit.UNPACK: [channel.unpacker.job for channel in self.channels],
            Unit.PACK: [channel.packer.job for channel in self.channels],
            Unit.LANES: self.lanes.jobs,
        }
        for job, (unit, number) in zip(scoreboard.jobs, self.profile.runners, strict=True):
            connect(m, job, jobs[unit][number])
        if Option.WINDOWS in self.profile.options:
            windows = {
                Unit.UNPACK: [channel.unpacker.window for channel in self.channels],
                Unit.PACK: [channel.packer.window for channel in self.channels],
                Unit.LANES: self.lanes.windows,
            }
            for window, (unit, number) in zip(scoreboard.windows, self.profile.runners, strict=True):
                m.d.comb += [port.eq(window) for port in windows.get(unit, [])[number : number + 1]]

        # A program that has been stopped takes no new burst, and lets go of the bus in the same cycle.
        m.d.comb += [
            signal.eq(self.master.bus.cyc & registers.running) for signal in (self.dma.cyc, self.dma.stb)
        ]
        error, refused = self.master.error, self.transfer.refused
        buffering: list[Any] = [self.transfer, *self.channels]
        computing: list[Any] = [self.lanes, *self.channels, *self.convolvers]
        memories: list[Any] = [self.polynomials, self.scratch, self.twiddles, *self.convolvers]
        m.d.comb += [
            self.irq.eq(registers.irq),
            registers.stop.eq(registers.running & (sequencer.stop | error | refused)),
            registers.status.eq(
                Mux(error, Status.BUS_ERROR, Mux(refused, Status.BAD_ACCESS, sequencer.status))
            ),
            registers.clean.eq(Cat(memory.clean for memory in memories).all()),
            *(memory.wipe.eq(registers.wipe.active) for memory in memories),
            *(unit.wipe.eq(registers.wipe) for unit in buffering),
            *(unit.config.eq(sequencer.config) for unit in computing),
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
            sequencer.set_flags.eq(any_of(unit.set_flags for unit in computing)),
            *(channel.flags.eq(sequencer.flags) for channel in self.channels),
        ]

    def _connect_data(self, m: Module) -> None:
        transfer, lanes, scratch, polynomials = self.transfer, self.lanes, self.scratch, self.polynomials
        unpackers, packers = ([getattr(c, name) for c in self.channels] for name in ("unpacker", "packer"))
        # The scratch RAM serves its ports in this order.
        reads = [transfer.read, *(unpacker.scratch for unpacker in unpackers)]
        reads += [port for packer in packers for port in packer.reads]
        reads += [channel.absorber.scratch for channel in self.channels]
        writes = [transfer.write, *(port for packer in packers for port in packer.writes)]
        for unit_port, memory_port in (
            (transfer.port, self.master.transfer),
            *zip(reads, scratch.reads, strict=True),
            *zip(writes, scratch.writes, strict=True),
            *zip(lanes.reads, polynomials.lane_reads, strict=True),
            *zip(lanes.writes, polynomials.lane_writes, strict=True),
            (lanes.twiddles, self.twiddles.read),
            (unpackers[0].twiddles, self.twiddles.write),
        ):
            connect(m, unit_port, memory_port)
        m.submodules.turns = DomainRenamer("work")(turns := Module())
        take_turns(turns, [unpacker.rows for unpacker in unpackers], polynomials.unpack)
        take_turns(turns, [packer.rows for packer in packers], polynomials.pack)
        m.d.comb += [
            self.master.write_data.eq(transfer.write_data),
            transfer.write_taken.eq(self.master.write_taken),
        ]

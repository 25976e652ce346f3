"""The core as a LiteX peripheral."""

from types import SimpleNamespace

from litex.gen import LiteXModule, Reduce
from litex.soc.integration.soc import SoC, SoCBusHandler, SoCRegion
from litex.soc.interconnect import wishbone
from migen import ClockSignal, Instance, ResetSignal, Signal

from trellium.isa.profile import Profile
from trellium.isa.registers import REGION_BYTES
from trellium.wishbone import BUS_BYTES

from .verilog import MODULE, core_verilog

REQUEST = ("cyc", "stb", "we", "adr", "sel", "cti", "dat_w")
RESPONSE = ("dat_r", "ack", "err")


def _ports(port: str, bus: wishbone.Interface, inputs: tuple[str, ...]) -> dict[str, Signal]:
    names = (*REQUEST, *RESPONSE)
    return {f"{'i' if name in inputs else 'o'}_{port}__{name}": getattr(bus, name) for name in names}


def slave_ports(port: str, bus: wishbone.Interface) -> dict[str, Signal]:
    """The arguments of an `Instance` that join an Amaranth component's Wishbone port to `bus`."""
    return _ports(port, bus, inputs=REQUEST)


def master_ports(port: str, bus: wishbone.Interface) -> dict[str, Signal]:
    return _ports(port, bus, inputs=RESPONSE)


def core_instance(
    registers: wishbone.Interface, dma: wishbone.Interface, irq: Signal, activity: Signal
) -> Instance:
    ports = slave_ports("bus", registers) | master_ports("dma", dma)
    ports["i_bus__adr"] = registers.adr[: (REGION_BYTES // BUS_BYTES - 1).bit_length()]
    return Instance(
        MODULE, name="core", i_clk=ClockSignal(), i_rst=ResetSignal(), o_irq=irq, o_activity=activity, **ports
    )


class DmaGuard(LiteXModule):
    """Passes transfers to memory, and answers `err` to the rest: I/O, holes, and writes to a ROM.

    LiteX's interconnect would hang on a hole, or acknowledge it after a timeout with made-up data.
    """

    def __init__(self, bus: SoCBusHandler) -> None:
        self.from_core = wishbone.Interface(bursting=True)
        self.to_bus = wishbone.Interface(bursting=True)
        self._handler = bus

    def do_finalize(self) -> None:
        # Only now is the memory map complete.
        core, handler = self.from_core, self._handler
        memories = [handler.regions[name] for name in handler.slaves if handler.regions[name].cached]
        hits = [region.decoder(handler)(core.adr) & (("w" in region.mode) | ~core.we) for region in memories]
        requested = core.cyc & core.stb
        allowed, refused = Signal(), Signal()
        self.sync += refused.eq(requested & ~allowed & ~refused)
        self.comb += [
            allowed.eq(Reduce("OR", hits)),
            core.connect(self.to_bus, omit={"cyc", "ack", "err"}),
            self.to_bus.cyc.eq(core.cyc & allowed),
            # A bursting RAM acknowledges a cycle ahead, even a word past its own end.
            core.ack.eq(self.to_bus.ack & requested & allowed),
            core.err.eq((self.to_bus.err | refused) & requested),
        ]


class Trellium(LiteXModule):
    def __init__(self, profile: Profile, bus: SoCBusHandler) -> None:
        self.registers = wishbone.Interface()
        self.guard = DmaGuard(bus)
        self.activity = Signal(len(profile.activities))
        # LiteX takes an interrupt from `ev.irq`. The core has its own enable and acknowledge.
        self.ev = SimpleNamespace(irq=Signal())

        self.specials += core_instance(self.registers, self.guard.from_core, self.ev.irq, self.activity)


def add_trellium(soc: SoC, profile: Profile) -> Trellium:
    """Adds the core's registers, DMA and interrupt to a SoC, under the name `trellium`."""
    soc.trellium = core = Trellium(profile, soc.bus)
    soc.bus.add_slave("trellium", core.registers, SoCRegion(size=REGION_BYTES, cached=False))
    soc.bus.add_master("trellium", core.guard.to_bus)
    soc.irq.add("trellium")
    soc.platform.add_source(str(core_verilog(profile)))
    return core

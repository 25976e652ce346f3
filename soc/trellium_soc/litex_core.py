"""The core as a LiteX peripheral."""

from collections.abc import Mapping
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

    def __init__(self, bus: SoCBusHandler, bus_bytes: int, bursts: bool) -> None:
        self.from_core = wishbone.Interface(data_width=8 * bus_bytes, address_width=32, bursting=True)
        self.to_bus = wishbone.Interface(data_width=8 * bus_bytes, address_width=32, bursting=True)
        self._bursts = bursts
        self._handler = bus

    def do_finalize(self) -> None:
        # Only now is the memory map complete.
        core, handler = self.from_core, self._handler
        memories = [handler.regions[name] for name in handler.slaves if handler.regions[name].cached]
        hits = [region.decoder(core)(core.adr) & (("w" in region.mode) | ~core.we) for region in memories]
        requested = core.cyc & core.stb
        allowed, refused = Signal(), Signal()
        self.sync += refused.eq(requested & ~allowed & ~refused)
        self.comb += [
            allowed.eq(Reduce("OR", hits)),
            core.connect(self.to_bus, omit={"cyc", "ack", "err", *([] if self._bursts else ["cti"])}),
            self.to_bus.cyc.eq(core.cyc & allowed),
            # A bursting RAM acknowledges a cycle ahead, even a word past its own end.
            core.ack.eq(self.to_bus.ack & requested & allowed),
            core.err.eq((self.to_bus.err | refused) & requested),
        ]


class Trellium(LiteXModule):
    def __init__(self, profile: Profile, bus: SoCBusHandler, bursts: bool) -> None:
        self.registers = wishbone.Interface()
        self.guard = DmaGuard(bus, profile.bus_bytes, bursts)
        self.activity = Signal(len(profile.activities))
        # LiteX takes an interrupt from `ev.irq`. The core has its own enable and acknowledge.
        self.ev = SimpleNamespace(irq=Signal())

        self.specials += core_instance(self.registers, self.guard.from_core, self.ev.irq, self.activity)


def add_trellium(
    soc: SoC, profile: Profile, memories: Mapping[str, wishbone.Interface] | None = None
) -> Trellium:
    """Adds the core's registers, DMA and interrupt to a SoC, under the name `trellium`.

    The DMA is a master of the SoC's bus, whatever its width. With `memories`, it goes straight to those ports
    instead: one as wide as the DMA for each of the SoC's memories, by name.
    """
    # LiteX's converter to a wider bus garbles bursts.
    bursts = bool(memories) or soc.bus.data_width <= 8 * profile.bus_bytes
    soc.trellium = core = Trellium(profile, soc.bus, bursts)
    soc.bus.add_slave("trellium", core.registers, SoCRegion(size=REGION_BYTES, cached=False))
    dma = core.guard.to_bus
    if memories:
        slaves = [(soc.bus.regions[name].decoder(dma), port) for name, port in memories.items()]
        core.decoder = wishbone.Decoder(dma, slaves)
    else:
        soc.bus.add_master("trellium", dma)
    soc.irq.add("trellium")
    soc.platform.add_source(str(core_verilog(profile)))
    return core

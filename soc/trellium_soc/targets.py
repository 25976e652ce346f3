"""Each SoC with its clock, reset and pins: on a board, or in the simulator's harness."""

from pathlib import Path

from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG, DDROutput
from litex.build.sim import SimPlatform
from litex.gen import LiteXModule
from litex.soc.cores.clock import ECP5PLL, S7PLL
from litex_boards.platforms import digilent_arty, icebreaker, radiona_ulx3s
from migen import ClockDomain, ClockSignal, If, Signal
from migen.fhdl.specials import Tristate
from migen.genlib.cdc import MultiReg

from trellium.isa.profile import Profile

from .boards import ARTY, ICEBREAKER, ULX3S, Board
from .full_soc import FullSoC
from .small.flash import PINS
from .small.soc import SmallSoC

SoC = FullSoC | SmallSoC

ROOMY_BYTES = 256 << 10
# Nothing in the roomy SoC depends on it, but LiteX wants one.
NOMINAL_CLOCK_HZ = 75_000_000
# An iCE40's block RAMs read as zeros for a few microseconds after configuration.
ICE40_RESET_BITS = 7


class PllClock(LiteXModule):
    def __init__(
        self, pll: ECP5PLL | S7PLL, source: Signal, source_hz: float, hz: int, reset: Signal
    ) -> None:
        self.cd_sys = ClockDomain()
        self.pll = pll
        pll.register_clkin(source, source_hz)
        pll.create_clkout(self.cd_sys, hz, margin=0)
        self.comb += pll.reset.eq(reset)


class Ice40Clock(LiteXModule):
    """The oscillator as it is. The reset outlasts configuration, and a press of the button."""

    def __init__(self, source: Signal, button_n: Signal) -> None:
        self.cd_sys = ClockDomain()
        released, age = Signal(), Signal(ICE40_RESET_BITS + 1, reset_less=True)
        self.specials += MultiReg(button_n, released)
        self.sync += If(~released, age.eq(0)).Elif(~age[-1], age.eq(age + 1))
        self.comb += [self.cd_sys.clk.eq(source), self.cd_sys.rst.eq(~age[-1])]


def on_icebreaker(profile: Profile, folder: Path) -> SoC:
    platform = icebreaker.Platform()
    soc = SmallSoC(platform, ICEBREAKER.clock_hz, profile, folder, family="ice40")
    soc.crg = Ice40Clock(platform.request("clk12"), platform.request("user_btn_n"))
    pads, flash = platform.request("spiflash"), soc.flash
    soc.comb += [pads.cs_n.eq(~flash.selected), pads.wp.eq(1), pads.hold.eq(1)]
    soc.specials += DDROutput(0, flash.clocked, pads.clk, ClockSignal())
    for bit, pad in enumerate((pads.mosi, pads.miso)):
        soc.specials += Tristate(pad, flash.o[bit], flash.drive, flash.i[bit])
    return soc


def on_ulx3s(profile: Profile, folder: Path) -> SoC:
    platform = radiona_ulx3s.Platform(device="LFE5U-85F")
    soc = FullSoC(platform, ULX3S.clock_hz, profile, folder, family="ecp5")
    soc.crg = PllClock(
        ECP5PLL(), platform.request("clk25"), 25e6, ULX3S.clock_hz, platform.request("user_btn", 1)
    )
    # As in LiteX's own target, this keeps the board's ESP32 from resetting the FPGA.
    soc.comb += platform.request("wifi_gpio0").eq(1)
    return soc


def on_arty(profile: Profile, folder: Path) -> SoC:
    platform = digilent_arty.Platform(variant="a7-100")
    soc = FullSoC(platform, ARTY.clock_hz, profile, folder, family="xc7")
    soc.crg = PllClock(
        S7PLL(), platform.request("clk100"), 100e6, ARTY.clock_hz, ~platform.request("cpu_reset")
    )
    return soc


def in_harness(profile: Profile, folder: Path, board: Board | None) -> SoC:
    """A board's SoC. With no board, the roomy one: it has more memory, and its UART moves a byte a cycle."""
    stream = {"valid": 1, "ready": 1, "data": 8}
    streams = {f"{end}_{name}": width for end in ("source", "sink") for name, width in stream.items()}
    groups = {
        "serial": {"rx": 1, "tx": 1} if board else streams,
        "flash": {name: member.shape for name, member in PINS.members.items()},
    }
    pins: list[tuple] = [
        ("clock", 0, Pins(1)),
        ("reset", 0, Pins(1)),
        ("activity", 0, Pins(len(profile.activities))),
    ]
    for group, widths in groups.items():
        pins.append((group, 0, *(Subsignal(name, Pins(width)) for name, width in widths.items())))
    platform = SimPlatform("SIM", pins)

    soc: SoC
    if board == ICEBREAKER:
        soc = SmallSoC(platform, board.clock_hz, profile, folder)
        pads = platform.request("flash")
        soc.comb += [getattr(pads, name).eq(getattr(soc.flash, name)) for name in PINS.members if name != "i"]
        soc.comb += soc.flash.i.eq(pads.i)
    elif board:
        soc = FullSoC(platform, board.clock_hz, profile, folder)
    else:
        soc = FullSoC(
            platform,
            NOMINAL_CLOCK_HZ,
            profile,
            folder,
            rom_bytes=ROOMY_BYTES,
            ram_bytes=ROOMY_BYTES,
            uart="sim",
        )
    soc.crg = CRG(platform.request("clock"), platform.request("reset"))
    soc.comb += platform.request("activity").eq(soc.activity)
    return soc

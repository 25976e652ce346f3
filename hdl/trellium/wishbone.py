"""The Wishbone B4 signals of the core's two ports, addressed by word."""

from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

# Of the registers' port, and of the DMA's unless the profile widens it.
BUS_BYTES = 4


def log_bytes(bus_bytes: int) -> int:
    return bus_bytes.bit_length() - 1


class CycleType(enum.Enum):
    CLASSIC = 0b000
    INCREMENTING = 0b010
    END_OF_BURST = 0b111


class WishboneSignature(wiring.Signature):
    """As the master sees it."""

    def __init__(self, address_bits: int | None = None, bus_bytes: int = BUS_BYTES) -> None:
        super().__init__(
            {
                "cyc": Out(1),
                "stb": Out(1),
                "we": Out(1),
                "adr": Out(address_bits or 32 - log_bytes(bus_bytes)),
                "sel": Out(bus_bytes),
                "cti": Out(CycleType),
                "dat_w": Out(8 * bus_bytes),
                "dat_r": In(8 * bus_bytes),
                "ack": In(1),
                "err": In(1),
            }
        )

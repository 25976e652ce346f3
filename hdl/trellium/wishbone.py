"""The Wishbone B4 signals of the core's two ports: 32 bits of data, addressed by word."""

from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

BUS_BYTES = 4


class CycleType(enum.Enum):
    CLASSIC = 0b000
    INCREMENTING = 0b010
    END_OF_BURST = 0b111


class WishboneSignature(wiring.Signature):
    """As the master sees it."""

    def __init__(self, address_bits: int = 30) -> None:
        super().__init__(
            {
                "cyc": Out(1),
                "stb": Out(1),
                "we": Out(1),
                "adr": Out(address_bits),
                "sel": Out(BUS_BYTES),
                "cti": Out(CycleType),
                "dat_w": Out(8 * BUS_BYTES),
                "dat_r": In(8 * BUS_BYTES),
                "ack": In(1),
                "err": In(1),
            }
        )

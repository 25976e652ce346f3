"""The small SoC's addresses. They are low and close together, so that the CPU needs few address bits."""

from trellium.isa.registers import REGION_BYTES

ROM = range(0x00000, 0x40000)
RAM = range(0x40000, 0x50000)
CORE = range(0x80000, 0x80000 + REGION_BYTES)
PERIPHERALS = range(0xC0000, 0xC0020)
# All but `cycles` have the names and meanings that they have in the full SoC.
REGISTERS = (
    "uart_rxtx",
    "uart_txfull",
    "uart_rxempty",
    "uart_ev_pending",
    "entropy_status",
    "entropy_word",
    "cycles",
)

# Where the ROM begins in the flash chip, after the bitstream.
FLASH_OFFSET = 0x40000

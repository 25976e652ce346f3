"""The boards: what a build, the simulator and the host all need to know of each."""

from dataclasses import dataclass

# Every board's FTDI chip and clock divide to it exactly, and it leaves the slowest CPU 240 cycles a byte.
BAUD_RATE = 500_000


@dataclass(frozen=True)
class Board:
    """profiles: the names of those that fit and can meet the clock, the board's own first.
    boot_cycles: after a reset, the firmware listens within this time.
    loader_options: for openFPGALoader.
    """

    name: str
    clock_hz: int
    profiles: tuple[str, ...]
    boot_cycles: int
    loader_options: tuple[str, ...]


ICEBREAKER = Board(
    "icebreaker", 12_000_000, ("tiny",), 300_000, ("--board", "ice40_generic", "--write-flash")
)
ULX3S = Board("ulx3s", 50_000_000, ("flex",), 100_000, ("--board", "ulx3s"))
ARTY = Board("arty", 50_000_000, ("flex", "fast", "tiny"), 100_000, ("--board", "arty_a7_100t"))
BOARDS = {board.name: board for board in (ICEBREAKER, ULX3S, ARTY)}

"""How deep a simulated firmware's stack goes. The stack is the lowest part of RAM."""

from .simulator import Simulator

PAINT = b"\xa5"
STACK_BYTES = 4096
# What a board's firmware is using by the time that it has booted.
IN_USE = 512


def wait_for_boot(simulator: Simulator) -> None:
    """A board's UART loses what comes sooner after a reset."""
    if simulator.board:
        simulator.receive(b"\0", simulator.board.boot_cycles)


def paint_stack(simulator: Simulator) -> None:
    """At power-on, or for a board after it has cleared its RAM."""
    wait_for_boot(simulator)
    unused = STACK_BYTES - IN_USE * bool(simulator.board)
    simulator.write(simulator.layout.memories["sram"].start, PAINT * unused)


def deepest_stack(simulator: Simulator) -> int:
    """Bytes used since `paint_stack`, by the whole application."""
    return len(simulator.read(simulator.layout.memories["sram"].start, STACK_BYTES).lstrip(PAINT))

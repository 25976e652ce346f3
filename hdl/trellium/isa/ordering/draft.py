"""A program's order, and the places of its values."""

from dataclasses import dataclass, replace

from ..graph import Block, Node, Storage
from ..table import Unit


@dataclass(frozen=True)
class Booking:
    node: Node
    queue: int = Unit.SEQUENCER
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Draft:
    """`starts` has each block's first booking. Flags have no places yet."""

    bookings: list[Booking]
    starts: dict[Block, int]
    places: dict[Storage, int]

    @classmethod
    def of(cls, blocks: list[Block], orders: list[list[Booking]]) -> Draft:
        """The blocks one after another, with no places."""
        bookings: list[Booking] = []
        starts, time = {}, 0
        for block, order in zip(blocks, orders, strict=True):
            starts[block] = len(bookings)
            bookings += [replace(b, start=b.start + time, end=b.end + time) for b in order]
            time += max((booking.end for booking in order), default=0)
            bookings += [Booking(node, start=time, end=time) for node in block.closing]
        return cls(bookings, starts, {})

    @classmethod
    def unordered(cls, blocks: list[Block]) -> Draft:
        """As the source has it."""
        return cls.of(blocks, [list(map(Booking, block.nodes)) for block in blocks])

    @property
    def loops(self) -> list[range]:
        jumps = enumerate(booking.node.operands.get("target") for booking in self.bookings)
        spans = (range(self.starts[target], source + 1) for source, target in jumps if target)
        return [span for span in spans if span]

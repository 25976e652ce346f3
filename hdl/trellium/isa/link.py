"""From a program's blocks to its image: fuse, schedule, allocate, encode."""

from dataclasses import replace

from .allocate import NoRoom, lifetimes, place_regions, place_slots
from .graph import Block, Bytes, Flag, Storage, all_nodes, drop_unused, fuse
from .image import BufferSpec, Image
from .profile import Profile
from .rings import RingLayout
from .schedule import Booking, Budget, Scheduler, finish
from .table import FLAG, INSTRUCTION_BYTES, STREAM_BYTES, TARGET, Instruction, ProgramError, Unit

# The share of memory that the scheduler may fill by running ahead. With none it keeps the source's order.
AMBITIONS = (0.9, 0.7, 0.4, 0.0)


def link(
    blocks: list[Block], buffers: list[BufferSpec], profile: Profile, layout: RingLayout | None
) -> Image:
    drop_unused(blocks)
    fuse(blocks)
    _close_messages(blocks)
    nodes = all_nodes(blocks)
    if len(nodes) > 1 << TARGET.width:
        raise ProgramError(f"the program has {len(nodes)} instructions, and the limit is {1 << TARGET.width}")
    used = [{storage for node in block.nodes for storage in node.reads() + node.writes()} for block in blocks]
    schedulers = [
        Scheduler(block.nodes, set().union(*used[:place]), set().union(*used[place + 1 :]), profile, layout)
        for place, block in enumerate(blocks)
    ]

    for ambition in AMBITIONS:
        budget = Budget(
            int(ambition * (layout.slots if layout else 0)),
            int(ambition * profile.scratch_bytes / STREAM_BYTES),
        )
        bookings, starts = _lay_out(blocks, [scheduler.best(budget) for scheduler in schedulers])
        jumps = [
            (starts[b.node.operands["target"]], n)
            for n, b in enumerate(bookings)
            if "target" in b.node.operands
        ]
        lives = lifetimes(
            bookings, [range(target, source + 1) for target, source in jumps if target <= source]
        )
        try:
            places = place_regions(lives, profile.scratch_bytes)
            places |= place_slots(bookings, lives, layout) if layout else {}
            break
        except NoRoom:
            if ambition == AMBITIONS[-1]:
                raise
    flags = [storage for storage in lives if isinstance(storage, Flag)]
    if len(flags) >= 1 << FLAG.width:
        raise ProgramError(f"the program uses {len(flags)} flags, and there are {(1 << FLAG.width) - 1}")
    places |= {flag: number for number, flag in enumerate(flags, start=1)}

    constants = b""
    instructions = []
    for booking in bookings:
        operands = {name: _resolve(value, places, starts) for name, value in booking.node.operands.items()}
        if booking.queue >= Unit.LANES:
            operands["thread"] = booking.queue - Unit.LANES
        if booking.node.constant:
            operands["value"] = len(bookings) * INSTRUCTION_BYTES + len(constants)
            constants += booking.node.constant + bytes(-len(booking.node.constant) % STREAM_BYTES)
        instructions.append(Instruction.of(booking.node.mnemonic, **operands))
    return Image(profile, tuple(instructions), tuple(buffers), constants)


def _close_messages(blocks: list[Block]) -> None:
    """Marks each message's last read, and refuses one that would hold the sponge while another needs it."""
    uses = [(node, block) for block in blocks for node in block.nodes if node.message]
    places: dict[Storage | None, list[int]] = {}
    for place, (node, _) in enumerate(uses):
        places.setdefault(node.message, []).append(place)
    for own in places.values():
        (_, first_block), (last, last_block) = uses[own[0]], uses[own[-1]]
        last.operands["last"] = 1
        if first_block is not last_block and own[-1] - own[0] >= len(own):
            raise ProgramError("a hash stays open across a loop's edge while another needs the one sponge")


def _lay_out(blocks: list[Block], orders: list[list[Booking]]) -> tuple[list[Booking], dict[Block, int]]:
    """The blocks one after another, and where each starts."""
    bookings: list[Booking] = []
    starts = {}
    for block, order in zip(blocks, orders, strict=True):
        starts[block], offset = len(bookings), finish(bookings)
        bookings += [
            replace(booking, start=booking.start + offset, end=booking.end + offset) for booking in order
        ]
        end = finish(bookings)
        bookings += [Booking(node, Unit.SEQUENCER, end, end) for node in block.closing]
    return bookings, starts


def _resolve(
    value: int | Storage | Bytes | Block, places: dict[Storage, int], starts: dict[Block, int]
) -> int:
    match value:
        case Bytes():
            return places[value.region] + value.offset // STREAM_BYTES
        case Storage():
            return places[value]
        case Block():
            return starts[value]
    return value

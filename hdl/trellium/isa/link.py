"""From a program's blocks to its image: fuse, schedule, allocate, encode."""

from .graph import Block, Bytes, Flag, Storage, all_nodes
from .image import BufferSpec, Image
from .profile import Profile
from .resample import resample_to_fit
from .rings import RingLayout
from .rules import folded_faults
from .search import Search
from .serial import SerialSearch
from .simplify import simplify
from .table import FLAG, INSTRUCTION_BYTES, STREAM_BYTES, TARGET, Instruction, ProgramError, Unit


def link(
    blocks: list[Block], buffers: list[BufferSpec], profile: Profile, layout: RingLayout | None
) -> Image:
    simplify(blocks)
    if layout:
        resample_to_fit(blocks, layout.slots)
    _close_messages(blocks)
    nodes = all_nodes(blocks)
    if len(nodes) > 1 << TARGET.width:
        raise ProgramError(f"the program has {len(nodes)} instructions, and the limit is {1 << TARGET.width}")
    draft = (SerialSearch if profile.folded else Search)(blocks, profile, layout).best()
    bookings, starts, lives, places = draft.bookings, draft.starts, draft.lives, draft.places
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
    if profile.folded:
        _require_folded(instructions, profile, layout)
    return Image(profile, tuple(instructions), tuple(buffers), constants)


def _require_folded(instructions: list[Instruction], profile: Profile, layout: RingLayout | None) -> None:
    for i in instructions:
        for fault, holds in folded_faults(i.mnemonic, i, bool(layout and layout.narrow), profile).items():
            if holds:
                raise ProgramError(
                    f"profile {profile.name} cannot run this program's `{i.mnemonic}`: {fault}"
                )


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

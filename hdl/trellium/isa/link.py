"""From a program's blocks to its image: fuse, schedule, allocate, encode."""

from itertools import accumulate

from .graph import Block, Bytes, Storage, all_nodes
from .image import BufferSpec, Image
from .ordering.draft import Draft
from .ordering.serial import order_serially
from .profile import Profile
from .resample import resample_to_fit
from .rings import RingLayout
from .rotate import rotate_attempts
from .rules import folded_faults, missing_options
from .simplify import drop_unused, fuse_scaled_norms, simplify
from .table import (
    BY_MNEMONIC,
    CHANNEL,
    FLAG,
    INSTRUCTION_BYTES,
    STREAM_BYTES,
    TARGET,
    THREAD,
    Instruction,
    ProgramError,
)


def link(
    blocks: list[Block], buffers: list[BufferSpec], profile: Profile, layout: RingLayout | None
) -> Image:
    simplify(blocks)
    if layout and not profile.folded:
        if len({node.layout for node in all_nodes(blocks)} - {None}) == 1:
            fuse_scaled_norms(blocks, layout)
        rotate_attempts(blocks)
        drop_unused(blocks)
    if layout:
        resample_to_fit(blocks, layout.slots)
    _close_messages(blocks)
    if (count := len(all_nodes(blocks))) > 1 << TARGET.width:
        raise _too_long(count)
    draft = _order(blocks, profile, layout)
    bookings, places = draft.bookings, draft.places
    flags = dict.fromkeys(b.node.operands["flag"] for b in bookings if "flag" in b.node.operands)
    if len(flags) >= 1 << FLAG.width:
        raise ProgramError(f"the program uses {len(flags)} flags, and there are {(1 << FLAG.width) - 1}")
    places |= {flag: number for number, flag in enumerate(flags, start=1)}

    numbers = list(accumulate((len(booking.node.expansion) for booking in bookings), initial=0))
    if numbers[-1] > 1 << TARGET.width:
        raise _too_long(numbers[-1])
    starts = {block: numbers[start] for block, start in draft.starts.items()}
    constants = b""
    instructions = []
    for booking, number in zip(bookings, numbers, strict=False):
        for node in booking.node.expansion:
            operands = {name: _resolve(value, places, starts) for name, value in node.operands.items()}
            for operand in {THREAD, CHANNEL}.intersection(node.operation.operands):
                operands[operand.name] = profile.runners[booking.queue][1]
            if booking.node.loop and "target" in operands:
                operands["target"] += number
            if node.constant:
                operands["value"] = numbers[-1] * INSTRUCTION_BYTES + len(constants)
                constants += node.constant + bytes(-len(node.constant) % STREAM_BYTES)
            instructions.append(Instruction.of(node.mnemonic, **operands))
    _require_gateware(instructions, profile, layout)
    return Image(profile, tuple(instructions), tuple(buffers), constants)


def _order(blocks: list[Block], profile: Profile, layout: RingLayout | None) -> Draft:
    if profile.folded:
        return order_serially(blocks, profile, layout)
    # Importing Numba takes longer than the folded core's whole search.
    from .ordering.parallel import ParallelSearch

    return ParallelSearch(blocks, profile, layout).best()


def _too_long(count: int) -> ProgramError:
    return ProgramError(f"the program has {count} instructions, and the limit is {1 << TARGET.width}")


def _require_gateware(instructions: list[Instruction], profile: Profile, layout: RingLayout | None) -> None:
    for i in instructions:
        faults = missing_options(BY_MNEMONIC[i.mnemonic], i, profile)
        if profile.folded:
            faults |= folded_faults(i.mnemonic, i, bool(layout and layout.narrow), profile)
        for fault, holds in faults.items():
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

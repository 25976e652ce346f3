"""What makes a known instruction impossible. The decoder and the model both apply these rules.

Operands are integers in the model and Amaranth values in the gateware, so the rules use only operators that
mean the same for both.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from operator import or_
from typing import Any

from ..spec.keccak import LANES
from .profile import FOLDED_LOG_N, HALF_BITS, MAX_LOG_N, MIN_LOG_N, WORD_BITS, Profile
from .rings import Modulus, built_in_tables
from .table import (
    ACCUMULATE,
    ADDRESS,
    ARRAY_BYTES,
    CALL_DEPTH,
    CHANNEL,
    GROUP,
    LENGTH,
    LIST_BYTES,
    LISTED,
    MAP,
    REJECTING_MAPS,
    ROWS,
    STREAM_BYTES,
    THREAD,
    WEIGHT,
    WIDTH,
    WINDOWED,
    Accumulate,
    Bitwise,
    End,
    Map,
    Operation,
    Operator,
    Option,
    Sign,
    Spread,
    Unit,
)

SLOTS = ("d", "a", "b", "c")
# The width and the dropped bits, wide and narrow, of the uniform fields that a sampler can count ahead.
SCOUTED = ((WORD_BITS, 1), (HALF_BITS, 0))
NOT_FOLDED = ("call", "return", "twiddles", "get", "put", "await")


class SpongePhase(IntEnum):
    """Where the sponge will be once the instructions so far have run."""

    IDLE = 0
    ABSORBING = 1
    SQUEEZING = 2


@dataclass
class Context:
    """What earlier instructions have set. `slot_limit` is the number of slots at this size."""

    q: Any = 0
    log_n: Any = 0
    narrow: Any = 0
    slot_limit: Any = 0
    sponge: Any = SpongePhase.IDLE  # of the instruction's channel
    calls: Any = 0
    # Of the window before the instruction, if it has one: its groups, and whether `a` is read elsewhere.
    groups: Any = 0
    displaced: Any = 0


def rejects(i: Any, profile: Profile) -> Any:
    return reduce(or_, (i.map == kind for kind in REJECTING_MAPS if kind in profile.maps))


def window_words(i: Any, groups: Any) -> Any:
    """`stream_words` of a codec with a window. A product would take a DSP block, far from the sequencer."""
    return sum((i.width >> bit & 1) * groups << bit for bit in range(WIDTH.width)) >> 2


def stream_words(operation: Operation, i: Any, log_n: Any) -> Any:
    """How many 8-byte words the instruction moves, apart from rejected ones."""
    if LENGTH in operation.operands:
        return (i.length + STREAM_BYTES - 1) >> 3
    if WIDTH in operation.operands:
        return (i.width << log_n) >> 6
    if operation.mnemonic == "place":
        if LISTED not in operation.operands:
            return (1 << log_n >> 3) + 1
        # The count has a word, and a list has one more than its terms fill.
        return ((1 << log_n >> 3) | 1 << i.listed) + i.listed * ((i.value & (1 << MAX_LOG_N) - 1) >> 2)
    if WEIGHT in operation.operands:
        return (ARRAY_BYTES + LIST_BYTES * (ROWS in operation.operands)) // STREAM_BYTES
    return 0


def uses_slot(operation: Operation, i: Any, slot: str) -> Any:
    if slot == "c" and ACCUMULATE in operation.operands:
        return i.accumulate != Accumulate.NONE
    return slot in operation.reads + operation.writes


def faults(operation: Operation, i: Any, context: Context, words: Any, profile: Profile) -> dict[str, Any]:
    """Each thing that can be wrong with instruction `i`, and whether it is. Its counter is already added."""
    name, narrow = operation.mnemonic, context.narrow
    found = {}

    def too_wide(bits: Any) -> Any:
        return (bits > WORD_BITS) | (narrow & (bits > HALF_BITS))

    if operation.unit == Unit.LANES or WIDTH in operation.operands:
        found["no ring is set"] = (context.q == 0) | (context.log_n == 0)
        found["the modulus is too wide for narrow lanes"] = narrow & (context.q >= 1 << HALF_BITS)
        if profile.moduli is not None:
            found["a fixed modulus that fits narrow lanes needs them"] = (narrow == 0) & (
                context.q < 1 << HALF_BITS
            )
    for slot in SLOTS:
        if slot in operation.reads + operation.writes:
            outside = getattr(i, slot) >= context.slot_limit
            found[f"slot {slot} is outside the memory"] = uses_slot(operation, i, slot) & outside
    if ADDRESS in operation.operands:
        found["it runs past the scratch RAM"] = i.address + words > profile.scratch_bytes // STREAM_BYTES
    if THREAD in operation.operands:
        found["there is no such thread"] = i.thread >= profile.threads
    if CHANNEL in operation.operands:
        found["there is no such channel"] = i.channel >= profile.channels
    if ACCUMULATE in operation.operands:
        found["there is no such way to accumulate"] = i.accumulate > max(Accumulate)
    if WIDTH in operation.operands:
        found["the field does not fit a coefficient"] = (i.width == 0) | too_wide(i.width)
    if "table" in operation.reads + operation.writes:
        found["the table is outside the twiddle RAM"] = i.table >= profile.twiddle_rows
    if "sponge" in operation.writes:
        found["the sponge has no finished message"] = context.sponge != SpongePhase.SQUEEZING

    if name in ("load", "store", "squeeze"):
        found["the length is zero"] = i.length == 0
    if name in ("decode", "sample"):
        found["there is no such map"] = i.map > max(profile.maps)
        found["no bit of the field is kept"] = i.drop >= i.width
        found["a binomial field has two whole halves"] = (i.map == Map.BINOMIAL) & (
            ((i.width & 1) != 0) | (i.drop != 0)
        )
        last = i.last if name == "sample" else 0
        if name == "decode" and Option.SAMPLERS in profile.options:
            found["rejection sets no flag"] = rejects(i, profile) & (i.flag != 0)
            found["no field is below the bound"] = (i.map == Map.REJECT) & (i.value == 0)
            found["the bound is too wide"] = (i.map == Map.REJECT) & narrow & (i.value >= 1 << HALF_BITS)
        else:
            found["rejection must be the last use of the sponge"] = rejects(i, profile) & (last == 0)
        found["the map needs wide lanes"] = (i.map >= Map.CENTRE) & narrow
        found["small coefficients come from half-bytes, for an eta of 2 or 4"] = (i.map == Map.SMALL) & (
            (i.width != 4) | (i.drop != 0) | ((i.value != 2) & (i.value != 4))
        )
    if name in ("hint", "limit", "encode"):
        found["it needs wide lanes"] = narrow & (i.centred if name == "encode" else 1)
    if ROWS in operation.operands:
        found["the hint is too large"] = (i.rows == 0) | (i.rows > 8) | (i.weight > LIST_BYTES - 8)

    match name:
        case "call":
            found["calls are nested too deep"] = context.calls == CALL_DEPTH
        case "return":
            found["no call is open"] = context.calls == 0
        case "set":
            found["counter 0 is always zero"] = i.into == 0
        case "ring":
            found["the size is not supported"] = (i.log_n < MIN_LOG_N) | (i.log_n > MAX_LOG_N)
        case "modulus" if profile.moduli is None:
            found["the modulus is below 2"] = i.value < 2
        case "modulus" if profile.moduli is not None:
            known = [(i.value == q) & (i.shift == Modulus(q).shift) for q in profile.moduli]
            found["the modulus is not one of the profile's"] = reduce(or_, known) == 0
        case "absorb":
            found["the sponge's output is still open"] = context.sponge == SpongePhase.SQUEEZING
            found["the rate is not supported"] = (i.rate == 0) | (i.rate > LANES)
            found["there is no such end"] = i.end > max(End)
            found["padding needs a suffix byte"] = (i.end == End.PAD) & (i.tail == 0)
        case "sample":
            found["no field is below the bound"] = (i.map == Map.REJECT) & (i.value == 0)
            found["the bound is too wide"] = narrow & (i.value >= 1 << HALF_BITS)
        case "twiddles":
            found["the table is built in"] = i.table < built_in_tables(profile).rows
        case "ball":
            found["a ball has from 1 to 64 positions"] = (i.weight == 0) | (i.weight > 64)
            found["rejection must be the last use of the sponge"] = i.last == 0
        case "hint":
            found["there is no such bit"] = i.amount >= 8
            found["the buckets are an even number of halves, below 128"] = (
                (i.value == 0) | (i.value >= 128) | ((i.value & 1) != 0)
            )
        case "ntt" | "intt":
            odd_layers = (context.log_n & 1) != narrow
            first_writes_a = (odd_layers & (i.d == i.a)) | ((odd_layers == 0) & (i.c == i.a))
            found["a layer would read and write one slot"] = (i.d == i.c) | first_writes_a
        case "multiply":
            found["there is no such spread"] = (i.spread > max(Spread)) | ((i.spread != 0) & (narrow == 0))
        case "twist":
            found["it needs narrow lanes"] = narrow == 0
        case "shift":
            found["the shift is wider than a coefficient"] = too_wide(i.amount)
            found["the profile cannot shift by so little"] = i.amount < profile.least_shift
            found["the profile cannot shift so wide a product"] = (narrow == 0) & (
                i.value >= profile.wide_shift_limit
            )
        case "get" | "put":
            found["there is no such coefficient"] = (i.value >> context.log_n) != 0
    found |= option_faults(operation, i, context, profile)
    return found | (folded_faults(name, i, narrow, profile) if profile.folded else {})


def missing_options(operation: Operation, i: Any, profile: Profile) -> dict[str, Any]:
    """For the model and the builder. To the gateware, what its options leave out is unknown or reserved."""
    uses = {x.option: getattr(i, x.name) != 0 for x in operation.operands if x.option} | {operation.option: 1}
    if MAP in operation.operands:
        uses[Option.SAMPLERS] = (i.map == Map.BOUNDED) | (
            rejects(i, profile) & (operation.mnemonic == "decode")
        )
    return {f"it lacks the option {x.name}": used for x, used in uses.items() if x not in profile.options}


def option_faults(operation: Operation, i: Any, context: Context, profile: Profile) -> dict[str, Any]:
    name, found = operation.mnemonic, {}
    if operation.option and name != "place":
        found["it needs wide lanes"] = context.narrow
    if Option.WINDOWS in profile.options:
        if name not in WINDOWED:
            found["it cannot have a window"] = context.groups != 0
        elif WIDTH in operation.operands:
            odd, twice_odd = ([(x & mask) != 0 for x in (i.width, context.groups)] for mask in (1, 3))
            found["the window's fields are not whole words"] = (odd[0] & twice_odd[1]) | (
                odd[1] & twice_odd[0]
            )
        elif "a" in operation.reads and "d" in operation.writes:
            found["it would read what it has moved"] = (context.displaced | (name == "pick")) & (i.d == i.a)
    match name:
        case "ntt" | "intt" if Option.MIRROR in profile.options:
            found["it needs wide lanes"] = i.mirrored & context.narrow
        case "window":
            outside = i.first + i.groups > (1 << context.log_n >> GROUP.bit_length() - 1)
            found["the window is not inside a slot"] = (i.groups == 0) | outside
        case "slide":
            found["it would read what it has moved"] = i.d == i.a
        case "logic":
            found["there is no such operation"] = i.bitwise > max(Bitwise)
        case "reverse":
            found["the shift is wider than a coefficient"] = i.amount > WORD_BITS
        case "compare":
            found["it chooses the sign itself"] = i.accumulate == Accumulate.SUBTRACT
        case "compute":
            found["there is no such operation"] = i.operator > max(Operator)
        case "feed":
            found["it needs a flag"] = i.flag == 0
        case "convolve":
            found[f"there are from {GROUP} to n - 1 terms"] = i.sparse & (
                ((i.value & -GROUP) == 0) | ((i.value >> context.log_n) != 0)
            )
        case "place":
            found["no ring is set"] = context.log_n == 0
            found["there are not so many free positions"] = (i.value >> context.log_n) != 0
            found["there is no such sign"] = i.sign > max(Sign)
            found["rejection must be the last use of the sponge"] = i.last == 0
    return found


def folded_faults(name: str, i: Any, narrow: Any, profile: Profile) -> dict[str, Any]:
    """The folded core leaves out what the standards do not need."""
    if name in NOT_FOLDED:
        return {"the folded core has no such instruction": 1}
    match name:
        case "ring":
            return {f"the folded core's n is {1 << FOLDED_LOG_N}": i.log_n != FOLDED_LOG_N}
        case "scale" | "limit":
            return {"the folded core has no scalar register": i.scalar}
        case "ntt" | "intt" | "twist":
            places = built_in_tables(profile).places.items()
            own = [(narrow == ring.paired) & (i.table == rows[name]) for ring, rows in places if name in rows]
            return {"the table is not the ring's own": reduce(or_, own) == 0}
    return {}

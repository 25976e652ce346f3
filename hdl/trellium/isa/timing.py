"""An estimate of when each instruction starts and ends, for the scheduler. Only speed depends on it."""

from dataclasses import dataclass
from math import ceil

from ..spec.keccak import LANES, ROUNDS
from .graph import Node
from .rings import RingLayout
from .table import SPANNED, STREAM_BYTES, End, Map, Unit

# Cycles, read off the RTL's timeline.
FIRST_ISSUE = 28
ISSUE = 2
HANDOVER = 1
TRANSFER_OVERHEAD = 17
ABSORB_OVERHEAD = 11
UNPACK_OVERHEAD = 17
PACK_OVERHEAD = 18
SQUEEZE_OVERHEAD = 7
LANE_START = 6
LANE_DRAIN = 15
CHECK = 5
TYPICAL_SPAN = 32
# What the indexer takes in any case, for each position, and for each row.
INDEXER = {"ball": (80, 9, 0), "scatter": (70, 11, 7), "gather": (5, 2, 86)}


@dataclass(frozen=True)
class Cost:
    """`cycles` is the time alone on the core. A lane instruction has `passes` of `steps` each."""

    unit: Unit
    cycles: int
    steps: int = 0
    passes: int = 0
    words: int = 0
    rejects: bool = False


def cost_of(node: Node, layout: RingLayout | None) -> Cost:
    unit, operands = node.operation.unit, node.operands
    if unit == Unit.SEQUENCER:
        return Cost(unit, CHECK)
    if node.mnemonic in INDEXER:
        fixed, position, row = INDEXER[node.mnemonic]
        cycles = fixed + position * operands["weight"] + row * operands.get("rows", 0)
        return Cost(unit, cycles, words=1, rejects=node.mnemonic == "ball")
    if "width" not in operands and unit != Unit.LANES:
        length = operands.get("length", 0)
        words = ceil((TYPICAL_SPAN if length == SPANNED else length) / STREAM_BYTES)
        overhead = {
            Unit.DMA: words + TRANSFER_OVERHEAD,
            Unit.ABSORB: ABSORB_OVERHEAD,
            Unit.PACK: SQUEEZE_OVERHEAD,
        }
        return Cost(unit, words + overhead[unit], words=words)
    assert layout is not None
    if unit == Unit.LANES:
        steps, passes = (1 if node.mnemonic in ("get", "put") else layout.rows), 1
        if node.mnemonic in ("ntt", "intt"):
            steps, passes = layout.rows // 2, layout.ring.layers
        return Cost(unit, LANE_START + passes * (steps + LANE_DRAIN), steps, passes)
    tries = 1.0
    if operands.get("map") == Map.REJECT:
        tries = (1 << (operands["width"] - operands.get("drop", 0))) / operands["value"]
    if operands.get("map") == Map.SMALL:
        tries = 16 / (16 - 16 % (2 * operands["value"] + 1))
    cycles = round(tries * layout.words / layout.profile.codec_words)
    words = round(tries * layout.ring.n * operands["width"] / (8 * STREAM_BYTES))
    overhead_cycles = UNPACK_OVERHEAD if unit == Unit.UNPACK else PACK_OVERHEAD
    return Cost(
        unit, cycles + overhead_cycles, words=words, rejects=operands.get("map") in (Map.REJECT, Map.SMALL)
    )


class Clock:
    """The core's resources, filled one instruction at a time."""

    # What a reader's buffer takes off the sponge ahead of time, in words.
    PREFETCH = 17

    def __init__(self, queues: int) -> None:
        self.free = [0] * queues
        self.issue = FIRST_ISSUE
        self.pipeline = bytearray()
        self.sponge_free = self.state_ready = self.output_ready = 0
        self.filled, self.rate, self.read = 0, LANES, 0

    def queue_for(self, cost: Cost) -> int:
        if cost.unit != Unit.LANES:
            return cost.unit
        return min(range(Unit.LANES, len(self.free)), key=self.free.__getitem__)

    def earliest(self, node: Node, cost: Cost, opens_message: bool) -> int:
        """When the instruction could usefully start, its operands apart."""
        if cost.unit == Unit.SEQUENCER:
            return self.issue
        start = max(self.issue, self.free[self.queue_for(cost)])
        if opens_message and cost.unit == Unit.ABSORB:
            return max(start, self.sponge_free - ABSORB_OVERHEAD - min(cost.words, node.operands["rate"]))
        return max(start, self.output_ready) if node.message and cost.unit != Unit.ABSORB else start

    def run(self, node: Node, cost: Cost, start: int, opens_message: bool) -> int:
        """Books the instruction, and returns when those that depend on it can start."""
        end = start + cost.cycles
        if cost.unit == Unit.SEQUENCER:
            self.issue = end
            return end
        if cost.unit == Unit.LANES:
            end = self._share_pipeline(cost, start)
        elif cost.unit == Unit.ABSORB:
            end = self._absorb(node, cost, start, opens_message)
        elif node.message:
            end = self._read_sponge(node, cost, start)
        self.issue += ISSUE
        self.free[self.queue_for(cost)] = end + HANDOVER
        return end + HANDOVER

    def _share_pipeline(self, cost: Cost, start: int) -> int:
        busy, time = self.pipeline, start + LANE_START
        for _ in range(cost.passes):
            left = cost.steps
            while left:
                busy.extend(bytes(max(0, max(time, busy.rfind(1)) + left + 1 - len(busy))))
                time = busy.find(0, time)
                taken = busy.find(1, time, time + left)
                run = left if taken < 0 else taken - time
                busy[time : time + run] = b"\1" * run
                time, left = time + run, left - run
            time += LANE_DRAIN
        return time

    def _absorb(self, node: Node, cost: Cost, start: int, opens_message: bool) -> int:
        self.rate = node.operands["rate"]
        if opens_message:
            self.state_ready, self.filled, self.read = self.sponge_free, 0, 0
        time, left = start + ABSORB_OVERHEAD, cost.words
        while self.filled + left > self.rate:
            room = max(self.rate - self.filled, 0)
            time = max(time + room, self.state_ready)
            self.state_ready, self.filled, left = time + ROUNDS, 0, left - room
        self.filled, time = self.filled + left, time + left
        if node.operands.get("end", End.MORE) != End.MORE:
            self.output_ready = max(time + 2, self.state_ready) + ROUNDS + 1
        return time

    def _read_sponge(self, node: Node, cost: Cost, start: int) -> int:
        self.read += cost.words
        last_block = self.output_ready + ROUNDS * ((self.read - 1) // self.rate)
        fetched = max(last_block + (self.read - 1) % self.rate, start + cost.words) + 2
        end = max(start + cost.cycles, fetched + SQUEEZE_OVERHEAD)
        if cost.rejects:
            self.sponge_free = end
        else:
            self.sponge_free = max(fetched, start + cost.cycles * (cost.words - self.PREFETCH) // cost.words)
        return end

"""What an instruction asks of the parallel core, in the terms of `machine`. Cycles are read off the RTL."""

from collections.abc import Callable
from math import ceil
from typing import Any

import numpy

from ..graph import Node, Storage
from ..profile import Profile
from ..rules import SCOUTED, SLOTS
from ..table import CHANNEL, End, Map, Sink, Unit
from .compiled import record
from .traffic import fields_tried, words_moved

NOWHERE, BUS, SCRATCH_READ, SCRATCH_WRITE, SPONGE_IN, SPONGE_OUT, ROWS_READ, ROWS_WRITE, SECOND_READ = range(
    9
)
# `pace` is in these parts of a cycle.
TICKS = 16
BUFFER_ITEMS = 17
# Long enough for an order to fill the wait, and short enough to search.
CONVOLUTION = 1024
# What the indexer takes in any case, for each position, and for each row.
INDEXER = {"ball": (72, 9, 0), "scatter": (70, 11, 7), "gather": (5, 2, 86)}

# Apart from the lanes, a unit is a stream. After `lead` cycles it takes `taken` items from its `source`, at
# most `ahead` of what it has used, and beyond its buffer no faster than `flow`. `latency` cycles later they
# make the `given` items for its `sink`, no faster than `pace`. It is done `tail` cycles after the last. A
# reader frees the sponge `release` cycles after its last word, or with -1 when it is done. The sequencer
# issues nothing for `pause` cycles.
WORK = record(
    "unit anywhere message opens last end rate release pause "
    "lead source taken flow ahead latency sink given pace tail "
    "steps passes wait d a b c",
    weight=numpy.float64,
)


def _rows(node: Node) -> int:
    assert node.layout is not None
    return node.layout.rows * node.coefficients // node.layout.ring.n


def _stream(node: Node, profile: Profile) -> dict[str, Any]:
    name, operands, words = node.mnemonic, node.operands, words_moved(node)
    beats = ceil(words * 8 / profile.bus_bytes)
    late_read = SECOND_READ if profile.channels > 1 else SCRATCH_READ
    scratch, compared = (late_read, 3) if operands.get("sink") == Sink.COMPARE else (SCRATCH_WRITE, 0)

    def stream(
        lead: int, source: int, taken: int, latency: int, sink: int, given: int, tail: int
    ) -> dict[str, Any]:
        taking = {"lead": lead, "source": source, "taken": taken, "ahead": BUFFER_ITEMS, "latency": latency}
        return taking | {"sink": sink, "given": given, "tail": tail}

    if name in INDEXER:
        fixed, position, row = INDEXER[name]
        cycles = fixed + position * operands["weight"] + row * operands.get("rows", 0)
        return stream(1, SPONGE_OUT if node.message else NOWHERE, 1, 5, NOWHERE, 1, cycles) | {"release": -1}
    match name:
        case "place":
            draws = (7 + 4 * operands.get("listed", 0)) * operands["value"]
            cycles = 20 if operands["resume"] else 20 + node.coefficients // 4 + draws
            return stream(1, SPONGE_OUT, 1, 5, NOWHERE, 1, cycles) | {"release": -1}
        case "load":
            return stream(5, BUS, beats, 3, SCRATCH_WRITE, words, 3)
        case "store":
            return stream(1, SCRATCH_READ, words, 8, BUS, beats, 4)
        case "absorb":
            lead = 1 + 25 * bool(node.loop)
            return stream(lead, late_read, words, 7 if words else 2, SPONGE_IN, max(words, 1), 4) | {
                "pause": lead - 1
            }
        case "squeeze":
            return stream(1, SPONGE_OUT, words, 5, scratch, words, 3 + compared) | {"release": 1}
    assert node.layout is not None
    rows = _rows(node)
    cycles = fields_tried(node) * rows * profile.lanes / profile.codec_words
    if name == "encode":
        return stream(1, ROWS_READ, rows, 13, scratch, words, 3 + compared) | {"pace": TICKS * cycles / words}
    rejects = operands.get("map") in (Map.REJECT, Map.BOUNDED)
    whole = (operands["width"], operands.get("drop")) == SCOUTED[node.layout.narrow] and not node.window
    scouted = operands.get("map") == Map.SMALL or (whole and operands.get("map") == Map.REJECT)
    source, sink = SPONGE_OUT if node.message else SCRATCH_READ, ROWS_WRITE if "d" in operands else NOWHERE
    return stream(1, source, words, 13, sink, rows, 3) | {
        "pace": round(TICKS * cycles / rows),
        "ahead": BUFFER_ITEMS + (8 / cycles + BUFFER_ITEMS / rows) * words,
        "flow": round(TICKS * cycles / words),
        "release": 8 if scouted else -1 if rejects else 1,
    }


def work_of(node: Node, profile: Profile, number: Callable[[Storage], int]) -> dict[str, Any]:
    """`number` names the slots and the messages."""
    unit, operands = node.operation.unit, node.operands
    work: dict[str, Any] = dict.fromkeys(("message", *SLOTS), -1) | {"unit": unit}
    work |= {name: number(slot) for name, slot in node.slots()}
    work["anywhere"] = unit == Unit.LANES or CHANNEL in node.operation.operands
    if node.message:
        work |= {"message": number(node.message), "last": operands.get("last", 0)}
        work |= {"end": operands.get("end", End.MORE), "rate": operands.get("rate", 0)}
    if unit == Unit.SEQUENCER:
        return work | {"given": 1, "tail": 4, "pause": 7}
    if unit != Unit.LANES:
        return work | _stream(node, profile)
    steps, passes = (1 if node.mnemonic in ("get", "put", "compute", "convolve") else _rows(node)), 1
    if node.mnemonic in ("ntt", "intt"):
        assert node.layout is not None
        steps, passes = steps // 2, node.layout.ring.layers
    return work | {"steps": steps, "passes": passes, "wait": CONVOLUTION * (node.mnemonic == "convolve")}

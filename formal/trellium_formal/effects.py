"""What an instruction reads and writes, on integers or Amaranth values. The tests hold the model to it."""

from functools import reduce
from operator import or_
from typing import Any

from trellium.isa import rules
from trellium.isa.table import FLAG, REGISTER, SCALAR, SINK, Operation, Sink

RESOURCES = ("slot", "word", "flag", "sponge", "table", "scalar", "total", "convolver")


def effects(
    operation: Operation, i: Any, words: Any, slot: Any, word: Any, flag: Any, channel: Any, register: Any = 0
) -> dict[str, tuple[Any, Any]]:
    """For each resource, whether the instruction may read it and whether it may write it. To set a flag
    is not to read it."""
    name, reads, writes = operation.mnemonic, operation.reads, operation.writes
    comparing = i.sink == Sink.COMPARE if SINK in operation.operands else False

    def has_slot(names: tuple[str, ...]) -> Any:
        named = [
            (getattr(i, x) == slot) & rules.uses_slot(operation, i, x) for x in rules.SLOTS if x in names
        ]
        return reduce(or_, named, False)

    inside = (i.address <= word) & (word < i.address + words) if "scratch" in reads + writes else False
    own_flag = (i.flag == flag) & (flag != 0) if FLAG in operation.operands else False
    sets_flag = comparing if SINK in operation.operands else name not in ("check", "branch")
    own_sponge = operation.runner_number(i) == channel if "sponge" in writes else False
    own_register = i.register == register if REGISTER in operation.operands else register == 0
    reads_scalar = (i.scalar if SCALAR in operation.operands else "scalar" in reads) & own_register
    reads_other = i.with_other & (i.other == register) if "other" in reads else False
    return {
        "slot": (has_slot(reads), has_slot(writes)),
        "word": (inside, inside & (comparing == 0) if "scratch" in writes else False),
        "flag": (own_flag & (sets_flag == 0), own_flag & (sets_flag | (name == "branch"))),
        "sponge": (False, own_sponge),
        "table": ("table" in reads, "table" in writes),
        "scalar": (reads_scalar | reads_other, own_register & ("scalar" in writes)),
        "total": ("total" in reads, "total" in writes),
        "convolver": ("convolver" in reads, "convolver" in writes),
    }

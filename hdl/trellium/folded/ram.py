"""Block RAMs. On an iCE40 even a few words are cheaper there than in logic."""

from collections.abc import Iterable
from typing import Any

from amaranth import Module, Value
from amaranth.lib.memory import Memory


def block_ram(m: Module, name: str, shape: Any, depth: int, init: Iterable[Any] = ()) -> Memory:
    """Nothing may depend on a read that meets a write to its address."""
    m.submodules[name] = ram = Memory(shape=shape, depth=depth, init=init, attrs={"ram_style": "block"})
    return ram


def read(m: Module, ram: Memory, address: Value) -> Any:
    """The word at the last cycle's address."""
    port = ram.read_port()
    m.d.comb += port.addr.eq(address)
    return port.data


def write(m: Module, ram: Memory, enable: Any, address: Value, word: Value) -> None:
    """`enable` is one bit, or one for each equal part of the word."""
    enable = Value.cast(enable)
    port = ram.write_port(granularity=len(word) // len(enable) if len(enable) > 1 else None)
    m.d.comb += [port.en.eq(enable), port.addr.eq(address), port.data.eq(word)]


def look_up(m: Module, name: str, shape: Any, entries: list[Any], address: Value) -> Any:
    """A ROM's entry at the last cycle's address."""
    return read(m, block_ram(m, name, shape, len(entries), entries), address)

"""Small idioms that all the gateware shares."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Array, Const, Module, Mux, Signal, Value
from amaranth.hdl import ValueCastable
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


def wire(m: Module, value: Any, name: str = "wire") -> Any:
    """Names an expression, so that it is built once however often it is used."""
    signal = _like(value, name)
    m.d.comb += signal.eq(value)
    return signal


def delay(m: Module, value: Any, cycles: int = 1, name: str = "delayed", *, reset: bool = True) -> Any:
    """`value` as it was some cycles ago. Inside `m.If`, only cycles that meet the condition count."""
    for _ in range(cycles):
        register = _like(value, name, reset_less=not reset)
        m.d.sync += register.eq(value)
        value = register
    return value


def carry(m: Module, value: Any, cycles: int = 1, name: str = "carried") -> Any:
    """A `delay` for data, which a wipe flushes with zeros: a reset to each such register would fill an ECP5's
    wires. Every third one has it all the same, or an Artix-7 would spend LUTs on shift registers."""
    for stage in range(cycles):
        value = delay(m, value, name=name, reset=stage % 3 == 2)
    return value


def _like(value: Any, name: str, reset_less: bool = False) -> Any:
    shape = value.shape() if isinstance(value, ValueCastable) else Value.cast(value).shape()
    return Signal(shape, name=name, reset_less=reset_less)


def gate(condition: Any, value: Any) -> Value:
    """`value`, or 0. Unlike a multiplexer, synthesis does not turn it into a register's reset."""
    value = Value.cast(value)
    return value.as_unsigned() & Value.cast(condition).bool().replicate(len(value))


def any_of(values: Iterable[Any]) -> Value:
    """The bitwise OR of the values, or 0 if there are none."""
    terms = [Value.cast(value) for value in values]
    return reduce(or_, terms) if terms else Const(0)


def one_hot_select(cases: Iterable[tuple[Any, Any]]) -> Value:
    """The value whose condition holds, or 0 if none does."""
    return any_of(gate(condition, value) for condition, value in cases)


def pick(values: Sequence[Any], index: Value) -> Value:
    return Value.cast(Array(Value.cast(value) for value in values)[index])


def cut(value: Value, width: int) -> list[Value]:
    """`value` in pieces of `width` bits, the lowest first."""
    return [value[start : start + width] for start in range(0, len(value), width)]


def low_bits(count: Value, width: int) -> Value:
    """A mask of `width` bits whose lowest `count` are set."""
    return ~(Const(-1, width) << count)[:width]


class Skid(wiring.Component):
    """Passes a stream on at once, but holds an item that is refused, so that `sink.ready` is a register."""

    def __init__(self, shape: Any) -> None:
        self.spare = Signal(shape, reset_less=True)
        signature = stream.Signature(shape)
        super().__init__({"sink": In(signature), "source": Out(signature)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self.empty = Signal(init=1)
        m.d.comb += [
            self.sink.ready.eq(self.empty),
            self.source.valid.eq(self.sink.valid | ~self.empty),
            self.source.payload.eq(Mux(self.empty, self.sink.payload, self.spare)),
        ]
        m.d.sync += self.empty.eq(self.source.ready | ~self.source.valid)
        with m.If(self.empty):
            m.d.sync += self.spare.eq(self.sink.payload)
        return m

"""Small idioms that all the gateware shares."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Array, Const, Module, Mux, Signal, Value
from amaranth.hdl import ValueCastable


def wire(m: Module, value: Any, name: str = "wire") -> Any:
    """Names an expression, so that it is built once however often it is used."""
    signal = _like(value, name)
    m.d.comb += signal.eq(value)
    return signal


def delay(m: Module, value: Any, cycles: int = 1, name: str = "delayed") -> Any:
    """`value` as it was some cycles ago. Inside `m.If`, only cycles that meet the condition count."""
    for _ in range(cycles):
        register = _like(value, name)
        m.d.sync += register.eq(value)
        value = register
    return value


def _like(value: Any, name: str) -> Any:
    return Signal(value.shape() if isinstance(value, ValueCastable) else Value.cast(value).shape(), name=name)


def any_of(values: Iterable[Any]) -> Value:
    """The bitwise OR of the values, or 0 if there are none."""
    terms = [Value.cast(value) for value in values]
    return reduce(or_, terms) if terms else Const(0)


def one_hot_select(cases: Iterable[tuple[Any, Any]]) -> Value:
    """The value whose condition holds, or 0 if none does."""
    return any_of(Mux(condition, value, 0) for condition, value in cases)


def pick(values: Sequence[Any], index: Value) -> Value:
    return Value.cast(Array(Value.cast(value) for value in values)[index])


def cut(value: Value, width: int) -> list[Value]:
    """`value` in pieces of `width` bits, the lowest first."""
    return [value[start : start + width] for start in range(0, len(value), width)]


def low_bits(count: Value, width: int) -> Value:
    """A mask of `width` bits whose lowest `count` are set."""
    return ~(Const(-1, width) << count)[:width]

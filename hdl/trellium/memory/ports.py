"""How units reach a memory. Signatures are as the unit sees them; a request need not be held."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import pick


class ReadPort(wiring.Signature):
    """The data arrives `latency` cycles after its grant."""

    def __init__(self, address: Any, width: int, latency: int) -> None:
        self.latency = latency
        super().__init__({"request": Out(1), "address": Out(address), "grant": In(1), "data": In(width)})


class WritePort(wiring.Signature):
    """A read that is granted in a later cycle sees the write."""

    def __init__(self, address: Any, width: int, **extra: wiring.Member) -> None:
        super().__init__(
            {"request": Out(1), "address": Out(address), "data": Out(width), "grant": In(1)} | extra
        )


def take_turns(m: Module, ports: Sequence[Any], shared: Any) -> None:
    """Lets several units use one port, each for two cycles in turn. With one cycle a unit could fall into
    step with a pass of the lanes, and always find its RAM taken."""
    clock = Signal(range(2 * len(ports)))
    m.d.sync += clock.eq(clock + 1)
    for name in shared.signature.members:
        own = [getattr(port, name) for port in ports]
        if ports[0].signature.members[name].flow == Out:
            m.d.comb += getattr(shared, name).eq(pick(own, clock[1:]))
        elif name == "grant":
            m.d.comb += Cat(own).eq(shared.grant << clock[1:])
        else:
            m.d.comb += [signal.eq(getattr(shared, name)) for signal in own]

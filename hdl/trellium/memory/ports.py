"""How units reach a memory. Signatures are as the unit sees them; a request need not be held."""

from typing import Any

from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out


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

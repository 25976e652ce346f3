"""The folded lane's multiplier."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import z3

from trellium.folded.product import PRODUCT_HALF, ChainedProduct

from ..integers import Claim, IntegerCircuit, IntegerProof, Term
from ..netlist import Netlist
from ..proof import Proof


class Chaining(IntegerProof):
    """The chain of DSP blocks makes a * b + c."""

    def subjects(self) -> list[Any]:
        return [ChainedProduct()]

    def claims(self, folder: Path) -> Iterator[Claim]:
        netlist, base = Netlist(ChainedProduct(), folder), 1 << PRODUCT_HALF
        halves = {name: z3.Ints(f"{name}0 {name}1") for name in "abc"}
        inputs = {(name, 0): [(Term(x, 0, base - 1), PRODUCT_HALF) for x in halves[name]] for name in halves}
        given = [z3.And(x >= 0, x < base) for pair in halves.values() for x in pair]
        a, b, c = (low + high * base for low, high in halves.values())
        result = IntegerCircuit(netlist, inputs).read(netlist.bits("result")).value
        yield Claim("the product and its addend", given, result == a * b + c)


def proofs() -> Iterator[Proof]:
    yield Chaining("folded-product")

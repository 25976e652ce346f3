"""The two counters that pace a product, and the walk that gives its sums out."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import pick
from .design import Design

# A pass is from a `first` step to the next. The sums are whole after a step that `closes`.
MARKS = data.StructLayout({"valid": 1, "first": 1, "closes": 1})


def step_layout(design: Design) -> data.StructLayout:
    return data.StructLayout(
        {"marks": MARKS, "outer": signed(design.log_n + 1), "inner": max(design.log_n, design.log_terms)}
    )


def for_mode(design: Design, order: Any, sparse: Any, dense: Any) -> Any:
    if design.sparse_bits and design.dense_bits:
        return Mux(order.sparse, sparse, dense)
    return sparse if design.sparse_bits else dense


class Scan(wiring.Component):
    """A step a cycle, from the cycle after `start`, with no gap.

    A sparse pass has a step for each term, and ends a word of the product. A dense pass has a step for each
    word of v, and ends two coefficients. `outer` is negative in the early passes.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        super().__init__({"start": In(1), "order": In(design.order), "step": Out(step_layout(design))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, order, step = self.design, self.order, self.step
        last_word = order.last >> design.log_ways
        first_pass = for_mode(design, order, *(-design.early_passes(sparse) for sparse in (True, False)))
        last_pass = for_mode(design, order, last_word, order.last >> 1)
        running, first = Signal(), Signal()
        outer, inner = Signal.like(step.outer), Signal.like(step.inner)
        last = running & (inner == for_mode(design, order, order.last_term, last_word))
        m.d.sync += first.eq(last | ~running)
        with m.If(~running):
            m.d.sync += [running.eq(self.start), outer.eq(first_pass)]
        with m.Elif(last):
            m.d.sync += [running.eq(outer != last_pass), outer.eq(outer + 1), inner.eq(0)]
        with m.Else():
            m.d.sync += inner.eq(inner + 1)
        m.d.comb += step.eq(Cat(running, first, last & (outer >= 0), outer, inner))
        return m


class Drain(wiring.Component):
    """Gives out a pass's sums, `design.drained` a cycle, while the next pass runs. `address` counts those
    pieces of the product, and the last has `ends`. A pulse of `closed` comes a cycle before the sums."""

    def __init__(self, design: Design) -> None:
        self.design = design
        super().__init__(
            {
                "order": In(design.order),
                "closed": In(1),
                "sparse": In(data.ArrayLayout(signed(design.sparse_bits or 1), design.ways)),
                "dense": In(data.ArrayLayout(signed(design.dense_bits or 1), 2)),
                "result": Out(result_layout(design)),
                "ends": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, order, result, size = self.design, self.order, self.result, self.design.drained
        valid, address = Signal(), Signal.like(result.address)
        places = [address[: (len(sums) // size).bit_length() - 1] for sums in (self.sparse, self.dense)]
        m.d.sync += valid.eq(self.closed | (valid & ~for_mode(design, order, *(x.all() for x in places))))
        with m.If(valid):
            m.d.sync += address.eq(Mux(self.ends, 0, address + 1))
        m.d.comb += [
            self.ends.eq(valid & (address == order.last >> size - 1)),
            result.valid.eq(valid),
            result.address.eq(address),
        ]
        for k, port in enumerate(result.sums):
            chosen = (
                pick(list(sums)[k::size], place).as_signed()
                for sums, place in zip((self.sparse, self.dense), places, strict=True)
            )
            m.d.comb += port.eq(for_mode(design, order, *chosen))
        return m


def result_layout(design: Design) -> data.StructLayout:
    return data.StructLayout(
        {
            "valid": 1,
            "address": range((1 << design.log_n) // design.drained),
            "sums": data.ArrayLayout(signed(design.sum_bits), design.drained),
        }
    )

"""Closes the gaps that rejection leaves, and makes rows."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import HALF_BITS
from ..pipeline import cut, one_hot_select, wire


class Collector(wiring.Component):
    """Keeps the accepted ones of `cells` half-words a cycle, in order, in a ring of two rows.

    It takes its input in each cycle that `ready` is high, which depends on no input.
    """

    def __init__(self, cells: int, row_cells: int) -> None:
        self.cells, self.row_cells = cells, row_cells
        self.ring = [Signal(HALF_BITS, name=f"cell{place}") for place in range(2 * row_cells)]
        self.head = Signal(range(2 * row_cells))
        self.held = Signal(range(2 * row_cells + 1))
        self.second_row = Signal()
        super().__init__(
            {
                "data": In(cells * HALF_BITS),
                "accepted": In(cells),
                "ready": Out(1, init=1),
                "rows": Out(stream.Signature(row_cells * HALF_BITS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        cells, row_cells, rows = self.cells, self.row_cells, self.rows
        column_bits = cells.bit_length() - 1
        ranks: list[Value] = [Const(0, column_bits + 1)]
        for accepted in self.accepted:
            ranks.append(wire(m, (ranks[-1] + accepted)[: column_bits + 1], "rank"))

        # A place in the ring always takes its cell from the same column, so each column is steered once.
        columns = [
            wire(
                m,
                one_hot_select(
                    (accepted & ((self.head + rank)[:column_bits] == column), cell)
                    for cell, accepted, rank in zip(
                        cut(self.data, HALF_BITS), self.accepted, ranks, strict=False
                    )
                ),
                "column",
            )
            for column in range(cells)
        ]
        with m.If(self.ready):
            m.d.sync += self.head.eq(self.head + ranks[-1])
            for place, cell in enumerate(self.ring):
                # Writing ahead of the accepted cells is harmless: `ready` means that there is room for all.
                with m.If(self.head.matches(*((place - k) % len(self.ring) for k in range(cells)))):
                    m.d.sync += cell.eq(columns[place % cells])

        m.d.comb += rows.payload.eq(
            Mux(self.second_row, Cat(self.ring[row_cells:]), Cat(self.ring[:row_cells]))
        )
        grown = wire(m, self.held + Mux(self.ready, ranks[-1], 0), "grown")

        def hold(count: Value) -> None:
            m.d.sync += [
                self.held.eq(count),
                self.ready.eq(count <= len(self.ring) - cells),
                rows.valid.eq(count >= row_cells),
            ]

        with m.If(rows.valid & rows.ready):
            m.d.sync += self.second_row.eq(~self.second_row)
            hold(grown - row_cells)
        with m.Else():
            hold(grown)
        return m

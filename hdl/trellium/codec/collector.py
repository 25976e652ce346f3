"""Closes the gaps that rejection leaves, and makes rows."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..isa.profile import HALF_BITS
from ..memory.prefetch import BUFFER_WIPE, DEPTH
from ..pipeline import cut, one_hot_select, wire


class Collector(wiring.Component):
    """Keeps the accepted ones of `cells` half-words a cycle, in order, in a ring of `DEPTH` rows.

    That is enough to sample on while a transform has the bank. It takes its input in each cycle that `ready`
    is high, which depends on no input. During a wipe nothing is accepted.
    """

    def __init__(self, cells: int, row_cells: int) -> None:
        self.cells, self.row_cells = cells, row_cells
        self.ring = [Memory(shape=HALF_BITS, depth=DEPTH, init=[]) for _ in range(row_cells)]
        self.ports = [(ram.write_port(), ram.read_port(domain="comb")) for ram in self.ring]
        self.head = Signal(range(DEPTH * row_cells))
        self.held = Signal(range(DEPTH * row_cells + 1))
        self.tail = Signal(range(DEPTH))
        super().__init__(
            {
                "data": In(cells * HALF_BITS),
                "accepted": In(cells),
                "ready": Out(1, init=1),
                "wipe": In(BUFFER_WIPE),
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
        in_row = row_cells.bit_length() - 1
        head_cell, head_row = self.head[:in_row], self.head[in_row:]
        next_row = wire(m, (head_row + 1)[: len(head_row)], "next_row")
        for place, (ram, (write, read)) in enumerate(zip(self.ring, self.ports, strict=True)):
            m.submodules[f"cell{place}"] = ram
            # Writing ahead of the accepted cells is harmless: `ready` means that there is room for all.
            reached = head_cell.matches(*((place - k) % row_cells for k in range(cells)))
            row = Mux(head_cell > place, next_row, head_row) if place < cells - 1 else head_row
            m.d.comb += [
                write.en.eq((self.ready & reached) | self.wipe.active),
                write.addr.eq(Mux(self.wipe.active, self.wipe.address, row)),
                write.data.eq(columns[place % cells]),
                read.addr.eq(self.tail),
                rows.payload.word_select(place, HALF_BITS).eq(read.data),
            ]

        grown = wire(m, self.held + Mux(self.ready, ranks[-1], 0), "grown")
        # Room is counted before a row leaves, which keeps its grant away from the comparison.
        m.d.sync += self.ready.eq(self.held <= DEPTH * row_cells - 2 * cells)

        def hold(count: Value) -> None:
            m.d.sync += [self.held.eq(count), rows.valid.eq(count >= row_cells)]

        with m.If(rows.valid & rows.ready):
            m.d.sync += self.tail.eq(self.tail + 1)
            hold(grown - row_cells)
        with m.Else():
            hold(grown)
        return m

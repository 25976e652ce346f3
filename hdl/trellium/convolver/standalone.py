"""The convolver as a core of its own, for one ring and one mode."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import MAX_LOG_N, WORD_BITS
from ..isa.table import SMALL_OFFSET, Feed
from ..pipeline import carry, delay
from ..spec.trivium import KEY_BITS
from . import dense, sparse
from .design import Design
from .product import Convolver
from .reducer import Reducer
from .store import READ_LATENCY, Store

ADDRESS_BITS, DATA_BITS = 16, 32
MOST_WAYS = 32


class Select(IntEnum):
    U = 0
    V = 1
    W = 2


@dataclass(frozen=True)
class Parameters:
    """With a `weight`, u is that many terms, and otherwise n small coefficients."""

    n: int
    q: int
    ways: int
    weight: int | None = None
    cyclic: bool = False
    masking: bool = True
    hiding: bool = True

    def __post_init__(self) -> None:
        if self.n.bit_count() != 1 or not 4 <= self.n <= 1 << MAX_LOG_N:
            raise ValueError(f"n must be a power of two from 4 to {1 << MAX_LOG_N}, not {self.n}")
        if not 2 <= self.q < 1 << WORD_BITS:
            raise ValueError(f"q must be of 2 to {WORD_BITS} bits, not {self.q}")
        if self.design.ways > MOST_WAYS:
            raise ValueError(f"ways must be at most {MOST_WAYS}, not {self.ways}")
        if self.weight is not None and not max(self.ways, 2) <= self.weight <= self.n:
            raise ValueError(f"the weight must be from {max(self.ways, 2)} to {self.n}, not {self.weight}")

    @property
    def is_sparse(self) -> bool:
        return self.weight is not None

    @property
    def terms(self) -> int:
        return self.weight or self.n

    @property
    def design(self) -> Design:
        """Sums may wrap round only where q is a power of two."""
        bits, largest = (self.q - 1).bit_length(), 1 if self.is_sparse else SMALL_OFFSET - 1
        sums = bits if self.q.bit_count() == 1 else (self.terms * largest * (self.q - 1)).bit_length() + 1
        return Design(
            log_n=self.n.bit_length() - 1,
            ways=self.ways,
            port=1,
            word_bits=DATA_BITS,
            factor_bits=bits,
            log_terms=(self.terms - 1).bit_length(),
            dense_bits=0 if self.is_sparse else sums,
            sparse_bits=sums if self.is_sparse else 0,
            masking=self.masking,
            hiding=self.hiding,
        )


class StandaloneConvolver(wiring.Component):
    """f = u * v + w mod q, in place of w. It is `busy` for `cycles` after `start`.

    `read_data` is f or w at `address`, two cycles later. `error` rises for a write that is out of range, for
    a start without the `seed` that the countermeasures need, and for any command while it is `busy`. It lasts
    until a reset, and meanwhile nothing starts.
    """

    def __init__(self, parameters: Parameters) -> None:
        self.parameters, design = parameters, parameters.design
        self.convolver: wiring.Component = Convolver(design)
        self.sums: wiring.Component = Store(design.factor_bits, design.log_n, 1, 1)
        self.reducer: Any = Reducer(parameters.q, design.sum_bits)
        self.is_protected = bool(design.random_bits)
        latency, drained = (sparse.LATENCY, design.ways) if parameters.is_sparse else (dense.LATENCY, 2)
        self.cycles = design.steps(parameters.n, parameters.weight) + latency + drained
        self.cycles += READ_LATENCY + self.reducer.latency + 1
        super().__init__(
            {
                "select": In(2),
                "address": In(ADDRESS_BITS),
                "write": In(1),
                "write_data": In(DATA_BITS),
                "read_data": Out(design.factor_bits),
                "start": In(1),
                "busy": Out(1),
                "error": Out(1),
            }
            | ({"key": In(KEY_BITS), "iv": In(KEY_BITS), "seed": In(1)} if self.is_protected else {})
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.convolver = convolver = self.convolver
        m.submodules.sums = sums = self.sums
        m.submodules.reducer = reducer = self.reducer
        p, order, result = self.parameters, convolver.order, convolver.result
        is_u, writing = self.select == Select.U, self.write & ~self.busy
        m.d.comb += [
            order.sparse.eq(p.is_sparse),
            order.cyclic.eq(p.cyclic),
            order.last.eq(p.n - 1),
            order.last_term.eq(p.terms - 1),
            convolver.write.eq(writing & (is_u | (self.select == Select.V))),
            convolver.kind.eq(Mux(is_u, Feed.TERMS if p.is_sparse else Feed.SMALL, Feed.FACTOR)),
            convolver.address.eq(self.address),
            convolver.words.eq(self.write_data + Mux(is_u, SMALL_OFFSET * (not p.is_sparse), 0)),
        ]

        running, landing = Signal(), Signal(range(p.n))
        reduced = delay(m, result.valid, READ_LATENCY + reducer.latency, "reduced")
        m.d.sync += running.eq(convolver.start | (running & ~(reduced & landing.all())))
        m.d.sync += landing.eq(landing + reduced)
        m.d.comb += [
            self.busy.eq(running | convolver.busy),
            sums.read_address.eq(Mux(running, result.address, self.address)),
            reducer.total.eq(carry(m, result.sums[0], READ_LATENCY, "total")),
            reducer.addend.eq(sums.read_data),
            sums.write.eq(reduced | (writing & (self.select == Select.W))),
            sums.write_address.eq(Mux(running, landing, self.address)),
            sums.write_data.eq(Mux(running, reducer.result, self.write_data)),
            self.read_data.eq(sums.read_data),
        ]
        self._guard(m)
        return m

    def _guard(self, m: Module) -> None:
        p, convolver, is_u = self.parameters, self.convolver, self.select == Select.U
        outside = Mux(is_u, self.address >= p.terms, (self.address >= p.n) | (self.write_data >= p.q))
        commands, unseeded = [self.write, self.start], 0
        if self.is_protected:
            commands.append(self.seed)
            seeded = Signal()
            m.d.sync += seeded.eq(seeded | self.seed)
            m.d.comb += [convolver.key.eq(self.key), convolver.iv.eq(self.iv)]
            m.d.comb += convolver.seed.eq(self.seed & ~self.busy)
            unseeded = self.start & ~seeded
        clash = sum(commands) + self.busy > 1
        refused = clash | unseeded | (self.write & (outside | (self.select > Select.W)))
        m.d.comb += self.error.eq((failed := Signal(name="failed")) | convolver.too_large)
        m.d.sync += failed.eq(self.error | refused)
        m.d.comb += convolver.start.eq(self.start & ~(self.error | clash | unseeded))

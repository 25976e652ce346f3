"""The convolver itself: the RAMs of u and v, and either mode or both."""

from typing import Any

from amaranth import Cat, Const, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import SMALL_BITS, Feed
from ..pipeline import any_of, carry, cut, delay, gate, pick
from ..spec.trivium import KEY_BITS
from .dense import DenseSums
from .design import Design
from .scan import Drain, Scan, for_mode, result_layout
from .sparse import SparseSums
from .store import READ_LATENCY, Store
from .trivium import Trivium


class Convolver(wiring.Component):
    """u * v, modulo a power of two, in `design.steps` cycles and a few more, whatever u and v are.

    A `write` puts `words` in u or v, as `kind` says, and `too_large` follows a cycle later if one of them
    does not fit. `clear` puts them in both. Those, `seed` and `start` come only while it is not `busy`.
    `order` holds still from `start` on, and a sparse one has at least `ways / drained` terms.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.terms: wiring.Component = Store(
            design.term_bits, design.log_terms, design.port, 1 + bool(design.dense_bits)
        )
        self.factor: wiring.Component = Store(design.factor_bits, design.log_n, design.port, design.ways)
        self.scan: wiring.Component = Scan(design)
        self.drain: wiring.Component = Drain(design)
        self.sparse: Any = SparseSums(design) if design.sparse_bits else None
        self.dense: Any = DenseSums(design) if design.dense_bits else None
        self.trivium: Any = Trivium(design.random_bits) if design.random_bits else None
        super().__init__(
            {
                "write": In(1),
                "clear": In(1),
                "kind": In(Feed),
                "address": In(range((1 << design.log_n) // design.port)),
                "words": In(data.ArrayLayout(design.word_bits, design.port)),
                "too_large": Out(1),
                "key": In(KEY_BITS),
                "iv": In(KEY_BITS),
                "seed": In(1),
                "order": In(design.order),
                "start": In(1),
                "busy": Out(1),
                "result": Out(result_layout(design)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name in ("terms", "factor", "scan", "drain", "sparse", "dense", "trivium"):
            if block := getattr(self, name):
                m.submodules[name] = block
        self._write(m)
        design, order, scan, drain = self.design, self.order, self.scan, self.drain
        running = Signal()
        m.d.sync += [running.eq(self.start | (running & ~drain.ends)), scan.start.eq(self.start)]
        m.d.comb += [
            self.busy.eq(running | (self.trivium.warming if self.trivium else 0)),
            scan.order.eq(order),
            drain.order.eq(order),
            drain.closed.eq(any_of(mode.closed for mode in (self.sparse, self.dense) if mode)),
            self.result.eq(drain.result),
        ]
        for mode, chosen in ((self.sparse, 1), (self.dense, 0)):
            if mode:
                own = for_mode(design, order, Const(chosen), Const(1 - chosen))
                m.d.comb += [
                    mode.order.eq(order),
                    mode.step.eq(scan.step),
                    mode.step.marks.eq(gate(own, scan.step.marks)),
                    mode.word.eq(self.factor.read_data),
                ]
        terms = cut(self.terms.read_data, design.term_bits)
        if dense := self.dense:
            m.d.comb += [
                self.terms.read_address.eq(dense.pair_address),
                self.factor.read_address.eq(dense.word_address),
                *(port.eq(term) for port, term in zip(dense.pair, terms, strict=True)),
                drain.dense.eq(dense.sums),
            ]
        if sparse := self.sparse:
            paired = len(terms) - 1
            half = carry(m, sparse.term_address[:paired], READ_LATENCY, "half")
            m.d.comb += [sparse.term.eq(pick(terms, half)), drain.sparse.eq(sparse.sums)]
            with m.If(for_mode(design, order, 1, 0)):
                m.d.comb += [
                    self.terms.read_address.eq(sparse.term_address[paired:]),
                    self.factor.read_address.eq(sparse.word_address),
                ]
        if trivium := self.trivium:
            m.d.comb += [
                trivium.key.eq(self.key),
                trivium.iv.eq(self.iv),
                trivium.load.eq(self.seed),
                trivium.advance.eq(running & order.sparse),
                sparse.random.eq(trivium.bits),
            ]
        return m

    def _write(self, m: Module) -> None:
        design, kind = self.design, self.kind
        for store, bits, own in (
            (self.factor, design.factor_bits, kind == Feed.FACTOR),
            (self.terms, design.term_bits, (kind == Feed.SMALL) | (kind == Feed.TERMS)),
        ):
            m.d.comb += [
                store.write.eq((self.write & own) | self.clear),
                store.write_address.eq(self.address),
                store.write_data.eq(Cat(word[:bits] for word in self.words)),
            ]
        bits = any_of(self.words)
        limits = {
            Feed.FACTOR: bits[design.factor_bits :].any(),
            Feed.SMALL: bits[SMALL_BITS + 1 :].any() | any_of(x[: SMALL_BITS + 1] == 0 for x in self.words),
            Feed.TERMS: bits[design.log_n + 1 :].any() | (bits[1:][: design.log_n] & ~self.order.last).any(),
        }
        failed = any_of((kind == each) & beyond for each, beyond in limits.items())
        m.d.comb += self.too_large.eq(delay(m, self.write & failed, name="failed"))

"""The convolver in the core: it takes rows from the lanes, and gives them back the product's."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import MAX_LOG_N, WORD_BITS, Profile
from ..isa.table import DENSE_SUM_BITS, FACTOR_BITS, FLAG, SEED_BITS, SPARSE_SUM_BITS, Feed
from ..job import CONFIG, FLAGS
from ..memory.ram import Sweep
from ..pipeline import carry, cut, delay, low_bits
from ..spec.trivium import KEY_BITS
from .design import Design
from .product import Convolver
from .store import READ_LATENCY, Store

# From a `collect`'s step to its row.
ROW_LATENCY = READ_LATENCY + 2


def design_of(profile: Profile) -> Design:
    return Design(
        log_n=MAX_LOG_N,
        ways=2 * profile.lanes,
        port=profile.lanes,
        word_bits=WORD_BITS,
        factor_bits=FACTOR_BITS,
        log_terms=MAX_LOG_N,
        dense_bits=DENSE_SUM_BITS,
        sparse_bits=SPARSE_SUM_BITS,
    )


FEEDING = data.StructLayout({"valid": 1, "last": 1, "kind": Feed, "flag": FLAG.width})


def request_layout(profile: Profile) -> data.StructLayout:
    """What a step of `feed`, `convolve` or `collect` asks."""
    return data.StructLayout(
        {
            "feed": FEEDING,
            "start": 1,
            "sparse": 1,
            "cyclic": 1,
            "terms": MAX_LOG_N,
            "collect": 1,
            "high": 1,
            "row": MAX_LOG_N - profile.log_lanes,
        }
    )


def convolver_port(profile: Profile) -> wiring.Signature:
    """As the lanes see it. `request` counts only with `valid`, and `collected` says when `row` does."""
    row = profile.lanes * WORD_BITS
    return wiring.Signature(
        {
            "valid": Out(1),
            "request": Out(request_layout(profile)),
            "words": Out(row),
            "busy": In(1),
            "collected": In(1),
            "row": In(row),
        }
    )


class ConvolverUnit(wiring.Component):
    """A `feed`'s words come `lead` cycles after its step, and it pulses `set_flags` two cycles after that.

    It is `busy` from two cycles after a `convolve`'s step, or two after a seed's last words. `stopped`
    resets all but the RAMs. `wipe`, which comes only with that, clears those and then raises `clean`.
    """

    def __init__(self, profile: Profile, lead: int) -> None:
        self.profile, self.lead, design = profile, lead, design_of(profile)
        self.convolver: wiring.Component = Convolver(design)
        self.product: wiring.Component = Store(DENSE_SUM_BITS, MAX_LOG_N, design.drained, profile.lanes)
        self.sweep = Sweep((1 << MAX_LOG_N) // design.drained)
        super().__init__(
            {
                "lanes": In(convolver_port(profile)),
                "config": In(CONFIG),
                "set_flags": Out(FLAGS),
                "stopped": In(1),
                "wipe": In(1),
                "clean": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.sweep = sweep = self.sweep
        m.submodules.work = ResetInserter(self.stopped)(work := Module())
        work.submodules.convolver = convolver = self.convolver
        work.submodules.product = product = self.product
        self._feed(work)
        self._start(work)
        self._collect(work)

        # By the time that the sweep starts, the reset has left zeros in all that is written.
        m.d.sync += sweep.wipe.eq(self.wipe & self.stopped)
        result, sweeping = convolver.result, sweep.wipe & ~sweep.clean
        m.d.comb += [
            sweep.written.eq(self._row | result.address),
            self.clean.eq(sweep.clean & self.wipe),
            convolver.clear.eq(sweeping),
            convolver.address.eq(Mux(sweep.wipe, sweep.address, self._row)),
            product.write.eq(result.valid | sweeping),
            product.write_address.eq(Mux(sweep.wipe, sweep.address, result.address)),
            product.write_data.eq(result.sums),
        ]
        return m

    def _feed(self, m: Module) -> None:
        lanes, convolver = self.lanes, self.convolver
        arriving = delay(m, lanes.valid & lanes.request.feed.valid, self.lead, "arriving")
        with m.If(lanes.valid & lanes.request.feed.valid):
            # One `feed` runs at a time, and no other starts before its last words have come.
            feed = delay(m, lanes.request.feed, name="feed")
        last = delay(
            m, lanes.valid & lanes.request.feed.valid & lanes.request.feed.last, self.lead + 1, "last"
        )
        with m.If(arriving):
            m.d.sync += convolver.words.eq(lanes.words)
        self._row = row = Signal.like(convolver.address, name="row")
        m.d.sync += [convolver.write.eq(arriving), convolver.seed.eq(last & (feed.kind == Feed.SEED))]
        with m.If(convolver.write):
            m.d.sync += row.eq(Mux(last, 0, row + 1))
            with m.If(feed.kind == Feed.SEED):
                seed = Cat(convolver.key, (word[:SEED_BITS] for word in convolver.words))
                m.d.sync += convolver.key.eq(seed[-KEY_BITS:])
        m.d.comb += [
            convolver.kind.eq(feed.kind),
            self.set_flags.eq(convolver.too_large << feed.flag),
            lanes.busy.eq(convolver.busy | convolver.seed),
        ]

    def _start(self, m: Module) -> None:
        lanes, convolver, order = self.lanes, self.convolver, self.convolver.order
        request = lanes.request
        m.d.sync += convolver.start.eq(lanes.valid & request.start)
        with m.If(~convolver.busy):
            m.d.sync += order.last.eq(low_bits(self.config.layers, MAX_LOG_N))
        with m.If(lanes.valid & request.start):
            m.d.sync += [
                order.sparse.eq(request.sparse),
                order.cyclic.eq(request.cyclic),
                order.last_term.eq(request.terms - 1),
            ]

    def _collect(self, m: Module) -> None:
        lanes, request = self.lanes, self.lanes.request
        collecting = lanes.valid & request.collect
        with m.If(collecting):
            m.d.sync += self.product.read_address.eq(request.row)
            high = delay(m, request.high, name="high")
        high = carry(m, high, ROW_LATENCY - 1, "high")
        words = (
            Mux(high, Cat(x[WORD_BITS:-1], ~x[-1], Const(0, 2 * WORD_BITS - len(x))), x[:WORD_BITS])
            for x in cut(carry(m, self.product.read_data, name="sums"), DENSE_SUM_BITS)
        )
        m.d.comb += [
            lanes.row.eq(Cat(word[:WORD_BITS] for word in words)),
            lanes.collected.eq(delay(m, collecting, ROW_LATENCY, "collected")),
        ]

"""The convolver's two modes are the specification's convolution, for every n and every weight.

Coefficient x of u * v is the sum of u_i v_j over i + j = x modulo n, negated in X^n + 1 where i + j wraps
round. `Scanning` shows that each step comes once in each pass. The proofs of the modes follow any one x: each
of its products has one step, where they add it to a total of their own.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import z3
from amaranth import Cat, Const, Module, Mux, Signal, Value

from trellium.convolver import dense, sparse
from trellium.convolver.design import Design
from trellium.convolver.scan import Scan, for_mode, step_layout
from trellium.convolver.standalone import Parameters
from trellium.convolver.store import READ_LATENCY
from trellium.convolver.unit import design_of
from trellium.isa.profile import FLEX
from trellium.isa.table import SMALL_BITS, SMALL_OFFSET
from trellium.pipeline import any_of, cut, gate, pick, wire

from ..harness import Harness
from ..integers import Claim, IntegerCircuit, IntegerProof, Term
from ..netlist import Netlist
from ..proof import Proof

# The papers' own: Zhang's two DSP blocks, and Choi's widest.
STANDALONE = {"zhang": Parameters(256, 7681, ways=2), "choi": Parameters(1024, 1024, ways=4, weight=128)}
DESIGNS = {"flex": design_of(FLEX)} | {name: each.design for name, each in STANDALONE.items()}


class DesignHarness(Harness):
    def __init__(self, name: str, design: Design) -> None:
        super().__init__(name)
        self.design = design

    def any_order(self) -> Any:
        design, order = self.design, self.fixed(self.design.order)
        self.assume((order.last & (order.last + 1)) == 0, order.last >= 2 * design.ways - 1)
        self.assume(order.sparse == for_mode(design, order, 1, 0))
        self.narrow_search(order.last == 2 * design.ways - 1, order.last_term < design.ways)
        return order

    def ideal_scan(self, order: Any, start: Value) -> Any:
        """Two nested loops. Returns their step."""
        design, m, step = self.design, self.m, Signal(step_layout(self.design))
        words = (order.last >> design.log_ways) + 1
        first = for_mode(design, order, -min(design.ways - 1, 1), -design.ways // 2)
        passes, steps = (
            for_mode(design, order, *x) for x in ((words, order.last + 1 >> 1), (order.last_term + 1, words))
        )
        running, outer, inner = Signal(), Signal.like(step.outer), Signal.like(step.inner)
        last = running & (inner + 1 == steps)
        m.d.sync += [
            running.eq(Mux(running, ~last | (outer + 1 < passes), start)),
            outer.eq(Mux(running, outer + last, first)),
            inner.eq(Mux(running & ~last, inner + 1, 0)),
        ]
        m.d.comb += step.eq(Cat(running, running & (inner == 0), last & (outer >= 0), outer, inner))
        self.check(
            "the loops' ranges",
            inner < Mux(running, steps, 1),
            ~running | (outer >= first) & (outer < passes),
        )
        return step

    def gives_total(self, dut: Any, then: Any, own_pass: Value, place: Value, total: Value) -> None:
        """`then` is the step last added. When its own pass closes, the total is at its place in the sums."""
        m = self.m
        self.check("a pass closes", dut.closed == then.marks.closes)
        with m.If(self.past(dut.closed & (then.outer == own_pass))):
            self.check("a sum is the specification's", pick(list(dut.sums), place) == self.past(total))
            self.cover("a sum", self.past(total) != 0)
        with m.If(~self.past(dut.closed) & self.since_reset(1)):
            self.check("the sums hold still", dut.sums == self.past(dut.sums))


class Scanning(DesignHarness):
    reach = 8

    def state(self, m: Module) -> None:
        self.add(dut := Scan(self.design))
        m.d.comb += dut.order.eq(order := self.any_order())
        step = self.ideal_scan(order, dut.start)
        marks = dut.step.marks
        self.check(
            "a step comes when it is due", marks.valid == step.marks.valid, dut.step.inner == step.inner
        )
        self.check("a step is the next one", Mux(marks.valid, dut.step == step, ~marks.closes))
        self.cover("a second step", marks.valid & ~marks.first)


class Sparse(DesignHarness):
    """The total has no mask in it, so the masked result is the unmasked one, whatever the masks are."""

    depth = sparse.LATENCY + 3
    effort = 30
    incremental = False

    def state(self, m: Module) -> None:
        design, ways, bits = self.design, self.design.ways, self.design.sparse_bits
        self.reach = sparse.LATENCY + 8
        self.add(dut := sparse.SparseSums(design))
        order, x = self.any_order(), self.fixed(design.log_n)
        self.assume(order.sparse, x <= order.last)
        self.narrow_search(order.last_term < 3)
        step = self.ideal_scan(order, self.free() & self.since_reset(1))
        m.d.comb += [dut.order.eq(order), dut.step.eq(step)]

        # Every pass goes round the list from the same term.
        kept, count = Signal.like(dut.index), order.last_term + 1
        first = Mux(self.past(step.marks.valid), kept, dut.index)
        m.d.sync += kept.eq(first)
        with m.If(step.marks.valid):
            turn = first + step.inner
            self.check(
                "each term in turn", first < count, dut.term_address == Mux(turn < count, turn, turn - count)
            )

        term, word, lane = self.past(step, READ_LATENCY), x[design.log_ways :], x[: design.log_ways]
        position = dut.term[1:]
        self.assume(~term.marks.valid | (position <= order.last))
        source = wire(m, (x - position)[: design.log_n] & order.last, "source")
        own = term.marks.valid & (term.outer == word - (lane < position[: design.log_ways]))
        with m.If(self.past(own)):
            self.check(
                "the word has v's coefficient", dut.word_address == self.past(source[design.log_ways :])
            )
        wait = sparse.WORD_LATENCY - READ_LATENCY
        coefficient = pick(cut(dut.word, design.factor_bits), self.past(source[: design.log_ways], wait))
        negative = self.past(dut.term[0] ^ ((x < position) & ~order.cyclic), wait + 1)
        mask = pick(cut(dut.random[: design.mask_bits], bits), lane)
        addends = [self.past(value[:bits]) for value in (coefficient, coefficient + mask, mask)]

        # The totals start with the pass before x's own.
        now, adding = self.past(step, sparse.LATENCY - 1), self.past(own, wait + 1)
        opens = now.marks.valid & now.marks.first & (now.outer == word - 1)
        total, *shares = totals = [Signal(bits) for _ in addends]
        for each, addend in zip(totals, addends, strict=True):
            base = gate(~opens, each)
            m.d.sync += each.eq(Mux(adding, Mux(negative, base - addend, base + addend), base))
        self.check("the masks cancel", (shares[0] - shares[1])[:bits] == total)
        then = self.past(now)
        for name, early in (("own", 0), ("spill", 1)):
            with m.If(then.marks.valid & (then.outer == word - early)):
                for held, share in zip(dut.shares, shares, strict=True):
                    self.check("a share so far", pick([*held[name][: ways - early], Const(0)], lane) == share)
        self.gives_total(dut, then, word, lane, total)


class Twins(IntegerProof):
    def subjects(self) -> list[Any]:
        return [dense.TwinProduct(bits) for bits in {d.factor_bits for d in DESIGNS.values() if d.dense_bits}]

    def claims(self, folder: Path) -> Iterator[Claim]:
        for block in self.subjects():
            netlist, bits = Netlist(block, folder), len(block.factor)
            widths = {"factor": bits, "low": SMALL_BITS, "high": SMALL_BITS}
            factor, *small = terms = [
                (Term(z3.Int(x), 0, (1 << size) - 1), size) for x, size in widths.items()
            ]
            given = [z3.And(term.value >= 0, term.value <= term.high) for term, _ in terms]
            circuit = IntegerCircuit(
                netlist, {("factor", block.LATENCY): [factor], ("magnitudes", block.LATENCY): small}
            )
            for name, (term, _) in zip(("low", "high"), small, strict=True):
                product = circuit.read(netlist.bits(name)).value
                yield Claim(f"the {name} product", given, product == factor[0].value * term.value)


class Dense(DesignHarness):
    """The multipliers are stubs. Lane l's product for x comes in the pass that has x - l, or x - l - 1."""

    depth = dense.LATENCY + 3
    effort = 30
    incremental = False

    def state(self, m: Module) -> None:
        design, ways, bits = self.design, self.design.ways, self.design.dense_bits
        self.reach = dense.LATENCY + 2 * ways + 6
        dut = dense.DenseSums(design)
        dut.products = products = [self.stub(product) for product in dut.products]
        self.add(dut)
        order, x = self.any_order(), self.fixed(design.log_n)
        self.assume(~order.sparse, x <= order.last)
        step = self.ideal_scan(order, self.free())
        m.d.comb += [dut.order.eq(order), dut.step.eq(step)]

        lows, highs, wait = list[Any](), list[Any](), dense.OPERAND_LATENCY
        for lane, (product, factor) in enumerate(
            zip(products, cut(dut.word, design.factor_bits), strict=True)
        ):
            j, odd = step.inner * ways + lane, x[0] ^ lane % 2
            own, i = step.marks.valid & (step.outer == x - lane >> 1), (x - j)[: design.log_n] & order.last
            with m.If(self.past(own)):
                self.check("the word has v's coefficient", dut.word_address == self.past(step.inner))
                self.check("the pair has u's coefficient", Cat(odd, dut.pair_address) == self.past(i))
            small = wire(m, pick(dut.pair, odd) - SMALL_OFFSET, "small")
            with m.If(self.past(own, wait + 1) & self.past(small != -SMALL_OFFSET)):
                magnitude = product.magnitudes.word_select(odd, SMALL_BITS)
                self.check(
                    "the operands", magnitude == self.past(abs(small)), product.factor == self.past(factor)
                )
            negative = self.past((x < j) & ~order.cyclic, wait) ^ (small < 0)
            later = dense.TwinProduct.LATENCY + 2
            for found, value, half in ((lows, product.low, 0), (highs, product.high, 1)):
                chosen = self.past(own & (odd == half), wait + later)
                found.append((chosen, self.past(Mux(self.past(negative, later - 1), -value, value))))

        now, total = self.past(step, dense.LATENCY - 1), Signal(bits)
        opens = now.marks.valid & now.marks.first & (now.outer == x - ways + x[0] + 1 >> 1)
        added = sum(
            any_of(gate(chosen, (value | Const(0, bits))[:bits]) for chosen, value in found)
            for found in (lows, highs)
        )
        m.d.sync += total.eq(gate(~opens, total) + added)
        then = self.past(now)
        for place, held in enumerate(dut.totals):
            with m.If(then.marks.valid & (x - 2 * then.outer == place)):
                self.check("a sum so far is the total", held == total)
        self.gives_total(dut, then, x >> 1, x[0], total)


def proofs() -> Iterator[Proof]:
    yield Twins("twin-product")
    for name, design in DESIGNS.items():
        yield Scanning(f"{name}-scan", design)
        if design.sparse_bits:
            yield Sparse(f"{name}-sparse-sums", design)
        if design.dense_bits:
            yield Dense(f"{name}-dense-sums", design)

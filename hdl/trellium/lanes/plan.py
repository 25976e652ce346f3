"""What a step reads, computes and writes."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arith.butterfly import CONTROL, Mode
from ..convolver.unit import request_layout
from ..isa.profile import WORD_BITS, Profile
from ..isa.table import BITWISE, FLAG, SPREAD, Accumulate, Option
from ..job import CONFIG
from ..memory.polynomials import locate, location_layout
from ..pipeline import wire
from .scalars import ORDER
from .thread import step_layout


def access_layout(profile: Profile) -> data.StructLayout:
    return data.StructLayout({"enable": 1, "location": location_layout(profile)})


def _optional_routing(profile: Profile) -> dict[str, Any]:
    """`paired` gives a butterfly two neighbours. `twiddle_words` has each lane's word of the twiddle row."""
    fields: dict[Option, dict[str, Any]] = {
        Option.WINDOWS: {"paired": 1, "slide": 1},
        Option.MIRROR: {
            "paired": 1,
            "mirrored": 1,
            "twiddle_words": data.ArrayLayout(profile.log_lanes, profile.lanes),
        },
        Option.LOGIC: {
            "v_is_one": 1,
            "w_is_logic": 1,
            "w_is_reversed": 1,
            "bitwise": BITWISE.width,
            "compare": 1,
        },
        Option.SCALARS: {"order": ORDER},
    }
    return {name: shape for option in profile.options for name, shape in fields.get(option, {}).items()}


def routing_layout(profile: Profile) -> data.StructLayout:
    """How rows reach the butterflies and leave them.

    `w` is the third row read, the twiddle row, or else `constant`. `cell` is the half-word where the
    coefficient of a `get` or `put` starts. A `limit` has a `flag`, and its bound in `constant`.
    """
    return data.StructLayout(
        {
            "control": CONTROL,
            "forward": 1,
            "has_u": 1,
            "swap": 1,
            "w_is_row": 1,
            "w_is_twiddle": 1,
            "spread": SPREAD.width,
            "constant": WORD_BITS,
            "use_scalar": 1,
            "use_one": 1,
            "flag": FLAG.width,
            "get": 1,
            "put": 1,
            "cell": range(2 * profile.lanes),
        }
        | _optional_routing(profile)
    )


def plan_layout(profile: Profile) -> data.StructLayout:
    access = access_layout(profile)
    return data.StructLayout(
        {
            "reads": data.ArrayLayout(access, 3),
            "writes": data.ArrayLayout(access, 2),
            "twiddle": data.StructLayout(
                {
                    "table": range(profile.twiddle_rows),
                    "layer": 4,
                    "count": step_layout(profile)["count"].shape,
                }
                | ({"mirrored": 1} if Option.MIRROR in profile.options else {})
            ),
            "routing": routing_layout(profile),
        }
        | ({"request": request_layout(profile)} if Option.CONVOLVER in profile.options else {})
    )


@dataclass
class Access:
    """A row that a step may read or write."""

    enable: Any
    slot: Any
    row: Any

    def when(self, condition: Any, enable: Any = None, slot: Any = None, row: Any = None) -> None:
        for name, value in (("enable", enable), ("slot", slot), ("row", row)):
            if value is not None:
                setattr(self, name, Mux(condition, value, getattr(self, name)))


class Planner(wiring.Component):
    """Combinational. Transforms have constant geometry: with R rows, step j of every forward layer reads
    rows j and j + R/2 and writes rows 2j and 2j + 1, and an inverse layer goes the other way. Each layer
    turns the index's bits by one place, so after the last they are back in order, and butterfly b of layer l
    takes twiddle 2^l + (b mod 2^l).

    A mirrored transform has the other one's geometry, and b's top l bits choose its twiddle.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        super().__init__(
            {"config": In(CONFIG), "step": In(step_layout(profile)), "plan": Out(plan_layout(profile))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        profile, config, step, plan = self.profile, self.config, self.step, self.plan
        i, j, routing = step.instruction, step.count, plan.routing
        kind = step.kind
        forward, inverse, twist, get, put, multiply = (
            kind[name] for name in ("ntt", "intt", "twist", "get", "put", "multiply")
        )
        transform, rounds = forward | inverse, kind.divide | kind.shift
        outward, inward = forward, inverse
        if Option.MIRROR in profile.options:
            outward, inward = Mux(i.mirrored, inverse, forward), Mux(i.mirrored, forward, inverse)
        subtract = i.accumulate == Accumulate.SUBTRACT

        cell = wire(m, Mux(config.modulus.narrow, i.value, i.value << 1), "cell")
        row = wire(m, Mux(get | put, cell[len(routing.cell) :][: len(j)], j), "row")
        half = (config.last_row & ~(config.last_row >> 1))[: len(j)]
        apart, adjacent = [row, j | half], [Cat(Const(0), j), Cat(Const(1), j)]

        # Layers alternate between d and c, so that the last one writes d.
        lands_in_d = step.passes[0] != config.layers[0]
        source = wire(m, Mux(step.passes == 0, i.a, Mux(lands_in_d, i.c, i.d)), "source")
        target = wire(m, Mux(transform & ~lands_in_d, i.c, i.d), "target")
        u_slot = Mux(transform, source, Mux(put, i.d, i.c))
        has_u = transform | put | kind.hint | (i.accumulate != Accumulate.NONE)
        second = subtract & ~rounds
        accesses = [
            Access(has_u, u_slot, Mux(inward, adjacent[0], row)),
            Access(~put, source, Mux(inward, adjacent[1], Mux(outward, apart[1], row))),
            Access(multiply, i.b, j),
            Access(~get & ~second, target, Mux(outward, adjacent[0], row)),
            Access(transform | second, target, Mux(outward, adjacent[1], Mux(inward, apart[1], j))),
        ]
        self._optional_rows(half, *accesses[:4])
        for port, access in zip([*plan.reads, *plan.writes], accesses, strict=True):
            location = locate(
                profile, wire(m, access.slot, "slot"), wire(m, access.row, "row"), config.last_row
            )
            m.d.comb += [port.enable.eq(access.enable), port.location.eq(location)]

        mode = Signal(Mode)
        for condition, value in (
            (inverse, Mode.DIF),
            (kind.divide, Mode.DIVIDE),
            (kind.shift, Mode.SHIFT),
            (kind.hint, Mode.HINT),
        ):
            with m.If(condition):
                m.d.comb += mode.eq(value)
        m.d.comb += [
            plan.twiddle.table.eq(i.table),
            plan.twiddle.count.eq(j),
            # A twist takes its whole table in order, as a layer past the last would.
            plan.twiddle.layer.eq(Mux(twist, -1, Mux(inverse, config.layers + ~step.passes, step.passes))),
            routing.control.mode.eq(mode),
            routing.control.subtract.eq(subtract),
            routing.control.down.eq(i.down),
            routing.control.amount.eq(i.amount),
            routing.forward.eq(outward),
            routing.has_u.eq(has_u),
            routing.swap.eq(twist),
            routing.w_is_row.eq(multiply),
            routing.w_is_twiddle.eq(transform | twist),
            routing.spread.eq(i.spread),
            routing.constant.eq(i.value),
            routing.use_one.eq(kind.get | (kind.limit & ~i.scalar)),
            routing.flag.eq(Mux(kind.limit, i.flag, 0)),
            routing.use_scalar.eq(put | ((kind.scale | kind.limit) & i.scalar)),
            routing.get.eq(get),
            routing.put.eq(put),
            routing.cell.eq(cell),
        ]
        self._optional_routes(m, inward, half)
        if Option.CONVOLVER in profile.options:
            self._convolver_routes(m)
        return m

    def _optional_rows(self, half: Value, u: Access, v: Access, w: Access, result: Access) -> None:
        options, step = self.profile.options, self.step
        i, kind = step.instruction, step.kind
        if Option.WINDOWS in options:
            source = step.source & self.config.last_row[: len(half)]
            second = source | Mux(kind.pick, Mux(i.reversed, half, 1), 0)
            v.when(~(kind.ntt | kind.intt | kind.get | kind.slide), row=second)
            u.when(kind.pick | kind.slide, 1, i.a, source)
        if Option.LOGIC in options:
            v.when(kind.offset | kind.logic | kind.reverse, 0)
            w.when(kind.logic | kind.reverse, 1, i.c)
        if Option.SCALARS in options:
            v.when(kind.compute, 0)
            w.when(kind.dot, 1, i.c)
            result.when(kind.dot | kind.compute, 0)
        if Option.CONVOLVER in options:
            u.when(kind.feed, 1)
            v.when(kind.feed | kind.convolve | kind.collect, 0)
            result.when(kind.feed | kind.convolve, 0)

    def _optional_routes(self, m: Module, inward: Value, half: Value) -> None:
        options, step, routing, twiddle = (
            self.profile.options,
            self.step,
            self.plan.routing,
            self.plan.twiddle,
        )
        i, kind = step.instruction, step.kind
        if options & (Option.WINDOWS | Option.MIRROR):
            m.d.comb += routing.paired.eq(inward)
        if Option.MIRROR in options:
            with m.If((kind.ntt | kind.intt) & i.mirrored):
                # Here `layer` counts back from the last one.
                gap = wire(m, Mux(kind.intt, step.passes, self.config.layers + ~step.passes)[:4], "gap")
                m.d.comb += [
                    twiddle.mirrored.eq(1),
                    twiddle.layer.eq(gap),
                    twiddle.count.eq(step.count | half),
                ]
                m.d.comb += routing.mirrored.eq(1)
                for lane, word in enumerate(routing.twiddle_words):
                    m.d.comb += word.eq(Cat(Const(lane, len(word)), step.count | half) >> gap)
        if Option.WINDOWS in options:
            with m.If(kind.pick):
                m.d.comb += [routing.paired.eq(1), routing.has_u.eq(i.evens), routing.use_one.eq(i.odds)]
            with m.If(kind.slide):
                m.d.comb += [routing.slide.eq(1), routing.use_one.eq(1)]
        if Option.LOGIC in options:
            m.d.comb += [
                routing.v_is_one.eq(kind.offset | kind.logic | kind.reverse | (kind.compare & i.ones)),
                routing.w_is_logic.eq(kind.logic),
                routing.w_is_reversed.eq(kind.reverse),
                routing.bitwise.eq(i.bitwise),
                routing.compare.eq(kind.compare),
            ]
            with m.If(kind.offset | kind.logic | kind.compare):
                m.d.comb += [routing.use_scalar.eq(i.scalar), routing.use_one.eq(kind.compare & ~i.scalar)]
            with m.If(kind.reverse):
                m.d.comb += routing.control.mode.eq(Mode.SHIFT)
        if Option.SCALARS in options:
            order = routing.order
            m.d.comb += [
                order[name].eq(i[name]) for name in ("register", "other", "with_other", "operator", "flag")
            ]
            m.d.comb += [
                order.compute.eq(kind.compute),
                order.add.eq(kind.dot),
                order.close.eq(kind.dot & step.ends_pass & ~i.keep),
            ]
            with m.If(kind.dot):
                m.d.comb += routing.w_is_row.eq(1)

    def _convolver_routes(self, m: Module) -> None:
        """The convolver's row takes the twiddles' place, as a `twist` has them."""
        step, routing, request = self.step, self.plan.routing, self.plan.request
        i, kind = step.instruction, step.kind
        m.d.comb += [
            request.feed.eq(Cat(kind.feed, step.ends_pass, i.kind, i.flag)),
            request.start.eq(kind.convolve),
            request.collect.eq(kind.collect),
            request.terms.eq(i.value),
            request.row.eq(step.count),
            *(request[name].eq(i[name]) for name in ("sparse", "cyclic", "high")),
        ]
        with m.If(kind.feed):
            m.d.comb += [routing.has_u.eq(1), routing.v_is_one.eq(1)]
        with m.If(kind.collect):
            m.d.comb += [routing.w_is_twiddle.eq(1), routing.v_is_one.eq(1), self.plan.twiddle.layer.eq(-1)]


def twiddle_row(profile: Profile, twiddle: Any) -> Value:
    """Row (2^layer + b mod 2^layer) / lanes for the step's butterflies b, or for a `twist` its own row."""
    first_row = Cat(twiddle.layer == profile.log_lanes + bit for bit in range(len(twiddle.count)))
    within = Cat(twiddle.layer > profile.log_lanes + bit for bit in range(len(twiddle.count)))
    row = twiddle.table | first_row | (twiddle.count & within)
    if Option.MIRROR in profile.options:
        return Mux(twiddle.mirrored, twiddle.table | twiddle.count >> twiddle.layer, row)
    return row


def shared_layer(profile: Profile, twiddle: Any) -> Value:
    return Mux(twiddle.layer < profile.log_lanes, twiddle.layer, profile.log_lanes)

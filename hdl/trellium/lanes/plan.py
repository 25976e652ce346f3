"""What a step reads, computes and writes."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arith.butterfly import CONTROL, Mode
from ..isa.profile import WORD_BITS, Profile
from ..isa.table import FLAG, SPREAD, Accumulate
from ..job import CONFIG
from ..memory.polynomials import locate, location_layout
from ..pipeline import wire
from .thread import step_layout


def access_layout(profile: Profile) -> data.StructLayout:
    return data.StructLayout({"enable": 1, "location": location_layout(profile)})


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
            ),
            "routing": routing_layout(profile),
        }
    )


class Planner(wiring.Component):
    """Combinational. Transforms have constant geometry: with R rows, step j of every forward layer reads
    rows j and j + R/2 and writes rows 2j and 2j + 1, and an inverse layer goes the other way. Each layer
    turns the index's bits by one place, so after the last they are back in order, and butterfly b of layer l
    takes twiddle 2^l + (b mod 2^l).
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
            (plan.reads[0], has_u, u_slot, Mux(inverse, adjacent[0], row)),
            (plan.reads[1], ~put, source, Mux(inverse, adjacent[1], Mux(forward, apart[1], row))),
            (plan.reads[2], multiply, i.b, j),
            (plan.writes[0], ~get & ~second, target, Mux(forward, adjacent[0], row)),
            (
                plan.writes[1],
                transform | second,
                target,
                Mux(forward, adjacent[1], Mux(inverse, apart[1], j)),
            ),
        ]
        for access, enable, slot, slot_row in accesses:
            location = locate(profile, wire(m, slot, "slot"), wire(m, slot_row, "row"), config.last_row)
            m.d.comb += [access.enable.eq(enable), access.location.eq(location)]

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
            routing.forward.eq(forward),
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
        return m


def twiddle_row(profile: Profile, twiddle: Any) -> Value:
    """Row (2^layer + b mod 2^layer) / lanes for the step's butterflies b, or for a `twist` its own row."""
    first_row = Cat(twiddle.layer == profile.log_lanes + bit for bit in range(len(twiddle.count)))
    within = Cat(twiddle.layer > profile.log_lanes + bit for bit in range(len(twiddle.count)))
    return twiddle.table | first_row | (twiddle.count & within)


def shared_layer(profile: Profile, twiddle: Any) -> Value:
    return Mux(twiddle.layer < profile.log_lanes, twiddle.layer, profile.log_lanes)

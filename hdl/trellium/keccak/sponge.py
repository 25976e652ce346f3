"""The sponge: a rate buffer on each side of the permutation."""

from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, Const, DomainRenamer, Module, Mux, ResetSignal, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import END, RATE, End
from ..pipeline import carry, gate, pick
from ..spec.keccak import LANE_BITS, LANES, ROUND_CONSTANTS, ROUNDS
from .permutation import Permutation

# With `end` at MORE, a lane of the message. Otherwise the message is over, and `data` is ignored.
TOKEN = data.StructLayout({"data": LANE_BITS, "rate": RATE.width, "end": END.width})

# What the lanes do in one cycle. `fill` and `pad` have a bit for each lane of the input buffer.
ORDERS = data.StructLayout(
    {
        "fill": LANES,
        "pad": LANES,
        "empty": 1,
        "step": 1,
        "take": 1,
        "constant": LANE_BITS,
        "clear": 1,
        "capture": 1,
        "index": range(LANES),
    }
)


class SqueezePort(wiring.Signature):
    """As the reader sees it. A lane arrives `LATENCY` cycles after its grant; `release` ends the output."""

    LATENCY = 3

    def __init__(self) -> None:
        super().__init__({"request": Out(1), "grant": In(1), "data": In(LANE_BITS), "release": Out(1)})


class SpongeControl(wiring.Component):
    """Decides what the lanes do in the next cycle, and sees none of their data. In reset it has them cleared.

    The input buffer is `ready` once it is known how its block ends. The state is `open` from a message's
    first block to its release, and `fresh` while it holds output that has not been copied to the output
    buffer.
    """

    valid: In(1)
    rate: In(RATE.width)
    end: In(END.width)
    accept: Out(1)
    request: In(1)
    grant: Out(1)
    release: In(1)
    orders: Out(ORDERS, init={"empty": 1, "clear": 1, "capture": 1})

    def __init__(self) -> None:
        self.filled = Signal(range(LANES + 1))
        self.full = Signal()
        self.ready = Signal()
        self.block_end = Signal(END.width)
        self.block_rate = Signal(RATE.width)
        self.open = Signal()
        self.absorbing = Signal()
        self.fresh = Signal()
        self.round = Signal(range(ROUNDS))
        self.last_round = Signal()
        self.output_valid = Signal()
        self.output_rate = Signal(RATE.width)
        self.index = Signal(range(LANES + 1))
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        orders = self.orders
        # The last round of a block waits for the next block, to take it in on the way.
        take = self.ready & (~self.open | (self.absorbing & self.last_round))
        held = Mux(self.absorbing, self.last_round, self.fresh & self.output_valid)
        step, capture = take | (self.open & ~held), self.fresh & ~self.output_valid
        m.d.sync += [
            orders.fill.eq(0),
            orders.pad.eq(0),
            orders.empty.eq(take),
            orders.step.eq(step),
            orders.take.eq(take),
            orders.constant.eq(
                gate(self.open, pick([Const(rc, LANE_BITS) for rc in ROUND_CONSTANTS], self.round))
            ),
            orders.clear.eq(self.release),
            orders.capture.eq(capture),
            orders.index.eq(self.index),
        ]

        # A full block waits for the next token, which says whether it is the one to pad.
        m.d.comb += self.accept.eq(~self.ready & ~(self.full & (self.end == End.MORE)))
        with m.If(self.valid & ~self.ready):
            with m.If(self.full | (self.end != End.MORE)):
                m.d.sync += [self.ready.eq(1), self.block_end.eq(self.end), self.block_rate.eq(self.rate)]
                m.d.sync += orders.pad.eq(
                    gate(self.end == End.PAD, Cat(self.rate == k + 1 for k in range(LANES)))
                )
            with m.Else():
                m.d.sync += [self.filled.eq(self.filled + 1), self.full.eq(self.filled + 1 >= self.rate)]
                m.d.sync += orders.fill.eq(1 << self.filled)

        with m.If(take):
            m.d.sync += [
                *(
                    signal.eq(0)
                    for signal in (self.ready, self.full, self.filled, self.round, self.last_round)
                ),
                self.open.eq(1),
                self.absorbing.eq(self.block_end == End.MORE),
                self.fresh.eq(self.block_end == End.SAVE),
                self.output_rate.eq(Mux(self.block_end == End.SAVE, LANES, self.block_rate)),
            ]
        with m.Elif(step):
            m.d.sync += [
                self.round.eq(Mux(self.last_round, 0, self.round + 1)),
                self.last_round.eq(self.round == ROUNDS - 2),
                self.fresh.eq(self.last_round),
            ]

        m.d.comb += self.grant.eq(self.request & self.output_valid)
        with m.If(capture):
            m.d.sync += [self.output_valid.eq(1), self.index.eq(0)]
        with m.Elif(self.grant):
            m.d.sync += [
                self.index.eq(self.index + 1),
                self.output_valid.eq(self.index + 1 != self.output_rate),
            ]
        with m.If(self.release):
            m.d.sync += [self.open.eq(0), self.fresh.eq(0), self.output_valid.eq(0)]
        return m


class Sponge(wiring.Component):
    """Absorbs and squeezes a lane a cycle, while the permutation works on the next block.

    A block costs 24 cycles, and a message one more. The next message may fill the input buffer while this one
    is read. Output is the rate's lanes of each permuted state. After `End.SAVE` it is all 25 lanes, starting
    with the state before its permutation: absorbing those at a rate of 25 resumes the message.

    The 4,800 bits here run a cycle behind their control, so that each order has a whole cycle to reach them.
    """

    absorb: In(stream.Signature(TOKEN))
    squeeze: In(SqueezePort())
    permuting: Out(1)

    def __init__(self) -> None:
        self.control = SpongeControl()
        self.permutation: wiring.Component = Permutation()
        self.block = [Signal(LANE_BITS, name=f"block{index}", reset_less=True) for index in range(LANES)]
        self.output = [Signal(LANE_BITS, name=f"output{index}", reset_less=True) for index in range(LANES)]
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.control = control = self.control
        orders, token, permutation = control.orders, self.absorb.payload, self.permutation
        m.domains.state = ClockDomain(local=True)
        m.submodules.permutation = DomainRenamer("state")(permutation)
        m.d.comb += [
            ClockSignal("state").eq(ClockSignal()),
            ResetSignal("state").eq(orders.clear),
            control.valid.eq(self.absorb.valid),
            control.rate.eq(token.rate),
            control.end.eq(token.end),
            control.request.eq(self.squeeze.request),
            control.release.eq(self.squeeze.release),
            self.absorb.ready.eq(control.accept),
            self.squeeze.grant.eq(control.grant),
            self.permuting.eq(orders.step),
            permutation.step.eq(orders.step),
            permutation.take.eq(orders.take),
            permutation.constant.eq(orders.constant),
            Cat(permutation.block).eq(Cat(self.block)),
        ]
        self.arrived = carry(m, token.data, name="arrived")
        for lane, fill, pad in zip(self.block, orders.fill, orders.pad, strict=True):
            with m.If(orders.empty):
                m.d.sync += lane.eq(0)
            with m.Elif(fill):
                m.d.sync += lane.eq(self.arrived)
            with m.Elif(pad):
                m.d.sync += lane[-1].eq(~lane[-1])
        with m.If(orders.capture):
            m.d.sync += [copy.eq(lane) for copy, lane in zip(self.output, permutation.state, strict=True)]
        # The copy is a cycle behind too, so the lane is picked two cycles after its grant.
        m.d.comb += self.squeeze.data.eq(carry(m, pick(self.output, carry(m, orders.index)), name="squeezed"))
        return m

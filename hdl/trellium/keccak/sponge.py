"""The sponge: a rate buffer on each side of the permutation."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import END, RATE, End
from ..pipeline import delay, pick, wire
from ..spec.keccak import LANE_BITS, LANES
from .permutation import Permutation

# With `end` at MORE, a lane of the message. Otherwise the message is over, and `data` is ignored.
TOKEN = data.StructLayout({"data": LANE_BITS, "rate": RATE.width, "end": END.width})


class SqueezePort(wiring.Signature):
    """As the reader sees it. A lane arrives `LATENCY` cycles after its grant; `release` ends the output."""

    LATENCY = 2

    def __init__(self) -> None:
        super().__init__({"request": Out(1), "grant": In(1), "data": In(LANE_BITS), "release": Out(1)})


class Sponge(wiring.Component):
    """Absorbs and squeezes a lane a cycle, while the permutation works on the next block.

    A block costs 24 cycles, and a message one more. The next message may fill the input buffer while this
    one is read. Output is the rate's lanes of each permuted state. After `End.SAVE` it is all 25 lanes,
    starting with the state before its permutation: absorbing those at a rate of 25 resumes the message.
    """

    absorb: In(stream.Signature(TOKEN))
    squeeze: In(SqueezePort())
    permuting: Out(1)

    def __init__(self) -> None:
        self.permutation: wiring.Component = Permutation()
        self.block = _Block()
        self.state = _State()
        self.output = _Output()
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.permutation = permutation = self.permutation
        block, state, output = self.block, self.state, self.output

        absorbing = state.open & (state.end == End.MORE)
        # The last round of a block waits for the next block, to take it in on the way.
        m.d.comb += [
            permutation.restart.eq(~state.open),
            permutation.take.eq(block.ready & (~state.open | (absorbing & permutation.last_round))),
        ]
        capture = wire(m, state.fresh & ~output.valid, "capture")
        held = Mux(absorbing, permutation.last_round, state.fresh & output.valid)
        m.d.comb += [
            permutation.step.eq(permutation.take | (state.open & ~held)),
            self.permuting.eq(permutation.step & state.open),
        ]

        with m.If(permutation.take):
            m.d.sync += [
                state.open.eq(1),
                state.end.eq(block.end),
                state.fresh.eq(block.end == End.SAVE),
                state.rate.eq(Mux(block.end == End.SAVE, LANES, block.rate)),
            ]
        with m.Elif(permutation.step):
            m.d.sync += state.fresh.eq(permutation.last_round)

        self._fill(m)
        self._drain(m, capture)
        with m.If(self.squeeze.release):
            m.d.sync += [state.open.eq(0), state.fresh.eq(0), output.valid.eq(0)]
        return m

    def _fill(self, m: Module) -> None:
        block, lanes, token = self.block, self.permutation.block, self.absorb.payload
        # A full block waits for the next token, which says whether it is the one to pad.
        m.d.comb += self.absorb.ready.eq(~block.ready & ~(block.full & (token.end == End.MORE)))
        with m.If(self.absorb.valid & ~block.ready):
            with m.If(block.full | (token.end != End.MORE)):
                m.d.sync += [block.ready.eq(1), block.end.eq(token.end), block.rate.eq(token.rate)]
                for index, lane in enumerate(lanes):
                    with m.If((token.end == End.PAD) & (token.rate == index + 1)):
                        m.d.sync += lane[-1].eq(~lane[-1])
            with m.Else():
                m.d.sync += [block.filled.eq(block.filled + 1), block.full.eq(block.filled + 1 >= token.rate)]
                for index, lane in enumerate(lanes):
                    with m.If(block.filled == index):
                        m.d.sync += lane.eq(token.data)
        with m.If(self.permutation.take):
            m.d.sync += [signal.eq(0) for signal in (block.ready, block.full, block.filled, *lanes)]

    def _drain(self, m: Module, capture: Signal) -> None:
        output = self.output
        m.d.comb += self.squeeze.grant.eq(self.squeeze.request & output.valid)
        with m.If(capture):
            m.d.sync += [output.valid.eq(1), output.index.eq(0)]
            m.d.sync += [
                copy.eq(lane) for copy, lane in zip(output.lanes, self.permutation.state, strict=True)
            ]
        with m.Elif(self.squeeze.grant):
            m.d.sync += [
                output.index.eq(output.index + 1),
                output.valid.eq(output.index + 1 != self.state.rate),
            ]
        # A buffer that has just been emptied keeps its lanes for the one cycle that this needs.
        m.d.sync += self.squeeze.data.eq(pick(output.lanes, delay(m, output.index, name="index")))


class _Block:
    """The input buffer's progress. `ready` hands the block to the permutation."""

    def __init__(self) -> None:
        self.filled = Signal(range(LANES + 1))
        self.full = Signal()
        self.ready = Signal()
        self.end = Signal(END.width)
        self.rate = Signal(RATE.width)


class _State:
    """What the permutation holds. `fresh` is a block of output that has not been copied yet."""

    def __init__(self) -> None:
        self.open = Signal()
        self.fresh = Signal()
        self.end = Signal(END.width)
        self.rate = Signal(RATE.width)


class _Output:
    def __init__(self) -> None:
        self.lanes = [Signal(LANE_BITS, name=f"output{index}") for index in range(LANES)]
        self.valid = Signal()
        self.index = Signal(range(LANES + 1))

"""Fetches the program ahead of the sequencer."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal
from amaranth.lib import fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from ..isa.table import INSTRUCTION_BYTES, TARGET
from ..job import INSTRUCTION
from ..wishbone import log_bytes
from .bursts import BUFFER, BurstPort

DEPTH = 32
BURST_INSTRUCTIONS = 8


class Fetcher(wiring.Component):
    """Reads `program`, never past its end, in bursts of 8 instructions.

    `jump` drops what was fetched. `stranded` means that there is no next instruction: the program has run
    out, or is not an input that starts on a word of the bus.
    """

    def __init__(self, bus_bytes: int) -> None:
        self.bus_bytes = bus_bytes
        self.following = Signal(TARGET.width + 1)
        super().__init__(
            {
                "program": In(BUFFER),
                "port": Out(BurstPort(bus_bytes)),
                "instructions": Out(stream.Signature(INSTRUCTION)),
                "jump": In(1),
                "target": In(TARGET.width),
                "stranded": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        port, program, following = self.port, self.program, self.following
        queue = fifo.SyncFIFO(width=INSTRUCTION.size, depth=DEPTH)
        m.submodules.queue = ResetInserter(self.jump)(queue)
        m.d.comb += [
            self.instructions.valid.eq(queue.r_rdy),
            self.instructions.payload.eq(queue.r_data),
            queue.r_en.eq(self.instructions.ready),
        ]

        whole = program.length[3:]
        in_word, halved = log_bytes(self.bus_bytes), self.bus_bytes < INSTRUCTION_BYTES
        usable = (program.base[:in_word] == 0) & ~program.output
        end = Mux(whole >> TARGET.width, 1 << TARGET.width, whole[: TARGET.width])
        left = Signal(range(-(1 << TARGET.width), (1 << TARGET.width) + 1))
        low = Signal(8 * (INSTRUCTION_BYTES - self.bus_bytes))
        stale = Signal()
        count = Signal(range(BURST_INSTRUCTIONS + 1))
        odd = Signal()
        m.d.sync += [
            left.eq(Mux(usable, end, 0) - following),
            count.eq(Mux(left > BURST_INSTRUCTIONS, BURST_INSTRUCTIONS, left)),
            port.burst.address.eq(program.base[in_word:] + (following << halved)),
        ]
        m.d.comb += [
            port.burst.more.eq(Cat(Const(halved, int(halved)), (count - 1)[:3])),
            port.burst.first.eq(-1),
            port.burst.last.eq(-1),
            queue.w_data.eq(Cat(low, port.data)),
            queue.w_en.eq(port.beat & (odd | (not halved)) & ~stale),
        ]
        with m.If(port.beat):
            m.d.sync += [low.eq(port.data), odd.eq(~odd)]

        with m.FSM():
            with m.State("measure"), m.If(~self.jump):
                m.next = "decide"
            with m.State("decide"):
                with m.If(self.jump):
                    m.next = "measure"
                with m.Elif(left <= 0):
                    m.d.comb += self.stranded.eq(~queue.r_rdy)
                with m.Elif(queue.level <= DEPTH - BURST_INSTRUCTIONS):
                    m.next = "ask"
            with m.State("ask"):
                m.d.comb += port.request.eq(~self.jump)
                with m.If(self.jump):
                    m.next = "measure"
                with m.Elif(port.accepted):
                    m.d.sync += [following.eq(following + count), stale.eq(0)]
                    m.next = "receive"
            with m.State("receive"), m.If(port.ended):
                m.next = "measure"
        with m.If(self.jump):
            m.d.sync += [following.eq(self.target), stale.eq(1)]
        return m

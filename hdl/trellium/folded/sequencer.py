"""The folded core's sequencer: fetches an instruction, checks it, and runs it or waits for it."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..control.decoder import Decoder, context_layout, has_operand, stream_words
from ..control.sequencer import frees_sponge, next_sponge_phase
from ..isa.profile import FOLDED_LOG_N, TINY, Profile
from ..isa.registers import LENGTH_BITS, STATUS_BITS, Status
from ..isa.rules import SpongePhase
from ..isa.table import BUFFER, COUNTER, LENGTH, SPAN_BYTES, SPANNED, TARGET, VALUE, Unit
from ..job import FLAGS, INSTRUCTION, is_one_of
from ..memory.prefetch import BUFFER_WIPE
from ..pipeline import gate, one_hot_select
from ..wishbone import BUS_BYTES
from .ram import block_ram, read, write

OWN = TINY.mnemonics(Unit.SEQUENCER)


class FoldedSequencer(wiring.Component):
    """An instruction takes its two bus reads and six cycles, and its unit's time from `run` to `done`.

    It has the `BufferAccess` while it fetches or measures. `value` is also a transfer's offset, and goes up
    on `count`. `failed` sets the instruction's flag, which is `flag`. The counters are in block RAM.
    """

    instruction: Out(INSTRUCTION)
    narrow: Out(1)
    run: Out(1)
    done: In(1)
    count: In(1)
    failed: In(1)
    flag: Out(1)
    release: Out(1)
    cancel: Out(1)
    stop: Out(1)
    status: Out(STATUS_BITS)
    wipe: In(BUFFER_WIPE)

    fetch: Out(1)
    buffer: Out(BUFFER.width)
    offset: Out(LENGTH_BITS)
    moved: In(1)
    fetched: In(8 * BUS_BYTES)
    whole: Out(1)
    inside: In(1)
    left: In(LENGTH_BITS)

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        # The one way for a secret into the control flow: a flag that the program chooses to test.
        self.tested_flag = Signal()
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.decoder = decoder = Decoder(self.profile)
        i, word = self.instruction, self.instruction.as_value()
        # In halves of an instruction. The top bit means that the program has run out of numbers.
        following = Signal(TARGET.width + 2)
        flags = Signal(FLAGS)
        span = Signal(LENGTH.width)
        spanned = Signal()
        sized = Signal()
        moduli = Signal(len(self.profile.rings))
        context = Signal(context_layout(self.profile))
        phase = Signal.like(context.sponge)
        m.d.comb += [
            context.q.eq(one_hot_select(zip(moduli, (ring.q for ring in self.profile.rings), strict=True))),
            context.log_n.eq(gate(sized, Const(FOLDED_LOG_N))),
            context.narrow.eq(self.narrow),
            context.slot_limit.eq(self.profile.slots(1 << FOLDED_LOG_N)),
            context.sponge.eq(phase),
            decoder.instruction.eq(i),
            decoder.words.eq(stream_words(self.profile, i, Const(FOLDED_LOG_N))),
            decoder.context.eq(context),
            self.flag.eq(flags.bit_select(i.flag, 1)),
            self.tested_flag.eq(is_one_of(i, "check", "branch") & self.flag),
            self.buffer.eq(gate(~self.fetch, Mux(is_one_of(i, "span"), i.over, i.buffer))),
            self.offset.eq(Mux(self.fetch, following << 2, i.value)),
            self.status.eq(i.status),
        ]
        m.d.sync += flags.eq((flags | self.failed << i.flag) & ~1)

        # Counter 0 is always zero, so the same adder counts a transfer's bytes.
        counters = block_ram(m, "counters", VALUE.width, 1 << COUNTER.width)
        setting = Signal()
        write(
            m, counters, setting | self.wipe.active, Mux(self.wipe.active, self.wipe.address, i.into), i.value
        )
        added = (Cat(Const(1), read(m, counters, gate(self.fetch, i.counter))) + Cat(self.count, i.value))[1:]
        with m.If(self.count):
            m.d.sync += i.value.eq(added)

        with m.FSM():
            with m.State("fetch"):
                m.d.comb += self.fetch.eq(1)
                with m.If(self.moved):
                    m.d.sync += following.eq(following + 1)
                    with m.If(following[0]):
                        m.d.sync += word[len(self.fetched) :].eq(self.fetched)
                        m.next = "count"
                    with m.Else():
                        m.d.sync += word[: len(self.fetched)].eq(self.fetched)
                with m.If(following[-1]):
                    self._stop(m, Status.BAD_ACCESS)
            with m.State("count"):
                m.d.sync += i.value.eq(added)
                with m.If(has_operand(self.profile, i, LENGTH) & (i.length == SPANNED)):
                    m.d.sync += i.length.eq(span)
                m.next = "check"
            with m.State("check"):
                m.d.sync += [spanned.eq(self.inside), self.run.eq(~decoder.bad & ~is_one_of(i, *OWN))]
                m.next = "wait"
                with m.If(decoder.bad):
                    m.next = "refuse"
                with m.Elif(is_one_of(i, *OWN)):
                    m.next = "obey"
            with m.State("refuse"):
                self._stop(m, Status.BAD_INSTRUCTION)
            with m.State("wait"), m.If(self.done):
                m.d.sync += [self.run.eq(0), phase.eq(next_sponge_phase(self.profile, i, phase))]
                m.d.comb += self.release.eq(frees_sponge(self.profile, i))
                m.next = "fetch"
            with m.State("obey"):
                m.next = "fetch"
                m.d.comb += [self.whole.eq(1), setting.eq(is_one_of(i, "set"))]
                jumps = (is_one_of(i, "jump") & (i.value != 0)) | (is_one_of(i, "span") & ~spanned)
                with m.If(is_one_of(i, "halt") | (is_one_of(i, "check") & self.tested_flag)):
                    m.d.comb += self.stop.eq(1)
                with m.If(jumps | (is_one_of(i, "branch") & self.tested_flag)):
                    m.d.sync += following.eq(i.target << 1)
                with m.If(is_one_of(i, "branch")):
                    m.d.sync += flags.eq(flags & ~(1 | 1 << i.flag))
                with m.If(is_one_of(i, "span")):
                    m.d.sync += span.eq(gate(spanned, Mux(self.left >= SPAN_BYTES, SPAN_BYTES, self.left)))
                with m.If(is_one_of(i, "cancel")):
                    m.d.comb += [self.cancel.eq(1), self.release.eq(1)]
                    m.d.sync += [flags.eq(0), phase.eq(SpongePhase.IDLE)]
                with m.If(is_one_of(i, "ring")):
                    m.d.sync += [sized.eq(1), self.narrow.eq(i.narrow)]
                with m.If(is_one_of(i, "modulus")):
                    m.d.sync += moduli.eq(Cat(i.value == ring.q for ring in self.profile.rings))
        return m

    def _stop(self, m: Module, status: Status) -> None:
        m.d.comb += [self.stop.eq(1), self.status.eq(status)]

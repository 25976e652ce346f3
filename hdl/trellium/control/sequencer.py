"""Issues the program in order, and runs the instructions that steer it."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..arith.word import broadcast
from ..isa.profile import WORD_BITS, Profile
from ..isa.registers import BUFFERS, LENGTH_BITS, STATUS_BITS, Status
from ..isa.rings import Modulus
from ..isa.rules import SpongePhase, rejects, window_words
from ..isa.table import (
    CALL_DEPTH,
    COUNTER,
    EXTENT,
    GROUPS,
    LENGTH,
    SPAN_BYTES,
    SPANNED,
    TARGET,
    WIDTH,
    End,
    Option,
    Unit,
)
from ..job import CONFIG, FLAGS, INSTRUCTION, WINDOW, is_one_of
from ..pipeline import delay, low_bits, one_hot_select, pick, wire
from .decoder import Decoder, context_layout, footprint_layout, has_operand, stream_words
from .scoreboard import work_layout


def frees_sponge(profile: Profile, i: Any) -> Value:
    return is_one_of(i, *(op.mnemonic for op in profile.operations if "sponge" in op.writes)) & i.last


def next_sponge_phase(profile: Profile, i: Any, phase: Value) -> Value:
    """After a unit's instruction."""
    absorbed = Mux(i.end == End.MORE, SpongePhase.ABSORBING, SpongePhase.SQUEEZING)
    return Mux(is_one_of(i, "absorb"), absorbed, Mux(frees_sponge(profile, i), SpongePhase.IDLE, phase))


class Sequencer(wiring.Component):
    """Issues an instruction every two cycles, which is as fast as a 32-bit bus brings them.

        fetched -> taken -> counted (counter added) -> decoded -> a queue, or run here

    Only `taken` is filled behind an instruction that the sequencer runs itself, so nothing is decoded with an
    old counter or ring. `stop` pulses with the program's `status`.
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        queues = len(profile.queues)
        self.context = Signal(context_layout(profile))
        self.phases = [Signal.like(self.context.sponge, name=f"phase{k}") for k in range(profile.channels)]
        self.span = Signal(LENGTH.width)
        # The one way for a secret into the control flow: a flag that the program chooses to test.
        self.tested_flag = Signal()
        super().__init__(
            {
                "instructions": In(stream.Signature(INSTRUCTION)),
                "stranded": In(1),
                "lengths": In(LENGTH_BITS).array(BUFFERS),
                "jump": Out(1),
                "target": Out(TARGET.width),
                "footprint": Out(footprint_layout(profile)),
                "work": Out(work_layout(profile)),
                "push": Out(queues),
                "room": In(queues),
                "empty": In(queues),
                "blocked": In(1),
                "config": Out(CONFIG),
                "set_flags": In(FLAGS),
                "flags": Out(FLAGS),
                "cancel": Out(1),
                "stop": Out(1),
                "status": Out(STATUS_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.decoder = decoder = Decoder(self.profile)
        context, work = self.context, self.work
        counters = [Signal(WORD_BITS, name=f"counter{number}") for number in range(1, 1 << COUNTER.width)]
        taken = Signal(INSTRUCTION)
        counted = Signal(work_layout(self.profile))
        has_taken = Signal()
        has_counted = Signal()
        has_decoded = Signal()
        bad = Signal()
        queue = Signal.like(self.push)
        following = Signal(TARGET.width)
        m.d.sync += [self.jump.eq(0), self.cancel.eq(0), self.stop.eq(0)]
        m.d.sync += self.flags.eq((self.flags | self.set_flags) & ~1)

        # `settled` gives `blocked`, and the registers that follow a new ring, the cycle that they need.
        own = has_decoded & (queue == 0) & ~bad
        settled = delay(m, own, name="settled") & own
        m.d.comb += self.push.eq(Mux(has_decoded & ~bad, queue & self.room, 0))
        pausing = self.jump | self.cancel | delay(m, self.cancel)

        m.d.comb += self.instructions.ready.eq(~has_taken & ~self.jump)
        with m.If(~has_taken):
            m.d.sync += [taken.eq(self.instructions.payload), has_taken.eq(self.instructions.valid)]
        may_count = has_taken & ~has_counted & (~has_decoded | (queue != 0)) & ~pausing
        with m.If(may_count & has_operand(self.profile, taken, LENGTH) & (taken.length == SPANNED)):
            m.d.sync += taken.length.eq(self.span)
        with m.Elif(may_count):
            m.d.sync += [
                counted.instruction.eq(taken),
                counted.instruction.value.eq(taken.value + pick([Const(0), *counters], taken.counter)),
                counted.words.eq(stream_words(self.profile, taken, context.log_n)),
                has_counted.eq(1),
                has_taken.eq(0),
            ]
        m.d.comb += [
            decoder.instruction.eq(counted.instruction),
            decoder.words.eq(counted.words),
            decoder.context.eq(context),
            decoder.context.sponge.eq(Mux(counted.instruction.channel, self.phases[-1], self.phases[0])),
        ]
        with m.If(~has_decoded):
            m.d.sync += [
                work.eq(counted),
                self.footprint.eq(decoder.footprint),
                bad.eq(decoder.bad),
                queue.eq(decoder.queue),
                has_decoded.eq(has_counted),
            ]
            with m.If(has_counted):
                m.d.sync += [has_counted.eq(0), following.eq(following + 1)]

        i = work.instruction
        with m.If(self.push.any()):
            m.d.sync += has_decoded.eq(0)
            for channel, phase in enumerate(self.phases):
                with m.If(i.channel == channel if len(self.phases) > 1 else 1):
                    m.d.sync += phase.eq(next_sponge_phase(self.profile, i, phase))

        m.d.comb += self.tested_flag.eq(is_one_of(i, "check", "branch") & self.flags.bit_select(i.flag, 1))
        barrier = is_one_of(i, "halt", "fence", "modulus", "ring")
        waiting = (
            self.blocked | (barrier & ~self.empty.all()) | (is_one_of(i, "cancel") & ~self.empty[Unit.DMA])
        )
        go = Signal()
        m.d.sync += go.eq(settled & ~waiting & ~go)
        left = delay(m, delay(m, pick(self.lengths, i.over), name="length") - i.value, name="left")
        with m.If(go):
            m.d.sync += has_decoded.eq(0)
            self._run(m, counters, following)
            with m.If(is_one_of(i, "span")):
                measured = Mux(left < 0, 0, Mux(left >= SPAN_BYTES, SPAN_BYTES, left))
                m.d.sync += [self.span.eq(measured), self.jump.eq(left <= 0)]
        if Option.WINDOWS in self.profile.options:
            self._window(m, taken, counted, may_count, go)
        with m.If(self.jump):
            m.d.sync += [has_taken.eq(0), following.eq(self.target)]

        with m.If(has_decoded & bad):
            self._stop(m, Status.BAD_INSTRUCTION)
        with m.Elif(self.stranded & ~(has_taken | has_counted | has_decoded | self.jump)):
            self._stop(m, Status.BAD_ACCESS)
        # The core takes two cycles to come to a halt, and nothing may be issued in them.
        with m.If(self.stop):
            m.d.sync += [has_taken.eq(0), has_counted.eq(0), has_decoded.eq(0)]
        self._derive_config(m)
        return m

    def _window(self, m: Module, taken: Any, counted: Any, counting: Value, go: Value) -> None:
        """A window waits here for the next instruction, and then travels with it."""
        i, context = self.work.instruction, self.context
        window = Signal(WINDOW)
        groups = Signal(GROUPS.width)
        extent = Signal(EXTENT.width)
        with m.If(counting):
            m.d.sync += [
                counted.window.eq(window),
                context.groups.eq(groups),
                context.displaced.eq(window.source != window.first),
            ]
            # An instruction with a spanned length is counted again.
            with m.If(~(has_operand(self.profile, taken, LENGTH) & (taken.length == SPANNED))):
                m.d.sync += [window.eq(0), groups.eq(0)]
            with m.If(window.active & has_operand(self.profile, taken, WIDTH)):
                bounded = is_one_of(taken, "decode") & rejects(taken, self.profile)
                m.d.sync += counted.words.eq(Mux(bounded, extent, window_words(taken, groups)))
        with m.If(go & is_one_of(i, "window")):
            m.d.sync += [
                window.active.eq(1),
                window.first.eq(i.first),
                window.final.eq(i.first + i.groups - 1),
                window.source.eq(i.source),
                groups.eq(i.groups),
                extent.eq(i.extent),
            ]

    def _stop(self, m: Module, status: Any) -> None:
        m.d.sync += [self.stop.eq(1), self.status.eq(status)]

    def _run(self, m: Module, counters: list[Signal], following: Signal) -> None:
        i, context = self.work.instruction, self.context
        flag = self.tested_flag
        returns = [Signal(TARGET.width, name=f"return{level}") for level in range(CALL_DEPTH)]
        m.d.sync += self.target.eq(i.target)
        with m.If(is_one_of(i, "halt") | (is_one_of(i, "check") & flag)):
            self._stop(m, i.status)
        with m.If(is_one_of(i, "branch")):
            m.d.sync += [
                self.jump.eq(flag),
                self.flags.eq((self.flags | self.set_flags) & ~(1 | 1 << i.flag)),
            ]
        with m.If(is_one_of(i, "jump")):
            m.d.sync += self.jump.eq(i.value != 0)
        with m.If(is_one_of(i, "call")):
            m.d.sync += [
                self.jump.eq(1),
                Cat(returns).eq(Cat(following, returns)),
                context.calls.eq(context.calls + 1),
            ]
        with m.If(is_one_of(i, "return")):
            m.d.sync += [
                self.jump.eq(1),
                Cat(self.target, returns[:-1]).eq(Cat(returns)),
                context.calls.eq(context.calls - 1),
            ]
        with m.If(is_one_of(i, "set")):
            m.d.sync += Array([Signal(), *counters])[i.into].eq(i.value)
        with m.If(is_one_of(i, "cancel")):
            m.d.sync += [self.cancel.eq(1), *(phase.eq(SpongePhase.IDLE) for phase in self.phases)]
        with m.If(is_one_of(i, "ring")):
            m.d.sync += [context.log_n.eq(i.log_n), context.narrow.eq(i.narrow)]
        with m.If(is_one_of(i, "modulus")):
            modulus, moduli = self.config.modulus, self.profile.moduli
            known = one_hot_select((i.value == q, Modulus(q).reciprocal) for q in moduli or ())
            m.d.sync += [
                context.q.eq(i.value),
                modulus.shift.eq(i.shift),
                modulus.reciprocal.eq(i.reciprocal if moduli is None else known),
            ]

    def _derive_config(self, m: Module) -> None:
        context, config, profile = self.context, self.config, self.profile
        layers = wire(m, (context.log_n - context.narrow)[: len(context.log_n)], "layers")
        m.d.sync += [
            config.modulus.q.eq(broadcast(context.q, context.narrow)),
            config.modulus.narrow.eq(context.narrow),
            config.layers.eq(layers),
            config.last_row.eq(low_bits(layers, len(config.last_row)) >> profile.log_lanes),
            context.slot_limit.eq(pick([profile.slots(1 << k) for k in range(16)], layers)),
        ]
        with m.If(self.cancel | delay(m, self.cancel)):
            m.d.sync += self.flags.eq(0)

"""The unit that runs `decode`, `sample` and `twiddles`."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import WORD_BITS, Profile
from ..isa.table import REJECTING_MAPS, STREAM_BITS, Map, Option
from ..job import CONFIG, FLAGS, Job, fresh_for_each, is_one_of, window_member
from ..keccak.sponge import SqueezePort
from ..memory.polynomials import RowWalk, row_write_port
from ..memory.prefetch import BUFFER_WIPE, Prefetcher
from ..memory.scratch import SCRATCH_READ
from ..memory.twiddles import twiddle_write_port
from ..pipeline import delay, gate
from .collector import Collector
from .fields import FieldMapper
from .gearbox import Cutter
from .scout import Scout


class Unpacker(wiring.Component):
    """Cuts a stream into fields and maps each: `profile.codec_words` words a cycle, and 15 cycles more.

    scratch or sponge -> prefetch -> cut -> map -> collect -> polynomial memory or twiddle RAM
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.reader = Prefetcher(STREAM_BITS, SCRATCH_READ.latency)
        self.scout = Scout()
        self.mapper = FieldMapper(profile.codec_words, Map.BOUNDED in profile.maps)
        # All that the timing may know of the data.
        self.rejections = Signal(2 * profile.codec_words)
        super().__init__(
            {
                "job": In(Job()),
                "config": In(CONFIG),
                "scratch": Out(SCRATCH_READ),
                "sponge": Out(SqueezePort()),
                "rows": Out(row_write_port(profile)),
                "twiddles": Out(twiddle_write_port(profile)),
                "set_flags": Out(FLAGS),
                "wipe": In(BUFFER_WIPE),
            }
            | window_member(profile)
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        count = self.profile.codec_words
        m.submodules.reader = reader = self.reader
        m.submodules.scout = scout = self.scout
        m.submodules.cutter = cutter = Cutter(count * WORD_BITS)
        m.submodules.mapper = mapper = self.mapper
        m.submodules.collector = collector = Collector(2 * count, 2 * self.profile.lanes)
        m.submodules.walk = walk = RowWalk(self.profile)
        job, i = self.job, self.job.instruction
        started = delay(m, job.run, name="started")
        sampling = delay(m, is_one_of(i, "sample"), name="sampling")
        to_table = delay(m, is_one_of(i, "twiddles"), name="to_table")
        rejecting_maps = (kind for kind in REJECTING_MAPS if kind in self.profile.maps)
        rejecting = delay(m, i.map.matches(*rejecting_maps), name="rejecting")

        satisfied = (scout.enough | job.done) & ~delay(m, scout.enough, name="released")
        m.d.comb += [
            reader.enable.eq(started & ~scout.enough),
            reader.count.eq(job.words),
            reader.endless.eq(rejecting),
            reader.wipe.eq(self.wipe),
            collector.wipe.eq(self.wipe),
            self.scratch.request.eq(reader.request & ~sampling),
            self.scratch.address.eq(i.address + reader.index),
            self.sponge.request.eq(reader.request & sampling),
            reader.grant.eq(Mux(sampling, self.sponge.grant, self.scratch.grant)),
            reader.data.eq(Mux(sampling, self.sponge.data, self.scratch.data)),
            scout.format.eq(mapper.format),
            scout.size.eq(delay(m, self._size(), name="size")),
            scout.word.eq(self.sponge.data),
            scout.valid.eq(delay(m, self.sponge.grant, SqueezePort.LATENCY, "squeezed")),
            # The sponge is free as soon as all that is needed of it is in the buffer.
            self.sponge.release.eq(sampling & i.last & (reader.just_fetched | (rejecting & satisfied))),
        ]
        if Option.SAMPLERS in self.profile.options:
            self._zeros_after_the_bytes(m, sampling)
        if Option.WINDOWS in self.profile.options:
            m.d.comb += walk.window.eq(self.window)

        wiring.connect(m, reader.source, cutter.words)
        advance = collector.ready
        m.d.comb += [
            mapper.format.modulus.eq(self.config.modulus),
            mapper.format.width.eq(i.width),
            mapper.format.drop.eq(i.drop),
            mapper.format.map.eq(i.map),
            mapper.format.value.eq(i.value),
            cutter.size.eq(mapper.chunk_bits),
            cutter.chunks.ready.eq(advance),
            mapper.advance.eq(advance),
            mapper.chunk.eq(cutter.chunks.payload),
        ]
        m.d.comb += self.rejections.eq(gate(rejecting, ~mapper.in_range))
        with m.If(advance):
            mapped = delay(m, cutter.chunks.valid, FieldMapper.LATENCY, "mapped")
            m.d.sync += [
                collector.data.eq(mapper.words),
                collector.accepted.eq(gate(mapped, ~self.rejections)),
            ]
        m.d.sync += self.set_flags.eq((mapped & ~mapper.in_range.all()) << i.flag)

        rows = collector.rows
        offering = rows.valid & ~job.done
        m.d.comb += [
            walk.slot.eq(i.d),
            walk.last_row.eq(self.config.last_row),
            self.rows.request.eq(offering & ~to_table),
            self.rows.address.eq(walk.location),
            self.rows.data.eq(rows.payload),
            self.twiddles.request.eq(offering & to_table),
            self.twiddles.address.eq(i.table | walk.row),
            self.twiddles.data.eq(rows.payload),
            rows.ready.eq(self.rows.grant | self.twiddles.grant),
            walk.step.eq(rows.ready),
        ]
        m.d.sync += job.done.eq(rows.ready & walk.at_last)
        return fresh_for_each(job, m)

    def _zeros_after_the_bytes(self, m: Module, sampling: Value) -> None:
        """Every map accepts a zero, so a `decode` that rejects too many fields still ends."""
        reader, spent = self.reader, Signal()
        beyond = spent | (reader.index == self.job.words)
        m.d.sync += spent.eq(beyond)
        with m.If(delay(m, beyond & ~sampling, SCRATCH_READ.latency, "beyond")):
            m.d.comb += reader.data.eq(0)

    def _size(self) -> Value:
        return 1 << (self.config.layers + self.config.modulus.narrow)[:4]

"""The unit that runs `encode` and `squeeze`."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import WORD_BITS, Profile
from ..isa.table import STREAM_BITS
from ..job import CONFIG, FLAGS, Job, fresh_for_each, is_one_of
from ..keccak.sponge import SqueezePort
from ..memory.polynomials import READ_LATENCY, RowWalk, row_read_port
from ..memory.prefetch import BUFFER_WIPE, Prefetcher
from ..memory.scratch import SCRATCH_READ, SCRATCH_WRITE
from ..pipeline import cut, delay, pick
from .fields import FieldPacker
from .gearbox import Joiner
from .sink import ScratchSink


class Packer(wiring.Component):
    """Encodes `profile.codec_words` words a cycle, with 15 cycles more, or squeezes 8 bytes a cycle.

    polynomial memory -> prefetch -> pack -> join -> write to, or compare with, scratch
    sponge            -> prefetch ---------------^
    """

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.reader = Prefetcher(profile.lanes * WORD_BITS, READ_LATENCY)
        self.squeezer = Prefetcher(STREAM_BITS, SqueezePort.LATENCY)
        super().__init__(
            {
                "job": In(Job()),
                "config": In(CONFIG),
                "rows": Out(row_read_port(profile)),
                "sponge": Out(SqueezePort()),
                "read": Out(SCRATCH_READ),
                "write": Out(SCRATCH_WRITE),
                "discard": Out(1),
                "flags": In(FLAGS),
                "set_flags": Out(FLAGS),
                "wipe": In(BUFFER_WIPE),
            }
        )

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        count = self.profile.codec_words
        m.submodules.walk = walk = RowWalk(self.profile)
        m.submodules.reader = reader = self.reader
        m.submodules.squeezer = squeezer = self.squeezer
        m.submodules.fields = fields = FieldPacker(count)
        m.submodules.joiner = joiner = Joiner(count * WORD_BITS)
        m.submodules.sink = sink = ScratchSink()
        job, i = self.job, self.job.instruction

        m.d.comb += [
            walk.slot.eq(i.d),
            walk.last_row.eq(self.config.last_row),
            walk.step.eq(self.rows.grant),
            reader.enable.eq(delay(m, is_one_of(i, "encode"), name="encoding")),
            reader.count.eq(delay(m, self.config.last_row + 1, name="rows")),
            reader.wipe.eq(self.wipe),
            *reader.read_from(self.rows, walk.location),
            squeezer.enable.eq(delay(m, is_one_of(i, "squeeze"), name="squeezing")),
            squeezer.count.eq(job.words),
            squeezer.wipe.eq(self.wipe),
            self.sponge.request.eq(squeezer.request),
            squeezer.grant.eq(self.sponge.grant),
            squeezer.data.eq(self.sponge.data),
            self.sponge.release.eq(i.last & squeezer.just_fetched),
        ]

        # The sink's grant comes late in the cycle. A spare register takes the word that it refuses, so that
        # the long pipeline before it stops a cycle later, on a registered signal.
        spare, spare_valid = Signal(STREAM_BITS), Signal()
        advance = ~spare_valid
        valid = joiner.words.valid | squeezer.source.valid
        word = Mux(squeezer.enable, squeezer.source.payload, joiner.words.payload)
        m.d.comb += [
            sink.words.valid.eq(spare_valid | valid),
            sink.words.payload.eq(Mux(spare_valid, spare, word)),
            squeezer.source.ready.eq(advance),
            joiner.words.ready.eq(advance),
        ]
        m.d.sync += spare_valid.eq(sink.words.valid & ~sink.words.ready)

        groups = cut(reader.source.payload, count * WORD_BITS)
        group = Signal(range(len(groups)))
        with m.If(advance):
            m.d.sync += spare.eq(word)
            packed = delay(m, reader.source.valid, FieldPacker.LATENCY, "packed")
            with m.If(reader.source.valid):
                m.d.sync += group.eq(group + 1)
                m.d.comb += reader.source.ready.eq(group == len(groups) - 1)
        m.d.comb += [
            fields.format.modulus.eq(self.config.modulus),
            fields.format.width.eq(i.width),
            fields.advance.eq(advance),
            fields.words.eq(pick(groups, group)),
            joiner.size.eq(fields.chunk_bits),
            joiner.chunks.valid.eq(packed),
            joiner.chunks.payload.eq(fields.chunk),
            sink.kind.eq(i.sink),
            sink.flag.eq(delay(m, self.flags.bit_select(i.flag, 1), name="flag")),
            sink.address.eq(i.address),
            sink.count.eq(job.words),
            self.discard.eq(sink.discard),
            self.set_flags.eq(sink.differs << i.flag),
            job.done.eq(sink.done),
        ]
        wiring.connect(m, sink.read, wiring.flipped(self.read))
        wiring.connect(m, sink.write, wiring.flipped(self.write))
        return fresh_for_each(job, m)

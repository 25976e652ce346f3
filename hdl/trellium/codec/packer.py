"""The unit that runs `encode`, `squeeze`, `ball`, `scatter` and `gather`."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..isa.profile import WORD_BITS, Profile
from ..isa.table import STREAM_BITS, Map, Option
from ..job import CONFIG, FLAGS, Job, final_row, first_row, fresh_for_each, is_one_of, window_member
from ..keccak.sponge import SqueezePort
from ..memory.polynomials import READ_LATENCY, RowWalk, row_read_port
from ..memory.prefetch import BUFFER_WIPE, Prefetcher
from ..memory.scratch import SCRATCH_READ, SCRATCH_WRITE
from ..pipeline import Skid, cut, delay, pick
from .fields import FieldPacker
from .gearbox import Joiner
from .indexer import Indexer
from .placer import Placer
from .sink import ScratchSink


class Packer(wiring.Component):
    """Encodes `profile.codec_words` words a cycle, with 18 cycles more, or squeezes 8 bytes a cycle.

    polynomial memory -> prefetch -> pack -> join -> write to, or compare with, scratch
    sponge            -> prefetch -+-------------^
                                   +-> indexer or placer <-> scratch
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
                "reads": Out(SCRATCH_READ).array(2),
                "writes": Out(SCRATCH_WRITE).array(2),
                "flags": In(FLAGS),
                "set_flags": Out(FLAGS),
                "wipe": In(BUFFER_WIPE),
            }
            | window_member(profile)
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
        m.submodules.indexer = indexer = Indexer()
        job, i = self.job, self.job.instruction
        squeezing, drawing = (delay(m, is_one_of(i, name), name=name) for name in ("squeeze", "ball"))

        m.d.comb += [
            walk.slot.eq(i.d),
            walk.last_row.eq(self.config.last_row),
            walk.step.eq(self.rows.grant),
            reader.enable.eq(delay(m, is_one_of(i, "encode"), name="encoding")),
            reader.count.eq(delay(m, self.config.last_row + 1, name="rows")),
            reader.wipe.eq(self.wipe),
            *reader.read_from(self.rows, walk.location),
            squeezer.enable.eq(squeezing | drawing),
            squeezer.endless.eq(drawing),
            squeezer.count.eq(job.words),
            squeezer.wipe.eq(self.wipe),
            self.sponge.request.eq(squeezer.request),
            squeezer.grant.eq(self.sponge.grant),
            squeezer.data.eq(self.sponge.data),
            self.sponge.release.eq((i.last & squeezer.just_fetched) | (drawing & job.done)),
            indexer.instruction.eq(i),
            indexer.words.valid.eq(squeezer.source.valid),
            indexer.words.payload.eq(squeezer.source.payload),
        ]

        # The sink's grant comes late in the cycle, too late to stop the long pipeline before it.
        m.submodules.skid = skid = Skid(STREAM_BITS)
        wiring.connect(m, skid.source, sink.words)
        advance = skid.sink.ready
        m.d.comb += [
            skid.sink.valid.eq(joiner.words.valid | (squeezing & squeezer.source.valid)),
            skid.sink.payload.eq(Mux(squeezing, squeezer.source.payload, joiner.words.payload)),
            squeezer.source.ready.eq(Mux(squeezing, advance, indexer.words.ready)),
            joiner.words.ready.eq(advance),
        ]

        groups = cut(reader.source.payload, count * WORD_BITS)
        group = Signal(range(len(groups)))
        with m.If(advance):
            packed = delay(m, reader.source.valid, FieldPacker.LATENCY, "packed")
            with m.If(reader.source.valid):
                m.d.sync += group.eq(group + 1)
                m.d.comb += reader.source.ready.eq(group == len(groups) - 1)
        m.d.comb += [
            fields.format.modulus.eq(self.config.modulus),
            fields.format.width.eq(i.width),
            fields.format.map.eq(Mux(i.centred, Map.CENTRE, Map.REDUCE)),
            fields.format.value.eq(i.value),
            fields.advance.eq(advance),
            fields.words.eq(pick(groups, group)),
            joiner.size.eq(fields.chunk_bits),
            joiner.chunks.valid.eq(packed),
            joiner.chunks.payload.eq(fields.chunk),
            sink.kind.eq(i.sink),
            sink.flag.eq(delay(m, self.flags.bit_select(i.flag, 1), name="flag")),
            sink.address.eq(i.address),
            sink.count.eq(job.words),
            self.set_flags.eq((sink.differs | indexer.failed) << i.flag),
            job.done.eq(sink.done | indexer.done),
        ]
        inner = (sink.read, indexer.read, sink.write, indexer.write)
        for port, outer in zip(inner, (*self.reads, *self.writes), strict=True):
            wiring.connect(m, port, wiring.flipped(outer))
        if Option.WINDOWS in self.profile.options:
            rows = final_row(self.profile, self.window, self.config.last_row) + 1
            m.d.comb += [
                walk.window.eq(self.window),
                reader.count.eq(delay(m, rows - first_row(self.profile, self.window.first), name="rows")),
            ]
        if Option.SAMPLERS in self.profile.options:
            self._place(m)
        return fresh_for_each(job, m)

    def _place(self, m: Module) -> None:
        """The placer stands in for the indexer."""
        m.submodules.placer = placer = Placer()
        job, squeezer, config = self.job, self.squeezer, self.config
        m.d.comb += [
            placer.instruction.eq(job.instruction),
            placer.log_n.eq(config.layers + config.modulus.narrow),
            placer.start.eq(delay(m, is_one_of(job.instruction, "place"), name="placing")),
            placer.words.valid.eq(squeezer.source.valid),
            placer.words.payload.eq(squeezer.source.payload),
            placer.read.data.eq(self.reads[1].data),
        ]
        with m.If(placer.start):
            m.d.comb += [
                squeezer.enable.eq(1),
                squeezer.endless.eq(1),
                squeezer.source.ready.eq(placer.words.ready),
                self.sponge.release.eq(placer.done),
                job.done.eq(placer.done),
            ]
            for port, outer in ((placer.read, self.reads[1]), (placer.write, self.writes[1])):
                m.d.comb += port.grant.eq(outer.grant)
                m.d.comb += [
                    getattr(outer, name).eq(getattr(port, name))
                    for name, member in port.signature.members.items()
                    if member.flow == Out
                ]

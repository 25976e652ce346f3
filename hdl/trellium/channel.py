"""The units between bytes and polynomials, around one sponge."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect

from .codec.packer import Packer
from .codec.unpacker import Unpacker
from .isa.profile import Profile
from .job import CONFIG, FLAGS
from .keccak.absorber import Absorber, LaneAligner
from .keccak.sponge import Sponge
from .memory.prefetch import BUFFER_WIPE


class Channel(wiring.Component):
    """The core connects each unit's job, and its ports to the memories."""

    def __init__(self, profile: Profile) -> None:
        self.absorber = Absorber()
        self.aligner = LaneAligner()
        self.sponge = Sponge()
        self.unpacker = Unpacker(profile)
        self.packer = Packer(profile)
        super().__init__(
            {"config": In(CONFIG), "wipe": In(BUFFER_WIPE), "flags": In(FLAGS), "set_flags": Out(FLAGS)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name in ("absorber", "aligner", "sponge", "unpacker", "packer"):
            m.submodules[name] = getattr(self, name)
        unpacker, packer, squeeze = self.unpacker, self.packer, self.sponge.squeeze
        connect(m, self.absorber.pieces, self.aligner.pieces)
        connect(m, self.aligner.tokens, self.sponge.absorb)
        m.d.comb += [
            *(unit.wipe.eq(self.wipe) for unit in (self.absorber, unpacker, packer)),
            *(unit.config.eq(self.config) for unit in (unpacker, packer)),
            packer.flags.eq(self.flags),
            self.set_flags.eq(unpacker.set_flags | packer.set_flags),
            # The scoreboard lets only one of the two read the sponge at a time.
            squeeze.request.eq(unpacker.sponge.request | packer.sponge.request),
            squeeze.release.eq(unpacker.sponge.release | packer.sponge.release),
        ]
        for port in (unpacker.sponge, packer.sponge):
            m.d.comb += [port.grant.eq(squeeze.grant & port.request), port.data.eq(squeeze.data)]
        return m

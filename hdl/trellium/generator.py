"""A profile's core."""

from amaranth.lib import wiring

from .core import Core
from .folded.core import FoldedCore
from .isa.profile import Profile


def make_core(profile: Profile) -> wiring.Component:
    return FoldedCore(profile) if profile.folded else Core(profile)

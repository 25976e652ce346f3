"""Finding a scheme by name, among several families."""

from trellium.isa.profile import Profile

from .ml_dsa import MlDsa
from .ml_kem import MlKem
from .scheme import look_up
from .sha3 import Sha3

Keyed = MlKem | MlDsa
FAMILIES: tuple[type[Keyed | Sha3], ...] = (MlKem, MlDsa, Sha3)


def find_scheme(name: str, profile: Profile) -> Keyed | Sha3:
    known = {each: family for family in FAMILIES for each in family.names(profile)}
    return known[look_up(name, list(known), "scheme")](name, profile)


def find_keyed_scheme(name: str, profile: Profile) -> Keyed:
    name = look_up(name, MlKem.names(profile) + MlDsa.names(profile), "scheme")
    return MlKem(name, profile) if name in MlKem.names(profile) else MlDsa(name, profile)

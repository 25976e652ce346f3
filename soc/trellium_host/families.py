"""Finding a scheme by name, among several families."""

from fnmatch import fnmatchcase

from trellium.isa.profile import Profile
from trellium_soc.extra_programs import is_file

from .calls import Call
from .errors import DeviceError
from .extra_sets import ExtraKem, ExtraSignature, RLizard, extra_names, open_extra_set
from .ml_dsa import MlDsa
from .ml_kem import MlKem
from .scheme import look_up, spelling
from .sha3 import Sha3

# Those with key files.
Keyed = MlKem | MlDsa
Kem = MlKem | ExtraKem
Signature = MlDsa | ExtraSignature
FAMILIES: tuple[type[Keyed | Sha3], ...] = (MlKem, MlDsa, Sha3)


def decapsulation(kem: Kem, pk: bytes, sk: bytes, ct: bytes) -> Call:
    return kem.decaps(sk + pk if isinstance(kem, RLizard) else sk, ct)


def require_agreement(kem: Kem, sent: bytes, received: bytes) -> None:
    wrong = (int.from_bytes(sent) ^ int.from_bytes(received)).bit_count()
    if wrong > (kem.wrong_bits if isinstance(kem, ExtraKem) else 0):
        raise DeviceError(f"{kem.name}: the two sides of a key exchange got different keys")


def find_scheme(name: str, profile: Profile) -> Kem | Signature | Sha3:
    if is_file(name):
        return open_extra_set(name, profile)
    known = {each: family for family in FAMILIES for each in family.names(profile)}
    in_library = spelling(name) in map(spelling, known)
    name = look_up(name, [*known, *([] if in_library else extra_names())], "scheme")
    return known[name](name, profile) if in_library else open_extra_set(name, profile)


def matching_names(pattern: str, profile: Profile) -> list[str]:
    """With a `*` or a `?`, the schemes that it matches. Otherwise, or if there are none, itself."""
    names = (
        [name for family in FAMILIES for name in family.names(profile)] + extra_names()
        if {*pattern} & {*"*?"}
        else []
    )
    return [name for name in names if fnmatchcase(name.lower(), pattern.lower())] or [pattern]


def find_keyed_scheme(name: str, profile: Profile) -> Keyed:
    name = look_up(name, MlKem.names(profile) + MlDsa.names(profile), "scheme")
    return MlKem(name, profile) if name in MlKem.names(profile) else MlDsa(name, profile)

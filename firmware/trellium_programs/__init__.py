"""The schemes, each written once against the program builder."""

from . import ml_dsa, ml_kem, sha3
from .scheme import Scheme

# A family has one C header, and one struct that lists a set's programs.
FAMILIES = {
    family: {name: Scheme(parameters, sources) for name, parameters in sets.items()}
    for family, sets, sources in (
        ("ml_kem", ml_kem.PARAMETER_SETS, ml_kem.SOURCES),
        ("ml_dsa", ml_dsa.PARAMETER_SETS, ml_dsa.SOURCES),
        ("sha3", sha3.PARAMETER_SETS, sha3.SOURCES),
    )
}
SCHEMES = {name: scheme for schemes in FAMILIES.values() for name, scheme in schemes.items()}

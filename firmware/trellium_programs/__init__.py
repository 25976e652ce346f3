"""The schemes, each written once against the program builder."""

from types import ModuleType

from . import frodokem, ml_dsa, ml_kem, sha3
from .research import dilithium, kyber, newhope, qtesla, rlizard, rlizard_kem, rlwe
from .scheme import Scheme


def _family(*modules: ModuleType) -> dict[str, dict[str, Scheme]]:
    return {
        module.__name__.rpartition(".")[2]: {
            name: Scheme(parameters, module.SOURCES) for name, parameters in module.PARAMETER_SETS.items()
        }
        for module in modules
    }


# A family has one C header, and one struct that lists a set's programs. These are in every C library.
FAMILIES = _family(ml_kem, ml_dsa, sha3)
# These need `flex`'s options, and are built when they are asked for.
EXTRA_FAMILIES = _family(frodokem, newhope, kyber, dilithium, qtesla, rlwe, rlizard, rlizard_kem)
SCHEMES = {name: scheme for schemes in FAMILIES.values() for name, scheme in schemes.items()}
EXTRA_SCHEMES = {name: scheme for schemes in EXTRA_FAMILIES.values() for name, scheme in schemes.items()}

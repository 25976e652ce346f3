"""The schemes, each written once against the program builder."""

from . import ml_kem
from .scheme import Scheme

SCHEMES = {
    name: Scheme(parameters, family.SOURCES)
    for family in (ml_kem,)
    for name, parameters in family.PARAMETER_SETS.items()
}

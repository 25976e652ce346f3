"""The schemes, each written once against the program builder."""

from . import ml_kem
from .scheme import Scheme

SCHEMES = {name: Scheme(parameters, ml_kem.SOURCES) for name, parameters in ml_kem.PARAMETER_SETS.items()}

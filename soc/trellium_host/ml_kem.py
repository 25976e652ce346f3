"""Calls to the firmware's ML-KEM functions."""

import os

from trellium.isa.profile import Profile
from trellium_soc.programs import catalogue, family
from trellium_soc.protocol import Function, Job

from .device import Call
from .errors import InputError

FAMILY = "ML-KEM"


class MlKem:
    """One parameter set. A call that is given no seed uses the plain form, with entropy from the system."""

    def __init__(self, name: str, profile: Profile) -> None:
        sets = {
            scheme: operations
            for scheme, operations in catalogue(profile).items()
            if family(scheme) == FAMILY
        }
        self.name = name.upper()
        if self.name not in sets:
            raise InputError(f"unknown scheme {name!r}; choose from {', '.join(sets)}")
        self._index = list(sets).index(self.name)
        operations = sets[self.name]
        self.seed_bytes, self.ek_bytes, self.dk_bytes = (spec.length for spec in operations["keygen"])
        _, self.m_bytes, self.c_bytes, self.k_bytes = (spec.length for spec in operations["encaps"])

    def _call(self, function: Function, *buffers: bytes | int, entropy_bytes: int = 0) -> Call:
        return Call(Job(function, parameter_set=self._index), buffers, os.urandom(entropy_bytes))

    def keygen(self, seed: bytes | None = None) -> Call:
        """Outputs ek and dk."""
        if seed is None:
            return self._call(
                Function.ML_KEM_KEYGEN, self.ek_bytes, self.dk_bytes, entropy_bytes=self.seed_bytes
            )
        return self._call(Function.ML_KEM_KEYGEN_DERAND, seed, self.ek_bytes, self.dk_bytes)

    def encaps(self, ek: bytes, m: bytes | None = None) -> Call:
        """Outputs c and k."""
        if m is None:
            return self._call(
                Function.ML_KEM_ENCAPS, ek, self.c_bytes, self.k_bytes, entropy_bytes=self.m_bytes
            )
        return self._call(Function.ML_KEM_ENCAPS_DERAND, ek, m, self.c_bytes, self.k_bytes)

    def decaps(self, dk: bytes, c: bytes) -> Call:
        """Outputs k."""
        return self._call(Function.ML_KEM_DECAPS, dk, c, self.k_bytes)

    def check_public_key(self, ek: bytes) -> Call:
        return self._call(Function.ML_KEM_CHECK_PUBLIC_KEY, ek)

    def check_private_key(self, dk: bytes) -> Call:
        return self._call(Function.ML_KEM_CHECK_PRIVATE_KEY, dk)

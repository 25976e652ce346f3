"""Calls to the firmware's ML-KEM functions."""

from trellium.isa.profile import Profile
from trellium_soc.protocol import Function

from .calls import Call
from .scheme import Scheme

HASH_AND_Z_BYTES = 64


class MlKem(Scheme):
    """A call that is given no seed uses the plain form. Where it takes `dk`, that may be the key's seed."""

    FAMILY = "ml_kem"

    def __init__(self, name: str, profile: Profile) -> None:
        super().__init__(name, profile)
        self.seed_bytes, self.ek_bytes, self.dk_bytes, self.m_bytes, self.c_bytes, self.k_bytes = (
            self._entry.lengths[buffer] for buffer in ("seed", "ek", "dk", "m", "c", "k")
        )
        self.public_bytes, self.private_bytes = self.ek_bytes, self.dk_bytes

    def ek_in(self, dk: bytes) -> bytes:
        return dk[-self.ek_bytes - HASH_AND_Z_BYTES : -HASH_AND_Z_BYTES]

    def keygen(self, seed: bytes | None = None) -> Call:
        """Outputs ek and dk."""
        if seed is None:
            return self._call(
                Function.ML_KEM_KEYGEN, self.ek_bytes, self.dk_bytes, random_bytes=self.seed_bytes
            )
        return self._call(Function.ML_KEM_KEYGEN_DERAND, seed, self.ek_bytes, self.dk_bytes)

    def encaps(self, ek: bytes, m: bytes | None = None) -> Call:
        """Outputs c and k."""
        if m is None:
            return self._call(
                Function.ML_KEM_ENCAPS, ek, self.c_bytes, self.k_bytes, random_bytes=self.m_bytes
            )
        return self._call(Function.ML_KEM_ENCAPS_DERAND, ek, m, self.c_bytes, self.k_bytes)

    def decaps(self, dk: bytes, c: bytes) -> Call:
        """Outputs k."""
        return self._call(Function.ML_KEM_DECAPS, dk, c, self.k_bytes)

    def check_public_key(self, ek: bytes) -> Call:
        return self._call(Function.ML_KEM_CHECK_PUBLIC_KEY, ek)

    def check_private_key(self, dk: bytes) -> Call:
        return self._call(Function.ML_KEM_CHECK_PRIVATE_KEY, dk)

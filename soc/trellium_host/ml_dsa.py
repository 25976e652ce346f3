"""Calls to the firmware's ML-DSA functions."""

import hashlib
from dataclasses import dataclass
from typing import BinaryIO, Self

from trellium.isa.profile import Profile
from trellium_soc.protocol import Function

from .calls import Call
from .scheme import Scheme, look_up

MAX_CONTEXT_BYTES = 255
# Room for every attempt that the program allows.
SIGNING_CYCLE_LIMIT = 50_000_000
VERIFYING_CYCLE_LIMIT = 500_000

# ACVP's names and hashlib's, with a SHAKE's length, in the order of their OIDs.
PREHASHES: dict[str, tuple[str, tuple[int, ...]]] = {
    "SHA2-256": ("sha256", ()),
    "SHA2-384": ("sha384", ()),
    "SHA2-512": ("sha512", ()),
    "SHA2-224": ("sha224", ()),
    "SHA2-512/224": ("sha512_224", ()),
    "SHA2-512/256": ("sha512_256", ()),
    "SHA3-224": ("sha3_224", ()),
    "SHA3-256": ("sha3_256", ()),
    "SHA3-384": ("sha3_384", ()),
    "SHA3-512": ("sha3_512", ()),
    "SHAKE-128": ("shake_128", (32,)),
    "SHAKE-256": ("shake_256", (64,)),
}
# The values of trellium_ml_dsa_form.
FORMS = ("pure", *PREHASHES, "mu", "internal")


@dataclass(frozen=True)
class Message:
    """`form` is one of FORMS, and says what `data` is."""

    data: bytes
    context: bytes = b""
    form: str = "pure"

    @classmethod
    def prehashed(cls, stream: BinaryIO, context: bytes, hash_name: str) -> Self:
        """For HashML-DSA, whose hash is the host's work."""
        form = look_up(hash_name, list(PREHASHES), "hash")
        name, length = PREHASHES[form]
        return cls(hashlib.file_digest(stream, name).digest(*length), context, form)  # type: ignore[call-overload]


class MlDsa(Scheme):
    """A call that is given no seed or `rnd` uses the plain form. For signing, `sk` may be the key's seed."""

    FAMILY = "ml_dsa"

    def __init__(self, name: str, profile: Profile) -> None:
        super().__init__(name, profile)
        lengths = self._entry.lengths
        self.seed_bytes, self.rnd_bytes, self.mu_bytes = lengths["seed"], lengths["rnd"], lengths["mu"]
        self.public_bytes, self.private_bytes = lengths["pk"], lengths["sk"]
        self.signature_bytes = lengths["signature"]
        self.expected_attempts: float = self._entry.parameters["expected_attempts"]

    def keygen(self, seed: bytes | None = None) -> Call:
        """Outputs pk and sk."""
        keys = self.public_bytes, self.private_bytes
        if seed is None:
            return self._call(Function.ML_DSA_KEYGEN, *keys, random_bytes=self.seed_bytes)
        return self._call(Function.ML_DSA_KEYGEN_DERAND, seed, *keys)

    def public_key(self, sk: bytes) -> Call:
        """Outputs pk."""
        return self._call(Function.ML_DSA_PUBLIC_KEY, sk, self.public_bytes)

    def _on_message(
        self, function: Function, key: bytes, message: Message, *rest: bytes | int, random_bytes: int = 0
    ) -> Call:
        limit = VERIFYING_CYCLE_LIMIT if function == Function.ML_DSA_VERIFY else SIGNING_CYCLE_LIMIT
        buffers = key, message.data, message.context, *rest
        form = FORMS.index(message.form)
        return self._call(function, *buffers, random_bytes=random_bytes, form=form, cycle_limit=limit)

    def sign(self, sk: bytes, message: Message, rnd: bytes | None = None) -> Call:
        """Outputs the signature."""
        if rnd is None:
            return self._on_message(
                Function.ML_DSA_SIGN, sk, message, self.signature_bytes, random_bytes=self.rnd_bytes
            )
        return self._on_message(Function.ML_DSA_SIGN_DERAND, sk, message, rnd, self.signature_bytes)

    def sign_deterministic(self, sk: bytes, message: Message) -> Call:
        return self._on_message(Function.ML_DSA_SIGN_DETERMINISTIC, sk, message, self.signature_bytes)

    def verify(self, pk: bytes, message: Message, signature: bytes) -> Call:
        return self._on_message(Function.ML_DSA_VERIFY, pk, message, signature)

    def begin_mu(self, key: bytes, context: bytes = b"") -> Call:
        """Opens the server's hash. `key` is pk, sk or the seed."""
        return self._call(Function.ML_DSA_BEGIN_MU, key, context)

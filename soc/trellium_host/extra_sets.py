"""Calls with FrodoKEM and the research schemes, whose programs travel with each call."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from trellium.isa.profile import FLEX, Profile
from trellium.isa.registers import BUFFERS
from trellium_soc.extra_programs import ExtraEntry, extra_folder, is_file
from trellium_soc.protocol import Function, Job

from .calls import Call
from .errors import InputError, blaming
from .ml_dsa import SIGNING_CYCLE_LIMIT, Message

# Room for every attempt of qTESLA's key generation.
CYCLE_LIMIT = 2 * SIGNING_CYCLE_LIMIT


class ExtraSet:
    """A call that is given no seed or coins uses the plain form."""

    PREFIX: str

    def __init__(self, name: str, profile: Profile, folder: Path) -> None:
        self.name, self._identity, self._folder = name, profile.identity, folder
        self._entry = ExtraEntry.read(self._folder)
        self.title, self.lengths = self._entry.title, self._entry.lengths
        self.seed_bytes = self.lengths["seed"]

    def _call(
        self, operation: str, *buffers: bytes | int, derand: bool = False, random_bytes: int = 0
    ) -> Call:
        function = Function[f"{self.PREFIX}_{operation.upper()}{'_DERAND' * derand}"]
        uploads = [(self._folder / f"{name}.upload").read_bytes() for name in self._programs(operation)]
        job = Job(function, identity=self._identity, cycle_limit=CYCLE_LIMIT)
        padded = (*buffers, *[b""] * (BUFFERS - len(buffers) - len(uploads)), *uploads)
        step = self._entry.draw_bytes
        draws = [min(step, random_bytes - at) for at in range(0, random_bytes, step)]
        return Call(job, padded, random_bytes=random_bytes, draws=[draws])

    def _programs(self, operation: str) -> list[str]:
        return [operation]

    def _drawing(
        self, operation: str, inputs: tuple[bytes, ...], name: str, drawn: bytes | None, *outputs: str
    ) -> Call:
        lengths = [self.lengths[output] for output in outputs]
        if drawn is None:
            return self._call(operation, *inputs, *lengths, random_bytes=self.lengths[name])
        return self._call(operation, *inputs, drawn, *lengths, derand=True)

    def keygen(self, seed: bytes | None = None) -> Call:
        """Outputs pk and sk."""
        return self._drawing("keygen", (), "seed", seed, "pk", "sk")


class ExtraKem(ExtraSet):
    PREFIX = "KEM"

    @property
    def m_bytes(self) -> int:
        return self.lengths["coins"]

    @property
    def wrong_bits(self) -> int:
        return self._entry.wrong_bits

    def encaps(self, pk: bytes, coins: bytes | None = None) -> Call:
        """Outputs ct and ss."""
        return self._drawing("encaps", (pk,), "coins", coins, "ct", "ss")

    def decaps(self, sk: bytes, ct: bytes) -> Call:
        """Outputs ss."""
        return self._call("decaps", sk, ct, self.lengths["ss"], random_bytes=self.lengths.get("masks", 0))


class RLizard(ExtraKem):
    """A call runs the core several times. One that needs room to work in has that as a last output."""

    PREFIX = "RLIZARD"

    def _programs(self, operation: str) -> list[str]:
        return {"keygen": ["make_key"], "encaps": ["encrypt"], "decaps": ["decrypt", "encrypt"]}[operation]

    def keygen(self, seed: bytes | None = None) -> Call:
        call = self._drawing("keygen", (), "seed", seed, "pk", "sk", "work")
        return replace(call, draws=self._entry.key_draws)

    def decaps(self, sk: bytes, ct: bytes) -> Call:
        """As in the reference, pk follows sk."""
        keys, masks = (sk[: self.lengths["sk"]], sk[self.lengths["sk"] :]), self.lengths["ss"]
        return self._call("decaps", *keys, ct, self.lengths["ss"], self.lengths["work"], random_bytes=masks)


class ExtraSignature(ExtraSet):
    PREFIX = "SIGNATURE"

    @property
    def rnd_bytes(self) -> int:
        return self.lengths["coins"]

    @property
    def expected_attempts(self) -> float:
        return self._entry.expected_attempts or 1

    def sign(self, sk: bytes, message: Message, coins: bytes | None = None) -> Call:
        """Outputs the signature."""
        return self._drawing("sign", (sk, message.data), "coins", coins, "signature")

    def verify(self, pk: bytes, message: Message, signature: bytes) -> Call:
        return self._call("verify", pk, message.data, signature)


def extra_names() -> list[str]:
    # A command on the standards should not pay for importing the builder.
    from trellium_programs import EXTRA_SCHEMES

    return list(EXTRA_SCHEMES)


def open_extra_set(name: str, profile: Profile) -> ExtraKem | ExtraSignature:
    if FLEX.options not in profile.options:
        raise InputError(f"{name} needs the {FLEX.name} profile, not {profile.name}")
    with blaming(Path(name)) if is_file(name) else nullcontext():
        folder = extra_folder(name, profile)
    kinds: list[type[ExtraKem | ExtraSignature]] = [ExtraKem, ExtraSignature, RLizard]
    api = ExtraEntry.read(folder).api.upper()
    return next(kind for kind in kinds if api.endswith(kind.PREFIX))(name, profile, folder)

"""A user's key: read from its file, and checked on the device."""

from dataclasses import dataclass
from pathlib import Path

from trellium.isa.registers import Status

from .calls import Call
from .device import Device
from .errors import InputError
from .key_files import KeyFile, read_key_file
from .ml_dsa import MlDsa
from .ml_kem import MlKem


@dataclass(frozen=True, repr=False)
class Key[Kind: (MlKem, MlDsa)]:
    """`private` is the seed, which is quicker to send, or else the expanded key. A public key has none."""

    scheme: Kind
    public: bytes
    private: bytes


def _passing(device: Device, call: Call) -> tuple[bytes, ...]:
    result = device.call(call)
    if result.status in (Status.BAD_PUBLIC_KEY, Status.BAD_PRIVATE_KEY):
        raise ValueError(result.status.meaning)
    return result.checked()


def _public_half(device: Device, scheme: MlKem | MlDsa, expanded: bytes) -> bytes:
    if isinstance(scheme, MlDsa):
        return _passing(device, scheme.public_key(expanded))[0]
    # The key's hash does not cover its secret vector, so only an exchange shows damage there.
    ek = scheme.ek_in(expanded)
    c, k = _passing(device, scheme.encaps(ek))
    if _passing(device, scheme.decaps(expanded, c)) != (k,):
        raise ValueError("the private key does not match its own public key")
    return ek


def _checked_public_key(device: Device, scheme: MlKem | MlDsa, file: KeyFile) -> bytes:
    for part, name, length in (
        (file.public, "public key", scheme.public_bytes),
        (file.seed, "seed", scheme.seed_bytes),
        (file.expanded, "expanded key", scheme.private_bytes),
    ):
        if part is not None and len(part) != length:
            raise ValueError(f"its {name} has {len(part):,} bytes; {scheme.name} needs {length:,}")
    if file.seed:
        public, expanded = device.outputs(scheme.keygen(file.seed))
        if file.expanded not in (None, expanded):
            raise ValueError("its seed and its expanded key disagree")
    elif file.expanded:
        public = _public_half(device, scheme, file.expanded)
    else:
        assert file.public
        public = file.public
        if isinstance(scheme, MlKem):
            _passing(device, scheme.check_public_key(public))
    if file.public not in (None, public):
        raise ValueError("its public key and its private key disagree")
    return public


def load_key[Kind: (MlKem, MlDsa)](
    device: Device, path: Path, family: type[Kind], private: bool = False
) -> Key[Kind]:
    """Unless `private`, either half of a pair will do."""
    file = read_key_file(path)
    if file.scheme not in (names := family.names(device.profile)):
        raise InputError(f"{path} holds an {file.scheme} key; this command needs one of {', '.join(names)}")
    if private and not file.is_private:
        raise InputError(f"{path} holds a public key; this command needs the private key")
    scheme = family(file.scheme, device.profile)
    try:
        return Key(scheme, _checked_public_key(device, scheme, file), file.seed or file.expanded or b"")
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error

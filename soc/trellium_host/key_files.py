"""Key files as OpenSSL has them: PKCS#8 and SubjectPublicKeyInfo, in PEM or DER."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from Crypto.IO import PEM
from pyasn1.codec.der import decoder, encoder
from pyasn1.error import PyAsn1Error
from pyasn1.type import tag, univ
from pyasn1.type.namedtype import NamedType, NamedTypes, OptionalNamedType

from .errors import InputError
from .files import read_file

MAX_FILE_BYTES = 1 << 20
PRIVATE_LABEL, PUBLIC_LABEL = "PRIVATE KEY", "PUBLIC KEY"
PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----(?:(?!-----).)*(?:-----END \1-----)?", re.DOTALL)

OIDS = {
    "ML-KEM-512": "2.16.840.1.101.3.4.4.1",
    "ML-KEM-768": "2.16.840.1.101.3.4.4.2",
    "ML-KEM-1024": "2.16.840.1.101.3.4.4.3",
    "ML-DSA-44": "2.16.840.1.101.3.4.3.17",
    "ML-DSA-65": "2.16.840.1.101.3.4.3.18",
    "ML-DSA-87": "2.16.840.1.101.3.4.3.19",
}
# Only to say what a key is, when refusing it.
OTHER_ALGORITHMS = {
    "1.2.840.113549.1.1.1": "RSA",
    "1.2.840.10045.2.1": "EC",
    "1.3.101.110": "X25519",
    "1.3.101.111": "X448",
    "1.3.101.112": "Ed25519",
    "1.3.101.113": "Ed448",
}


def _sequence(*fields: NamedType) -> univ.Sequence:
    return univ.Sequence(componentType=NamedTypes(*fields))


def _tagged(kind: Any, number: int) -> Any:
    return kind.subtype(implicitTag=tag.Tag(tag.tagClassContext, tag.tagFormatSimple, number))


ALGORITHM = NamedType(
    "algorithm",
    _sequence(NamedType("oid", univ.ObjectIdentifier()), OptionalNamedType("parameters", univ.Any())),
)
# RFC 5280's SubjectPublicKeyInfo, and RFC 5958's OneAsymmetricKey and EncryptedPrivateKeyInfo.
PUBLIC = _sequence(ALGORITHM, NamedType("public", univ.BitString()))
PRIVATE = _sequence(
    NamedType("version", univ.Integer()),
    ALGORITHM,
    NamedType("private", univ.OctetString()),
    OptionalNamedType("attributes", _tagged(univ.SetOf(componentType=univ.Any()), 0)),
    OptionalNamedType("public", _tagged(univ.BitString(), 1)),
)
ENCRYPTED = _sequence(ALGORITHM, NamedType("encrypted", univ.OctetString()))
PRIVATE_FORMS = univ.Choice(
    componentType=NamedTypes(
        NamedType("seed", _tagged(univ.OctetString(), 0)),
        NamedType("expanded", univ.OctetString()),
        NamedType(
            "both",
            _sequence(NamedType("seed", univ.OctetString()), NamedType("expanded", univ.OctetString())),
        ),
    )
)


@dataclass(frozen=True, repr=False)
class KeyFile:
    """The parts that a file holds, unchecked."""

    scheme: str
    public: bytes | None = None
    seed: bytes | None = None
    expanded: bytes | None = None

    @property
    def is_private(self) -> bool:
        return self.seed is not None or self.expanded is not None

    def encode(self, der: bool = False) -> bytes:
        label, schema = (PRIVATE_LABEL, PRIVATE) if self.is_private else (PUBLIC_LABEL, PUBLIC)
        info = schema.clone()
        info["algorithm"]["oid"] = OIDS[self.scheme]
        if self.is_private:
            parts = {name: part for name in ("seed", "expanded") if (part := getattr(self, name))}
            info["version"] = 0
            info["private"] = encoder.encode({"both": parts} if len(parts) == 2 else parts, PRIVATE_FORMS)
        else:
            info["public"] = univ.BitString.fromOctetString(self.public)
        data = encoder.encode(info)
        return data if der else f"{PEM.encode(data, label)}\n".encode()


def _decode(der: bytes, schema: Any) -> Any:
    """None if it is anything else."""
    try:
        value, rest = decoder.decode(der, schema)
    except PyAsn1Error, OverflowError:
        return None
    return None if rest else value


def _pem_blocks(data: bytes) -> list[re.Match[str]]:
    text = data.decode(json.detect_encoding(data), errors="replace")
    return list(PEM_BLOCK.finditer("\n".join(text.splitlines())))


def _der_in(blocks: list[re.Match[str]]) -> bytes:
    """A file may hold certificates too, and a private key's public half."""
    keys = [block for block in blocks if block[1].endswith(PRIVATE_LABEL)]
    keys = keys or [block for block in blocks if block[1].endswith(PUBLIC_LABEL)]
    if len(keys) != 1:
        raise ValueError(
            f"holds {len(keys)} keys; it needs one" if keys else f"holds a {blocks[0][1]}, not a key"
        )
    text, label = keys[0][0], keys[0][1]
    if label.startswith("ENCRYPTED") or "Proc-Type:" in text:
        raise ValueError("is encrypted; decrypt it first, with `openssl pkey`")
    if label not in (PRIVATE_LABEL, PUBLIC_LABEL):
        raise ValueError(f"holds another algorithm's key ({label}), not an ML-KEM or ML-DSA key")
    if not text.endswith(f"END {label}-----"):
        raise ValueError("is truncated: its PEM block has no END line")
    try:
        return PEM.decode(text)[0]
    except ValueError as error:
        raise ValueError(f"is truncated or damaged: {error}") from error


def _parse(data: bytes) -> KeyFile:
    if not data.strip():
        raise ValueError("is empty")
    der = _der_in(blocks) if (blocks := _pem_blocks(data)) else data
    if _decode(der, ENCRYPTED) is not None:
        raise ValueError("is encrypted; decrypt it first, with `openssl pkey`")
    private = _decode(der, PRIVATE)
    info = _decode(der, PUBLIC) if private is None else private
    if info is None:
        raise ValueError("is truncated or damaged, or is not a PKCS#8 or SPKI key in PEM or DER")
    oid = str(info["algorithm"]["oid"])
    scheme = next((name for name in OIDS if OIDS[name] == oid), None)
    if not scheme:
        raise ValueError(
            f"holds another algorithm's key ({OTHER_ALGORITHMS.get(oid, oid)}), not an ML-KEM or ML-DSA key"
        )
    if info["algorithm"]["parameters"].isValue or (info["public"].isValue and len(info["public"]) % 8):
        raise ValueError(f"is not a well-formed {scheme} key")
    public = info["public"].asOctets() if info["public"].isValue else None
    if private is None:
        return KeyFile(scheme, public)
    form = _decode(bytes(private["private"]), PRIVATE_FORMS)
    if form is None:
        raise ValueError(f"holds an {scheme} private key in none of the forms seed, expanded and both")
    parts = form["both"] if form.getName() == "both" else form
    return KeyFile(scheme, public, **{name: bytes(part) for name, part in parts.items()})


def read_key_file(path: Path) -> KeyFile:
    try:
        return _parse(read_file(path, MAX_FILE_BYTES))
    except ValueError as error:
        raise InputError(f"{path} {error}") from error


def holds_private_key(path: Path) -> bool:
    """Of any algorithm, encrypted or not."""
    with path.open("rb") as stream:
        data = stream.read(MAX_FILE_BYTES)
    return any(block[1].endswith(PRIVATE_LABEL) for block in _pem_blocks(data)) or any(
        _decode(data, schema) is not None for schema in (PRIVATE, ENCRYPTED)
    )

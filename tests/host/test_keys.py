"""The commands for keys, and key files as people have them."""

import re
import shlex
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from Crypto.IO import PEM, PKCS8
from Crypto.PublicKey import ECC, MLDSA
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_512

from trellium_host.commands.messages import WHOLE_BYTES
from trellium_host.key_files import MAX_FILE_BYTES, KeyFile

SEED, TEXT = bytes(range(32)), b"a message\r\n"
PK, SK = ML_DSA_44.key_derive(SEED)
SIGNATURE = ML_DSA_44.sign(SK, TEXT, deterministic=True)
KEY, PUBLIC = KeyFile("ML-DSA-44", seed=SEED, expanded=SK), KeyFile("ML-DSA-44", PK)
EK, DK = ML_KEM_512.key_derive(SEED * 2)
KEM_KEY = KeyFile("ML-KEM-512", expanded=DK)
SIGN = ("sign", "key", "message", "-o", "new.sig")
VERIFY = ("verify", "key", "message", "message.sig")
ENCAPS = ("encaps", "kem", "--ciphertext", "c", "--secret", "k")
MANUAL = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, data in {
        "key": KEY.encode(),
        "kem": KEM_KEY.encode(),
        "message": TEXT,
        "message.sig": SIGNATURE,
    }.items():
        (tmp_path / name).write_bytes(data)


def flipped(data, index):
    return data[:index] + bytes([data[index] ^ 1]) + data[index + 1 :]


def test_the_manual_s_examples(trellium):
    Path("report.pdf").write_bytes(TEXT)
    for block in re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL):
        for line in block.splitlines():
            trellium(*shlex.split(line)[1:])
    assert Path("sent.bin").read_bytes() == Path("received.bin").read_bytes()
    assert {Path(name).stat().st_mode & 0o777 for name in ("kem.pem", "sent.bin", "received.bin")} == {0o600}


AS_SAVED = {
    "PEM": lambda key: key.encode(),
    "DER": lambda key: key.encode(der=True),
    "CRLF": lambda key: key.encode().replace(b"\n", b"\r\n"),
    "CR": lambda key: key.encode().replace(b"\n", b"\r"),
    "BOM": lambda key: key.encode().decode().encode("utf-8-sig"),
    "UTF-16": lambda key: key.encode().decode().encode("utf-16"),
    "text around": lambda key: b"Bag Attributes: cl\xe9\n-----\n" + key.encode() + b"priv:\n  00:01",
    "indented": lambda key: b"  " + key.encode().replace(b"\n", b" \n  "),
    "no last newline": lambda key: key.encode().strip(),
    "after a certificate": lambda key: PEM.encode(b"other", "CERTIFICATE").encode() + b"\n" + key.encode(),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_key_as_people_have_it(trellium, form):
    for key in (PUBLIC, KEY):
        Path("key").write_bytes(AS_SAVED[form](key))
        assert trellium(*VERIFY).out == "The signature is valid.\n"


@pytest.mark.parametrize(
    "data",
    [replace(KEY, seed=None).encode(), replace(KEY, expanded=None).encode(), PUBLIC.encode() + KEY.encode()],
    ids=["expanded", "seed", "after its public key"],
)
def test_every_private_form_signs_alike(trellium, data):
    Path("key").write_bytes(data)
    trellium(*SIGN, "--deterministic")
    assert Path("new.sig").read_bytes() == SIGNATURE


def test_signing_is_hedged_and_takes_a_context(trellium):
    signatures = set()
    for _ in range(2):
        trellium(*SIGN, "--context", "é" * 127 + "x")
        signatures.add(Path("new.sig").read_bytes())
    assert len(signatures) == 2
    assert all(ML_DSA_44.verify(PK, TEXT, each, ("é" * 127 + "x").encode()) for each in signatures)


def test_hash_ml_dsa(trellium):
    from dilithium_py.ml_dsa import HASH_ML_DSA_44_WITH_SHA512

    trellium(*SIGN, "--prehash", "sha2-512", "--context", "c")
    assert HASH_ML_DSA_44_WITH_SHA512.verify(PK, TEXT, Path("new.sig").read_bytes(), b"c")
    trellium("verify", "key", "message", "new.sig", "--prehash", "SHA2-512", "--context", "c")
    trellium("verify", "key", "message", "new.sig", "--context", "c", status=1)


@pytest.mark.parametrize(
    "signature", [flipped(SIGNATURE, 40), SIGNATURE[:-1], SIGNATURE + b"\n", b""], ids=len
)
def test_an_invalid_signature_is_status_1(trellium, signature):
    Path("message.sig").write_bytes(signature)
    printed = trellium(*VERIFY, status=1)
    assert (printed.out, "not valid" in printed.err) == ("", True)


@pytest.mark.parametrize("size", [0, WHOLE_BYTES, WHOLE_BYTES + 1, 4 * WHOLE_BYTES])
@pytest.mark.every_profile
def test_messages_that_go_whole_and_in_parts(trellium, profile, size):
    Path("message").write_bytes(text := Random(size).randbytes(size))
    options = "--context", "c", "--profile", profile.name
    trellium(*SIGN, "--deterministic", *options)
    assert Path("new.sig").read_bytes() == ML_DSA_44.sign(SK, text, b"c", deterministic=True)
    trellium("verify", "key", "message", "new.sig", *options)


def encrypted(form):
    data = MLDSA.import_key(KEY.encode()).export_key(
        format=form, passphrase="word", prot_params={"iteration_count": 1}
    )
    return data.encode() if form == "PEM" else data


ED25519 = ECC.construct(curve="Ed25519", seed=SEED)
BAD_KEYS = [
    (b"", "is empty"),
    (TEXT, "is not a PKCS#8 or SPKI key"),
    (KEY.encode()[:900], "is truncated"),
    (KEY.encode()[:93] + KEY.encode()[158:], "is truncated"),
    (KEY.encode()[:93] + KEY.encode()[94:], "is truncated"),
    (KEY.encode(der=True)[:-1], "is truncated"),
    (encrypted("PEM"), "is encrypted"),
    (encrypted("DER"), "is encrypted"),
    (PEM.encode(KEY.encode(der=True), "PRIVATE KEY", b"word").encode(), "is encrypted"),
    (ED25519.export_key(format="PEM").encode(), "another algorithm's key (Ed25519)"),
    (ED25519.public_key().export_key(format="DER"), "another algorithm's key (Ed25519)"),
    (PEM.encode(b"other", "RSA PRIVATE KEY").encode(), "another algorithm's key (RSA"),
    (PEM.encode(b"other", "CERTIFICATE").encode(), "holds a CERTIFICATE"),
    (KEM_KEY.encode(), "holds an ML-KEM-512 key"),
    (KEY.encode() * 2, "holds 2 keys"),
    (PUBLIC.encode(), "needs the private key"),
    (replace(KEY, seed=flipped(SEED, 0)).encode(), "its seed and its expanded key disagree"),
    (replace(KEY, expanded=flipped(SK, 40)).encode(), "its seed and its expanded key disagree"),
    (replace(KEY, seed=None, expanded=flipped(SK, 64)).encode(), "does not match its own hash"),
    (replace(KEY, scheme="ML-DSA-65").encode(), "has 2,560 bytes; ML-DSA-65 needs 4,032"),
    (PKCS8.wrap(SEED, "2.16.840.1.101.3.4.3.17", key_params=None), "none of the forms"),
    (bytes(MAX_FILE_BYTES + 1), "more than"),
]


@pytest.mark.parametrize(("data", "cause"), BAD_KEYS, ids=[cause for _, cause in BAD_KEYS])
def test_a_bad_key_leaves_the_last_signature_alone(refused, data, cause):
    Path("key").write_bytes(data)
    Path("new.sig").write_text("earlier")
    refused(*SIGN, cause=cause)


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (KeyFile("ML-KEM-512", b"\xff" * len(EK)), "out of range"),
        (replace(KEM_KEY, expanded=flipped(DK, 1)), "does not match its own public key"),
        (replace(KEM_KEY, expanded=flipped(DK, len(DK) - 33)), "does not match its own hash"),
        (replace(KEM_KEY, seed=SEED + bytes(32)), "disagree"),
        (KEY, "holds an ML-DSA-44 key"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_ml_kem_key(refused, key, cause):
    Path("kem").write_bytes(key.encode())
    refused(*ENCAPS, cause=cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*SIGN, "--context", "é" * 128), "--context: has 256 bytes"),
        ((*VERIFY, "--context", "x" * 256), "--context: has 256 bytes"),
        ((*SIGN, "--prehash", "md5"), "unknown hash 'md5'"),
        ("sign key absent -o new.sig", "absent: No such file"),
        ("sign key message -o message --force", "would overwrite"),
        ("sign key message -o kem", "kem holds a private key; --force"),
        ("verify key message absent", "absent: No such file"),
        ("keygen RSA -o new", "unknown scheme 'RSA'"),
        ("keygen ML-DSA-44 -o key", "key exists; --force"),
        ("keygen ML-DSA-44 -o new --public key", "key holds a private key"),
        ("keygen ML-DSA-44 -o new --public new", "would overwrite"),
        ("keygen ML-DSA-44 -o new --public nowhere/public", "folder does not exist"),
        ("keygen ML-DSA-44 -o new --seed 00", "has 1 bytes; ML-DSA-44 needs 32"),
        ("keygen ML-DSA-44 -o new --seed xyz", "--seed: is not hexadecimal"),
        ("encaps kem --ciphertext c --secret message", "message exists; --force"),
        ("encaps kem --ciphertext nowhere/c --secret k", "folder does not exist"),
        ("decaps kem --ciphertext message --secret k", "has 11 bytes; an ML-KEM-512 ciphertext has 768"),
    ],
)
def test_bad_usage(refused, arguments, cause):
    refused(*(arguments.split() if isinstance(arguments, str) else arguments), cause=cause)


def test_force_replaces_a_key_and_keeps_it_private(trellium):
    Path("key").chmod(0o644)
    trellium("keygen", "ML-DSA-44", "-o", "key", "--force")
    assert MLDSA.import_key(Path("key").read_bytes()).seed != SEED
    assert Path("key").stat().st_mode & 0o777 == 0o600

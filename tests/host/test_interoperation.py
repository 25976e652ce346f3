"""Keys, ciphertexts and signatures, both ways with OpenSSL 3.5 or later, and with pycryptodome.

OpenSSL is `$OPENSSL`, or else the one on the path. Where that is too old, pycryptodome stands in.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from Crypto.PublicKey import MLDSA, MLKEM
from Crypto.Signature import mldsa

FORMS = {"seed": "seed-only", "expanded": "priv-only", "both": "seed-priv"}
CONTEXT, TEXT = "a context", b"a message" * 300
CONTEXT_OPTION = f"-pkeyopt hexcontext-string:{CONTEXT.encode().hex()}"


class OpenSsl:
    def __init__(self, program):
        self.program = program

    def __call__(self, arguments):
        return subprocess.check_output([self.program, *arguments.split()])

    def keygen(self, scheme, form, seed):
        option = f"-provparam {scheme.name[:6].lower()}.output_formats={FORMS[form]}"
        self(f"genpkey -algorithm {scheme.name} {option} -pkeyopt hexseed:{seed.hex()} -out theirs")
        self("pkey -in theirs -pubout -out theirs.pub")

    def encaps(self, public):
        self(f"pkeyutl -encap -pubin -inkey {public} -out c -secret sent")

    def decaps(self, key):
        self(f"pkeyutl -decap -inkey {key} -in c -secret received")

    def sign(self, key):
        self(f"pkeyutl -sign -inkey {key} -in message -out sig {CONTEXT_OPTION}")

    def verify(self, public):
        self(f"pkeyutl -verify -pubin -inkey {public} -in message -sigfile sig {CONTEXT_OPTION}")


class Pycryptodome:
    """It reads all three private forms, and writes the seed's."""

    def keygen(self, scheme, form, seed):
        module = MLKEM if "KEM" in scheme.name else MLDSA
        key = module.construct(param_set=module.ParamSet(scheme.name), seed=seed)
        Path("theirs").write_text(key.export_key(format="PEM"))
        Path("theirs.pub").write_text(key.public_key().export_key(format="PEM"))

    def encaps(self, public):
        secret, c = MLKEM.import_key(Path(public).read_bytes())._encaps()
        Path("c").write_bytes(c)
        Path("sent").write_bytes(secret)

    def decaps(self, key):
        Path("received").write_bytes(MLKEM.import_key(Path(key).read_bytes())._decaps(Path("c").read_bytes()))

    def _scheme(self, key):
        return mldsa.new(MLDSA.import_key(Path(key).read_bytes()), context=CONTEXT.encode())

    def sign(self, key):
        Path("sig").write_bytes(self._scheme(key).sign(TEXT))

    def verify(self, public):
        self._scheme(public).verify(TEXT, Path("sig").read_bytes())


@pytest.fixture(scope="module")
def peer():
    if chosen := os.environ.get("OPENSSL"):
        return OpenSsl(chosen)
    openssl = OpenSsl(shutil.which("openssl"))
    return openssl if openssl.program and b"ML-KEM" in openssl("list -kem-algorithms") else Pycryptodome()


def make_keys(trellium, peer, scheme, form):
    """One seed on both sides gives the same files."""
    seed = bytes(range(scheme.seed_bytes))
    peer.keygen(scheme, form, seed)
    trellium(
        "keygen", scheme.name, "-o", "ours", "--public", "ours.pub", "--seed", seed.hex(), "--form", form
    )
    assert Path("ours.pub").read_bytes() == Path("theirs.pub").read_bytes()
    if isinstance(peer, OpenSsl) or form == "seed":
        assert Path("ours").read_bytes() == Path("theirs").read_bytes()


def assert_same_secret():
    assert Path("sent").read_bytes() == Path("received").read_bytes()
    assert Path("sent").stat().st_size == 32


@pytest.mark.parametrize("form", FORMS)
def test_key_exchanges(trellium, peer, kem, form):
    make_keys(trellium, peer, kem, form)
    peer.encaps("ours.pub")
    trellium("decaps", "theirs", "--ciphertext", "c", "--secret", "received")
    assert_same_secret()
    trellium("encaps", "theirs.pub", "--ciphertext", "c", "--secret", "sent", "--force")
    peer.decaps("ours")
    assert_same_secret()


@pytest.mark.parametrize("form", FORMS)
def test_signatures(trellium, peer, dsa, form):
    make_keys(trellium, peer, dsa, form)
    Path("message").write_bytes(TEXT)
    peer.sign("ours")
    trellium("verify", "theirs.pub", "message", "sig", "--context", CONTEXT)
    trellium("verify", "theirs.pub", "message", "sig", status=1)
    Path("sig").unlink()
    trellium("sign", "theirs", "message", "-o", "sig", "--context", CONTEXT)
    peer.verify("ours.pub")


@pytest.mark.parametrize("dsa", ["ML-DSA-44"], indirect=True)
def test_a_fresh_key_in_der(trellium, peer, dsa):
    trellium("keygen", dsa.name, "-o", "ours", "--public", "ours.pub", "--der")
    assert Path("ours").read_bytes()[0] == Path("ours.pub").read_bytes()[0] == 0x30
    Path("message").write_bytes(TEXT)
    peer.sign("ours")
    peer.verify("ours.pub")
    trellium("verify", "ours.pub", "message", "sig", "--context", CONTEXT)

"""ACVP's modes for hashes and ML-DSA, on prompts made here."""

import hashlib
import json
from pathlib import Path

import pytest
from Crypto.Hash import cSHAKE128
from dilithium_py.ml_dsa import ML_DSA_44

ARGUMENTS = ("acvp", "prompt.json", "-o", "response.json")
SEED = bytes(range(32))
CHECKPOINTS, LINKS = 3, 12
AFT = {"testType": "AFT", "msg": "616263", "len": 24, "outLen": 80}
MCT = {"testType": "MCT", "msg": SEED[:16].hex(), "len": 128, "minOutLen": 16, "maxOutLen": 400}
SIGNING = {"parameterSet": "ML-DSA-44", "signatureInterface": "external", "deterministic": True}
SIGNING |= {"seed": SEED.hex(), "message": "616263", "context": "00"}


def write_prompt(algorithm, fields):
    header = dict(zip(("algorithm", "mode"), algorithm.split(), strict=False))
    Path("prompt.json").write_text(
        json.dumps(header | {"testGroups": [{"tgId": 1, "tests": [{"tcId": 5} | fields]}]})
    )


@pytest.fixture
def answer(trellium, monkeypatch):
    monkeypatch.setattr("trellium_host.acvp.hashes.CHECKPOINTS", CHECKPOINTS)
    monkeypatch.setattr("trellium_host.acvp.hashes.LINKS", LINKS)

    def ask(algorithm, fields):
        write_prompt(algorithm, fields)
        trellium(*ARGUMENTS)
        return json.loads(Path("response.json").read_text())["testGroups"][0]["tests"][0]

    return ask


def checkpoints(outputs):
    return [output.hex().upper() for output in outputs[LINKS - 1 :: LINKS]]


@pytest.mark.parametrize(
    "fields", [{"customization": "S"}, {"hexCustomization": True, "customizationHex": "53"}]
)
def test_cshake(answer, fields):
    digest = cSHAKE128._new(b"abc", b"S", b"KMAC").read(10).hex().upper()
    assert answer("cSHAKE-128", AFT | {"functionName": "KMAC"} | fields) == {
        "tcId": 5,
        "md": digest,
        "outLen": 80,
    }


def test_the_empty_message_as_older_prompts_write_it(answer):
    assert answer("SHA3-256", AFT | {"msg": "00", "len": 0})["md"] == hashlib.sha3_256().hexdigest().upper()


@pytest.mark.parametrize(("version", "size"), [("standard", 32), ("alternate", 9), ("alternate", 150)])
def test_sha3_monte_carlo(answer, version, size):
    outputs = [seed := bytes(range(size))]
    for _ in range(CHECKPOINTS * LINKS):
        outputs.append(hashlib.sha3_256((outputs[-1] + bytes(size))[:size]).digest())
    results = answer("SHA3-256", MCT | {"mctVersion": version, "msg": seed.hex(), "len": 8 * size})[
        "resultsArray"
    ]
    assert results == [{"md": md} for md in checkpoints(outputs[1:])]


@pytest.mark.parametrize("increment", [None, 8, 24], ids=["SHAKE", "cSHAKE", "cSHAKE in steps"])
def test_shake_monte_carlo(answer, increment):
    outputs, bits, customisation = [SEED[:16]], 400, b""
    for _ in range(CHECKPOINTS * LINKS):
        message = (outputs[-1] + bytes(16))[:16]
        outputs.append(cSHAKE128.new(message, customisation).read(bits // 8))
        tail = outputs[-1][-2:]
        if increment:
            bits = 16 + int.from_bytes(tail) % 385 // increment * increment
            customisation = bytes(65 + byte % 26 for byte in message + tail)
        else:
            bits = 16 + 8 * (int.from_bytes(tail) % 49)
    results = answer("cSHAKE-128" if increment else "SHAKE-128", MCT | {"outLenIncrement": increment})[
        "resultsArray"
    ]
    assert results == [{"md": md, "outLen": 4 * len(md)} for md in checkpoints(outputs[1:])]


def test_ml_dsa(answer):
    pk, sk = ML_DSA_44.key_derive(SEED)
    signature = ML_DSA_44.sign(sk, b"abc", b"\0", deterministic=True).hex().upper()
    assert answer("ML-DSA keyGen", SIGNING) == {"tcId": 5, "pk": pk.hex().upper(), "sk": sk.hex().upper()}
    assert answer("ML-DSA sigGen", SIGNING)["signature"] == signature
    for claimed, passed in ((signature, True), (signature[2:], False), (signature[::-1], False)):
        assert (
            answer("ML-DSA sigVer", SIGNING | {"pk": pk.hex(), "signature": claimed})["testPassed"] is passed
        )


@pytest.mark.parametrize(
    ("algorithm", "fields", "cause"),
    [
        ("SHA3-256", AFT | {"len": 23}, "len is 23 bits, and lengths that are not whole bytes"),
        ("SHAKE-128", AFT | {"outLen": 81}, "outLen is 81 bits, and lengths that are not whole bytes"),
        ("SHAKE-128", AFT | {"outLen": 1 << 40}, "it must be from 0 to"),
        ("SHAKE-128", AFT | {"len": "24"}, "len is not a number"),
        ("SHAKE-128", AFT | {"len": 32}, "msg has 3 bytes; it needs 4"),
        ("SHA3-256", {"testType": "LDT", "largeMsg": {}}, "large data tests (LDT)"),
        ("SHA3-256", MCT | {"mctVersion": "other"}, "mctVersion 'other'"),
        ("cSHAKE-256", MCT | {"outLenIncrement": 1}, "not whole bytes"),
        ("cSHAKE-256", MCT | {"hexCustomization": True}, "hexCustomization"),
        ("KMAC-128", AFT, "algorithm 'KMAC-128'"),
        ("ML-DSA sigGen", SIGNING | {"context": "00" * 256}, "context has 256 bytes"),
        ("ML-DSA sigGen", SIGNING | {"preHash": "preHash", "hashAlg": "MD5"}, "hashAlg 'MD5'"),
        ("ML-DSA sigGen", SIGNING | {"deterministic": False}, "rnd is missing"),
        ("ML-DSA sigGen", SIGNING | {"sk": "ff" * 2560}, "the private key"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(refused, algorithm, fields, cause):
    write_prompt(algorithm, fields)
    refused(*ARGUMENTS, cause=cause)

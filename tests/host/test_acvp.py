import gzip
import json
from pathlib import Path

import pytest
from kyber_py.ml_kem import ML_KEM_512

from trellium_host.acvp.vector_set import MAX_FILE_BYTES

EK, DK = ML_KEM_512.key_derive(bytes(range(64)))
K, C = ML_KEM_512._encaps_internal(EK, bytes(32))
HEADER = {"vsId": 7, "algorithm": "ML-KEM", "mode": "encapDecap", "revision": "FIPS203"}
ARGUMENTS = ("acvp", "prompt.json", "-o", "response.json")


def prompt(function="encapsulation", parameters="ML-KEM-512", **fields):
    test = {"tcId": 5, "ek": EK.hex(), "m": "00" * 32} | fields
    return HEADER | {
        "testGroups": [{"tgId": 1, "parameterSet": parameters, "function": function, "tests": [test]}]
    }


def response(**fields):
    return HEADER | {"testGroups": [{"tgId": 1, "tests": [{"tcId": 5, **fields}]}]}


ANSWER = response(c=C.hex().upper(), k=K.hex().upper())
TEXT = json.dumps(prompt(), indent=1)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        gzip.compress(TEXT.encode()),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
    ],
    ids=["plain", "gzip", "BOM and CRLF", "UTF-16"],
)
def test_a_prompt_as_people_save_it(trellium, data):
    Path("prompt.json").write_bytes(data)
    trellium(*ARGUMENTS)
    assert json.loads(Path("response.json").read_text()) == ANSWER


def test_the_server_s_wrapper_is_kept(trellium):
    Path("prompt.json").write_text(json.dumps([{"acvVersion": "1.0"}, prompt()]))
    trellium(*ARGUMENTS)
    assert json.loads(Path("response.json").read_text()) == [{"acvVersion": "1.0"}, ANSWER]


@pytest.mark.parametrize(
    ("ek", "passed"),
    [(EK, True), (EK[:-1], False), (b"\xff" * len(EK), False)],
    ids=["good", "short", "over q"],
)
def test_a_key_check(trellium, ek, passed):
    Path("prompt.json").write_text(json.dumps(prompt("encapsulationKeyCheck", ek=ek.hex())))
    trellium(*ARGUMENTS)
    assert json.loads(Path("response.json").read_text()) == response(testPassed=passed)


@pytest.mark.parametrize(
    "expected",
    [response(c=C.hex(), k="00" * 32), response(c=C.hex()), HEADER | {"testGroups": []}],
    ids=["value", "field", "case"],
)
def test_a_difference_from_the_expected_results_is_status_1(trellium, expected):
    Path("prompt.json").write_text(TEXT)
    Path("expected.json").write_text(json.dumps(expected))
    assert "(tcId 5)" in trellium(*ARGUMENTS, "--expected", "expected.json", status=1).err


BAD_PROMPTS = {
    "is not JSON": TEXT[:-5],
    "is not an ACVP vector set": "[1, 2]",
    "needs testGroups": json.dumps(HEADER | {"testGroups": [{"tgId": 1}]}),
    "no test cases": json.dumps(HEADER | {"testGroups": []}),
    "algorithm 'RSA'": json.dumps(prompt() | {"algorithm": "RSA"}),
    "unknown scheme 'ML-KEM-1'": json.dumps(prompt(parameters="ML-KEM-1")),
    "function 'wrap'": json.dumps(prompt("wrap")),
    "tcId 5: m is not hexadecimal": json.dumps(prompt(m="xy")),
    "tcId 5: m has 1 bytes; it needs 32": json.dumps(prompt(m="00")),
    "tcId 5: dk is missing": json.dumps(prompt("decapsulation")),
    "tcId 5: the public key": json.dumps(prompt(ek="ff" * len(EK))),
    "tcId 5 appears twice": json.dumps(prompt() | {"testGroups": prompt()["testGroups"] * 2}),
}


@pytest.mark.parametrize("cause", BAD_PROMPTS)
def test_a_bad_prompt_leaves_the_last_response_alone(refused, cause):
    Path("prompt.json").write_text(BAD_PROMPTS[cause])
    Path("response.json").write_text("earlier")
    refused(*ARGUMENTS, cause=cause)


def test_bad_files(refused):
    refused(*ARGUMENTS, cause="prompt.json: No such file")
    Path("prompt.json").write_bytes(gzip.compress(TEXT.encode())[:-20])
    refused(*ARGUMENTS, cause="gzipped")
    Path("prompt.json").write_bytes(gzip.compress(bytes(MAX_FILE_BYTES + 1), compresslevel=1))
    refused(*ARGUMENTS, cause="more than")
    Path("prompt.json").write_text(TEXT)
    refused("acvp", "prompt.json", "-o", "prompt.json", cause="would overwrite")
    refused("acvp", "prompt.json", "-o", "nowhere/response.json", cause="folder does not exist")

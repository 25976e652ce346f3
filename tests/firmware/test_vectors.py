"""The CCTV and accumulated vectors, on the RTL. The host's tests run the ACVP ones."""

import gzip
import hashlib
import io
import json
import re
from random import Random

import pytest

from trellium.isa.registers import Status
from trellium_host.ml_dsa import Message

pytestmark = pytest.mark.every_profile

RUNS = 100


def accumulated(vectors, family, scheme):
    return json.loads((vectors / "accumulated.json").read_bytes())[family]["hashes"][scheme.name][str(RUNS)]


def read_fields(path):
    """The hexadecimal values of a CCTV file, by name."""
    found = re.findall(r"(?m)^(\w+) = ([0-9a-f]+)$", path.read_text(encoding="utf-8"))
    return {name: bytes.fromhex(value) for name, value in found}


@pytest.mark.parametrize("kind", ["intermediate", "unluckysample", "strcmp"])
@pytest.mark.every_profile(quick=True)
def test_cctv(device, kem, vectors, kind):
    case = read_fields(vectors / "cctv-ml-kem" / kind / f"{kem.name}.txt")
    assert device.call(kem.decaps(case["dk"], case["c"])).checked() == (case["K"],)
    if kind != "strcmp":
        assert device.call(kem.encaps(case["ek"], case["m"])).checked() == (case["c"], case["K"])


@pytest.mark.every_profile(quick=True)
@pytest.mark.parametrize("sample", [8, pytest.param(None, marks=pytest.mark.slow, id="all")])
def test_cctv_keys_with_a_coefficient_out_of_range(device, kem, vectors, sample):
    lines = gzip.decompress((vectors / "cctv-ml-kem" / "modulus" / f"{kem.name}.txt.gz").read_bytes()).split()
    keys = [bytes.fromhex(line.decode()) for line in Random(0).sample(lines, sample or len(lines))]
    calls = [call for ek in keys for call in (kem.check_public_key(ek), kem.encaps(ek, bytes(32)))]
    assert {result.status for result in device.call_all(calls)} == {Status.BAD_PUBLIC_KEY}


def test_accumulated(device, kem, vectors):
    """The host makes the inputs and hashes the outputs. The firmware loops over the operations."""
    lengths = (kem.seed_bytes, kem.m_bytes, kem.c_bytes)
    stream = io.BytesIO(hashlib.shake_128().digest(RUNS * sum(lengths)))
    seeds, messages, forgeries = zip(
        *([stream.read(length) for length in lengths] for _ in range(RUNS)), strict=True
    )

    def outputs(operation, *arguments):
        return zip(
            *(result.checked() for result in device.call_all(list(map(operation, *arguments, strict=False)))),
            strict=True,
        )

    eks, dks = outputs(kem.keygen, seeds)
    ciphertexts, keys = outputs(kem.encaps, eks, messages)
    (rejections,) = outputs(kem.decaps, dks, forgeries)
    transcript = b"".join(b"".join(run) for run in zip(eks, ciphertexts, keys, rejections, strict=True))
    assert hashlib.shake_128(transcript).hexdigest(32) == accumulated(vectors, "ML-KEM", kem)


def test_accumulated_signatures(device, dsa, vectors):
    stream = io.BytesIO(hashlib.shake_128().digest(RUNS * dsa.seed_bytes))
    keys = [
        result.checked() for result in device.call_all([dsa.keygen(stream.read(32)) for _ in range(RUNS)])
    ]
    signings = device.call_all([dsa.sign_deterministic(sk, Message(b"")) for _, sk in keys])
    transcript = b"".join(pk + signed.checked()[0] for (pk, _), signed in zip(keys, signings, strict=True))
    assert hashlib.shake_128(transcript).hexdigest(32) == accumulated(vectors, "ML-DSA", dsa)

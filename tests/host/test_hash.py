"""The `hash` command, and the streaming that it shares with `sign` and `verify`."""

import hashlib
import tracemalloc
from pathlib import Path
from random import Random

import pytest
from Crypto.Hash import cSHAKE256

from trellium.isa.profile import FLEX
from trellium_host.sha3 import CHUNK_BYTES, Sha3, hash_stream

DATA = Random(0).randbytes(CHUNK_BYTES + 1)


@pytest.mark.parametrize(
    ("arguments", "digest"),
    [
        (["sha3-224"], lambda data: hashlib.sha3_224(data).digest()),
        (["SHA3-512", "--length", 64], lambda data: hashlib.sha3_512(data).digest()),
        (["shake128"], lambda data: hashlib.shake_128(data).digest(32)),
        (
            ["SHAKE-256", "--length", CHUNK_BYTES + 5],
            lambda data: hashlib.shake_256(data).digest(CHUNK_BYTES + 5),
        ),
        (["cshake256", "--customisation", "é"], lambda data: cSHAKE256.new(data, "é".encode()).read(64)),
    ],
)
@pytest.mark.parametrize("data", [b"", DATA], ids=len)
@pytest.mark.every_profile
def test_digests(trellium, profile, arguments, digest, data):
    Path("file").write_bytes(data)
    arguments = [*arguments, "--profile", profile.name]
    assert trellium("hash", arguments[0], "file", *arguments[1:]).out == digest(data).hex() + "\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("md5 file", "unknown scheme 'md5'"),
        ("sha3-256 absent", "absent: No such file"),
        ("sha3-256 .", "Is a directory"),
        ("sha3-256 file --length 16", "gives 32 bytes"),
        ("shake128 file --length 0", "must be from 1 to"),
        ("shake128 file --customisation x", "are for cSHAKE"),
    ],
)
def test_bad_usage(refused, arguments, cause):
    Path("file").touch()
    refused("hash", *arguments.split(), cause=cause)


@pytest.mark.parametrize("size", [1_000_000, pytest.param(10_000_000, marks=pytest.mark.slow)])
def test_cycles_are_linear_and_memory_is_flat(simulator, device, tmp_path, size):
    def cost(length):
        data, path = Random(length).randbytes(length), tmp_path / "file"
        path.write_bytes(data)
        started = simulator.cycle
        tracemalloc.start()
        with path.open("rb", buffering=0) as stream:
            (digest,) = hash_stream(device, Sha3("SHA3-256", FLEX).begin(), stream, 32)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert digest == hashlib.sha3_256(data).digest()
        return (simulator.cycle - started) / length, peak

    (short_cycles, _), (long_cycles, long_peak) = cost(100_000), cost(size)
    assert long_cycles <= short_cycles
    assert long_peak < 4 * CHUNK_BYTES

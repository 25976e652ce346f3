"""`demo`, `bench`, and the command line as a whole."""

import json
import re
import subprocess
import sys

import pytest

from trellium.isa.registers import Status
from trellium.wishbone import BUS_BYTES
from trellium_host.benchmark import Measurement, expected_signing_cycles
from trellium_host.calls import Result


@pytest.mark.every_profile
def test_demo(trellium, profile):
    printed = trellium("demo", "--profile", profile.name).out
    assert printed.endswith("The signature is valid.\n")
    sent, received = re.findall(r"\b[0-9a-f]{64}\b", printed)
    assert sent == received != "0" * 64
    assert re.findall(r"(?m)^(\w+) +[\d,]+ +[\d,]+$", printed) == [
        "keygen",
        "encaps",
        "decaps",
        "keygen",
        "sign",
        "verify",
    ]


def test_a_cached_demo_imports_no_generator(trellium):
    trellium("demo")
    script = "import sys; from trellium_host.cli import main; main(['demo']); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "trellium_host.cli" in modules
    assert not modules & {"amaranth", "litex", "migen", "matplotlib", "trellium_programs"}


@pytest.mark.parametrize(
    ("name", "operations"),
    [("ML-KEM-768", ("keygen", "encaps", "decaps")), ("ML-DSA-44", ("keygen", "sign", "verify"))],
)
def test_bench_prints_json(trellium, name, operations):
    printed = trellium("bench", "--scheme", name.lower(), "--runs", 2, "--seed", 1, "--json").out
    measurements = [Measurement(**row) for row in json.loads(printed)]
    assert [(each.scheme, each.operation, each.profile, each.runs) for each in measurements] == [
        (name, operation, "flex", 2) for operation in operations
    ]
    assert all(0 < each.core_cycles < each.call_cycles <= each.plain_call_cycles + 2 for each in measurements)


def test_usage(trellium, tmp_path):
    printed = trellium("usage", "ML-KEM-512", "--seed", 1, "--json", "--timeline", "encaps", "t.svg").out
    report = json.loads(printed)
    assert list(report["busy"]) == ["keygen", "encaps", "decaps"]
    for shares in report["busy"].values():
        assert shares.pop("convolver") == 0
        assert all(0.1 < share < 1 for share in shares.values())
        assert shares["butterflies"] < shares["lanes0"] + shares["lanes1"]
    assert all(200 < size < 10_000 for size in report["bytes"].values())
    assert ">intt<" in (tmp_path / "t.svg").read_text()
    assert re.search(r"(?m)^keccak( +\d+){3}", trellium("usage", "ml-dsa-44").out)


def test_a_seed_repeats_a_benchmark(trellium):
    command = "bench", "--scheme", "ML-KEM-512", "--runs", 2, "--seed", 3, "--json"
    assert trellium(*command).out == trellium(*command).out


@pytest.mark.parametrize("retries", [(0, 1), (0, 0, 9, 20)], ids=["lucky", "unlucky"])
def test_luck_does_not_count_in_signing(retries):
    signings = [Result(Status.OK, 1000 + 300 * count, 0, count, ()) for count in retries]
    assert expected_signing_cycles(signings, expected_attempts=4.25) == 1000 + 300 * 3.25


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        ("SHA3-224", 144),
        ("SHA3-256", 136),
        ("SHA3-384", 104),
        ("SHA3-512", 72),
        ("SHAKE128", 168),
        ("cSHAKE256", 136),
    ],
)
def test_hashing_is_near_its_limit(trellium, name, rate):
    (row,) = json.loads(trellium("bench", "--scheme", name, "--runs", 1, "--json").out)
    limit = max(1 / BUS_BYTES, 24 / rate)
    assert row["limit_cycles_per_byte"] == round(limit, 4)
    assert limit < row["call_cycles"] / row["message_bytes"] <= 1.25 * limit


def test_bench_shows_the_peers(trellium):
    printed = trellium("bench", "--scheme", "ML-KEM-512", "--scheme", "shake256", "--runs", 1).out
    assert re.search(r"(?m)^SHAKE256 +[\d,]+ +0\.\d+ +0\.250 +1\.\d+", printed)
    assert re.search(r"(?m)^keygen( +[\d,]+){3} +1,280 ", printed)
    assert re.search(r"ratio to hope-mlkem [\d.]+, sapphire [\d.]+, cortex-m4 [\d.]+", printed)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "COMMAND"),
        (("dance",), "'dance'"),
        (("demo", "--profile", "huge"), "'huge'"),
        (("bench", "--scheme", "RSA"), "unknown scheme 'RSA'"),
        (("usage", "SHA3-256"), "unknown scheme"),
        (("usage", "ML-KEM-512", "--timeline", "sign", "t.svg"), "unknown operation 'sign'"),
        (("bench", "--runs", "0"), "must be from 1 to 10,000"),
        (("bench", "--runs", "many"), "'many'"),
    ],
)
def test_bad_usage(refused, arguments, cause):
    refused(*arguments, cause=cause)


def test_area_prints_what_synthesis_reports(trellium, monkeypatch):
    report = {
        "xc7": {"lut": 1001, "ff": 2, "dsp": 3, "bram36": 4.5},
        "ecp5": {"lut4": 5, "ff": 6, "dsp": 7, "ebr": 8, "fmax_mhz": 9.04, "routed": False},
        "gate_equivalents": 10,
    }
    monkeypatch.setattr("trellium_soc.area.measure_area", lambda profile: report)
    assert json.loads(trellium("area", "--json").out) == report
    printed = " ".join(trellium("area").out.split())
    assert (
        "Artix-7 1,001 2 3 4.5 RAMB36 ECP5 5 6 7 8 EBR ECP5 clock: 9.0 MHz, estimated after placement"
        in printed
    )

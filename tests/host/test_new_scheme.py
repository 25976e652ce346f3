"""The guide to adding a scheme, step by step."""

import hashlib
import re
import shlex
from pathlib import Path

import pytest

import trellium_programs
from trellium.isa.profile import FLEX
from trellium.spec import codec
from trellium.spec.ntt import Ring, root_of_unity
from trellium_soc.simulator import Simulator

GUIDE = (Path(__file__).parents[2] / "docs" / "new-scheme.md").read_text(encoding="utf-8")
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.DOTALL))
KAT, BENCH = (shlex.split(line)[1:] for line in BLOCKS["sh"].splitlines())
Q, N = 18433, 512


@pytest.fixture(autouse=True)
def toy(tmp_path):
    (tmp_path / "toy.py").write_text(BLOCKS["python"])


def test_no_shipped_scheme_has_its_modulus():
    assert f"{Q}, {N}" in BLOCKS["python"]
    sources = Path(trellium_programs.__file__).parent.rglob("*.py")
    assert not any(str(Q) in path.read_text() for path in sources)


def test_its_known_answers_have_short_secrets_and_errors(trellium):
    printed, ring = trellium(*KAT).out, Ring(Q, N, root_of_unity(Q, 2 * N))
    keys = re.findall(r"pk = (\w+)\nsk = (\w+)", printed)
    assert printed.startswith("# Toy-512\n")
    assert len(set(keys)) == 2
    for pk, sk in (map(bytes.fromhex, pair) for pair in keys):
        fields = (x % (1 << 15) for x in codec.fields(hashlib.shake_128(pk[-32:]).digest(4000), 16))
        a = [x for x in fields if x < Q][:N]
        b, s = (list(codec.fields(data, 15)) for data in (pk[:-32], sk))
        e = [(x - y) % Q for x, y in zip(b, ring.multiply_ntts(a, s), strict=True)]
        for short in (s, e):
            assert {x % Q for x in range(-2, 3)} <= set(ring.intt(short)) <= {x % Q for x in range(-4, 5)}


def test_bench_and_the_timeline(trellium):
    assert re.search(r"decaps +[\d,]+ ", trellium(*BENCH).out)
    Path("toy.py").write_text(BLOCKS["python"] + re.search(r"`(def program.*?)`", GUIDE)[1])
    inputs = ["--hex", f"pk={'00' * 992}", "--hex", f"coins={'00' * 32}"]
    trellium("run", "toy.py", *inputs, "--timeline", "toy.svg")
    assert "ntt" in Path("toy.svg").read_text()


def test_from_c_beside_a_shipped_set(tmp_path):
    (tmp_path / "app").mkdir()
    main = """
        #include <trellium/research/kyber_r2_768.h>
        #include "uart.h"
        static uint8_t ek[TRELLIUM_RESEARCH_KYBER_R2_768_PK_BYTES],
        dk[TRELLIUM_RESEARCH_KYBER_R2_768_SK_BYTES]; int randombytes(uint8_t *output, size_t length) {
        __builtin_memset(output, 7, length); return 0; } int main(void) { const trellium_kem *kyber =
        &trellium_research_kyber_r2_768; if (make_keys() && trellium_kem_keygen(kyber, ek, sizeof ek, dk,
        sizeof dk) == TRELLIUM_OK) { uart_write(pk[sizeof pk - 1]), uart_write(ek[sizeof ek - 1]); }
        uart_write('\\n'); return 0; }
    """
    (tmp_path / "app" / "main.c").write_text(BLOCKS["c"] + main)
    with Simulator(
        FLEX, tmp_path / "app", extra_sets=[str(tmp_path / "toy.py"), "kyber-r2-768"]
    ) as simulator:
        last_of_rho = hashlib.sha3_512(bytes([7] * 32)).digest()[31]
        assert simulator.receive(b"\n", cycles=1_000_000) == bytes([last_of_rho] * 2) + b"\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("p.declassify(rho)", "rho", "toy.py, line 21: "),
        ("18433", "18439", "root of unity"),
        ("SOURCES = (keygen, encaps, decaps)", "", "defines PARAMETERS and SOURCES"),
        ("(keygen, encaps, decaps)", "(keygen, decaps)", "SOURCES must be keygen, encaps, decaps"),
        ('"coins"', '"m"', "encaps must declare these buffers, in turn: pk coins ct ss"),
        (
            'p.input("sk", PACKED).read()',
            'p.input("sk", 999).read(PACKED)',
            "sk has 960 bytes, but in decaps 999",
        ),
    ],
)
def test_a_mistake_is_named(refused, old, new, cause):
    Path("toy.py").write_text(BLOCKS["python"].replace(old, new))
    refused(*KAT, cause=cause)


def test_a_scheme_that_does_not_work_fails(trellium):
    Path("toy.py").write_text(BLOCKS["python"].replace("- mask[:256]", "+ mask[:256]"))
    for command in (KAT, BENCH):
        assert "different keys" in trellium(*command, status=1).err

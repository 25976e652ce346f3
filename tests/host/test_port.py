"""`--port`, over a pseudo-terminal to a board's SoC with its real UART."""

import gzip
import hashlib
import json
from pathlib import Path
from random import Random
from threading import Thread

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_512

from firmware.memory import traces_of
from host.line import Line, plugged_in, pseudo_terminal
from trellium.isa.profile import FLEX, TINY
from trellium_host import link
from trellium_host.key_files import KeyFile, read_key_file
from trellium_host.serial_port import SerialPort
from trellium_soc.boards import ULX3S
from trellium_soc.simulator import Simulator

SEED, TEXT = Random(0).randbytes(64), Random(1).randbytes(1500)
HASH = ("hash", "SHA3-256", "text")
DIGEST = hashlib.sha3_256(TEXT).hexdigest() + "\n"


@pytest.fixture
def profile():
    return TINY


@pytest.fixture(autouse=True)
def setting(tmp_path, monkeypatch):
    (tmp_path / "text").write_bytes(TEXT)
    # A simulated board on a busy machine is far slower than a real one.
    monkeypatch.setattr(link, "PATIENCE_CYCLES", 20 * link.PATIENCE_CYCLES)


@pytest.fixture
def on_board(trellium, simulator):
    """Runs a command on the board, over a good line or the one given."""

    def run(*arguments, line=None, status=0):
        with plugged_in(line or Line(simulator)) as port:
            return trellium(*arguments, "--port", port, status=status)

    return run


def test_a_key_exchange(on_board, simulator):
    on_board("keygen", "ML-KEM-512", "-o", "key", "--public", "public", "--form", "seed")
    on_board("encaps", "public", "--ciphertext", "c", "--secret", "sent")
    on_board("decaps", "key", "--ciphertext", "c", "--secret", "received")
    seed = read_key_file(Path("key")).seed
    secret = ML_KEM_512.decaps(ML_KEM_512.key_derive(seed)[1], Path("c").read_bytes())
    assert Path("sent").read_bytes() == Path("received").read_bytes() == secret
    assert not traces_of(secret, simulator, width=6) + traces_of(seed, simulator, width=6)


def test_a_signature(on_board, simulator):
    pk, sk = ML_DSA_44.key_derive(SEED[:32])
    Path("key").write_bytes(KeyFile("ML-DSA-44", seed=SEED[:32]).encode(der=False))
    Path("public").write_bytes(KeyFile("ML-DSA-44", pk).encode(der=False))
    on_board("sign", "key", "text", "-o", "signature")
    assert ML_DSA_44.verify(pk, TEXT, Path("signature").read_bytes())
    assert not traces_of(SEED[:32] + sk[32:64] + sk[128:160], simulator, width=6)
    assert on_board("verify", "public", "text", "signature").out == "The signature is valid.\n"


def test_acvp(on_board, vectors):
    folder = vectors / "acvp" / "SHAKE-128-FIPS202"
    for name in ("prompt", "expectedResults"):
        body = json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))
        del body["testGroups"][0]["tests"][2:]
        Path(name).write_text(json.dumps(body))
    printed = on_board("acvp", "prompt", "-o", "response", "--expected", "expectedResults").out
    assert printed == "Cases answered: 2, all as expected\n"


def test_run(on_board):
    Path("digest.py").write_text("def program(p): p.output('digest', 32).write(p.sha3_256(p.input('data')))")
    printed = on_board("run", "digest.py", "--input", "data=text").out
    assert printed == f"digest: {DIGEST}"
    assert "do not go with --port" in on_board("run", "digest.py", "--model", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["kat ML-KEM-512 --count 1", "bench --scheme ML-KEM-512 --runs 1 --seed 1"]
)
def test_a_board_prints_what_its_simulation_does(on_board, trellium, command):
    assert on_board(*command.split()).out == trellium(*command.split(), "--profile", "tiny").out


@pytest.mark.slow
def test_demo(on_board):
    printed = on_board("demo").out
    assert printed.startswith("The tiny core, on the board at /dev/")
    assert printed.endswith("The signature is valid.\n")


@pytest.mark.slow
def test_the_ulx3s_s_soc(on_board):
    with Simulator(FLEX, board=ULX3S) as simulator:
        assert on_board(*HASH, line=Line(simulator)).out == DIGEST


@pytest.mark.parametrize("fault", ["loss", "noise"])
def test_a_bad_line_gives_the_right_result(on_board, simulator, fault):
    line = Line(simulator, seed=1, **{fault: 0.002})
    assert on_board(*HASH, line=line).out == DIGEST
    assert line.faults


# HELLO is the host's first 25 bytes, WRITE the next 197, and RUN the next 17.
@pytest.mark.parametrize(
    ("at", "delay"), [(100, 0), (239, 50_000)], ids=["in a frame", "while the core runs"]
)
def test_a_reset_in_mid_request_is_an_error_and_the_next_command_works(on_board, simulator, at, delay):
    line = Line(simulator, reset_at=at, reset_delay=delay)
    printed = on_board("keygen", "ML-KEM-512", "-o", "key", "--seed", SEED.hex(), line=line, status=1)
    assert printed.err.endswith("trellium: the device was reset in the middle of the command\n")
    assert not Path("key").exists()
    assert not traces_of(SEED, simulator)
    assert on_board(*HASH).out == DIGEST


def test_a_failed_source_makes_no_key(on_board, simulator):
    simulator.set_noise(b"\1")
    assert "the random source failed" in on_board("keygen", "ML-KEM-512", "-o", "key", status=1).err
    assert not Path("key").exists()


def test_another_profile_is_refused(on_board):
    assert "has the tiny profile, not the flex" in on_board(*HASH, "--profile", "flex", status=1).err


def test_a_silent_port(trellium, monkeypatch):
    monkeypatch.setattr(link, "PATIENCE_CYCLES", link.LATENCY_CYCLES)
    with pseudo_terminal() as (_, port):
        assert trellium(*HASH, "--port", port, status=1).err == "trellium: the device did not answer\n"


def test_a_port_that_is_unplugged(trellium):
    with pseudo_terminal() as (end, port):
        unplugging = Thread(target=lambda: (end.read(1), end.close()))
        unplugging.start()
        assert trellium(*HASH, "--port", port, status=1).err.startswith(f"trellium: lost {port}")
        unplugging.join()


def test_bad_ports(refused):
    refused(*HASH, "--port", "absent", cause="No such file")
    refused(*HASH, "--port", "text", cause="cannot use text as a serial port")
    with pseudo_terminal() as (_, port):
        first = SerialPort(port)
        refused(*HASH, "--port", port, cause="another program has it")
        first.close()

"""The `run` command, on the manual's example."""

import hashlib
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from trellium.isa.profile import FLEX

MANUAL = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
SOURCE = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
COMMAND, PRINTED = re.search(r"```console\n\$ \./run (.*?)\n(.*?)```", MANUAL, re.DOTALL).groups()
EXAMPLE = shlex.split(COMMAND)


@pytest.fixture(autouse=True)
def example(tmp_path):
    (tmp_path / "digest.py").write_text(SOURCE)


@pytest.mark.parametrize("options", [[], ["--model"]], ids=["rtl", "model"])
@pytest.mark.every_profile(quick=True)
def test_the_manual_s_example(trellium, profile, options):
    assert trellium(*EXAMPLE, *options, "--profile", profile.name).out == PRINTED


def test_a_source_with_a_bom_and_crlf(trellium):
    Path("digest.py").write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert trellium(*EXAMPLE, "--model").out == PRINTED


def test_buffers_as_files(trellium):
    Path("in=put").write_bytes(b"\r\n\0")
    assert trellium("run", "digest.py", "--input", "message=in=put", "--output", "digest=out").out == ""
    assert Path("out").read_bytes() == hashlib.sha3_256(b"\r\n\0").digest()
    assert Path("out").stat().st_mode & 0o777 == 0o600


STREAMING = "def program(p): p.shake128(p.input('data')).write_to(p.output('digest'))"


@pytest.mark.parametrize("options", [[], ["--model"]], ids=["rtl", "model"])
@pytest.mark.parametrize("size", [0, 5000])
def test_streamed_buffers(trellium, options, size):
    Path("digest.py").write_text(STREAMING)
    Path("data").write_bytes(b"x" * size)
    printed = trellium("run", "digest.py", "--input", "data=data", "--length", "digest=300", *options).out
    assert printed == f"digest: {hashlib.shake_128(b'x' * size).hexdigest(300)}\n"


def test_only_a_streamed_output_takes_a_length_and_it_needs_one(refused):
    refused(*EXAMPLE, "--length", "digest=32", cause="takes no --length")
    Path("digest.py").write_text(STREAMING)
    refused("run", "digest.py", "--hex", "data=", cause="give its length with --length")
    refused("run", "digest.py", "--hex", "data=", "--length", "digest=-1", cause="from 0 to 8,388,608")


def test_listing(trellium):
    printed = trellium("run", "digest.py", "--listing").out
    assert "# buffer 2: digest, 32 bytes, output" in printed
    assert re.search(r"load.*absorb.*squeeze.*store.*halt", printed, re.DOTALL)


def test_the_timeline_names_units_and_instructions_and_keeps_text_as_text(trellium):
    name = r"<b>$\x$ & co.py"
    Path(name).write_text(SOURCE)
    trellium("run", name, "--hex", "message=000000", "--timeline", "time.svg")
    texts = [element.text for element in ElementTree.parse("time.svg").findall(".//{*}text")]
    assert any(text.startswith(f"{name}: ") for text in texts)
    assert {"load", "absorb", "squeeze", "store", *FLEX.activities} <= {text.split(":")[0] for text in texts}
    assert "keccak: 0" not in texts


@pytest.mark.slow
def test_vcd(trellium):
    assert trellium(*EXAMPLE, "--vcd", "wave.vcd").out == PRINTED
    wave = Path("wave.vcd").read_text()
    code = re.search(r"\$var wire +1 (\S+) dma__cyc ", wave)[1]
    assert f"\n1{code}\n" in wave


def test_a_program_that_runs_too_long_is_aborted_and_writes_no_output(trellium):
    Path("digest.py").write_text("def program(p): p.output('long', 8000).write(p.shake128(b'x').read(8000))")
    printed = trellium("run", "digest.py", "--max-cycles", 1000, "--output", "long=out", status=1)
    assert "ABORTED" in printed.err
    assert [path.name for path in Path().iterdir()] == ["digest.py"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "'message' (3 bytes) is missing"),
        ("--hex message=00", "has 1 bytes; it needs 3"),
        ("--hex message=xyz", "not hexadecimal"),
        ("--hex message", "a buffer's name"),
        ("--hex massage=00", "no input 'massage'; its inputs are: message"),
        ("--hex message=000000 --hex message=000000", "given twice"),
        ("--input message=digest.py", "more than 3 bytes"),
        ("--input message=absent", "absent: No such file"),
        ("--hex message=000000 --output message=out", "no output 'message'"),
        ("--hex message=000000 --output digest=digest.py", "would overwrite"),
        ("--hex message=000000 --output digest=.", "it is a folder"),
        ("--hex message=000000 --model --vcd wave.vcd", "need the RTL"),
    ],
)
def test_bad_options(refused, options, cause):
    refused("run", "digest.py", *options.split(), cause=cause)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "defines no function"),
        ("def program(p)", "SyntaxError"),
        ("def program(p):\n    p.dance()", "digest.py, line 2: AttributeError"),
        ("def program(p):\n    p.input('a', 1).read(2)", "digest.py, line 2: a has 1 bytes"),
        ("def program(p):\n    p.output('a', 1)", "never written"),
    ],
)
def test_bad_programs(refused, source, cause):
    Path("digest.py").write_text(source)
    refused("run", "digest.py", cause=cause)


NOTATION = (Path(__file__).parents[2] / "docs" / "notation.md").read_text(encoding="utf-8")


def test_the_manual_s_example_of_the_notation(trellium, refused):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", NOTATION, re.DOTALL))
    command = shlex.split(blocks["sh"])[1:]
    Path("count.txt").write_bytes(blocks["text"].replace("\n", "\r\n").encode("utf-8-sig"))
    printed = trellium(*command).out
    assert printed == trellium(*command, "--model").out
    assert {"reg: 3", "flag: 1"} < set(printed.splitlines())
    Path("count.txt").write_text(blocks["text"].replace("goto again", "goto agian"))
    refused(*command, cause="count.txt, line 5: there is no label agian")


def bit_flips(trellium, rounds):
    """Each unit's, for a program that loads a polynomial, transforms it, and stores it."""
    Path("work.py").write_text(
        "from trellium.spec.ntt import ML_DSA_RING\n"
        "def program(p):\n"
        "    p.use_ring(ML_DSA_RING)\n"
        "    seed = p.input('seed', 32).read()\n"
        "    f = p.decode(seed, 1) * 3\n"
        f"    with p.repeat({rounds}): p.assign(f, p.ntt(f))\n"
        "    p.output('f', 32).write(p.encode(f, 1))\n"
    )
    table = trellium("run", "work.py", "--hex", f"seed={bytes(range(32)).hex()}").err
    return {
        unit: int(count.replace(",", "")) for unit, count in re.findall(r"(\w+) +([\d,]+) +[\d.]+%", table)
    }


def test_only_the_units_at_work_toggle(trellium):
    few, many = (bit_flips(trellium, rounds) for rounds in (2, 20))
    assert many["lanes"] > 8 * few["lanes"] > 0
    assert few["packer"] > 0
    for unit in ("absorber", "aligner", "sponge"):
        assert few[unit] == many[unit] < 10
    # 18 more transforms take over 8,000 cycles.
    for unit in ("packer", "unpacker", "scratch", "transfer"):
        assert many[unit] - few[unit] < 3000

"""Sapphire's notation, on the model and the RTL, against formulas."""

import hashlib
import re
from pathlib import Path

import numpy
import pytest

from hdl.bench import bench_for
from trellium.isa import model
from trellium.isa.builder import Program
from trellium.isa.notation.syntax import NotationError
from trellium.isa.notation.translator import translate
from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium.isa.table import ProgramError
from trellium.spec.codec import byte_encode
from trellium.spec.ntt import root_of_unity

PAPER = Path(__file__).parents[3] / "shared" / "papers" / "sapphire-banerjee-2019.txt"
SEEDS = {"r0": bytes(range(32)), "r1": bytes(range(32, 64))}
TWO_SAMPLES = "rej_sample (SHAKE-128, r0, 0, 0, 0); rej_sample (SHAKE-128, r0, 0, 1, 1)"


def run(*parts):
    """Every polynomial, register and seed that it prints, by name."""
    state = translate(p := Program(FLEX), "\n".join(parts).replace(";", "\n"))
    image = p.build()
    inputs = {spec.name: SEEDS[spec.name] for spec in image.buffers if not spec.output}
    expected, result = model.run(image, inputs), bench_for(FLEX).run(image, inputs)
    assert expected.status == result.status == Status.OK, expected.reason
    assert expected.outputs == result.outputs
    lines = (line.split(": ") for name, data in result.outputs.items() for line in state.describe(name, data))
    return {
        int(name[5:]) if name.startswith("poly") else name: (
            [*map(int, text.split())] if name.startswith("poly") else text if name in SEEDS else int(text)
        )
        for name, text in lines
    }


def reversed_order(f):
    return [f[int(f"{i:0{len(f).bit_length() - 1}b}"[::-1], 2)] for i in range(len(f))]


def fourier(f, root, q):
    powers, places = numpy.array([pow(root, i, q) for i in range(len(f))]), numpy.arange(len(f))
    return (powers[numpy.outer(places, places) % len(f)] @ numpy.array(f) % q).tolist()


def product(a_hat, s, q):
    """By the schoolbook. The paper samples `a` as a transform."""
    n, psi = len(s), root_of_unity(q, 2 * len(s))
    twisted = fourier(reversed_order(a_hat), pow(psi, -2, q), q)
    whole = numpy.convolve([x * pow(n * pow(psi, i, q), -1, q) % q for i, x in enumerate(twisted)], s)
    return whole[:n] - numpy.append(whole[n:], 0)


def listing(start):
    if not PAPER.exists():
        pytest.skip("the paper is not in ../shared/papers")
    return re.search(rf"({re.escape(start)}.*?)```", PAPER.read_text(encoding="utf-8"), re.DOTALL)[1]


def sampled(text):
    """What each of a listing's samplers gives, in turn."""
    lines = [re.sub(r"poly = \d+", "poly = 0", line) for line in text.splitlines() if "_sample (" in line]
    return [run(text.splitlines()[0], line)[0] for line in lines]


def test_the_paper_s_ring_lwe_listing():
    """Its last line adds a s to polynomial 1, which holds the twisted s. The error is in polynomial 2."""
    text, q = listing("config (n = 1024"), 12289
    a, s, e = sampled(text)
    a_s, psi = product(a, s, q), root_of_unity(q, 2048)
    printed = run(text)
    assert printed[5] == (a_s % q).tolist()
    assert printed[1] == ((a_s + [x * pow(psi, i, q) for i, x in enumerate(s)]) % q).tolist()
    assert run(text.replace("ADD, poly_dst = 1", "ADD, poly_dst = 2"))[2] == ((a_s + e) % q).tolist()


def test_the_paper_s_module_lwe_listing():
    text, q = listing("config (n = 256"), 7681
    s0, s1, e0, e1, a00, a01, a10, a11 = sampled(text)
    printed = run(text)
    assert printed[24] == ((product(a00, s0, q) + product(a01, s1, q) + e0) % q).tolist()
    assert printed[25] == ((product(a10, s0, q) + product(a11, s1, q) + e1) % q).tolist()


@pytest.mark.parametrize(("n", "q"), [(64, 257), (256, 8380417), (2048, 12289)])
def test_the_four_transforms(n, q):
    modes = ("DIF_NTT", "DIF_INTT", "DIT_NTT", "DIT_INTT")
    transforms = [f"transform ({mode}, {place}, 0)" for place, mode in enumerate(modes, 1)]
    got = run(f"config ({n}, {q}); rej_sample (SHAKE-128, r0, 0, 0, 0)", *transforms)
    for place, root in enumerate(pow(root_of_unity(q, 2 * n), power, q) for power in (2, -2)):
        assert got[1 + place] == reversed_order(fourier(got[0], root, q))
        assert got[3 + place] == fourier(reversed_order(got[0]), root, q)


CONSTANT_OPERATIONS = {
    "ADD": lambda x, k: x + k,
    "SUB": lambda x, k: x - k,
    "MUL": lambda x, k: x * k,
    "AND": lambda x, k: x & k,
    "OR": lambda x, k: x | k,
    "XOR": lambda x, k: x ^ k,
    "RSHIFT": lambda x, k: x >> k,
    "LSHIFT": lambda x, k: x << k,
}
MODULI = [251, 7681, 1 << 15, 16777213]


@pytest.mark.parametrize("setting", ["reg = {}", "tmp = {}; reg = tmp"], ids=["known", "computed"])
@pytest.mark.parametrize("q", MODULI)
def test_operations_with_the_register(q, setting):
    numbers = {name: 5 if "SHIFT" in name else 0xA5A5A5 for name in CONSTANT_OPERATIONS}
    lines = (
        f"{setting.format(number)}; poly_op (CONST_{name}, {place}, 0)"
        for place, (name, number) in enumerate(numbers.items(), 2)
    )
    got = run(f"config (64, {q})", TWO_SAMPLES, *lines)
    for place, (name, operation) in enumerate(CONSTANT_OPERATIONS.items(), 2):
        assert got[place] == [operation(x, numbers[name]) % q for x in got[0]], name


@pytest.mark.parametrize("q", MODULI)
def test_operations_on_polynomials(q):
    got = run(
        f"config (128, {q}); clock_config (GATE, UNGATE, GATE)",
        TWO_SAMPLES,
        *(f"poly_copy ({k}, 1); poly_op ({op}, {k}, 0)" for k, op in enumerate(("ADD", "SUB", "MUL"), 2)),
        "poly_op (BITREV, 5, 0); shift_poly (x^N+1, 6, 0); shift_poly (x^N-1, 7, 0); init (8)",
        "reg = (poly = 0)[77]; c1 = 3; (poly = 8)[c1] = reg",
        "reg = max_elems (poly = 0); tmp = reg; reg = sum_elems (poly = 0)",
    )
    f, g = got[0], got[1]
    for place, name in enumerate(("ADD", "SUB", "MUL"), 2):
        assert got[place] == [CONSTANT_OPERATIONS[name](x, y) % q for x, y in zip(f, g, strict=True)]
    assert [got[k] for k in (5, 6, 7)] == [reversed_order(f), [-f[-1] % q, *f[:-1]], [f[-1], *f[:-1]]]
    assert got[8] == [0, 0, 0, f[77]] + [0] * 124
    assert (got["tmp"], got["reg"]) == (max(min(x, q - x) for x in f), sum(f) % q)


@pytest.mark.parametrize("name", CONSTANT_OPERATIONS)
def test_operations_on_registers(name):
    got = run(f"config (64, 257); tmp = 0xfedcba; reg = 13; tmp = tmp ({name}) reg")
    assert got["tmp"] == CONSTANT_OPERATIONS[name](0xFEDCBA, 13) % (1 << 24)


@pytest.mark.parametrize(
    ("check", "flag"),
    [
        ("reg = 7; flag = compare (reg, 8)", -1),
        ("tmp = 8; flag = compare (tmp, 8)", 0),
        ("c0 = 10; c0 = c0 - 1; flag = compare (c0, 8)", 1),
        ("flag = eq_check (0, 1)", 0),
        ("poly_copy (2, 0); flag = eq_check (0, 2)", 1),
        ("reg = 250; (2)[63] = reg; flag = inf_norm_check (2, 7)", 1),
        ("reg = 250; (2)[63] = reg; flag = inf_norm_check (2, 6)", 0),
    ],
)
def test_checks(check, flag):
    assert run("config (64, 257)", TWO_SAMPLES, check)["flag"] == flag


def test_a_loop_samples_and_indexes_by_its_counter():
    loop = """
        again: bin_sample (SHAKE-256, r1, c0, c1, 4, 1); poly_op (ADD, 0, 1); reg = (1)[c0]; (2)[c0] = reg
        c0 = c0 + 1; flag = compare (c0, 3); if (flag == -1) goto again
        if (flag != 1) goto end; init (0); end:
    """
    got = run("config (64, 257)", loop)
    singly = run("config (64, 257)", *(f"bin_sample (SHAKE-256, r1, {k}, 0, 4, {k})" for k in range(3)))
    assert got[0] == [sum(column) % 257 for column in zip(*(singly[k] for k in range(3)), strict=True)]
    assert (got[2][:4], got["c0"]) == ([singly[k][k] for k in range(3)] + [0], 3)


def test_each_sampler():
    got = run(
        "config (256, 7681); cdt = 100, 200, 250",
        "cdt_sample (SHAKE-256, r1, 0, 0, 8, 3, 0); uni_sample (SHAKE-256, r1, 0, 1, 2, 3, 1)",
        "tri_sample_1 (SHAKE-256, r1, 0, 2, 60, 2); tri_sample_2 (SHAKE-256, r1, 0, 3, 10, 20, 3)",
        "tri_sample_3 (SHAKE-256, r1, 0, 4, 1/4, 4); bin_sample (SHAKE-128, r1, 1, 2, 1, 5)",
    )
    for place, most in enumerate((3, 2, 1, 1, 1)):
        assert set(got[place]) == {x % 7681 for x in range(-most, most + 1)}
    assert (got[2].count(0), got[3].count(1), got[3].count(7680)) == (196, 10, 20)
    assert 170 < got[4].count(0) < 214
    bits = int.from_bytes(hashlib.shake_128(SEEDS["r1"] + b"\1\0\2\0").digest(64), "little")
    assert got[5] == [((bits >> 2 * i & 1) - (bits >> 2 * i + 1 & 1)) % 7681 for i in range(256)]


def test_hashes():
    start = f"config (64, 7681); {TWO_SAMPLES}; sha3_init"
    got = run(start, "sha3_256_absorb (poly = 1); sha3_256_absorb (r0); r1 = sha3_256_digest")
    assert got["r1"] == hashlib.sha3_256(byte_encode(got[1], 13) + SEEDS["r0"]).hexdigest()
    got = run(start, "sha3_512_absorb (r1); r0 || r1 = sha3_512_digest")
    assert got["r0"] + got["r1"] == hashlib.sha3_512(SEEDS["r1"]).hexdigest()


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("init (0)", 1, "starts with `config`"),
        ("config (256, 3329); mult_psi (0)", 1, "root of unity"),
        ("config (64, 33554467)", 1, "24 bits"),
        ("config (4096, 257)", 1, "64 to 2048"),
        ("config (64, 257);; bin_smaple (0)", 3, "did you mean bin_sample"),
        ("config (64, 257); transform (DIF_NTT, 1)", 2, "needs poly_src"),
        ("config (64, 257); poly_op (DIV, 1, 0)", 2, "'div' is none of"),
        ("config (64, 257); reg = (0)[64]", 2, "no coefficient 64"),
        ("config (64, 257); if (flag == 0) goto nowhere", 2, "no label nowhere"),
        ("config (64, 257); bin_sample (SHAKE-256, r0, 0, 0, 33, 0)", 2, "at most 32"),
        ("config (64, 257); r0 = sha3_256_digest", 2, "follows `sha3_init`"),
    ],
)
def test_a_mistake_has_its_line_and_cause(text, line, cause):
    with pytest.raises(NotationError, match=cause) as caught:
        run(text)
    assert caught.value.line == line


def test_too_many_polynomials_are_refused():
    with pytest.raises(ProgramError, match="polynomials"):
        run("config (2048, 12289); start:", *(f"init ({k})" for k in range(17)))

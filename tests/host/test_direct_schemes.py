"""The schemes that multiply with no transform, against their papers' formulas."""

import hashlib
from dataclasses import replace
from itertools import pairwise
from math import comb
from pathlib import Path
from random import Random

import numpy
import pytest

from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium.spec import sample
from trellium.spec.codec import byte_encode, fields
from trellium.spec.convolution import convolve, from_terms
from trellium_host.benchmark import measure
from trellium_host.families import find_scheme
from trellium_host.peers import CHOI, ZHANG
from trellium_programs.research import rlwe


def exchange(device, name):
    kem, random = find_scheme(name, FLEX), Random(1)
    pk, sk, *_ = device.outputs(kem.keygen(random.randbytes(kem.seed_bytes)))
    ct, ss = device.outputs(kem.encaps(pk, coins := random.randbytes(kem.m_bytes)))
    return kem, pk, sk, coins, ct, ss


def centred(f, q):
    return [(x + q // 2) % q - q // 2 for x in f]


def combine(f, g, sign=1):
    return [x + sign * y for x, y in zip(f, g, strict=True)]


def test_rlwe_is_zhang_s_algorithm(device):
    kem, pk, sk, coins, ct, ss = exchange(device, "rlwe-256")
    a = sample.uniform(
        byte_encode(list(fields(hashlib.shake_128(pk[-32:]).digest(800), 16)), 13), 13, 7681, 256
    )
    r2 = [31 - x for x in fields(sk, 6)]
    r1 = centred(combine(fields(pk[:-32], 13), convolve(r2, a)), 7681)
    assert [numpy.std(r1), numpy.std(r2)] == pytest.approx([4.51] * 2, rel=0.15)
    c = combine(convolve(r2, list(fields(ct[:416], 13))), fields(ct[416:], 13))
    noise = centred(combine(c, [3840 * bit for bit in fields(ss, 1)], -1), 7681)
    assert numpy.std(noise) == pytest.approx(461, rel=0.2)
    assert device.outputs(kem.decaps(sk, ct)) == (ss,) == (coins[:32],)


def test_the_manual_has_rlwe_s_failure_rate():
    """The noise of a bit is two sums of 256 products of samples, and one more sample."""
    table, q = [-1, *rlwe.cumulative_table(), (1 << rlwe.PRECISION) - 1], rlwe.RING.q
    steps = [(y - x) / (1 << rlwe.PRECISION) for x, y in pairwise(table)]
    weights = {sign * x: step / (2 if x else 1) for x, step in enumerate(steps) for sign in (1, -1)}
    single, product = numpy.zeros((2, q))
    for x, weight in weights.items():
        single[x] = weight
        for y, other in weights.items():
            product[x * y] += weight * other
    noise = numpy.fft.ifft(numpy.fft.fft(product) ** 512 * numpy.fft.fft(single)).real
    bit = noise[q // 4 + 1 : q - q // 4].sum()
    assert comb(256, rlwe.Parameters.wrong_bits + 1) * bit**5 < 1e-11
    manual = " ".join((Path(__file__).parents[2] / "docs" / "schemes.md").read_text().split())
    assert f"{1e5 * bit:.1f} in 100,000" in manual
    assert f"{100 * (1 - (1 - bit) ** 256):.1f}% of messages" in manual


def test_rlizard_is_choi_s_table(device):
    kem, pk, sk, coins, ct, ss = exchange(device, "rlizard-pke")
    a, b = (list(fields(data, 10)) for data in (hashlib.shake_128(pk[-32:]).digest(1280), pk[:-32]))
    s, r = from_terms(fields(sk, 16), 1024), [0] * 1024
    assert sum(map(abs, s)) == 128
    assert {-2, 2} <= set(centred(combine(b, convolve(s, a), -1), 1024)) <= set(range(-3, 4))
    sample.place(hashlib.shake_256(coins[128:] + b"\0").digest(999), r, 128, None, None)
    c = convolve(r, a) + combine(convolve(r, b), [512 * bit for bit in fields(ss, 1)])
    assert ct == bytes((x + 2) // 4 % 256 for x in c)
    assert device.outputs(kem.decaps(sk, ct)) == (ss,) == (coins[:128],)


def changed(data, place, *values):
    return data[:place] + bytes(values) + data[place + len(values) :]


def assert_refused(device, call, status=Status.CHECK_FAILED):
    result = device.call(call)
    assert (result.status, set(b"".join(result.outputs))) == (status, {0})


def test_what_is_out_of_range_is_refused(device):
    kem, pk, sk, coins, ct, _ = exchange(device, "rlwe-256")
    assert_refused(device, kem.decaps(changed(sk, 0, 63), ct))
    assert_refused(device, kem.encaps(changed(pk, 0, 255, 255), coins))
    for place in (0, 416):
        assert_refused(device, kem.decaps(sk, changed(ct, place, 255, 255)))
    kem, pk, sk, _, ct, _ = exchange(device, "rlizard-pke")
    assert_refused(device, kem.decaps(changed(sk, 254, 0, 8), ct))
    assert_refused(device, replace(kem.decaps(sk, ct), entropy=b"\0"), Status.NO_ENTROPY)
    kem, pk, sk, coins, ct, _ = exchange(device, "rlizard-category1")
    for bad in (changed(sk, 0, 4, 0), changed(sk, 254, 128, 0), changed(sk, 384, 129)):
        assert_refused(device, kem.decaps(bad + pk, ct))
    assert_refused(device, kem.encaps(changed(pk, 4095, 1), coins))
    assert_refused(device, kem.decaps(sk, ct), Status.BAD_LENGTH)


def test_the_kem_rejects_a_changed_ciphertext_in_the_same_time(device):
    kem, pk, sk, _, ct, ss = exchange(device, "rlizard-category1")
    others = [changed(ct, place, ct[place] ^ flip) for place, flip in ((0, 128), (2047, 1), (2079, 1))]
    good, *results = device.call_all([kem.decaps(sk + pk, c) for c in (ct, *others)], warm_up=True)
    assert good.outputs == (ss, bytes(kem.lengths["work"]))
    for result, other in zip(results, others, strict=True):
        digest = hashlib.sha512(other + sk[256:384]).digest()
        assert result.outputs[0] == b"".join(digest[at : at + 8][::-1] for at in range(0, 32, 8))
        assert result.call_cycles == pytest.approx(good.call_cycles, rel=0.005)


@pytest.mark.parametrize(
    ("name", "peer"), [("rlwe-256", ZHANG), ("rlizard-pke", CHOI)], ids=["zhang", "choi"]
)
def test_half_the_paper_s_cycles(device, name, peer):
    assert 0 < peer.ratio(measure(device, find_scheme(name, FLEX), 1, Random(1))) <= 0.5


def test_the_core_of_its_own_is_written(trellium, refused):
    assert (
        "32,911 cycles"
        in trellium("convolver", "-n", 1024, "-q", 256, "--weight", 128, "--ways", 4, "-o", "out").out
    )
    text = Path("out/trellium_convolver.v").read_text()
    assert "module trellium_convolver(" in text and "input [79:0] key" in text and " * " not in text
    refused("convolver", "-n", 100, "-q", 256, "-o", "out", cause="n must be a power of two")
    refused(
        "convolver", "-n", 64, "-q", 256, "--ways", 1, "-o", "out", cause="ways must be a power of two from 2"
    )
    refused(
        "convolver", "-n", 64, "-q", 256, "--weight", 0, "-o", "out", cause="the weight must be from 2 to 64"
    )

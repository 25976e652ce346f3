"""The specification's parts of FIPS 204, against dilithium-py."""

import hashlib
from random import Random

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from dilithium_py.utilities.utils import decompose, reduce_mod_pm, use_hint

from trellium.spec import codec, modular, sample
from trellium.spec.ntt import ML_DSA_RING

Q = ML_DSA_RING.q


def edges(step):
    return [(start + offset) % Q for start in range(0, Q + step, step) for offset in (-2, -1, 0, 1, 2)]


@pytest.mark.parametrize("buckets", [16, 44])
@pytest.mark.parametrize("everything", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_high_bits_and_hints(buckets, everything):
    arc = (Q - 1) // buckets
    for r in range(Q) if everything else edges(arc // 2) + Random(0).sample(range(Q), 2000):
        high, low = decompose(r, arc, Q)
        assert modular.bucket(r, buckets, Q) == modular.hinted_bucket(0, r, buckets, Q) == high
        assert modular.hinted_bucket(1, r, buckets, Q) == use_hint(1, r, arc, Q)
        assert modular.magnitude((r - high * arc) % Q, Q) == abs(low)


def test_power2round():
    for r in edges(1 << 12):
        assert modular.rescale(r, 1, 1 << 13, ties_down=True) == (r - reduce_mod_pm(r, 1 << 13)) >> 13


@pytest.mark.parametrize("seed", [b"", b"a", b"b"])
def test_samplers(seed):
    ring = ML_DSA_44.R
    assert sample.in_ball(hashlib.shake_256(seed).digest(400), 60) == ring.sample_in_ball(seed, 60).coeffs
    for eta in (2, 4):
        fields = codec.fields(hashlib.shake_256(seed + bytes(2)).digest(600), 4)
        drawn = [x for field in fields if (x := sample.small_coefficient(field, eta)) is not None]
        assert drawn[:256] == ring.rejection_bounded_poly(seed, 0, eta).coeffs


def test_hint_codecs():
    rows = [[0, 7, 255], [], [3], [4, 5]]
    packed = codec.pack_hint(rows, 80)
    hints = ML_DSA_44._unpack_h(packed)
    assert [[j for j, bit in enumerate(hints[i, 0].coeffs) if bit] for i in range(4)] == rows
    assert codec.unpack_hint(packed, 80) == rows
    for place, value in ((1, 0), (79, 1), (81, 2), (83, 81)):
        assert codec.unpack_hint(packed[:place] + bytes([value]) + packed[place + 1 :], 80) is None

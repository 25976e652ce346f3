"""The specification against outside oracles."""

import hashlib
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kyber_py.polynomials.polynomials import PolynomialRing

from trellium.spec import codec, keccak, modular, sample
from trellium.spec.ntt import ML_DSA_RING, ML_KEM_RING, Ring

ORACLE = PolynomialRing()
quick = settings(derandomize=True, max_examples=25, deadline=None, database=None)


def random_polynomial(ring, seed):
    return Random(seed).choices(range(ring.q), k=ring.n)


@pytest.mark.parametrize("length", [0, 1, 71, 72, 135, 136, 137, 167, 168, 400])
def test_hashes(length):
    message = Random(length).randbytes(length)
    assert keccak.SHA3_256(message, 32) == hashlib.sha3_256(message).digest()
    assert keccak.SHA3_512(message, 64) == hashlib.sha3_512(message).digest()
    assert keccak.SHAKE128(message, 400) == hashlib.shake_128(message).digest(400)
    assert keccak.SHAKE256(message, 400) == hashlib.shake_256(message).digest(400)


def test_ml_kem_transforms():
    f, g = (random_polynomial(ML_KEM_RING, seed) for seed in range(2))
    f_hat, g_hat = (ORACLE(list(x)).to_ntt() for x in (f, g))
    assert ML_KEM_RING.ntt(f) == [x % 3329 for x in f_hat.coeffs]
    product = ML_KEM_RING.multiply_ntts(ML_KEM_RING.ntt(f), ML_KEM_RING.ntt(g))
    assert product == (f_hat * g_hat).coeffs
    assert ML_KEM_RING.intt(product) == (f_hat * g_hat).from_ntt().coeffs


@pytest.mark.parametrize("ring", [ML_KEM_RING, ML_DSA_RING, Ring(257, 64, 9), Ring(7681, 256, 62)], ids=str)
def test_transforms_multiply_negacyclically(ring):
    f, g = (random_polynomial(ring, seed) for seed in range(2))
    expected = [
        sum(f[i] * g[k - i] * (1 if i <= k else -1) for i in range(ring.n)) % ring.q for k in range(ring.n)
    ]
    assert ring.intt(ring.multiply_ntts(ring.ntt(f), ring.ntt(g))) == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((1, 64), "at least 2"), ((17, 48), "power of two"), ((3329, 256, 5), "root"), ((256, 64, 3), "odd")],
)
def test_impossible_rings(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Ring(*arguments)


@quick
@given(st.integers(0, 3328), st.integers(0, 3328), st.integers(1, 3328))
def test_the_butterflies_undo_each_other(u, v, zeta):
    forward = modular.dit_butterfly(u, v, zeta, 3329)
    assert modular.dif_butterfly(*forward, pow(2 * zeta, -1, 3329), 3329) == (u, v)


@pytest.mark.parametrize("d", [1, 4, 5, 10, 11])
def test_compression(d):
    for start in range(0, 3329, 256):
        xs = [x % 3329 for x in range(start, start + 256)]
        ys = [codec.compress(x, d, 3329) for x in xs]
        assert ys == ORACLE(list(xs)).compress(d).coeffs
        assert [codec.decompress(y, d, 3329) for y in ys] == ORACLE(list(ys)).decompress(d).coeffs
        assert codec.byte_encode(ys, d) == ORACLE(list(ys)).encode(d)
        assert list(codec.fields(codec.byte_encode(ys, d), d)) == ys


@quick
@given(st.binary(max_size=8))
def test_samplers(seed):
    stream = hashlib.shake_128(seed).digest(840)
    assert sample.uniform(stream, 12, 3329, 256) == ORACLE.ntt_sample(stream).coeffs
    for eta in (2, 3):
        assert sample.binomial(stream, eta, 3329, 256) == ORACLE.cbd(stream[: 64 * eta], eta).coeffs

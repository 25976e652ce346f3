"""FrodoKEM and the research schemes: known answers, hostile inputs and speed."""

import hashlib
import re
from random import Random

import pytest

from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium_host.benchmark import measure
from trellium_host.families import find_scheme
from trellium_host.kernels import measure_kernels
from trellium_host.ml_dsa import Message
from trellium_host.peers import SAPPHIRE
from trellium_programs import EXTRA_SCHEMES

# SHA-256, cut short, of the title and case 0 of the reference implementations' files.
FIRST_CASES = {
    "efrodokem-640-shake": "fba3a169738a4788f32ed3e0476594c4",
    "newhope-512-cpa": "3e8f629bf9e0b23acd9ff30d54d549ca",
    "newhope-1024-cca": "b33990df73046d260ad77841babc654a",
    "kyber-r1-512": "fa63ac3e5f04039a65bb6de475610d2b",
    "kyber-r2-768": "3830e084e98452c3e893f3061237daea",
    "dilithium-r2-2": "dfa290c7dae1c9f46f48ec7ba80c7342",
    "qtesla-i": "0579834385190b00d38d787b68563293",
    "rlizard-category1": "7551084027a5eb177ce6877fe95f7fa5",
}


def flipped(data, place):
    changed = bytearray(data)
    changed[place] ^= 4
    return bytes(changed)


@pytest.mark.parametrize("name", FIRST_CASES)
def test_the_first_known_answer(trellium, name):
    printed = trellium("kat", name, "--count", 1).out
    assert hashlib.sha256(printed.encode()).hexdigest()[:32] == FIRST_CASES[name]


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in EXTRA_SCHEMES if name not in ("rlwe-256", "rlizard-pke")])
def test_every_known_answer(trellium, vectors, name):
    wanted = (vectors / "kat" / f"{name}.rsp").read_text()
    assert trellium("kat", name, "--count", wanted.count("count = ")).out == wanted


def shake256(*parts):
    return hashlib.shake_256(b"".join(parts)).digest(32)


def sha3(*parts):
    return hashlib.sha3_256(b"".join(parts)).digest()


# The secret that each gives for a ciphertext which it rejects.
REJECTIONS = {
    "newhope-512-cca": lambda sk, ct: shake256(sk[-32:], shake256(ct)),
    "kyber-r1-512": lambda sk, ct: sha3(sk[-32:], sha3(ct)),
    "kyber-r2-512": lambda sk, ct: shake256(sk[-32:], sha3(ct)),
    "efrodokem-640-shake": lambda sk, ct: hashlib.shake_128(ct + sk[:16]).digest(16),
    "frodokem-976-shake": lambda sk, ct: hashlib.shake_256(ct + sk[:24]).digest(24),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * ("frodo" in name)) for name in REJECTIONS]
)
def test_a_changed_ciphertext_gives_the_rejection_secret_in_the_same_time(device, name):
    kem, random = find_scheme(name, FLEX), Random(1)
    pk, sk = device.outputs(kem.keygen(random.randbytes(kem.seed_bytes)))
    ct, ss = device.outputs(kem.encaps(pk, random.randbytes(kem.m_bytes)))
    good = device.call(kem.decaps(sk, ct))
    assert good.outputs == (ss,)
    for place in (0, -50, -1):
        result = device.call(kem.decaps(sk, bad := flipped(ct, place)))
        assert result.outputs == (REJECTIONS[name](sk, bad),)
        assert result.core_cycles == pytest.approx(good.core_cycles, abs=20)


@pytest.mark.parametrize("name", ["dilithium-r2-2", "qtesla-i"])
def test_a_change_to_anything_invalidates_a_signature(device, name):
    scheme, random = find_scheme(name, FLEX), Random(1)
    pk, sk = device.outputs(scheme.keygen(random.randbytes(scheme.seed_bytes)))
    for text in (b"", random.randbytes(5000)):
        (signature,) = device.outputs(scheme.sign(sk, Message(text), random.randbytes(scheme.rnd_bytes)))
        assert device.call(scheme.verify(pk, Message(text), signature)).status == Status.OK
    forgeries = [
        *((flipped(pk, place), text, signature) for place in (2, -2)),
        (pk, flipped(text, -1), signature),
        *((pk, text, flipped(signature, place)) for place in (0, 700, -50, -12, -2)),
        *((pk, text, bytes([fill]) * len(signature)) for fill in (0, 255)),
    ]
    for key, message, forged in forgeries:
        assert device.call(scheme.verify(key, Message(message), forged)).status == Status.BAD_SIGNATURE


def test_a_wrong_length_is_refused(device):
    kem = find_scheme("kyber-r1-512", FLEX)
    assert device.call(kem.encaps(bytes(kem.lengths["pk"] - 1), bytes(32))).status == Status.BAD_LENGTH


def test_they_need_flex(refused):
    refused("kat", "qtesla-i", "--profile", "tiny", cause="qtesla-i needs the flex profile")


def test_bench_takes_a_pattern(trellium):
    printed = trellium("bench", "--scheme", "newhope-1024-*", "--runs", 1).out
    assert re.findall(r"^newhope\S+", printed, re.MULTILINE) == ["newhope-1024-cpa", "newhope-1024-cca"]
    assert "fritzmann" in printed


@pytest.mark.parametrize("name", ["kyber-r2-768", "newhope-1024-cca", "dilithium-r2-2"])
def test_a_tenth_of_sapphire_s_cycles(device, name):
    assert 0 < SAPPHIRE.ratio(measure(device, find_scheme(name, FLEX), 2, Random(1))) <= 0.1


def test_a_transform_takes_a_third_of_sapphire_s_cycles():
    _, *transforms = kernels = measure_kernels(Random(1))
    assert all(each.cpu_cycles > 20 * each.core_cycles > 0 for each in kernels)
    for ours, theirs in zip(transforms, (1289, 2826, 6155), strict=True):
        assert ours.core_cycles <= theirs / 3

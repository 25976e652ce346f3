"""ML-DSA through the C library on the RTL, against dilithium-py."""

import hashlib
from dataclasses import replace
from importlib import import_module
from io import BytesIO
from random import Random

import pytest
from Crypto.Util.asn1 import DerObjectId

from firmware.memory import run_guarded, traces_of
from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium_host.ml_dsa import FORMS, PREHASHES, Message
from trellium_host.ml_kem import MlKem
from trellium_host.sha3 import Sha3, absorb, finish, squeeze
from trellium_soc.protocol import Span
from trellium_soc.stack import deepest_stack

pytestmark = pytest.mark.every_profile

SEED, RND, TEXT = map(Random(0).randbytes, (32, 32, 3000))
SHORT = Message(b"a message", b"a context")
smallest_set = pytest.mark.parametrize("dsa", ["ML-DSA-44"], indirect=True)


@pytest.fixture
def keys(dilithium):
    return dilithium.key_derive(SEED)


def signature_of(dilithium, sk, message, rnd=RND):
    prefix = bytes([0, len(message.context)]) + message.context if message.form == "pure" else b""
    return dilithium._sign_internal(sk, prefix + message.data, rnd, external_mu=message.form == "mu")


@pytest.mark.parametrize("runs", [2, pytest.param(50, marks=pytest.mark.slow)])
def test_seeded_runs_match_dilithium_py(device, dsa, dilithium, runs):
    random = Random(runs)
    # NIST's vectors are the long sweep of a folded core.
    for _ in range(min(runs, 5) if device.profile.folded else runs):
        seed, rnd = random.randbytes(32), random.randbytes(32)
        message = Message(random.randbytes(random.randrange(5000)), random.randbytes(random.randrange(256)))
        pk, sk = dilithium.key_derive(seed)
        signature = signature_of(dilithium, sk, message, rnd)
        calls = [
            dsa.keygen(seed),
            dsa.public_key(sk),
            dsa.sign(sk, message, rnd),
            dsa.sign(seed, message, rnd),
        ]
        calls.append(dsa.verify(pk, message, signature))
        assert [each.checked() for each in device.call_all(calls)] == [
            (pk, sk),
            (pk,),
            (signature,),
            (signature,),
            (),
        ]


@smallest_set
def test_hedged_and_deterministic_signing(device, dsa, dilithium, keys):
    sk = keys[1]
    assert device.outputs(replace(dsa.keygen(), entropy=SEED)) == keys
    assert device.outputs(replace(dsa.sign(sk, SHORT), entropy=RND)) == (signature_of(dilithium, sk, SHORT),)
    assert device.outputs(dsa.sign(sk, SHORT)) != device.outputs(dsa.sign(sk, SHORT))
    wanted = dilithium.sign(sk, SHORT.data, SHORT.context, deterministic=True)
    assert device.outputs(dsa.sign_deterministic(sk, SHORT)) == (wanted,)


@pytest.mark.parametrize("form", ["mu", "internal"])
def test_external_mu_and_the_internal_interface(device, dsa, dilithium, keys, form):
    (pk, sk), message = keys, Message(TEXT[:64], form=form)
    signature = signature_of(dilithium, sk, message)
    assert (
        device.outputs(dsa.sign(sk, message, RND))
        == device.outputs(dsa.sign(SEED, message, RND))
        == (signature,)
    )
    assert device.call(dsa.verify(pk, message, signature)).status == Status.OK
    assert (
        device.call(dsa.verify(pk, replace(message, data=TEXT[1:65]), signature)).status
        == Status.BAD_SIGNATURE
    )


@smallest_set
@pytest.mark.parametrize("name", PREHASHES)
def test_hash_ml_dsa(device, dsa, dilithium, keys, name):
    """pycryptodome supplies each hash's OID."""
    family, _, size = name.partition("-")
    module, _, truncated = {"SHA2": f"SHA{size}", "SHA3": f"SHA3_{size}", "SHAKE": f"SHAKE{size}"}[
        family
    ].partition("/")
    hashed = import_module(f"Crypto.Hash.{module}").new(
        data=TEXT, **({"truncate": truncated} if truncated else {})
    )
    digest = hashed.read(int(size) // 4) if family == "SHAKE" else hashed.digest()
    formatted = b"\x01\x03ctx" + DerObjectId(hashed.oid).encode() + digest

    (pk, sk), message = keys, Message.prehashed(BytesIO(TEXT), b"ctx", name)
    (signature,) = device.outputs(dsa.sign(sk, message))
    assert dilithium._verify_internal(pk, formatted, signature)
    assert device.call(dsa.verify(pk, message, signature)).status == Status.OK
    assert (
        device.call(dsa.verify(pk, replace(message, form="pure"), signature)).status == Status.BAD_SIGNATURE
    )
    assert (
        run_guarded(device, dsa.sign(sk, replace(message, data=digest + b"\0"), RND), None)
        == Status.BAD_LENGTH
    )


@smallest_set
@pytest.mark.parametrize("form", ["pure", "SHA2-256"])
def test_contexts_of_0_and_255_bytes_work_and_256_is_refused(device, dsa, keys, form):
    pk, sk = keys
    for length in (0, 255):
        message = Message(TEXT[:32], TEXT[:length], form)
        (signature,) = device.outputs(dsa.sign(sk, message))
        assert device.call(dsa.verify(pk, message, signature)).status == Status.OK
        other = replace(message, context=TEXT[1 : length + 1] or b"\0")
        assert device.call(dsa.verify(pk, other, signature)).status == Status.BAD_SIGNATURE
    message = replace(message, context=TEXT[:256])
    calls = [
        dsa.verify(pk, message, signature),
        *(dsa.begin_mu(key, message.context) for key in (pk, sk, SEED)),
    ]
    for key in (sk, SEED):
        calls += [dsa.sign(key, message), dsa.sign(key, message, RND), dsa.sign_deterministic(key, message)]
    calls += [dsa.sign(sk, Message(TEXT[:64], b"x", bare)) for bare in ("mu", "internal")]
    assert {run_guarded(device, call, None) for call in calls} == {Status.BAD_LENGTH}


def test_any_chunking_gives_the_same_mu_under_any_form_of_the_key(device, dsa, dilithium, keys):
    for key in (*keys, SEED):
        for context, sizes in [
            (b"", []),
            (TEXT[:255], [0, 1, 135, 136, 2049]),
            (b"", [70]),
            (b"x", [1] * 70),
        ]:
            stream = BytesIO(TEXT)
            results = device.call_all(
                [dsa.begin_mu(key, context), *(absorb(stream.read(n)) for n in sizes), finish(64)]
            )
            assert results[-1].checked() == (
                dilithium.prehash_external_mu(keys[0], TEXT[: sum(sizes)], context),
            )
    assert device.call(dsa.begin_mu(SEED[1:])).status == Status.BAD_LENGTH
    assert device.call(finish(64)).status == Status.BAD_ACCESS


@pytest.mark.parametrize(
    "message", [Message(TEXT, b"ctx"), Message(TEXT, form="internal")], ids=["pure", "internal"]
)
def test_a_message_beyond_one_run_is_split(splitting, dsa, dilithium, keys, message):
    pk, sk = keys
    signature = signature_of(dilithium, sk, message)
    assert splitting.outputs(replace(dsa.sign(sk, message), entropy=RND)) == (signature,)
    assert splitting.outputs(dsa.sign(SEED, message, RND)) == (signature,)
    assert splitting.call(dsa.verify(pk, message, signature)).status == Status.OK
    other = replace(message, data=TEXT[:-1])
    assert splitting.call(dsa.verify(pk, other, signature)).status == Status.BAD_SIGNATURE


@smallest_set
@pytest.mark.parametrize("first", range(4))
def test_every_buffer_works_at_every_offset(device, dsa, dilithium, keys, first):
    (pk, sk), offsets = keys, [(first + index) % 4 for index in range(5)]
    signature = signature_of(dilithium, sk, SHORT)
    assert run_guarded(device, dsa.keygen(SEED), keys, offsets) == Status.OK
    assert run_guarded(device, dsa.public_key(sk), [pk], offsets) == Status.OK
    assert run_guarded(device, dsa.sign(sk, SHORT, RND), [signature], offsets) == Status.OK
    assert run_guarded(device, dsa.verify(pk, SHORT, signature), (), offsets) == Status.OK


@smallest_set
@pytest.mark.parametrize("change", [-1, 1])
def test_a_wrong_length_in_any_buffer(device, dsa, keys, change):
    device.seed()
    (pk, sk), mu = keys, Message(TEXT[:64], form="mu")
    calls = [dsa.keygen(), dsa.keygen(SEED), dsa.public_key(sk), dsa.sign(sk, mu, RND), dsa.sign(SEED, mu)]
    for call in [*calls, dsa.verify(pk, mu, bytes(dsa.signature_bytes))]:
        for index, buffer in enumerate(call.buffers):
            wrong = (
                buffer + change if isinstance(buffer, int) else (buffer + b"\0")[: abs(len(buffer) + change)]
            )
            buffers = (*call.buffers[:index], wrong, *call.buffers[index + 1 :])
            assert run_guarded(device, replace(call, buffers=buffers), None) == Status.BAD_LENGTH
    call = dsa.sign(sk, mu)
    assert (
        run_guarded(device, replace(call, job=replace(call.job, form=len(FORMS))), None) == Status.BAD_LENGTH
    )


@smallest_set
def test_a_failed_random_source(device, dsa):
    for call in (dsa.keygen(), dsa.sign(SEED, SHORT)):
        assert run_guarded(device, call, None) == Status.NO_ENTROPY


@smallest_set
@pytest.mark.parametrize(("form", "size"), [("pure", 32), ("SHA2-256", 32), ("pure", 2000)])
def test_a_signature_may_not_overlap_its_message(splitting, dsa, form, size):
    splitting.arena.write(0, TEXT)
    buffers = (Span(0, 32), Span(32, size), Span(0, 0), Span(31 + size, dsa.signature_bytes))
    (report,) = splitting.execute(
        [replace(dsa.sign_deterministic(SEED, Message(b"", form=form)).job, buffers=buffers)]
    )
    assert (report.status, splitting.arena.read(Span(0, len(TEXT)))) == (Status.OVERLAP, TEXT)


def test_a_damaged_private_key(device, dsa, keys):
    device.seed()
    sk = keys[1]
    out_of_range = sk[:128] + b"\xff" + sk[129:]
    assert run_guarded(device, dsa.sign(out_of_range, SHORT), None) == Status.BAD_PRIVATE_KEY
    for index in (0, 64, 127, len(sk) - 1):
        damaged = sk[:index] + bytes([sk[index] ^ 1]) + sk[index + 1 :]
        assert run_guarded(device, dsa.public_key(damaged), None) == Status.BAD_PRIVATE_KEY


@smallest_set
def test_signing_time_does_not_depend_on_the_secret_vectors(device, dsa, dilithium, keys):
    """Keys that share rho, K and tr draw the same masks and challenges, which are all that time may show."""
    others = [keys[1][:128] + dilithium.key_derive(bytes([n]) * 32)[1][128:] for n in range(8)]
    draws = (bytes([n]) * 32 for n in range(50))
    rnd = next(rnd for rnd in draws if not device.call(dsa.sign(others[0], SHORT, rnd)).retries)
    # One at a time, so that the buffers have the same addresses and the CPU's cache the same misses.
    results = [device.call(dsa.sign(sk, SHORT, rnd)) for sk in others]
    first_time = [(result.core_cycles, result.call_cycles) for result in results if not result.retries]
    assert len(first_time) >= 2
    assert len(set(first_time)) == 1


@smallest_set
def test_no_secret_stays_in_ram(splitting_simulator, splitting, dsa, keys):
    sk, digest = keys[1], hashlib.sha512(TEXT).digest()
    calls = [replace(dsa.keygen(), entropy=SEED), dsa.begin_mu(SEED), finish(64)]
    messages = [SHORT, Message(TEXT), Message(digest, form="SHA2-512"), Message(TEXT, bytes(256))]
    calls += [replace(dsa.sign(key, message), entropy=RND) for key in (sk, SEED) for message in messages]
    for call in calls:
        splitting.call(call)
        assert not traces_of(SEED + RND + digest + sk[32:64] + sk[128:160], splitting_simulator)


@pytest.mark.parametrize("dsa", ["ML-DSA-87"], indirect=True)
def test_no_call_needs_more_than_2_kb_of_stack(splitting_simulator, splitting, dsa, keys):
    """The count includes the server's own frames."""
    (pk, sk), kem, cshake = keys, MlKem("ML-KEM-1024", FLEX), Sha3("cSHAKE128", FLEX)
    ek, dk = splitting.outputs(kem.keygen())
    calls = [
        kem.encaps(ek),
        kem.decaps(dk, bytes(kem.c_bytes)),
        kem.check_public_key(ek),
        kem.check_private_key(dk),
    ]
    calls += [dsa.keygen(), dsa.public_key(sk), dsa.begin_mu(SEED), dsa.begin_mu(pk), dsa.begin_mu(pk[1:])]
    for message in (SHORT, Message(TEXT), Message(TEXT[:32], form="SHA2-256")):
        calls += [dsa.sign(key, message) for key in (sk, SEED, SEED[1:])]
        calls.append(dsa.verify(pk, message, bytes(dsa.signature_bytes)))
    calls += [cshake.digest(TEXT, 3000), cshake.digest(TEXT, 3000, TEXT, TEXT), cshake.begin(TEXT, TEXT)]
    results = splitting.call_all([*calls, absorb(TEXT), squeeze(3000), finish(1)])
    assert {result.status for result in results} == {Status.OK, Status.BAD_LENGTH, Status.BAD_SIGNATURE}
    assert 600 < deepest_stack(splitting_simulator) <= 2048

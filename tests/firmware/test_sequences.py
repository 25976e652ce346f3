"""No operation depends on what ran before it, or on how that ended."""

import hashlib
from itertools import product
from random import Random

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_512

from trellium.isa.profile import FLEX
from trellium.isa.registers import Status
from trellium_host.calls import image_call
from trellium_host.ml_dsa import Message, MlDsa
from trellium_host.ml_kem import MlKem
from trellium_host.sha3 import Sha3
from trellium_programs import SCHEMES

SEED, TEXT = bytes(range(32)), b"a message" * 40
PK, SK = ML_DSA_44.key_derive(SEED)
SIGNATURE = ML_DSA_44.sign(SK, TEXT, deterministic=True)


@pytest.mark.every_profile
def test_every_pair_of_operations_works_back_to_back(device):
    kem, dsa, shake = MlKem("ML-KEM-512", FLEX), MlDsa("ML-DSA-44", FLEX), Sha3("SHAKE256", FLEX)
    ek, dk = ML_KEM_512.key_derive(SEED * 2)
    k, c = ML_KEM_512._encaps_internal(ek, SEED)
    operations = [
        (kem.keygen(SEED * 2), Status.OK, (ek, dk)),
        (kem.encaps(ek, SEED), Status.OK, (c, k)),
        (kem.decaps(dk, c), Status.OK, (k,)),
        (dsa.keygen(SEED), Status.OK, (PK, SK)),
        (dsa.sign_deterministic(SK, Message(TEXT)), Status.OK, (SIGNATURE,)),
        (dsa.verify(PK, Message(TEXT), SIGNATURE), Status.OK, ()),
        (dsa.verify(PK, Message(TEXT), SIGNATURE[:-1] + b"\xff"), Status.BAD_SIGNATURE, ()),
        (shake.digest(TEXT, 300), Status.OK, (hashlib.shake_256(TEXT).digest(300),)),
    ]
    for pair in product(operations, repeat=2):
        results = device.call_all([call for call, _, _ in pair])
        assert [(result.status, result.outputs) for result in results] == [each[1:] for each in pair]


def test_signing_works_after_an_abort_at_any_stage(device):
    image = SCHEMES["ML-DSA-44"].build("sign", FLEX)
    inputs = {"sk": SK, "prefix": bytes(2), "context": b"", "message": TEXT, "rnd": bytes(32)}
    whole = image_call(image, inputs, {}, cycle_limit=1_000_000)
    cycles = device.call(whole).core_cycles
    for limit in [*Random(0).sample(range(cycles), 8), cycles - 300]:
        aborted, after = device.call_all([image_call(image, inputs, {}, limit), whole])
        assert (aborted.status, aborted.outputs) == (Status.ABORTED, (bytes(len(SIGNATURE)),))
        assert after.checked() == (SIGNATURE,)

"""ACVP's questions about ML-DSA."""

from io import BytesIO

from ..ml_dsa import MAX_CONTEXT_BYTES, PREHASHES, Message, MlDsa
from .case import Case, Question, Readers, ask_whether_passes


def _message(case: Case, dsa: MlDsa) -> Message:
    if case.choice("signatureInterface", ("external", "internal")) == "internal":
        if case.flag("externalMu", False):
            return Message(case.hex("mu", dsa.mu_bytes), form="mu")
        return Message(case.hex("message"), form="internal")
    data, context = case.hex("message"), case.hex("context", most=MAX_CONTEXT_BYTES, default="")
    if case.choice("preHash", ("pure", "preHash"), "pure") == "pure":
        return Message(data, context)
    return Message.prehashed(BytesIO(data), context, case.choice("hashAlg", PREHASHES))


def _key_generation(case: Case) -> Question:
    dsa = MlDsa(case.text("parameterSet"), case.profile)
    return case.ask(dsa.keygen(case.hex("seed", dsa.seed_bytes)), "pk", "sk")


def _signing(case: Case) -> Question:
    dsa = MlDsa(case.text("parameterSet"), case.profile)
    from_seed = "sk" not in case.fields and "seed" in case.fields
    sk = case.hex("seed", dsa.seed_bytes) if from_seed else case.hex("sk", dsa.private_bytes)
    message = _message(case, dsa)
    if case.flag("deterministic"):
        return case.ask(dsa.sign_deterministic(sk, message), "signature")
    return case.ask(dsa.sign(sk, message, case.hex("rnd", dsa.rnd_bytes)), "signature")


def _verification(case: Case) -> Question:
    dsa = MlDsa(case.text("parameterSet"), case.profile)
    return ask_whether_passes(dsa.verify(case.hex("pk"), _message(case, dsa), case.hex("signature")))


READERS: Readers = {
    ("ML-DSA", "keyGen"): _key_generation,
    ("ML-DSA", "sigGen"): _signing,
    ("ML-DSA", "sigVer"): _verification,
}

"""ACVP's questions about ML-KEM."""

from ..ml_kem import MlKem
from .case import Case, Question, Readers, ask_whether_passes

FUNCTIONS = ("encapsulation", "decapsulation", "encapsulationKeyCheck", "decapsulationKeyCheck")


def _key_generation(case: Case) -> Question:
    kem = MlKem(case.text("parameterSet"), case.profile)
    half = kem.seed_bytes // 2
    return case.ask(kem.keygen(case.hex("d", half) + case.hex("z", half)), "ek", "dk")


def _private_key(case: Case, kem: MlKem) -> bytes:
    if "dk" not in case.fields and "d" in case.fields:
        return case.hex("d", kem.seed_bytes // 2) + case.hex("z", kem.seed_bytes // 2)
    return case.hex("dk", kem.dk_bytes)


def _exchange(case: Case) -> Question:
    kem = MlKem(case.text("parameterSet"), case.profile)
    match case.choice("function", FUNCTIONS):
        case "encapsulation":
            return case.ask(kem.encaps(case.hex("ek", kem.ek_bytes), case.hex("m", kem.m_bytes)), "c", "k")
        case "decapsulation":
            return case.ask(kem.decaps(_private_key(case, kem), case.hex("c", kem.c_bytes)), "k")
        case "encapsulationKeyCheck":
            return ask_whether_passes(kem.check_public_key(case.hex("ek")))
    dk = case.hex("dk")
    # The library would take these bytes for a seed, but here they are an expanded key of the wrong length.
    return ask_whether_passes(kem.check_private_key(b"" if len(dk) == kem.seed_bytes else dk))


READERS: Readers = {("ML-KEM", "keyGen"): _key_generation, ("ML-KEM", "encapDecap"): _exchange}

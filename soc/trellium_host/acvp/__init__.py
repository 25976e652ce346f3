"""Answering NIST's ACVP prompts on a device."""

from trellium.isa.profile import Profile

from ..errors import InputError
from . import hashes, ml_dsa, ml_kem
from .case import Case, Question
from .vector_set import VectorSet

# By algorithm and mode.
READERS = ml_kem.READERS | ml_dsa.READERS | hashes.READERS


def read_questions(prompt: VectorSet, profile: Profile) -> list[Question]:
    """Checks the whole prompt, so that a fault in it shows before anything runs."""
    algorithm, mode = prompt.body.get("algorithm"), prompt.body.get("mode")
    read = READERS.get((str(algorithm).upper(), str(mode or "")))
    if not read:
        known = ", ".join(" ".join(each).strip() for each in READERS)
        raise InputError(f"algorithm {algorithm!r}, mode {mode!r} is not supported; these are: {known}")
    questions = {}
    for group, test in prompt.tests():
        if test["tcId"] in questions:
            raise InputError(f"tcId {test['tcId']!r} appears twice")
        # Some prompts give a key once, for the whole group.
        questions[test["tcId"]] = read(Case(prompt.body | group | test, profile))
    if not questions:
        raise InputError("the prompt has no test cases")
    return list(questions.values())

"""NIST's ACVP vector sets: reading a prompt, answering it on a device, and comparing answers."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from trellium.isa.profile import Profile
from trellium.isa.registers import Status

from .device import Call, Result
from .errors import InputError
from .files import read_at_most, read_file
from .ml_kem import MlKem

MAX_FILE_BYTES = 64 << 20
MAX_FIELD_BYTES = 64 << 10
GZIP_MAGIC = b"\x1f\x8b"
IDENTIFYING_FIELDS = ("vsId", "algorithm", "mode", "revision", "isSample")
REFUSALS = (Status.BAD_LENGTH, Status.BAD_PUBLIC_KEY, Status.BAD_PRIVATE_KEY)

Json = dict[str, Any]


@dataclass(frozen=True)
class VectorSet:
    """`wrapper` holds what the server's array has before the vector set, or None if it was bare."""

    body: Json
    wrapper: list[Any] | None = None

    def tests(self) -> Iterator[tuple[Json, Json]]:
        return ((group, test) for group in self.body["testGroups"] for test in group["tests"])

    def __str__(self) -> str:
        return json.dumps(self.body if self.wrapper is None else [*self.wrapper, self.body], indent=2) + "\n"


def _is_list_with(items: Any, key: str) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and isinstance(item.get(key), int | str) for item in items
    )


def read_vector_set(path: Path) -> VectorSet:
    data = read_file(path, MAX_FILE_BYTES)
    try:
        if data.startswith(GZIP_MAGIC):
            with gzip.open(io.BytesIO(data)) as stream:
                data = read_at_most(stream, MAX_FILE_BYTES, path)  # type: ignore[arg-type]
        document = json.loads(data)
    except (ValueError, OSError, EOFError, RecursionError, zlib.error) as error:
        raise InputError(f"{path} is not JSON or gzipped JSON: {error}") from error
    wrapped = isinstance(document, list) and len(document) in (1, 2)
    body = document[-1] if wrapped else document
    groups: Any = body.get("testGroups") if isinstance(body, dict) else None
    if not (
        _is_list_with(groups, "tgId") and all(_is_list_with(group.get("tests"), "tcId") for group in groups)
    ):
        raise InputError(
            f"{path} is not an ACVP vector set: it needs testGroups, each with a tgId and tests with tcIds"
        )
    return VectorSet(body, document[:-1] if wrapped else None)


@dataclass(frozen=True)
class Question:
    """One test case. `answer_fields` names the call's outputs; with none, the answer is `testPassed`."""

    group_id: int | str
    case_id: int | str
    call: Call
    answer_fields: tuple[str, ...]

    def answer(self, result: Result) -> Json:
        refused = result.status in REFUSALS
        if refused and self.answer_fields:
            raise InputError(f"tcId {self.case_id!r}: {result.status.meaning}")
        outputs = () if refused else result.checked()
        values = {name: value.hex().upper() for name, value in zip(self.answer_fields, outputs, strict=True)}
        return {"tcId": self.case_id, **(values or {"testPassed": not refused})}


def _hex_field(case: Json, name: str, length: int | None = None) -> bytes:
    where = f"tcId {case['tcId']!r}: {name}"
    try:
        value = bytes.fromhex(case[name])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{where} is {'not hexadecimal' if name in case else 'missing'}") from error
    if len(value) > MAX_FIELD_BYTES or length not in (None, len(value)):
        raise InputError(
            f"{where} has {len(value):,} bytes; it needs {length or f'at most {MAX_FIELD_BYTES:,}'}"
        )
    return value


def _ml_kem_question(kem: MlKem, function: Any, case: Json) -> tuple[Call, tuple[str, ...]]:
    match function:
        case "keyGen":
            half = kem.seed_bytes // 2
            return kem.keygen(_hex_field(case, "d", half) + _hex_field(case, "z", half)), ("ek", "dk")
        case "encapsulation":
            return kem.encaps(_hex_field(case, "ek", kem.ek_bytes), _hex_field(case, "m", kem.m_bytes)), (
                "c",
                "k",
            )
        case "decapsulation":
            return kem.decaps(_hex_field(case, "dk", kem.dk_bytes), _hex_field(case, "c", kem.c_bytes)), (
                "k",
            )
        case "encapsulationKeyCheck":
            return kem.check_public_key(_hex_field(case, "ek")), ()
        case "decapsulationKeyCheck":
            return kem.check_private_key(_hex_field(case, "dk")), ()
    raise InputError(f"tgId {case['tgId']!r}: the function {function!r} is not supported")


def read_questions(prompt: VectorSet, profile: Profile) -> list[Question]:
    """Checks the whole prompt, so that a fault in it shows before anything runs."""
    algorithm, mode = prompt.body.get("algorithm"), prompt.body.get("mode")
    if algorithm != "ML-KEM" or mode not in ("keyGen", "encapDecap"):
        raise InputError(
            f"algorithm {algorithm!r}, mode {mode!r} is not supported; ML-KEM keyGen and encapDecap are"
        )
    scheme: Callable[[str], MlKem] = cache(lambda name: MlKem(name, profile))
    questions: dict[int | str, Question] = {}
    for group, test in prompt.tests():
        # Some prompts give a key once, for the whole group.
        case = group | test
        if test["tcId"] in questions:
            raise InputError(f"tcId {test['tcId']!r} appears twice")
        function = mode if mode == "keyGen" else case.get("function")
        call, fields = _ml_kem_question(scheme(str(case.get("parameterSet"))), function, case)
        questions[test["tcId"]] = Question(group["tgId"], test["tcId"], call, fields)
    if not questions:
        raise InputError("the prompt has no test cases")
    return list(questions.values())


def build_response(prompt: VectorSet, questions: list[Question], results: list[Result]) -> VectorSet:
    groups: dict[int | str, list[Json]] = {}
    for question, result in zip(questions, results, strict=True):
        groups.setdefault(question.group_id, []).append(question.answer(result))
    body = {name: prompt.body[name] for name in IDENTIFYING_FIELDS if name in prompt.body}
    body["testGroups"] = [{"tgId": group_id, "tests": tests} for group_id, tests in groups.items()]
    return VectorSet(body, prompt.wrapper)


def wrong_cases(response: VectorSet, expected: VectorSet) -> list[str]:
    """The tcIds whose answers differ, or that only one of the two has."""
    ours, theirs = ({str(test["tcId"]): test for _, test in each.tests()} for each in (response, expected))

    def agrees(case_id: str) -> bool:
        if case_id not in ours or case_id not in theirs:
            return False
        return all(
            str(value).upper() == str(theirs[case_id].get(name)).upper()
            for name, value in ours[case_id].items()
        )

    return [case_id for case_id in ours | theirs if not agrees(case_id)]

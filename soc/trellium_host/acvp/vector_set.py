"""NIST's ACVP vector sets: reading one, building a response, and comparing two."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import read_at_most, read_file

MAX_FILE_BYTES = 64 << 20
GZIP_MAGIC = b"\x1f\x8b"
IDENTIFYING_FIELDS = ("vsId", "algorithm", "mode", "revision", "isSample")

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


def build_response(prompt: VectorSet, answers: Iterable[Json]) -> VectorSet:
    """`answers` are in the order of the prompt's tests."""
    groups: dict[int | str, list[Json]] = {}
    for (group, test), answer in zip(prompt.tests(), answers, strict=True):
        groups.setdefault(group["tgId"], []).append({"tcId": test["tcId"], **answer})
    body = {name: prompt.body[name] for name in IDENTIFYING_FIELDS if name in prompt.body}
    body["testGroups"] = [{"tgId": group_id, "tests": tests} for group_id, tests in groups.items()]
    return VectorSet(body, prompt.wrapper)


def _agrees(ours: Any, theirs: Any) -> bool:
    """Expected results may have more fields, and hexadecimal in either case."""
    match ours, theirs:
        case dict(), dict():
            return all(_agrees(value, theirs.get(name)) for name, value in ours.items())
        case list(), list():
            return len(ours) == len(theirs) and all(map(_agrees, ours, theirs, strict=True))
    return str(ours).upper() == str(theirs).upper()


def wrong_cases(response: VectorSet, expected: VectorSet) -> list[str]:
    """The tcIds whose answers differ, or that only one of the two has."""
    ours, theirs = ({str(test["tcId"]): test for _, test in each.tests()} for each in (response, expected))
    return [case for case in ours | theirs if not (case in ours and _agrees(ours[case], theirs.get(case)))]

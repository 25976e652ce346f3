"""Numba, for the loops that a search runs millions of times."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
import numpy

from ...cache import cache_root, digest

# Numba notices a change only in a function's own file, and not in what it calls.
_FOLDER = cache_root() / f"numba-{digest([Path(__file__).parent])}"

helper: Any = numba.njit(inline="always")
routine: Any = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)  # type: ignore[call-overload]


def entry_point(function: Callable[..., Any]) -> Any:
    with patch.object(numba.config, "CACHE_DIR", str(_FOLDER)):
        return numba.njit(cache=True)(function)


def record(numbers: str, **others: Any) -> numpy.dtype:
    """A structure of integers, named in a string, and of other fields."""
    return numpy.dtype([*((name, numpy.int32) for name in numbers.split()), *others.items()], align=True)

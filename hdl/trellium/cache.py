"""Where builds are kept, outside the source tree, and what they are named after."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_cache_path

Ingredient = str | bytes | Path


def cache_root() -> Path:
    return Path(os.environ.get("TRELLIUM_CACHE") or user_cache_path("trellium")).absolute()


def digest(ingredients: Iterable[Ingredient]) -> str:
    """A path stands for the contents of that file, or of every file in that folder."""
    total = hashlib.sha256()
    for ingredient in ingredients:
        if isinstance(ingredient, Path):
            files = sorted(ingredient.rglob("*")) if ingredient.is_dir() else [ingredient]
            parts = [file.read_bytes() for file in files if not file.is_dir() and file.suffix != ".pyc"]
        else:
            parts = [ingredient.encode() if isinstance(ingredient, str) else ingredient]
        for part in parts:
            total.update(hashlib.sha256(part).digest())
    return total.hexdigest()[:20]

"""Builds, cached by content outside the source tree."""

import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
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


def cached(name: str, ingredients: Iterable[Ingredient], build: Callable[[Path], None], doing: str) -> Path:
    """The folder that `build` fills, made once for these ingredients. `doing` is shown as progress.

    The folder appears only when it is complete, and a second process waits for the first one's.
    """
    folder = cache_root() / f"{name}-{digest(ingredients)}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                partial = Path(f"{folder}.partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                print(f"{doing}...", file=sys.stderr, flush=True)
                started = time.monotonic()
                build(partial)
                partial.rename(folder)
                print(f"{doing}: done in {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)
    return folder

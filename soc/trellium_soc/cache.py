"""Builds, cached by content outside the source tree."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

from trellium.cache import Ingredient, cache_root, digest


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

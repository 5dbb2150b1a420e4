"""Downloads, kept for the user outside any home."""

import math
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from feedsift.downloads.locks import lock
from feedsift.errors import FeedsiftError

COMPLETE = ".complete"


def cache_folder() -> Path:
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).expanduser().absolute() / "feedsift"


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder of this name, filled once even if several processes ask.

    A marker file shows that it is complete. An atomic rename would break conda packages' paths.
    """
    folder = cache_folder() / name
    if (folder / COMPLETE).exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        held = lock(folder.with_name(f"{name}.lock"), patience_s=math.inf)
    except OSError as error:
        raise FeedsiftError(
            f"cannot keep downloads in {folder.parent}: {error.strerror}; "
            "name another folder in XDG_CACHE_HOME"
        ) from error
    assert held
    with held:
        if not (folder / COMPLETE).exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / COMPLETE).touch()
    return folder

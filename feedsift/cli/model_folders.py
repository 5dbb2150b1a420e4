"""Writing a model into a folder that a person has named."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from feedsift.errors import FeedsiftError

if TYPE_CHECKING:
    from feedsift.models.bundle import Bundle


def check_replaceable(out: Path) -> None:
    from feedsift.models.bundle import DEEP_STARTER, MANIFEST, STARTER

    if out.resolve() in (STARTER.resolve(), DEEP_STARTER.resolve()):
        raise FeedsiftError(f"{out}: that is the built-in model; name another folder")
    if out.exists() and not out.is_dir():
        raise FeedsiftError(f"{out}: that is a file; name a folder")
    if out.exists() and any(out.iterdir()) and not (out / MANIFEST).is_file():
        raise FeedsiftError(f"{out}: the folder holds files and no model; name a new one")


def save_model(bundle: "Bundle", out: Path) -> None:
    """Write to a temporary folder and then move it in, so a full disk leaves the old model."""
    from feedsift.models.bundle import MANIFEST

    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out, prefix=".") as aside:
            bundle.save(Path(aside))
            for role in ("fast", "deep", "uncorrected"):
                shutil.rmtree(out / role, ignore_errors=True)
            for path in sorted(Path(aside).iterdir(), key=lambda path: path.name == MANIFEST):
                path.replace(out / path.name)
    except OSError as error:
        raise FeedsiftError(f"{out}: {error.strerror}") from error

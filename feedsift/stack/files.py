"""Files that hold passwords or are read while they change."""

import os
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    """Replace a file atomically, with mode 0600."""
    draft = path.with_name(f".{path.name}.new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)

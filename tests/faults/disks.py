"""A small disk that can be filled."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

NO_DISK = "needs the right to mount a tmpfs"


@contextmanager
def small_disk():
    """Without the right to mount one, it is a plain folder: ask its `is_mount`."""
    with tempfile.TemporaryDirectory(prefix="feedsift-") as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", folder])
        try:
            yield Path(folder)
        finally:
            if Path(folder).is_mount():
                subprocess.run(["umount", "--lazy", folder], check=True)


def fill(path, leaving):
    with path.open("ab", buffering=0) as file, suppress(OSError):
        while shutil.disk_usage(path).free > leaving:
            file.write(bytes(2**20))

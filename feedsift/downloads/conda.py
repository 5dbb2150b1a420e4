"""Packages from conda-forge. py-rattler runs in a subprocess, to keep its threads out of ours."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from feedsift.downloads.cache import cached
from feedsift.errors import FeedsiftError

Mode = Literal["with-dependencies", "alone", "unpack"]
ATTEMPTS = 3  # py-rattler gives up on a dropped connection, but keeps the packages that it has


def fetch(spec: str, folder: Path, mode: Mode, advice: str = "") -> None:
    """Put the package into the folder. `advice` ends the message if that fails."""
    for _ in range(ATTEMPTS):
        if not (cause := _run_installer(spec, folder, mode)):
            return
    raise FeedsiftError(
        f"cannot fetch {spec.split()[0]} from conda-forge: {cause}\nRun the command again{advice}."
    )


def _run_installer(spec: str, folder: Path, mode: Mode) -> str | None:
    """The cause of its failure, or None."""
    command = [sys.executable, "-P", "-m", "feedsift.downloads.installer", spec, str(folder), mode]
    # The installer ends when its stdin closes. It has its own group, so Ctrl-C reaches only us.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, errors="replace", process_group=0
    ) as installer:
        assert installer.stdout
        cause = installer.stdout.read().strip()
        status = installer.wait()
    if status < 0:
        return f"the installer was ended by signal {-status}"
    return (cause or f"exit status {status}") if status else None


def unpacked(package: str, release: str, inside: str, what: str) -> Path:
    """The cached copy of the folder `inside` a package of data; the rest of it is not kept."""
    name = Path(inside).name

    def fill(folder: Path) -> None:
        print(f"Fetching {what} from conda-forge, once.", file=sys.stderr)
        with TemporaryDirectory(dir=folder) as whole:
            fetch(f"{package} =={release}", Path(whole), "unpack")
            Path(whole, inside).rename(folder / name)

    return cached(f"{package}-{release}", fill) / name

"""Java, Maven and Redis: the machine's own programs where they fit, else conda-forge's."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from feedsift.downloads.cache import cached
from feedsift.downloads.conda import Mode, fetch


@dataclass(frozen=True)
class Tool:
    program: str
    version_flag: str
    version_pattern: str  # two groups: major and minor
    oldest: tuple[int, int]
    package: str  # conda-forge's, for a machine that lacks the program
    release: str
    folder: str = "bin"  # of the program, in that package
    mode: Mode = "with-dependencies"


JAVA = Tool("java", "-version", r'version "(\d+)\.?(\d*)', (17, 0), "openjdk", "21", "lib/jvm/bin")
MAVEN = Tool("mvn", "--version", r"Apache Maven (\d+)\.(\d+)", (3, 6), "maven", "3", mode="alone")
REDIS = Tool("redis-server", "--version", r" v=(\d+)\.(\d+)", (7, 0), "redis-server", "8")


def on_path(tool: Tool, environment: dict[str, str] | None = None) -> Path | None:
    """The machine's own copy, if it runs and is new enough."""
    found = shutil.which(tool.program)
    if not found:
        return None
    try:
        answer = subprocess.run(
            [found, tool.version_flag], env=environment, capture_output=True, errors="replace"
        )
    except OSError:
        return None
    version = re.search(tool.version_pattern, answer.stdout + answer.stderr)
    if not version or (int(version[1]), int(version[2] or 0)) < tool.oldest:
        return None
    return Path(found).absolute()


def find(tool: Tool, environment: dict[str, str] | None = None) -> Path:
    if own := on_path(tool, environment):
        return own
    folder = cached(f"{tool.package}-{tool.release}", lambda folder: _install(tool, folder))
    return folder / tool.folder / tool.program


def _install(tool: Tool, folder: Path) -> None:
    wanted = f"{tool.program} {tool.oldest[0]}.{tool.oldest[1]} or later"
    print(f"No {wanted} on PATH; fetching it from conda-forge, once.", file=sys.stderr)
    fetch(f"{tool.package} {tool.release}.*", folder, tool.mode, f", or install {wanted}")

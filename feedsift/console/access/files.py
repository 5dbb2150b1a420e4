"""Small files in the home that several processes change, and that only their owner reads."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from feedsift.errors import FeedsiftError
from feedsift.registry.stores import write_whole

T = TypeVar("T")


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def write_secret(path: Path, content: bytes) -> None:
    write_whole(path, content)  # the home's own mode hides it until the next line
    path.chmod(0o600)


def parse(content: bytes, kind: type[T], where: str) -> T:
    try:
        return msgspec.json.decode(content, type=kind)
    except ValueError as error:
        raise FeedsiftError(f"{where} is damaged: {error}") from None

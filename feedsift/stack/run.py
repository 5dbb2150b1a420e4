"""The record of the `feedsift up` that runs on a home, and the lock that makes it the only one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from feedsift.downloads.locks import lock
from feedsift.errors import FeedsiftError
from feedsift.health.presence import Part
from feedsift.settings import Settings
from feedsift.stack.files import write_private

RECORD = "up.json"
LOCK = "up.lock"


class Run(msgspec.Struct):
    pid: int
    parts: dict[str, int]  # how many of each were asked for
    console: str | None = None
    pids: list[int] = []  # of the parts
    serving: bool = False  # the servers and the topics are ready, and `up` is not stopping
    trouble: str | None = None  # why the private Kafka takes no posts

    def missing(self, roster: Sequence[Part]) -> list[str]:
        """The parts that are not ready. Only processes that this run started count."""
        ready = Counter(part.part for part in roster if part.ready and part.pid in self.pids)
        return list(Counter(self.parts) - ready)

    def is_ready(self, roster: Sequence[Part]) -> bool:
        return self.serving and not self.missing(roster)

    def save(self, settings: Settings) -> None:
        write_private(settings.home / RECORD, msgspec.json.encode(self).decode())


def asked_for(settings: Settings) -> Run | None:
    """What the `feedsift up` on this home is running, or None if there is none."""
    try:
        run = msgspec.json.decode((settings.home / RECORD).read_bytes(), type=Run)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    if unclaimed := lock(settings.home / LOCK, patience_s=0, shared=True):
        unclaimed.close()
        return None  # it was killed, and left its record
    return run


@contextmanager
def claim_home(settings: Settings) -> Iterator[None]:
    try:
        held = lock(settings.folder() / LOCK, patience_s=1)  # `asked_for` holds it for a moment
    except OSError as error:
        raise FeedsiftError(f"cannot use {settings.home} as the home: {error.strerror}") from error
    if not held:
        other = asked_for(settings)
        which = f" (process {other.pid})" if other else ""
        raise FeedsiftError(
            f"`feedsift up` is already running on {settings.home}{which}; "
            "stop it, or name another folder in FEEDSIFT_HOME"
        )
    record = settings.home / RECORD
    with held:
        record.unlink(missing_ok=True)
        try:
            yield
        finally:
            record.unlink(missing_ok=True)

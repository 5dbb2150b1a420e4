"""What a connector must remember across a crash: one SQLite file under the home."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from feedsift.errors import FeedsiftError
from feedsift.settings import Settings

FORMAT = 1
LOCK_WAIT_S = 2  # for an earlier process that is still exiting
_PRAGMAS = (
    "locking_mode = EXCLUSIVE",  # two processes on one cursor would send every post twice
    "journal_mode = WAL",
    "synchronous = NORMAL",  # a commit survives a kill; `flush` has it survive a power cut too
    "secure_delete = ON",
)


@contextmanager
def open_state(settings: Settings, name: str, schema: str) -> Iterator[sqlite3.Connection]:
    path = settings.folder("connectors") / f"{settings.prefix}.{name}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_S)) as state:
            for pragma in _PRAGMAS:
                state.execute(f"PRAGMA {pragma}")
            (found,) = state.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise FeedsiftError(f"{path} was written by a later feedsift; upgrade")
            if not found:
                state.executescript(f"BEGIN; {schema}; PRAGMA user_version = {FORMAT}; COMMIT")
            yield state
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise FeedsiftError(f"{name} is already running on {settings.home}") from None
        raise FeedsiftError(f"{path}: {error}") from error


def flush(state: sqlite3.Connection) -> None:
    """Force what is committed onto the disk, and drop the log with its copies of deleted text."""
    state.execute("PRAGMA wal_checkpoint(TRUNCATE)")

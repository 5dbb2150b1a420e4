"""The connection to the review store: SQLite in the home, or PostgreSQL."""

import re
import secrets
import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from zlib import crc32

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Table,
    create_engine,
    event,
    inspect,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, OperationalError

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.review import search
from feedsift.review.tables import VERSION, counters, cursors, metadata
from feedsift.settings import Settings

LOCK_WAIT_S = 15
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = NORMAL",  # a power cut loses only what Kafka has too
    "secure_delete = ON",
    "cache_size = -32000",
    "wal_autocheckpoint = 8000",
    "journal_size_limit = 64000000",
)


class Store:
    """Connects on first use and raises `Unavailable`. Writers take turns, on either database."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._path = settings.home / "review" / settings.prefix / "store.sqlite"
        self._engine = _postgresql(settings) if settings.database else self._sqlite()
        self._turn, self._opening = threading.Lock(), threading.Lock()
        self._is_open = False
        self._inode: int | None = None

    @property
    def location(self) -> str:
        url = self._engine.url
        if self._settings.database:
            return f"PostgreSQL at {url.host}:{url.port or 5432}/{url.database}"
        return f"{self._path} on {socket.gethostname()}"

    def exists(self) -> bool:
        return bool(self._settings.database) or self._path.exists()

    def close(self) -> None:
        self._is_open = False
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._opening:
                if not self._is_open or self._inode != self._file_now():
                    self._open()
            with self._engine.connect() as db:
                yield db
        except IntegrityError:
            raise
        except DBAPIError as error:
            self._is_open = False
            raise self._unavailable(error) from None

    def ping(self) -> None:
        """Connects, and creates no table."""
        try:
            self._engine.connect().close()
        except DBAPIError as error:
            raise self._unavailable(error) from None

    def _unavailable(self, error: DBAPIError) -> Unavailable:
        cause = str(error.orig).partition("\n")[0]  # the rest may quote a post
        return Unavailable(f"the review store, {self.location}: {cause}")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._turn, self.reading() as db, self._transaction(db):
            yield db

    def remove_traces(self) -> None:
        """SQLite keeps deleted words in its search index, and deleted rows in its log."""
        if self._settings.database:
            return
        is_first = True
        while True:
            with self.writing() as db:
                if not search.merge_index(db, is_first):
                    break
            is_first = False
            time.sleep(0.01)  # other writers' turn
        with self.reading() as db:
            deadline = time.monotonic() + LOCK_WAIT_S
            while db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                if time.monotonic() > deadline:
                    raise Unavailable(f"the review store, {self.location}, stays busy; try again")

    def _file_now(self) -> int | None:
        """The file's inode, to notice that it was deleted: an open connection would keep using
        it."""
        with suppress(OSError):
            return None if self._settings.database else self._path.stat().st_ino
        return None

    def _sqlite(self) -> Engine:
        url = URL.create("sqlite", database=str(self._path))
        engine = create_engine(url, **_OPTIONS, connect_args={"timeout": LOCK_WAIT_S})

        @event.listens_for(engine, "connect")
        def set_up(connection: Any, _: object) -> None:
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")

        return engine

    def _open(self) -> None:
        self._engine.dispose()
        if not self._settings.database:
            try:
                self._settings.folder("review", self._settings.prefix)
            except OSError as error:
                raise Unavailable(f"the review store, {self.location}: {error}") from None
        with self._engine.connect() as db:
            if _version(db) != VERSION:
                with self._transaction(db):
                    self._create(db)
        self._is_open, self._inode = True, self._file_now()

    def _create(self, db: Connection) -> None:
        if (version := _version(db)) > VERSION:
            raise FeedsiftError(f"a later feedsift made the review store, {self.location}; upgrade")
        if version < VERSION:
            if self._settings.database:
                db.exec_driver_sql(f'CREATE SCHEMA IF NOT EXISTS "{schema_of(self._settings)}"')
            metadata.drop_all(db)
            metadata.create_all(db)
            search.create_index(db)
            set_counters(db, version=VERSION, identity=secrets.randbits(62))

    @contextmanager
    def _transaction(self, db: Connection) -> Iterator[None]:
        try:
            if self._settings.database:
                key = crc32(self._settings.prefix.encode())
                db.exec_driver_sql(f"BEGIN; SELECT pg_advisory_xact_lock({key})")
            else:
                _begin_immediately(db)
            yield
            db.exec_driver_sql("COMMIT")
        except BaseException:
            db.invalidate()  # closing the connection rolls back, whatever state it is in
            raise


_OPTIONS: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",  # transactions are begun by hand, with their lock
    "hide_parameters": True,
    "max_overflow": -1,
}


def _begin_immediately(db: Connection) -> None:
    """Poll for the write lock. SQLite's own wait backs off, and would always lose to a busy
    feeder."""
    deadline = time.monotonic() + LOCK_WAIT_S
    db.exec_driver_sql("PRAGMA busy_timeout = 3")
    while True:
        try:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            break
        except OperationalError as error:
            if "locked" not in str(error.orig) or time.monotonic() > deadline:
                raise
    db.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_WAIT_S * 1000}")


def schema_of(settings: Settings) -> str:
    """Deployments with different prefixes can share a database."""
    plain = re.sub(r"[^a-z0-9]", "_", settings.prefix.lower())[:50]
    return plain if plain == settings.prefix else f"{plain}_{crc32(settings.prefix.encode()):08x}"


def _postgresql(settings: Settings) -> Engine:
    url = None
    with suppress(ArgumentError, ValueError):
        url = make_url(settings.database.get_secret_value() if settings.database else "")
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise FeedsiftError("FEEDSIFT_DATABASE: give postgresql://user:password@host:5432/name")
    session = {
        "search_path": f'"{schema_of(settings)}"',
        "lock_timeout": f"{LOCK_WAIT_S}s",
        "idle_in_transaction_session_timeout": "60s",  # frees the lock of a writer that hangs
        "synchronous_commit": "off",
    }
    arguments = {
        "connect_timeout": 3,
        "tcp_user_timeout": 10_000,
        "options": " ".join(f"-c {name}={value}" for name, value in session.items()),
    }
    url = url.set(drivername="postgresql+psycopg")
    return create_engine(
        url, **_OPTIONS, paramstyle="format", pool_pre_ping=True, connect_args=arguments
    )


def _version(db: Connection) -> int:
    return read_counters(db).get("version", 0) if inspect(db).has_table("counters") else 0


def upsert(db: Connection, table: Table) -> Any:
    """An insert that has `on_conflict_do_update`."""
    return (sqlite if db.dialect.name == "sqlite" else postgresql).insert(table)


def put(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows. Where one's key is taken, set the columns that it gives."""
    if rows:
        insert, keys = upsert(db, table), table.primary_key.columns
        given = {name: insert.excluded[name] for name in rows[0] if name not in keys}
        db.execute(insert.on_conflict_do_update(index_elements=list(keys), set_=given), rows)


def read_counters(db: Connection) -> dict[str, int]:
    return dict(db.execute(select(counters)).all())


def set_counters(db: Connection, **values: int) -> None:
    put(db, counters, [{"name": name, "value": value} for name, value in values.items()])


def add_to_counter(db: Connection, name: str, amount: int) -> None:
    if amount:
        more = counters.update().where(counters.c.name == name)
        if not db.execute(more.values(value=counters.c.value + amount)).rowcount:
            set_counters(db, **{name: amount})


def read_cursor(db: Connection, role: str, topic_id: str) -> dict[int, int]:
    """Where to go on in each partition. It is empty for another topic of the same name."""
    own = cursors.c.role == role, cursors.c.topic_id == topic_id
    return dict(db.execute(select(cursors.c.partition, cursors.c.offset).where(*own)).all())


def write_cursor(db: Connection, role: str, topic_id: str, offsets: Mapping[int, int]) -> None:
    place = {"role": role, "topic_id": topic_id}
    put(db, cursors, [place | {"partition": one, "offset": at} for one, at in offsets.items()])

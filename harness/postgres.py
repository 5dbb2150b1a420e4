"""A PostgreSQL server to test or measure against, from the programs that are installed."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg

from feedsift.stack.guard import Guard

_SERVER_USER = "nobody"  # PostgreSQL refuses to run as root


class Postgres:
    def __init__(self, folder: Path, guard: Guard) -> None:
        self._data, self._guard = folder / "data", guard
        self._programs = _programs()
        self._options: dict[str, Any] = {"cwd": folder, "stdout": subprocess.DEVNULL}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        password = secrets.token_hex(12)
        self.url = f"postgresql://feedsift:{password}@127.0.0.1:{self._port}/postgres"
        (folder / "password").write_text(password)
        if os.geteuid() == 0:
            self._options["user"] = _SERVER_USER
            for path in (folder, folder / "password"):
                shutil.chown(path, _SERVER_USER)
        command = [self._programs / "initdb", "-N", "-E", "UTF8", "--locale=C", "-U", "feedsift"]
        command += ["-A", "scram-sha-256", "--pwfile=password", self._data]
        subprocess.run(command, check=True, **self._options)

    def start(self) -> None:
        command = [self._programs / "postgres", "-D", self._data, "-p", str(self._port), "-k", ""]
        self.process = self._guard.popen(
            [*command, "-h", "127.0.0.1"], stderr=subprocess.DEVNULL, **self._options
        )
        while True:
            try:
                return psycopg.connect(self.url).close()
            except psycopg.OperationalError:
                if self.process.poll() is not None:
                    raise
                time.sleep(0.05)

    def kill(self) -> None:
        """As after a crash, the next start recovers from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def wipe(self, schema: str) -> None:
        with psycopg.connect(self.url, autocommit=True) as db:
            while True:
                with suppress(psycopg.errors.DeadlockDetected):  # with a feeder's transaction
                    db.execute(f'DROP SCHEMA IF EXISTS "{schema}" CASCADE')
                    return


def _programs() -> Path:
    """Debian keeps them off the path."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    for initdb in filter(None, [shutil.which("initdb"), *debian]):
        return Path(initdb).resolve().parent
    raise SystemExit("PostgreSQL's initdb was not found; on Debian, install postgresql")


@contextmanager
def private_postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="feedsift-") as folder, Guard() as guard:
        server = Postgres(Path(folder), guard)
        server.start()
        try:
            yield server
        finally:
            server.kill()

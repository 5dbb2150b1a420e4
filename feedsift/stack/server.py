"""What the private Kafka and the private Redis have in common."""

import json
import secrets
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

from feedsift.downloads.locks import lock
from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.stack.child import Child
from feedsift.stack.files import write_private
from feedsift.stack.guard import Guard
from feedsift.stack.ports import free_port

ACCESS_FORMAT = 1
READY_PATIENCE_S = 600  # after a crash, a large log takes minutes to check
STOP_PATIENCE_S = 30


class Server(ABC):
    """A server on loopback, with a password, whose files are in one folder of the home.

    Entering takes that folder, picks the ports and tells clients where to look. Leaving stops it.
    """

    name: ClassVar[str]
    port_count: ClassVar[int] = 1

    def __init__(self, settings: Settings, guard: Guard) -> None:
        self.settings = settings
        self.folder = settings.folder(self.name)
        self.data = self.folder / "data"
        self._guard = guard

    @abstractmethod
    def _configure(self) -> Sequence[str | Path]:
        """Write the server's settings and its clients', and return the command that runs it."""

    @abstractmethod
    def _create_data(self) -> None:
        """Make `self.data` ready for a first start, unless it is."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    def __enter__(self) -> Self:
        # The server inherits this lock, so a start right after `kill -9` waits until it has died.
        held = lock(self.folder / "lock", patience_s=10)
        if not held:
            raise FeedsiftError(f"another {self.name} is still running in {self.folder}")
        self._lock = held
        try:
            self._choose_access()
            self.child = self._child(self._configure())
        except BaseException:
            held.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self.stop()

    def _environment(self) -> dict[str, str] | None:
        """The server's variables, if they differ from ours."""
        return None

    def _child(self, command: Sequence[str | Path]) -> Child:
        log = self.settings.folder("logs") / f"{self.name}.log"
        options = {
            "cwd": self.folder,
            "env": self._environment(),
            "pass_fds": [self._lock.fileno()],
        }
        return Child(self.name, command, self._guard, log, **options)

    def _choose_access(self) -> None:
        """Keep the password, and each port that is still free, so that clients reconnect."""
        path = self.folder / "access.json"
        try:
            last = json.loads(path.read_text())
        except (FileNotFoundError, ValueError):  # safe to choose anew: no data depends on them
            last = {"password": secrets.token_hex(24), "ports": [None] * self.port_count}
        self.password: str = last["password"]
        self.ports: list[int] = []
        for wanted in last["ports"]:
            self.ports.append(free_port(wanted, avoid=self.ports))
        access = {"format": ACCESS_FORMAT, "password": self.password, "ports": self.ports}
        write_private(path, json.dumps(access))

    def launch(self) -> None:
        """Start it, without waiting until it serves."""
        self._create_data()
        self.child.start()

    def start(self) -> None:
        """Launch it unless it runs, and wait until it serves."""
        if not self.child.running:
            self.launch()
        deadline = time.monotonic() + READY_PATIENCE_S
        while not self.is_ready():
            if time.monotonic() > deadline:
                self.child.kill()
            if not self.child.running:
                raise FeedsiftError(self.child.failure())
            time.sleep(0.05)

    def stop(self) -> None:
        self.child.terminate()
        self.child.wait(STOP_PATIENCE_S)

    def kill(self) -> None:
        self.child.kill()

    def wipe(self) -> None:
        """Kill it, and delete all that it stored."""
        self.kill()
        shutil.rmtree(self.data)

"""One guarded process that can be started again, with its output kept in a log of bounded size."""

import json
import logging
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import IO, Any

from feedsift.stack.guard import Guard

LOG_BYTES = 5_000_000  # and as much again in the one older file
LAST_LINES = 12
KAFKA_CLIENTS = ("kafka.", "aiokafka")  # each retry warns, and would bury the line with the cause


def for_people(line: str) -> str | None:
    """A part's JSON log entry as plain words, or None if it is routine. Other lines stay."""
    if line.startswith("Console: "):  # `up` prints a link that also signs in
        return None
    try:
        entry = json.loads(line)
        level, message = entry["level"], str(entry["message"])
    except (ValueError, LookupError, TypeError):
        return line
    if level == "info" or str(entry.get("logger")).startswith(KAFKA_CLIENTS):
        return None
    return f"{message}: {entry['error']}" if "error" in entry else message


class _Log(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk the line is dropped. The default prints a traceback for each."""


class Child:
    def __init__(
        self, name: str, command: Sequence[str | Path], guard: Guard, log: Path, **options: Any
    ) -> None:
        """`options` are those of `subprocess.Popen`."""
        self.name = name
        self.command = command
        self.log = log
        self.echo: Callable[[str], None] | None = None  # gets the lines that people should see
        self._guard = guard
        self._options = options
        self._process: subprocess.Popen[str] | None = None
        self._reader: threading.Thread | None = None
        self._last_lines: deque[str] = deque(maxlen=LAST_LINES)

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def status(self) -> int | None:
        """The exit status, or minus the number of the signal that ended it."""
        return self._process.poll() if self._process else None

    def start(self) -> None:
        self._last_lines.clear()
        self._process = self._guard.popen(
            self.command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            **self._options,
        )
        self._reader = threading.Thread(target=self._copy, args=[self._process.stdout], daemon=True)
        self._reader.start()

    def _copy(self, output: IO[str]) -> None:
        log = _Log(self.log, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", delay=True)
        with output:
            for line in map(str.rstrip, output):
                log.emit(logging.makeLogRecord({"msg": line}))
                if shown := for_people(line):
                    self._last_lines.append(shown)
                    if self.echo:
                        self.echo(shown)
        with suppress(OSError):
            log.close()

    def terminate(self) -> None:
        """Ask it to stop, without waiting."""
        if self._process:
            self._process.terminate()

    def wait(self, patience_s: float | None = None) -> None:
        """Wait for it to end, and kill it if that takes longer than `patience_s`."""
        if not self._process or not self._reader:
            return
        try:
            self._process.wait(patience_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._reader.join(timeout=1)  # a process that it started may still hold the pipe

    def kill(self) -> None:
        self.wait(patience_s=0)

    def ending(self) -> str:
        status = self.status or 0
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return f"{self.name} ended with {how}; its log is {self.log}"

    def failure(self) -> str:
        """How it ended, with its last lines of output."""
        self.wait()
        return "\n".join((self.ending(), *self._last_lines))

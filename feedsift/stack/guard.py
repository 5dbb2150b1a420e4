"""Processes that cannot outlive the one that started them, even if that one gets `kill -9`."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

# `read` returns when our end of the pipe closes, which happens however this process dies.
_WATCH = "trap '' HUP INT TERM; read _; kill -s KILL 0"


class Guard:
    """A process group with a shell in it, which kills the group when this process is gone.

    The group is not the terminal's, so Ctrl-C reaches only its owner, who stops members in order.
    """

    def __init__(self) -> None:
        self._watcher = self._watch(group=0)
        self._group = self._watcher.pid

    @staticmethod
    def _watch(group: int) -> subprocess.Popen[bytes]:
        command = ["/bin/sh", "-c", _WATCH]
        return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=group)

    def renew(self) -> None:
        """Replace the watcher if someone has killed it."""
        if self._watcher.poll() is None:
            return
        self._watcher.communicate()
        try:
            self._watcher = self._watch(self._group)
        except PermissionError:  # the group went with its last member
            self._watcher = self._watch(group=0)
            self._group = self._watcher.pid

    def popen(self, command: Sequence[str | Path], **options: Any) -> subprocess.Popen[Any]:
        self.renew()
        options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.Popen(command, process_group=self._group, **options)

    def close(self) -> None:
        """Kill whatever is left in the group."""
        if self._watcher.returncode is None:  # until it is reaped, its id cannot be reused
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group, signal.SIGKILL)
            self._watcher.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

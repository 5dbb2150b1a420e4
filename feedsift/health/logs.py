"""Logs of long-running parts: one JSON object a line, with no post text and no secrets."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from types import TracebackType

from feedsift.errors import FeedsiftError

REPEAT_S = 30  # clients that have lost their server say so ten times a second
_NOISE = "Sending username and password in the clear"  # logged on loopback too, at each connection


class _Json(logging.Formatter):
    def __init__(self, part: str) -> None:
        super().__init__()
        self._part = part

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "part": self._part,
            "logger": record.name,
            "message": record.getMessage().rstrip(),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Only our own errors are known to quote neither a post nor a secret.
            entry["error"] = (
                str(error) if isinstance(error, FeedsiftError) else type(error).__name__
            )
            entry["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(entry)


class _Repeats(logging.Filter):
    """Rate-limits each logging call in a library."""

    def __init__(self) -> None:
        super().__init__()
        self._logged_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("feedsift"):
            return True
        line = (record.pathname, record.lineno)
        if record.msg == _NOISE or record.created - self._logged_at.get(line, 0) < REPEAT_S:
            return False
        self._logged_at[line] = record.created
        return True


def start_logging(part: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(part))
    handler.addFilter(_Repeats())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("feedsift").setLevel(logging.INFO)
    logging.captureWarnings(True)
    sys.excepthook = _log_crash


def _log_crash(kind: type[BaseException], error: BaseException, at: TracebackType | None) -> None:
    logging.getLogger("feedsift").critical("stopped by an error", exc_info=(kind, error, at))

"""Times, which records hold as epoch milliseconds."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def iso_time(at_ms: int, timespec: str = "seconds") -> str:
    moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=at_ms)
    return moment.isoformat(timespec=timespec).replace("+00:00", "Z")


def epoch_ms(when: object) -> int | None:
    """An ISO 8601 time (UTC unless it says otherwise), or epoch seconds or milliseconds."""
    with suppress(ValueError, OverflowError):
        number = float(str(when))
        return round(number if number > 1e11 else number * 1000)
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(when))
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    return None

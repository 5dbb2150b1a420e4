"""A moment, as an operator types it."""

import re
import time

from feedsift.errors import FeedsiftError
from feedsift.times import DAY_MS, epoch_ms, now_ms

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_TERM = re.compile(
    r"\s*(\d{1,9}(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?"
    r"|w(?:eeks?)?)(?![a-z])"
)
_CENTURY_MS = 36_525 * DAY_MS
_LEAST_EPOCH_DIGITS = 9  # a shorter number is more likely a duration that lacks its unit


def parse_since(text: str, now: float | None = None, option: str = "--since") -> int:
    """Epoch milliseconds, from a duration, an ISO time or an epoch time."""
    now = time.time() if now is None else now
    text = text.strip()
    if (seconds := _seconds(text.lower().removesuffix("ago").strip())) is not None:
        return max(0, round((now - seconds) * 1000))
    moment = epoch_ms(text.upper())
    unitless = re.fullmatch(rf"[-+]?\d{{1,{_LEAST_EPOCH_DIGITS - 1}}}(\.\d*)?", text)
    if moment is None or (unitless and moment):
        raise FeedsiftError(
            f'{option} "{text}": give a duration such as 2h, or a time such as 2027-01-02T08:00Z'
        )
    if moment > now * 1000:
        raise FeedsiftError(f"{option} {text} is in the future; a time with no offset is in UTC")
    return max(0, moment)


def parse_expiry(text: str, option: str = "--expires") -> int:
    """Epoch milliseconds, from a duration that begins now, an ISO time or an epoch time."""
    now, seconds = now_ms(), _seconds(text.lower().strip())
    moment = epoch_ms(text.upper().strip()) if seconds is None else now + round(seconds * 1000)
    if moment is None or not now < moment < now + _CENTURY_MS:
        raise FeedsiftError(
            f'{option} "{text}": give a duration such as 2h or 7d, or a time in the future'
        )
    return moment


def _seconds(duration: str) -> float | None:
    if not duration or _TERM.sub("", duration):
        return None
    return sum(float(number) * _UNITS[unit[0]] for number, unit in _TERM.findall(duration))

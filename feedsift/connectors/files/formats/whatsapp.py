"""The text of WhatsApp's "Export chat", from Android or an iPhone, in any language."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.paths import digest
from feedsift.connectors.files.rows import Record, Rows
from feedsift.connectors.files.source import Source
from feedsift.connectors.files.text import entries, head_lines, head_text, json_encoding

SOURCE = "whatsapp"
_MARKS = "\u200e\u200f\u202a\u202b\u202c\u2066\u2068\u2069"  # bidi controls around names and dates
_DATE = rf"(?P<a>\d{{1,4}})[{_MARKS}]?[./-] ?(?P<b>\d\d?)[{_MARKS}]?[./-] ?(?P<c>\d{{1,4}})"
_CLOCK = r"(?P<before>[^\d\n\]]{1,12})(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
_AFTER = r"(?P<after>[^\d\n\]:-]{0,12}?)"
_STARTS = [  # of a message
    re.compile(rf"^[{_MARKS}]?(?P<time>{_DATE}{_CLOCK}(?P<second>){_AFTER})\s[-–]\s", re.M),
    re.compile(rf"^[{_MARKS}]?\[(?P<time>{_DATE}{_CLOCK}[:.](?P<second>\d\d){_AFTER})\]\s", re.M),
]
_AUTHOR_AND_TEXT = re.compile(r"([^\n]{1,200}?):(?:\s|$)(.*)", re.S)
_NO_TEXT = re.compile(r"<Media omitted>|\u200e\w+ omitted|\u200e<attached: [\w.-]+>")
_PLAIN_NAME = str.maketrans("\xa0\u202f\u2011", "  -", _MARKS)
_NOT_LETTERS = re.compile(r"[\W_]+")
_AM_PM_HOURS = {"am": 0, "pm": 12, "上午": 0, "下午": 12, "오전": 0, "오후": 12}
_AT = ("", "klo", "kl", "à", "um", "om", "às")  # between the date and the time


def recognises(source: Source, layout: Layout) -> bool:
    lines = head_lines(source, json_encoding(source, layout))
    start = _start_of(lines)
    if not start or layout.named():
        return False
    said = sum(
        1
        for line in lines
        if (found := start.match(line)) and _AUTHOR_AND_TEXT.match(line, found.end())
    )
    return said > 0 if start.match(lines[0]) else said > 2  # someone may have typed a title above


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    encoding = json_encoding(source, layout)
    start = _start_of(head_lines(source, encoding)) or _STARTS[0]
    chat = _Chat(start, head_text(source, encoding))
    for rows, messages in entries(source, layout, lambda entry, line: not start.match(line)):
        rows.fill(messages, chat.post)
        rows.skipped, chat.skipped = chat.skipped, 0
        yield rows


def _start_of(lines: list[str]) -> re.Pattern[str] | None:
    """Android's or iPhone's pattern, by the first match. Lines in the other were pasted in."""
    return next((start for line in lines for start in _STARTS if start.match(line)), None)


class _Chat:
    def __init__(self, start: re.Pattern[str], head: str) -> None:
        self._start = start
        self._order = _date_order(start, head)
        self._conversation = ""
        self._time = ""
        self._repeats: Counter[str] = Counter()  # among the messages of that time
        self.skipped = 0

    def post(self, message: str) -> Record | None:
        start = self._start.match(message)
        if not start:
            raise ValueError("no date and time begin it, as they do a WhatsApp message")
        said = _AUTHOR_AND_TEXT.match(message, start.end())
        if not said or not said[2].strip() or _NO_TEXT.fullmatch(said[2]):
            self.skipped += 1  # such as "Ines joined"
            return None
        author, text = said[1].translate(_PLAIN_NAME).removeprefix("~ ").strip(), said[2]
        # Nothing in the file has an id. Its first message is the same in each export of a chat.
        own = digest(start["time"], author, text)
        self._conversation = self._conversation or own
        if start["time"] != self._time or len(self._repeats) > 10_000:
            self._time, self._repeats = start["time"], Counter()
        self._repeats[own] += 1
        return {
            "id": f"{SOURCE}:{digest(self._conversation, own, self._repeats[own])}",
            "text": text,
            "source": SOURCE,
            "author": author,
            "conversation": self._conversation,
            "created_at": _iso_time(start, self._order) or start["time"],
        }


def _date_order(start: re.Pattern[str], head: str) -> str | None:
    """The groups that hold the year, the month and the day, if any date is unambiguous."""
    for found in start.finditer(head):
        if len(found["a"]) == 4:
            return "abc"
        if int(found["a"]) > 12:
            return "cba"
        if int(found["b"]) > 12:
            return "cab"
    return None


def _iso_time(start: re.Match[str], order: str | None) -> str | None:
    """By the phone's clock, whose zone the file does not give."""
    word = _NOT_LETTERS.sub("", start["before"] + start["after"]).lower()
    if not order or (word not in _AM_PM_HOURS and word not in _AT):
        return None
    year, month, day = (int(start[group]) for group in order)
    hour = int(start["hour"]) if word in _AT else int(start["hour"]) % 12 + _AM_PM_HOURS[word]
    with suppress(ValueError):
        clock = hour, int(start["minute"]), int(start["second"] or 0)
        return datetime(year + 2000 * (year < 100), month, day, *clock).isoformat()
    return None

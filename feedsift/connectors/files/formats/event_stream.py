"""Server-sent events, as `curl` saves them from Mastodon's streaming API."""

import re
from collections.abc import Iterator

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.objects import Objects
from feedsift.connectors.files.rows import Rows
from feedsift.connectors.files.source import Source
from feedsift.connectors.files.text import head_text, json_encoding, numbered_lines

_START = re.compile(r"(?::(?:thump|\))\s+)*event: ?[a-z_.]+\s+data: ?[{0-9]")


def recognises(source: Source, layout: Layout) -> bool:
    return bool(_START.match(head_text(source, json_encoding(source, layout))))


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    objects = Objects(layout)
    event = ""
    for rows, lines in numbered_lines(source, json_encoding(source, layout)):
        events = []
        for number, line in zip(rows.lines, lines, strict=True):
            field, _, value = line.decode(errors="surrogateescape").partition(":")
            if field == "event":
                event = value.strip()
            elif field == "data" and event:
                events.append((number, {"event": event, "payload": value.strip()}))
                event = ""
            elif field:  # a line that starts with a colon is a heartbeat
                rows.reject(number, "not part of an event")
        yield objects.fill(rows, events)

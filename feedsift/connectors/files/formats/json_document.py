"""A JSON array, alone or inside an export or an API's answer, or objects on several lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from feedsift.connectors.files.json_scanner import ASSIGNMENT, Scanner
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.objects import Objects
from feedsift.connectors.files.rows import Rows, in_batches
from feedsift.connectors.files.source import HEAD_BYTES, Source
from feedsift.connectors.files.text import head_text, json_encoding, text_blocks
from feedsift.errors import FeedsiftError

_DOCUMENT = re.compile(
    r"""\[ \s* \{ \s* "                                 # an array of objects,
      | (?! .* \n \{ )                                  # (unless JSON Lines follow)
        \[ \s* " (?:[^"\\]|\\.)*+ " \s* (?:,|\]\s*$)    # of texts,
      | \[ \s* \] \s* $                                 # or of nothing;
      | \{ [^\S\n]* \n \s* "                            # or an object on several lines
    """,
    re.VERBOSE,
)


def recognises(source: Source, layout: Layout) -> bool:
    head = head_text(source, json_encoding(source, layout)).lstrip()
    is_one_long_line = len(source.head) >= HEAD_BYTES and "\n" not in head
    if layout.posts or (source.suffix == ".json" and (head.startswith("[") or is_one_long_line)):
        return True
    if _DOCUMENT.match(head) or ASSIGNMENT.match(head):
        return True
    if head.startswith("{"):
        with suppress(FeedsiftError):
            first = next(Scanner(source.name, iter([head]), layout).items(), None)
            return first is None or bool(first[1].within)
    return False


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    scanner = Scanner(source.name, text_blocks(source, json_encoding(source, layout)), layout)
    objects = Objects(layout)
    numbered = ((number, *found) for number, found in enumerate(scanner.items(), 1))
    for batch in in_batches(numbered, lambda item: scanner.last_size + item[2].size):
        for _, neighbours in groupby(batch, lambda item: id(item[2])):
            numbers, items, wrappers = zip(*neighbours, strict=True)
            rows = Rows(source.name, unit="item")
            yield objects.fill(rows, zip(numbers, items, strict=True), wrappers[0])

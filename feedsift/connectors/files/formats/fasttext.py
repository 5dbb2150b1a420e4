"""fastText's training files: one post a line, with words such as `__label__spam` among its own."""

import re
from collections.abc import Iterator

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.rows import Record, Rows
from feedsift.connectors.files.source import Source
from feedsift.connectors.files.text import entries, head_lines, json_encoding

_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
_LABELLED = re.compile(r'\s*"?__label__\S|[^{\[].*\s__label__[^\s,;"]+\s*$')
# doccano writes these lines as one column of a CSV, with the annotators' comments at their end.
_QUOTED = ('"__label__', '" ')
_COMMENTS = " __comment__"


def recognises(source: Source, layout: Layout) -> bool:
    """One message that holds such a word does not make its file fastText's."""
    lines = head_lines(source, json_encoding(source, layout))
    labelled = [line for line in lines if "__label__" in line and _LABELLED.match(line)]
    if not labelled or layout.named():
        return False
    is_doccanos = lines[0].startswith((" ", *_QUOTED))  # a post with no label starts with a space
    return (lines[0] in labelled or is_doccanos) and len(labelled) * 4 > len(lines)


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    for rows, lines in entries(source, layout, _continues):
        rows.fixed_columns = True
        yield rows.fill(lines, _post)


def _continues(entry: list[str], line: str) -> bool:
    if not entry[0].startswith(_QUOTED) or line.startswith(("__label__", _QUOTED[0])):
        return False
    last = entry[-1] if len(entry) > 1 else entry[0][1:]
    return last.count('"') % 2 == 0


def _post(line: str) -> Record:
    if line.startswith(_QUOTED) and line.endswith('"'):
        line = line[1:-1].replace('""', '"')
    pieces = _LABEL.split(line.partition(_COMMENTS)[0])
    text = "".join(pieces[::2]).strip()
    return {"text": text, "label": "#".join(word.rstrip(",") for word in pieces[1::2])}

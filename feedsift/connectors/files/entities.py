"""Senders and contacts from a file: one a line, a hosts or Adblock file, or a column of a CSV."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.rows import Problem
from feedsift.connectors.files.source import Source
from feedsift.connectors.files.text import numbered_lines, text_encoding
from feedsift.errors import FeedsiftError
from feedsift.registry.lists import check_size
from feedsift.text.entities import LONGEST_ENTITY, entity_named
from feedsift.text.hosts import is_public_ending

MOST_PROBLEMS = 100  # that are reported; all are counted

_COMMENT_STARTS = ("#", "; ", "!", "//", "sep=")
_LAST_COMMENT = re.compile(r"\s+#(?![0-9]).*")  # "#1" may be part of a sender's name
_FILTERED_HOST = re.compile(r"\|\|([^|^/]+)\^")
_MARKUP = re.compile(r"[|^<>{}]|#[@?$]?#")
_HOSTS_LINE = re.compile(r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]*:[0-9a-f:]*:[0-9a-f]*(?:%\w+)?)\s+")
_OWN_MACHINE = re.compile(r"local(?:host(?:\.localdomain)?)?|broadcasthost|ip6-\w+|0\.0\.0\.0")
_HEADING = re.compile(
    r"(?i)(?:[a-z]+[ _-])?(?:domain|host|url|link|phone|number|handle|e-?mail|wallet|address|sender"
    r"|entity|entry|entrie|value|name)s?"
)
_HEADING_AMONG_OTHERS = re.compile(  # not reporter_email
    r"(?i)domain|url|phone(?:[ _]number)?|handle|e-?mail|wallet|entity|entry"
)
_SEPARATOR = re.compile(r"[,;\t]")
_LINK_WITH_PATH = re.compile(r"(?:[^/,;\t]*://)?[^/,;\t]+[/?][^\t]*")
_PAGE_IN_FRAGMENT = re.compile(r"#[!/].")
_NETWORK = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}/\d{1,2}")
_DATE = re.compile(r"(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d|[0-3]?\d([./-])[0-3]?\d\2(?:19|20)\d\d")


@dataclass
class Entities:
    """The good entries, each once and in order, and what was wrong with the others."""

    name: str
    unit: str = "line"
    found: dict[str, None] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    bad: int = 0

    def take(self, number: int, spelling: str) -> None:
        try:
            self.found[_listable(spelling)] = None
        except FeedsiftError as error:
            self.reject(number, str(error))

    def reject(self, number: int, reason: str) -> None:
        self.bad += 1
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append(Problem(self.name, number, reason, self.unit))

    def require_some(self) -> None:
        """A failed download must not lift every block."""
        if not self.found:
            first = "".join(f" ({one.unit} {one.line}: {one.reason})" for one in self.problems[:1])
            raise FeedsiftError(f"{self.name}: no good entry{first}, so nothing was changed")


def named_entities(name: str, spellings: list[str]) -> Entities:
    entities = Entities(name, "item")
    for number, spelling in enumerate(spellings, 1):
        entities.take(number, spelling)
    return entities


def read_entities(source: Source, encoding: str | None = None) -> Entities:
    entities, is_table = Entities(source.name), source.suffix in (".csv", ".tsv")
    is_first, column = True, slice(None)
    for number, line in _lines(source, encoding, entities):
        if hosts := _HOSTS_LINE.match(line):
            for host in line[hosts.end() :].split():
                if not _OWN_MACHINE.fullmatch(host):
                    entities.take(number, f"domain:{host}")
            continue
        row = _cells(line, is_table)
        if not (cells := list(filter(None, row[column]))):
            continue
        if is_first:
            is_first, is_table = False, is_table or len(cells) > 1
            heading = _HEADING if len(cells) == 1 else _HEADING_AMONG_OTHERS
            named = [at for at, cell in enumerate(row) if heading.fullmatch(cell)]
            if len(named) == 1:
                column = slice(named[0], named[0] + 1) if len(cells) > 1 else column
                continue
        if len(cells) > 1:
            entities.reject(number, "it has several columns; head the one to read with `entry`")
        else:
            entities.take(number, cells[0])
    return entities


def _lines(source: Source, encoding: str | None, entities: Entities) -> Iterator[tuple[int, str]]:
    """Each line and its number, with comments removed."""
    for rows, lines in numbered_lines(source, text_encoding(source, Layout(encoding=encoding))):
        check_size(len(entities.found))
        for problem in rows.problems:
            entities.reject(problem.line, problem.reason)
        for number, raw in zip(rows.lines, lines, strict=True):
            line = raw[: 4 * LONGEST_ENTITY].decode(errors="replace").lstrip("\ufeff").strip()
            if not line.startswith(_COMMENT_STARTS):
                yield number, _LAST_COMMENT.sub("", line) if "#" in line else line


def _cells(line: str, is_table: bool) -> list[str]:
    """Outside a table, a link's path may have commas."""
    separator = _SEPARATOR.search(line)
    if '"' not in line and not (separator and (is_table or not _LINK_WITH_PATH.fullmatch(line))):
        return [line] if line else []
    separator = _SEPARATOR.search(line, line.find('"', 1) if line[0] == '"' else 0)
    cells = next(csv.reader([line], delimiter=separator[0] if separator else ","))
    return [] if cells[0].startswith(_COMMENT_STARTS) else list(map(str.strip, cells))


def _listable(spelling: str) -> str:
    if "\ufffd" in spelling:
        raise FeedsiftError("its bytes are not text in the file's encoding; save it as UTF-8")
    if filtered := _FILTERED_HOST.fullmatch(spelling):
        spelling = filtered[1]
    entity = entity_named(spelling.strip("'") if spelling.startswith("'") else spelling)
    if not entity.startswith("sender:") and _MARKUP.search(spelling.partition("?")[0]):
        raise FeedsiftError("it has markup or a filter's options; give the entry alone")
    if entity.startswith("domain:") and "/" not in entity and is_public_ending(entity[7:]):
        raise FeedsiftError(f"{entity[7:]} is a public suffix, under which anyone can have a site")
    if entity.startswith("domain:") and "/" not in entity and _PAGE_IN_FRAGMENT.search(spelling):
        raise FeedsiftError("what follows # is not compared; give the domain to list all of it")
    if _NETWORK.fullmatch(spelling):
        raise FeedsiftError("it is a range of addresses; give each address")
    if entity.startswith("phone:") and _DATE.fullmatch(spelling):
        raise FeedsiftError("it is a date; if it is a phone number, write phone: before it")
    return entity

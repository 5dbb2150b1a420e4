"""Paths into JSON: JMESPath, with a few functions for what exports have in common."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial
from hashlib import sha256
from typing import Any

import jmespath
from jmespath.functions import Functions, signature
from jmespath.visitor import TreeInterpreter

from feedsift.connectors.changes import spell_out
from feedsift.connectors.files.fields import as_text, texts_in
from feedsift.connectors.files.reddit import unescaped
from feedsift.connectors.mastodon.statuses import plain_text
from feedsift.connectors.shown import Attached, with_parts
from feedsift.pipeline.shape import join_texts, value_at
from feedsift.times import epoch_ms

Finder = Callable[[Any], Any]
_SYNTAX = re.compile(r'[\[*|("]')
_SHORT_LINK = re.compile(r"https?://t\.co/[A-Za-z0-9]+")
_takes_one = signature({"types": []})
_takes_two = signature({"types": []}, {"types": []})


def is_path(name: str) -> bool:
    return "." in name or bool(_SYNTAX.search(name))


def finder(path: str) -> Finder:
    """A plain dotted path is read as an input's is, so its keys may hold any other character."""
    if _SYNTAX.search(path):
        with suppress(ValueError, RecursionError):  # then it is a name, such as "Body (plain)"
            return expression(path)
    return partial(value_at, path)


@lru_cache(maxsize=256)
def expression(path: str) -> Finder:
    tree = jmespath.compile(path).parsed

    def find(record: Any) -> Any:
        try:
            return _INTERPRETER.visit(tree, record)
        except (ValueError, TypeError):  # the library's message would quote the post
            raise ValueError("a value on the way to one of its fields has the wrong type") from None

    return find


def moment(value: Any) -> str | None:
    """ISO 8601, from an epoch time or from a date as X writes it."""
    with suppress(ValueError, OverflowError, OSError, IndexError):
        if (at := epoch_ms(value)) is not None:
            return datetime.fromtimestamp(at / 1000, UTC).isoformat()
        return parsedate_to_datetime(str(value)).isoformat()
    return None


def digest(*parts: Any) -> str:
    """An id for a message that has no stable one of its own."""
    return sha256("\0".join(map(as_text, parts)).encode()).hexdigest()[:24]


def media(content_types: Iterable[str]) -> list[str]:
    """The kind of each attachment, as the connectors name it."""
    attached = Attached()
    for content_type in content_types:
        if content_type not in ("text/plain", "application/smil"):  # an MMS's words and layout
            attached.add_file(content_type.partition("/")[0].replace("photo", "image"))
    return attached.media


def _rich_text(value: Any) -> str:
    """Telegram's: a text, a list of runs, or an object whose `text` is one and may be a link."""
    if isinstance(value, list):
        return "".join(map(_rich_text, value))
    if not isinstance(value, dict):
        return as_text(value)
    shown = _rich_text(value.get("text"))
    return spell_out(shown, as_text(value["href"])) if value.get("href") else shown


def _rich_texts(value: Any) -> list[str]:
    """Every rich text at any depth: in paragraphs, tables, polls and buttons."""
    if isinstance(value, list):
        return [text for inner in value for text in _rich_texts(inner)]
    if not isinstance(value, dict):
        return []
    others = [inner for key, inner in value.items() if key != "text"]
    return [_rich_text(value), *_rich_texts(others)]


class _Functions(Functions):
    @_takes_one
    def _func_lines(self, parts: Any) -> str:
        return join_texts(texts_in(parts))

    @_takes_two
    def _func_shown(self, own: Any, parts: Any) -> str:
        return with_parts(self._func_lines(own), texts_in(parts))

    @_takes_one
    def _func_media(self, content_types: Any) -> list[str] | None:
        return media(filter(None, texts_in(content_types))) or None

    @_takes_one
    def _func_key(self, parts: Any) -> str | None:
        return None if None in parts else ":".join(map(as_text, parts))

    @_takes_one
    def _func_digest(self, parts: Any) -> str:
        return digest(*parts)

    @_takes_one
    def _func_moment(self, value: Any) -> str | None:
        return moment(value)

    @_takes_one
    def _func_epoch_ms(self, value: Any) -> int | None:
        return None if value is None else epoch_ms(value)

    @_takes_one
    def _func_html(self, content: Any) -> str:
        return plain_text(as_text(content))

    @_takes_one
    def _func_rich_text(self, value: Any) -> str:
        return _rich_text(value)

    @_takes_one
    def _func_rich_texts(self, value: Any) -> list[str]:
        return _rich_texts(value)

    @_takes_two
    def _func_x_text(self, text: Any, pairs: Any) -> str:
        """Expands each t.co link, and only once, so that the text cannot grow without bound."""
        links = {short: as_text(full) for short, full in pairs or () if full}
        return _SHORT_LINK.sub(lambda link: links.pop(link[0], link[0]), unescaped(as_text(text)))


# `search` would build an interpreter for each record.
_INTERPRETER = TreeInterpreter(jmespath.Options(custom_functions=_Functions()))

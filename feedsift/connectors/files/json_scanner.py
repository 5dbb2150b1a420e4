"""Takes one item at a time from a JSON text that may be too large to hold."""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from feedsift.connectors.files.exports import EXPORTS, Wrapper
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.names import NoColumn, listed, names_text
from feedsift.connectors.files.rows import Record
from feedsift.connectors.files.text import MAX_LINE_BYTES
from feedsift.errors import FeedsiftError
from feedsift.schema import MAX_POST_BYTES

ASSIGNMENT = re.compile(r"window\.YTD\.\w{1,80}\.part\d{1,9} ?= ?")  # starts X's JavaScript files
_USUAL_LISTS = "data posts messages items statuses comments results records rows tweets"
_LISTS = [*_USUAL_LISTS.split(), *(path for each in EXPORTS.values() for path in each.lists)]
_SPACE = re.compile(r"\s*")
_FIRST_KEY = re.compile(r"[^.\[]*")
_DECODER = json.JSONDecoder(strict=False)
_NO_WRAPPER = Wrapper()
_Tree = dict[str, Any]  # the keys that lead to lists of posts; an empty tree stands for such a list
_Item = tuple[Any, Wrapper]


def _tree(paths: list[str]) -> _Tree:
    tree: _Tree = {}
    for path in paths:
        branch = tree
        for key in path.replace("[]", "").split("."):
            branch = branch.setdefault(key, {})
    return tree


class Scanner:
    def __init__(self, name: str, blocks: Iterator[str], layout: Layout) -> None:
        self._name, self._blocks, self._layout = name, blocks, layout
        self._text, self._at = "", 0
        self._line = 1  # that `_text` starts on
        self.last_size = 0  # of the value just taken

    def items(self) -> Iterator[_Item]:
        lists = _tree([self._layout.posts] if self._layout.posts else _LISTS)
        # In an array, an object with `comments` is a post, though it may have only a title.
        in_arrays = {key: inner for key, inner in lists.items() if inner or self._layout.posts}
        self._pass_assignment()
        while first := self._next_character():
            if first == "[":
                for _ in self._members("]"):
                    yield from self._outermost(in_arrays)
            elif first == ";":
                self._at += 1
            else:
                yield from self._outermost(lists)

    def _pass_assignment(self) -> None:
        if self._next_character() == "w":
            while len(self._text) - self._at < 200 and self._extend():
                pass
            if found := ASSIGNMENT.match(self._text, self._at):
                self._at = found.end()

    def _outermost(self, lists: _Tree) -> Iterator[_Item]:
        """A top-level value: a post, or a wrapper of posts. A small one is parsed whole first."""
        wrapper = None
        try:
            value, end = self._peek(MAX_POST_BYTES)
        except (ValueError, RecursionError):
            if self._next_character() != "{":
                yield _as_item(self._value()), _NO_WRAPPER
                return
        else:
            if not (isinstance(value, dict) and self._may_wrap(value, lists)):
                self.last_size, self._at = end - self._at, end
                yield _as_item(value), _NO_WRAPPER
                return
            own = {key: inner for key, inner in value.items() if key not in lists}
            wrapper = Wrapper("", own, len(str(own)))
        fields = yield from self._object(lists, "", wrapper)
        if fields is not None and self._layout.posts:
            raise NoColumn(f'--posts: no list "{self._layout.posts}" among {listed(fields)}')
        if fields is not None:
            yield fields, _NO_WRAPPER

    def _may_wrap(self, fields: Record, lists: _Tree) -> bool:
        if self._layout.posts:
            return True
        return not lists.keys().isdisjoint(fields) and not self._has_text(fields)

    def _has_text(self, fields: Record) -> bool:
        """An object with a text is a post, whose list holds replies. A title does not count."""
        if paths := self._layout.texts():
            return any(_FIRST_KEY.findall(path)[0] in fields for path in paths)
        texts = [key for key, value in fields.items() if isinstance(value, str) and key != "title"]
        return any(names_text(key, ()) for key in texts)

    def _object(
        self, lists: _Tree, within: str, wrapper: Wrapper | None = None
    ) -> Generator[_Item, None, Record | None]:
        """Gives the items of its lists. Returns its fields if it has no such list."""
        fields: Record = {}
        size, has_list, is_post = 0, False, False
        for _ in self._members("}"):
            key = self._key()
            inner, opener = lists.get(key), self._next_character()
            if inner == {} and opener == "[" and not (wrapper or is_post):
                is_post = not (within or self._layout.posts) and self._has_text(fields | {key: []})
                wrapper = Wrapper("", dict(fields), size)
            if inner == {} and opener == "[" and wrapper and not is_post:
                has_list, wrapper = True, wrapper._replace(within=within + key)
                for _ in self._members("]"):
                    yield _as_item(self._value()), wrapper
            elif inner and opener in ("[", "{"):
                has_list |= yield from self._objects(inner, f"{within}{key}.")
            else:
                fields[key] = self._value()
                size += len(key) + self.last_size
            if size > MAX_LINE_BYTES:
                raise self._broken("an item over 4 MiB", self._at)
        self.last_size = size
        return None if has_list else fields

    def _objects(self, lists: _Tree, within: str) -> Generator[_Item, None, bool]:
        """One object or an array of them. Returns whether any had a list of posts."""
        has_list = False
        for _ in self._members("]") if self._next_character() == "[" else [None]:
            if self._next_character() == "{":
                has_list |= (yield from self._object(lists, within)) is None
            else:
                self._value()
        return has_list

    def _members(self, closer: str) -> Iterator[None]:
        """Yields before each member of an array or an object, which the caller must then parse."""
        self._at += 1
        while self._next_character() != closer:
            yield
            following = self._next_character()
            if following == ",":
                self._at += 1
            elif following != closer:
                raise self._broken(f"not valid JSON (a comma or {closer} is missing)", self._at)
        self._at += 1

    def _key(self) -> str:
        key = self._value()
        if not isinstance(key, str) or self._next_character() != ":":
            raise self._broken("not valid JSON (a key or its colon is missing)", self._at)
        self._at += 1
        return key

    def _next_character(self) -> str:
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def _peek(self, limit: int) -> tuple[Any, int]:
        """The next value and its end."""
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError:  # perhaps only because the rest is still to come
                if len(self._text) - self._at > limit or not self._extend():
                    raise
            else:  # a number may go on
                is_whole = not isinstance(value, int | float) or end + 2 < len(self._text)
                if is_whole or not self._extend():
                    return value, end

    def _value(self) -> Any:
        try:
            value, end = self._peek(MAX_LINE_BYTES)
        except json.JSONDecodeError as error:
            reason = f"not valid JSON ({error.msg})"
            if len(self._text) - self._at > MAX_LINE_BYTES:
                reason += ", or an item over 4 MiB (name a list of posts with --posts)"
            raise self._broken(reason, error.pos) from None
        except (RecursionError, ValueError):
            raise self._broken("nested too deeply, or too long a number", self._at) from None
        self.last_size, self._at = end - self._at, end
        return value

    def _extend(self) -> bool:
        block = next(self._blocks, None)
        if block is not None:
            self._line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + block, 0
        return block is not None

    def _broken(self, reason: str, at: int) -> FeedsiftError:
        line = self._line + self._text.count("\n", 0, at)
        return FeedsiftError(f"{self._name}, line {line}: {reason}; the rest is not read")


def _as_item(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value

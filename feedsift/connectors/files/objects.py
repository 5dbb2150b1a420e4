"""JSON objects as posts: the user's own, apps' exports, and saved Bluesky and Mastodon events."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import msgspec

from feedsift.connectors.bluesky import events
from feedsift.connectors.changes import Change, Threads
from feedsift.connectors.files import reddit
from feedsift.connectors.files.exports import EXPORTS, Export, Wrapper
from feedsift.connectors.files.fields import Fields
from feedsift.connectors.files.label_words import detector_of
from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.names import NoColumn, plain
from feedsift.connectors.files.paths import finder, is_path
from feedsift.connectors.files.rows import Record, Rows
from feedsift.connectors.mastodon import statuses
from feedsift.schema import MAX_ID_LENGTH

_CACHED_KEY_SETS = 256  # the way to read an object is chosen once for each set of keys


def _jetstream_event(record: Record) -> Change:
    return events.change_of(events.read_event(msgspec.json.encode(record)))


def _mastodon_event(record: Record) -> Change:
    if isinstance(payload := record.get("payload"), dict):  # some clients save it as an object
        record = record | {"payload": msgspec.json.encode(payload).decode()}
    return statuses.change_of(msgspec.convert(record, statuses.Event))


def _mastodon_status(record: Record) -> Change:
    return statuses.change_of_status(msgspec.convert(record, statuses.Status))


# Each feed's objects are known by a few keys that they all have.
FEEDS: list[tuple[set[str], Callable[[Record], Change]]] = [
    ({"did", "time_us", "kind"}, _jetstream_event),
    ({"event", "stream"}, _mastodon_event),
    ({"event", "payload"}, _mastodon_event),
    ({"content", "account", "in_reply_to_id"}, _mastodon_status),
    ({"id", "subreddit", "created_utc", "body"}, reddit.change_of),
    ({"id", "subreddit", "created_utc", "title"}, reddit.change_of),
]


def feed_of(keys: Collection[str]) -> Callable[[Record], Change] | None:
    if "text" in keys and "account" not in keys:  # a deleted Mastodon status has a text too
        return None
    return next((change_of for marks, change_of in FEEDS if marks.issubset(keys)), None)


class Objects:
    """Converts the objects of one file, each by the keys that it has."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._named = layout.named()
        self._wanted = [*self._named, *filter(None, [layout.label])]
        self._paths = {name: finder(name) for name in self._wanted if is_path(name)}
        self._threads = Threads()
        self._wrapper = Wrapper()
        self._exports: dict[tuple[str, ...], Export | None] = {}  # by an object's keys
        self._any_exported = False
        self._reading_of = lru_cache(maxsize=_CACHED_KEY_SETS)(self._choose_reading)
        self._first: Record | None = {}  # the first objects' fields, until they have been checked

    def fill(
        self, rows: Rows, records: Iterable[tuple[int, Any]], wrapper: Wrapper | None = None
    ) -> Rows:
        """Raises NoColumn if a key that is needed is in none of a file's first objects."""
        if wrapper and wrapper is not self._wrapper:
            self._wrapper, self._exports = wrapper, {}
        rows.fill(records, partial(self._post, rows), keep_own=True)
        if self._any_exported:
            rows.own = None  # the post's fields make better columns than an app's nested ones
        if self._first:
            if self._named or not (rows.posts or feed_of(self._first)):
                self._check(self._first)
            self._first = None
        return rows

    def _check(self, first: Record) -> None:
        try:
            Fields(first, self._layout)
        except NoColumn as error:
            if self._wrapper.within or not (path := next(_lists_in(first), None)):
                raise
            advice = f'if the posts are in the list "{path[:200]}", name that with --posts'
            raise NoColumn(f"{error}; {advice}") from None

    def _choose_reading(self, keys: tuple[str, ...]) -> Fields | Callable[[Record], Change]:
        if not self._named and (feed := feed_of(keys)):
            return feed
        # An object may lack the id, the author or the title that its neighbours have.
        known = set(map(plain, keys))
        columns = self._layout.columns().items()
        absent: Any = {field: None for field, key in columns if plain(key) not in known}
        texts = [key for key in self._layout.texts() if plain(key) in known]
        return Fields(keys, replace(self._layout, text=texts or self._layout.text, **absent))

    def _post(self, rows: Rows, record: Any) -> Any:
        if not isinstance(record, dict):
            raise ValueError("not a JSON object")
        keys = tuple(record)
        export = self._exports[keys] if keys in self._exports else self._export_of(keys, record)
        if export or self._paths:
            record = self._reshaped(record, export)
            keys = tuple(record)
        if export and record.get("text") == "" and not self._layout.text:
            rows.skipped += 1  # such as a photo, a boost or a call
            return None
        if self._first is not None:
            self._first |= record
        reading = self._reading_of(keys)
        if not isinstance(reading, Fields):
            return self._follow(reading(record), record, rows)
        if reading.notes and not rows.notes:
            rows.notes += reading.notes
        return reading.post(record)

    def _export_of(self, keys: tuple[str, ...], record: Record) -> Export | None:
        if len(self._exports) == _CACHED_KEY_SETS:
            self._exports.clear()
        item = self._with_wrapper(record)
        export = next((each for each in EXPORTS.values() if each.fits(item)), None)
        self._any_exported |= export is not None
        # A miss may be one odd item, so it is cached only once the file is known to be no export.
        if export or (self._first is None and not self._any_exported):
            self._exports[keys] = export
        return export

    def _with_wrapper(self, record: Record) -> Record:
        return {"within": self._wrapper.within, "wrapper": self._wrapper.fields} | record

    def _reshaped(self, record: Record, export: Export | None) -> Record:
        """An export's item becomes columns, and each of the user's paths adds a column."""
        item = self._with_wrapper(record) if self._wrapper.within else record
        if export:
            own = {key: record[key] for key in self._wanted if key in record}
            record = export.record(item) | _labels(record, self._layout) | own
        found = ((path, find(item)) for path, find in self._paths.items() if path not in record)
        return record | {path: value for path, value in found if value is not None}

    def _follow(self, change: Change, record: Record, rows: Rows) -> Any:
        self._threads.follow(change)
        if change.post:
            return change.post | _labels(record, self._layout)
        if change.deleted and len(change.deleted) <= MAX_ID_LENGTH:
            rows.deleted.append(change.deleted)
        else:
            rows.skipped += 1
        return None


def _lists_in(record: Record, depth: int = 4) -> Iterator[str]:
    """The paths of its lists of objects."""
    for key, value in record.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield key
        elif isinstance(value, dict) and depth:
            yield from (f"{key}.{path}" for path in _lists_in(value, depth - 1))


def _labels(record: Record, layout: Layout) -> Any:
    """Of a feed's many fields, only the labels that someone has added are kept."""
    return {key: record[key] for key in _label_keys(tuple(record), layout.label, layout.detector)}


@lru_cache(maxsize=_CACHED_KEY_SETS)
def _label_keys(keys: tuple[str, ...], *named: str | None) -> list[str]:
    return [key for key in keys if key in ("labels", "label", *named) or detector_of(key)]

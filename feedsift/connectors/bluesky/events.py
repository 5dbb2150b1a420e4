"""A Jetstream event, as a post."""

import msgspec

from feedsift.connectors.changes import Change, parse, spell_out
from feedsift.schema import DELETED_AUTHOR, Post

SOURCE = "bluesky"
COLLECTION = "app.bsky.feed.post"
_TID_DIGITS = str.maketrans("234567abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuv")
_TID_CLOCK_BITS = 10
_GONE = ("deleted", "takendown")  # an account may come back from its other states


class _Commit(msgspec.Struct, gc=False):
    operation: str
    collection: str
    rkey: str
    rev: str = ""
    record: msgspec.Raw = msgspec.Raw(b"null")  # its shape depends on the collection


class _Account(msgspec.Struct, gc=False):
    status: object = None


class Event(msgspec.Struct, gc=False):
    did: str
    time_us: int  # the cursor
    commit: _Commit | None = None
    account: _Account | None = None


class _Link(msgspec.Struct, gc=False):
    uri: str = ""


class _Bytes(msgspec.Struct, rename="camel", gc=False):
    byte_start: int = 0
    byte_end: int = 0


class _Facet(msgspec.Struct, gc=False):
    index: _Bytes = msgspec.field(default_factory=_Bytes)
    features: tuple[_Link, ...] = ()


class _Embed(msgspec.Struct, gc=False):
    external: _Link | None = None
    media: "_Embed | None" = None  # beside a quoted post


class _Reply(msgspec.Struct, gc=False):
    parent: _Link


class _Record(msgspec.Struct, rename="camel", gc=False):
    text: str = ""
    created_at: object = None
    facets: tuple[_Facet, ...] | None = None
    embed: _Embed | None = None
    reply: _Reply | None = None


class _BareRecord(msgspec.Struct, gc=False):
    text: str


_EVENT = msgspec.json.Decoder(Event)
_RECORD = msgspec.json.Decoder(_Record)


def read_event(raw: bytes | str) -> Event:
    """Raises ValueError if `raw` is no Jetstream event."""
    return parse(_EVENT, raw)


def change_of(event: Event) -> Change:
    """Raises ValueError if the event is about a post and its record is not one."""
    commit = event.commit
    if event.account and event.account.status in _GONE:
        return Change(deleted=DELETED_AUTHOR + event.did)
    if commit is None or commit.collection != COLLECTION:
        return Change()
    post_id = f"{SOURCE}:at://{event.did}/{COLLECTION}/{commit.rkey}"
    if commit.operation == "delete":
        return Change(deleted=post_id)
    record = _read_record(commit.record)
    post: Post = {
        "id": post_id,
        "text": _with_full_links(record),
        "source": SOURCE,
        "author": event.did,
        "created_at": record.created_at if isinstance(record.created_at, str) else None,
    }
    if commit.operation == "update":
        post["revision"] = _microseconds(commit.rev)
    return Change(post, parent=f"{SOURCE}:{record.reply.parent.uri}" if record.reply else None)


def _read_record(raw: msgspec.Raw) -> _Record:
    try:
        return _RECORD.decode(raw)
    except (msgspec.ValidationError, RecursionError):
        # Authors write their own records: an odd facet must not keep a text from being scored.
        return _Record(msgspec.json.decode(raw, type=_BareRecord).text)


def _microseconds(rev: str) -> int:
    """A repository's revisions are timestamps that only rise, and a replay repeats them."""
    if len(rev) != 13:
        raise ValueError("the commit's rev is not a timestamp identifier")
    return int(rev.translate(_TID_DIGITS), 32) >> _TID_CLOCK_BITS


def _with_full_links(record: _Record) -> str:
    text = _expand(record.text, record.facets) if record.facets else record.text
    embed = record.embed and (record.embed.media or record.embed)
    card = embed.external.uri if embed and embed.external else ""
    if card and card not in text.split():
        return f"{text} {card}" if text else card
    return text


def _expand(text: str, facets: tuple[_Facet, ...]) -> str:
    """Put a link in place of its own shortened form, and after any other words that carry it."""
    links = sorted(
        (facet.index.byte_start, facet.index.byte_end, feature.uri)
        for facet in facets
        for feature in facet.features
        if feature.uri
    )
    encoded = text.encode()
    pieces, misplaced = [], []
    done = 0
    for start, end, uri in links:
        if not (done <= start < end <= len(encoded) and _between_characters(encoded, start, end)):
            misplaced.append(uri)
            continue
        shown = encoded[start:end].decode()
        pieces.append(encoded[done:start].decode())
        pieces.append(spell_out(shown, uri))
        done = end
    pieces.append(encoded[done:].decode())
    return " ".join(["".join(pieces), *misplaced])


def _between_characters(encoded: bytes, *offsets: int) -> bool:
    return all(offset == len(encoded) or encoded[offset] & 0xC0 != 0x80 for offset in offsets)

"""A Jetstream event, as a post."""

import msgspec

from feedsift.connectors.bluesky.records import read_embed, uri_in, with_full_links
from feedsift.connectors.changes import Change, parse
from feedsift.connectors.shown import Attached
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


class _Record(msgspec.Struct, rename="camel", gc=False):
    text: str = ""
    created_at: object = None
    facets: object = None
    embed: object = None
    reply: object = None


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
    record = parse(_RECORD, commit.record)
    post: Post = {
        "id": post_id,
        "text": with_full_links(record.text, record.facets) if record.facets else record.text,
        "source": SOURCE,
        "author": event.did,
        "created_at": record.created_at if isinstance(record.created_at, str) else None,
    }
    if commit.operation == "update":
        post["revision"] = _microseconds(commit.rev)
    quoted = None
    if record.embed:
        attached = Attached()
        quoted = read_embed(record.embed, attached)
        attached.add_to(post)
    parent = uri_in(record.reply, "parent") if record.reply else None
    return Change(post, None, parent and f"{SOURCE}:{parent}", quoted and f"{SOURCE}:{quoted}")


def _microseconds(rev: str) -> int:
    """The time in a commit's `rev`, which rises with each commit and is the same on a replay."""
    if len(rev) != 13:
        raise ValueError("the commit's rev is not a timestamp identifier")
    return int(rev.translate(_TID_DIGITS), 32) >> _TID_CLOCK_BITS

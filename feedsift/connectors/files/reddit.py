"""A comment or submission from a Reddit dump, as a post."""

import msgspec

from feedsift.connectors.changes import Change
from feedsift.connectors.files.rows import Record
from feedsift.pipeline.shape import join_texts
from feedsift.schema import Post

SOURCE = "reddit"


class _Thing(msgspec.Struct):
    id: str
    created_utc: float | None
    author: str | None = None
    body: str | None = None
    parent_id: str | int | None = None
    title: str | None = None
    selftext: str | None = None
    url: str | None = None
    is_self: bool = True
    edited: object = False  # a time; in the oldest dumps, only true


def change_of(record: Record) -> Change:
    thing = msgspec.convert(record, _Thing, strict=False)  # old dumps quote their numbers
    if thing.body is not None:
        kind, parts = "t1", [thing.body]
    else:
        kind, parts = "t3", [thing.title or "", thing.selftext or ""]
        if thing.url and not thing.is_self:
            parts.append(thing.url)
    post: Post = {
        "id": f"{SOURCE}:{kind}_{thing.id}",
        "text": unescaped(join_texts(parts)),
        "source": SOURCE,
        "author": thing.author,
        "created_at": thing.created_utc,
    }
    if thing.edited and isinstance(thing.edited, int | float):
        post["revision"] = int(thing.edited)
    return Change(post, parent=f"{SOURCE}:{thing.parent_id}" if thing.parent_id else None)


def unescaped(text: str) -> str:
    """Reddit and X escape these three and no others, so `&copy=1` in a link must stay as it is."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")

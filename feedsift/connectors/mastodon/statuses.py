"""A Mastodon status or streaming event, as a post."""

import re
from contextlib import suppress
from html import unescape
from urllib.parse import unquote

import msgspec

from feedsift.connectors.changes import TURN_LENGTH, Change, parse, spell_out
from feedsift.connectors.shown import Attached, objects_in
from feedsift.schema import Post
from feedsift.times import epoch_ms

SOURCE = "mastodon"
ADDRESSED = ("mention", "quote")  # the notifications whose status someone wrote to the user

# Servers send sanitised HTML, in which "<" and ">" outside tags are always escaped.
_TAG = re.compile(r"<(/?[a-zA-Z][a-zA-Z0-9]*+)([^<>]*+)>")
_HREF = re.compile(r"""\shref=(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_MENTION = re.compile(r"@([\w.-]+)(?:@[\w.-]+)?|#(\w+)")
_LINE_ENDS = frozenset({"br", "/p", "/li", "/blockquote", "/pre", "/div"})


class _Account(msgspec.Struct, gc=False):
    acct: str


class Status(msgspec.Struct, gc=False):
    id: str | int  # the server's own number for it, as its timeline API takes it
    content: str
    account: _Account | None = None
    created_at: str | None = None
    edited_at: object = None
    in_reply_to_id: str | int | None = None
    spoiler_text: str | None = None
    visibility: object = None
    reblog: "Status | None" = None
    # These differ between server implementations, so their types are checked where they are read.
    card: object = None
    media_attachments: object = None
    poll: object = None
    quote: object = None


class Notification(msgspec.Struct, gc=False):
    id: str | int
    type: str
    status: object = None


class Event(msgspec.Struct, gc=False):
    event: str
    payload: str | int | None = None  # an object as a JSON string, or a deleted status's id


_EVENT = msgspec.json.Decoder(Event)
_STATUS = msgspec.json.Decoder(Status)
_NOTIFICATION = msgspec.json.Decoder(Notification)


def read_event(raw: bytes | str) -> Event:
    """Raises ValueError if `raw` is no streaming event."""
    return parse(_EVENT, raw)


def read_status(raw: bytes | str | msgspec.Raw) -> Status:
    """Raises ValueError if `raw` is no status."""
    return parse(_STATUS, raw)


def read_notification(raw: bytes | str) -> Notification:
    """Raises ValueError if `raw` is no notification."""
    return parse(_NOTIFICATION, raw)


def change_of(event: Event) -> Change:
    """Raises ValueError if the event's payload should be a status and is not."""
    if event.event in ("update", "status.update"):
        return change_of_status(read_status(str(event.payload)))
    if event.event == "notification":
        return change_of_notification(read_notification(str(event.payload)))
    if event.event == "delete":
        return Change(deleted=_post_id(event.payload))
    return Change()


def change_of_notification(notification: Notification) -> Change:
    """Raises ValueError if it should hold a status and holds something else."""
    if notification.type not in ADDRESSED or notification.status is None:
        return Change()
    return change_of_status(msgspec.convert(notification.status, Status))


def change_of_status(status: Status) -> Change:
    """A boost gives the status that was boosted."""
    status = status.reblog or status
    post: Post = {
        "id": _post_id(status.id),
        "text": _own_text(status),
        "source": SOURCE,
        "author": status.account.acct if status.account else None,
        "created_at": status.created_at,
    }
    if status.edited_at:  # another server may claim any time, and the edit must still be scored
        post["revision"] = min(max(epoch_ms(status.edited_at) or 1, 1), 2**63 - 1)
    _attached(status).add_to(post)
    if status.quote and (quoted := _quoted_text(status.quote)):
        post["context"] = [quoted]
    parent = status.in_reply_to_id
    return Change(post, parent=None if parent is None else _post_id(parent))


def _own_text(status: Status) -> str:
    return "\n".join(filter(None, [status.spoiler_text, plain_text(status.content)]))


def _attached(status: Status) -> Attached:
    attached = Attached()
    if isinstance(status.card, dict):
        attached.add_card(status.card.get("url"), status.card)
    for file in objects_in(status.media_attachments):
        kind = file.get("type")
        attached.add_file("video" if kind == "gifv" else kind, file.get("description"))
    if isinstance(status.poll, dict):
        attached.parts += [option.get("title") for option in objects_in(status.poll.get("options"))]
    return attached


def _quoted_text(quote: object) -> str | None:
    """Mastodon wraps the quoted status, and withholds one whose author did not agree. Other
    servers give the status itself."""
    if isinstance(quote, dict):
        with suppress(ValueError, RecursionError):
            quoted = msgspec.convert(quote.get("quoted_status", quote), Status)
            return _own_text(quoted)[:TURN_LENGTH]
    return None


def _post_id(status_id: str | int | None) -> str:
    """Deletes and replies name a status by this number alone, never by its URI."""
    return f"{SOURCE}:{status_id}"


def plain_text(content: str) -> str:
    """The words of a status, with the address behind each link."""
    parts = _TAG.split(content)
    pieces = [unescape(parts[0])]
    link, link_start = "", 0
    for name, attributes, words in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        name = name.lower()
        if name in ("a", "/a"):
            _close_link(pieces, link_start, link)
            href = _HREF.search(attributes)
            link, link_start = unescape(href[1] or href[2] or "") if href else "", len(pieces)
        elif name in _LINE_ENDS:
            pieces.append("\n")
        pieces.append(unescape(words))
    _close_link(pieces, link_start, link)
    return "".join(pieces).strip()


def _close_link(pieces: list[str], start: int, link: str) -> None:
    if link:
        shown = "".join(pieces[start:])
        pieces[start:] = [shown if _is_mention_link(shown, link) else spell_out(shown, link)]


def _is_mention_link(shown: str, link: str) -> bool:
    """A mention or a hashtag links to its own page, which says nothing about the post."""
    mention = _MENTION.fullmatch(shown)
    if not mention:
        return False
    page = unquote(link).rstrip("/").rpartition("/")[2].removeprefix("@")
    return page.casefold() == (mention[1] or mention[2]).casefold()

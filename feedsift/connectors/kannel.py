"""Kannel's `get-url` or `post-url` callback."""

from datetime import UTC, datetime
from functools import partial
from hmac import compare_digest

from aiohttp import web

from feedsift.connectors.health import Health
from feedsift.connectors.listener import Caller, Forbidden, form_fields, listen
from feedsift.connectors.outbox import Outbox
from feedsift.connectors.smpp.alphabets import decode_text
from feedsift.connectors.sms import fingerprint, sms_post
from feedsift.schema import Post
from feedsift.settings import Settings
from feedsift.settings.connectors import Kannel

SOURCE = "kannel"
# Kannel sends a body back as an SMS, and an error message for a content type that it cannot send.
NO_REPLY = ("text/plain", b"")
_CODINGS = {b"1": "latin-1", b"2": "utf-16-be"}
_CHARSETS = {
    b"UTF-16BE": "utf-16-be",
    b"WINDOWS-1252": "cp1252",
    b"ISO-8859-1": "latin-1",
    b"8-BIT": "latin-1",
}


async def run(settings: Settings, options: Kannel, outbox: Outbox, health: Health) -> None:
    assert options.secret
    secret = options.secret.get_secret_value().encode()
    await listen(options, Caller(partial(_read, secret), outbox.put, NO_REPLY), outbox, health)


def _read(secret: bytes, request: web.Request, body: bytes) -> Post:
    fields = _fields(request.raw_path.partition("?")[2])
    if not compare_digest(fields.get("secret", b""), secret):
        raise Forbidden("its URL has no `secret`, or another one")
    data = fields.get("text", body if request.method == "POST" else None)
    if data is None:
        raise ValueError("its URL has no `text`; add &text=%b")
    text = decode_text(data, _encoding(fields, request))
    given, sender, recipient, time = (
        fields.get(name, b"").decode(errors="replace") or None
        for name in ("id", "from", "to", "time")
    )
    message_id = given or fingerprint(sender, recipient, time, text)
    return sms_post(SOURCE, message_id, text, sender, recipient, _moment(time))


def _fields(query: str) -> dict[str, bytes]:
    """As bytes, since another field says how the text is encoded. Latin-1 keeps each byte."""
    query = query.encode(errors="surrogateescape").decode("latin-1")
    return {name: value.encode("latin-1") for name, value in form_fields(query, "latin-1").items()}


def _encoding(fields: dict[str, bytes], request: web.Request) -> str:
    coding = fields.get("coding") or request.headers.get("X-Kannel-Coding", "").encode()
    return _CODINGS.get(coding) or _CHARSETS.get(fields.get("charset", b"").upper(), "utf-8")


def _moment(seconds: str | None) -> datetime | None:
    try:
        return datetime.fromtimestamp(int(seconds or ""), UTC)
    except (ValueError, OverflowError, OSError):
        return None

"""Twilio's webhook for incoming messages."""

import hmac
import re
from base64 import b64encode
from functools import partial
from urllib.parse import urlsplit

from aiohttp import web

from feedsift.connectors.health import Health
from feedsift.connectors.listener import Caller, Forbidden, form_fields, listen
from feedsift.connectors.outbox import Outbox
from feedsift.connectors.shown import Attached
from feedsift.connectors.sms import sms_post
from feedsift.connectors.web_client import server_of
from feedsift.schema import Post
from feedsift.settings import Settings
from feedsift.settings.connectors import Twilio

SOURCE = "twilio"
NO_REPLY = ("text/xml", b'<?xml version="1.0" encoding="UTF-8"?><Response/>')
SIGNATURE_HEADER = "X-Twilio-Signature"
SIGNATURE_SETTINGS_HEADER = "X-Twilio-Webhooks-Signature-Settings"  # only with a shared key
_ALGORITHM = re.compile(r"(?:^|,)\s*algorithm\s*=\s*([^,\s]+)")
_DIGESTS = {"HMAC_SHA1": "sha1", "HMAC_SHA256": "sha256"}
_SHOWN = ("Subject", "Label", "Address")  # the last two describe a WhatsApp location


async def run(settings: Settings, options: Twilio, outbox: Outbox, health: Health) -> None:
    assert options.auth_token
    read = partial(_read, options.auth_token.get_secret_value().encode(), options.public_url)
    await listen(options, Caller(read, outbox.put, NO_REPLY), outbox, health)


def _read(token: bytes, public_url: str | None, request: web.Request, body: bytes) -> Post | None:
    form = form_fields(body.decode(errors="replace"))
    query = request.raw_path.partition("?")[2]
    urls = _public_urls(public_url, query) if public_url else [_forwarded_url(request)]
    if not any(_signed(token, request, url, form) for url in urls):
        raise Forbidden(
            "the signature does not match; check auth_token, and that public_url is the "
            "address that Twilio calls"
        )
    fields = form_fields(query) if request.method == "GET" else form
    if "Body" not in fields or not fields.get("MessageSid"):
        return None  # a status callback
    post = sms_post(
        SOURCE, fields["MessageSid"], fields["Body"], fields.get("From"), fields.get("To")
    )
    attached = Attached()
    attached.parts += map(fields.get, _SHOWN)
    for name, content_type in fields.items():
        if name.startswith("MediaContentType"):
            attached.add_file(content_type.partition("/")[0])
    attached.add_to(post)
    return post


def _public_urls(public_url: str, query: str) -> list[str]:
    """What Twilio may have signed. It leaves out a user and password; a fragment is tried too."""
    public = urlsplit(public_url)
    called = public._replace(netloc=server_of(public_url), query=query or public.query)
    return list(dict.fromkeys([called._replace(fragment="").geturl(), called.geturl()]))


def _forwarded_url(request: web.Request) -> str:
    # A caller gains nothing by forging these: the signature covers them.
    scheme = request.headers.get("X-Forwarded-Proto", "http").partition(",")[0]
    host = request.headers.get("X-Forwarded-Host", request.host).partition(",")[0]
    return f"{scheme}://{host}{request.raw_path}"


def _signed(token: bytes, request: web.Request, url: str, form: dict[str, str]) -> bool:
    """Twilio signs the URL and then the form's fields, sorted by name."""
    named = _ALGORITHM.search(request.headers.get(SIGNATURE_SETTINGS_HEADER, ""))
    if not (digest := _DIGESTS.get(named[1].upper() if named else "HMAC_SHA1")):
        return False
    given = request.headers.get(SIGNATURE_HEADER, "").encode(errors="replace")
    fields = "".join(name + value for name, value in sorted(form.items()))
    try:
        signed = [(one + fields).encode() for one in _with_and_without_port(url)]
    except ValueError:  # the forwarded host is not a valid address
        return False
    expected = (b64encode(hmac.digest(token, message, digest)) for message in signed)
    return any(hmac.compare_digest(given, signature) for signature in expected)


def _with_and_without_port(url: str) -> list[str]:
    """Twilio signs either form."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition(":")[0] if parts.port else parts.netloc
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return [parts._replace(netloc=netloc).geturl() for netloc in (host, f"{host}:{port}")]

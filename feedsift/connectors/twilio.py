"""Twilio's webhook for incoming messages."""

from functools import partial
from urllib.parse import urlsplit

from aiohttp import web
from twilio.request_validator import (
    SIGNATURE_HEADER,
    SIGNATURE_SETTINGS_HEADER,
    RequestValidator,
    get_signature_algorithm,
)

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
_SHOWN = ("Subject", "Label", "Address")  # the last two are of a place that WhatsApp shows


async def run(settings: Settings, options: Twilio, outbox: Outbox, health: Health) -> None:
    assert options.auth_token
    validator = RequestValidator(options.auth_token.get_secret_value())
    read = partial(_read, validator, options.public_url)
    await listen(options, Caller(read, outbox.put, NO_REPLY), outbox, health)


def _read(
    validator: RequestValidator, public_url: str | None, request: web.Request, body: bytes
) -> Post | None:
    form = form_fields(body.decode(errors="replace"))
    query = request.raw_path.partition("?")[2]
    urls = _public_urls(public_url, query) if public_url else [_forwarded_url(request)]
    if not any(_signed(validator, request, url, form) for url in urls):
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


def _signed(
    validator: RequestValidator, request: web.Request, url: str, form: dict[str, str]
) -> bool:
    algorithm = get_signature_algorithm(request.headers.get(SIGNATURE_SETTINGS_HEADER))
    if algorithm.upper() not in ("HMAC_SHA1", "HMAC_SHA256"):
        return False  # the validator would log the caller's words
    signature = request.headers.get(SIGNATURE_HEADER, "")
    try:
        return bool(validator.validate(url, form, signature, algorithm))
    except ValueError:  # the forwarded host is no address
        return False

"""The HTTP server of the connectors that a gateway calls."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl

from aiohttp import web
from aiohttp.http_exceptions import LineTooLong

from feedsift.connectors.health import Health
from feedsift.connectors.outbox import SHUTDOWN_S, Outbox
from feedsift.errors import FeedsiftError
from feedsift.settings.connectors import Listener

MAX_REQUEST_BYTES = 128 * 1024  # for the body, and for the URL; 255 parts of an SMS fit escaped
MAX_FIELDS = 200
READ_S = 10
KAFKA_S = 10  # Twilio gives up after 15

_Message = TypeVar("_Message")


class Forbidden(Exception):
    """The caller did not prove that it is the gateway."""


@dataclass(frozen=True)
class Caller(Generic[_Message]):
    """How to serve one kind of gateway."""

    # Gives None for a call that holds no message. Raises Forbidden, or ValueError for a bad call.
    read: Callable[[web.Request, bytes], _Message | None]
    take: Callable[[_Message], Awaitable[None] | None]  # into the outbox
    reply: tuple[str, bytes] = ("text/plain", b"")  # the content type and body of a success
    max_bytes: int = MAX_REQUEST_BYTES  # of a body
    denial: HTTPStatus = HTTPStatus.FORBIDDEN


def form_fields(encoded: str, encoding: str = "utf-8") -> dict[str, str]:
    if encoded.count("&") >= MAX_FIELDS:
        raise ValueError(f"it has more than {MAX_FIELDS} fields")
    return dict(parse_qsl(encoded, keep_blank_values=True, encoding=encoding))


class _Endpoint(Generic[_Message]):
    def __init__(self, caller: Caller[_Message], outbox: Outbox, health: Health) -> None:
        self._caller = caller
        self._outbox = outbox
        self._health = health

    async def handle(self, request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(READ_S):
                body = await request.read()
            message = self._caller.read(request, body)
        except Forbidden as error:
            return self._refuse(self._caller.denial, str(error))
        except web.HTTPRequestEntityTooLarge:
            why = f"the body has more than {self._caller.max_bytes:,} bytes"
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, why)
        except (OSError, web.RequestPayloadError):
            return self._refuse(HTTPStatus.REQUEST_TIMEOUT, "the body did not arrive")
        except ValueError as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        if message is not None and (failure := await self._deliver(message)):
            return self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, failure)
        content_type, reply = self._caller.reply
        return web.Response(body=reply, content_type=content_type)

    async def _deliver(self, message: _Message) -> str | None:
        """Returns the cause of a failure, or None once Kafka has the message."""
        if not self._outbox.full:
            try:
                if taking := self._caller.take(message):
                    await taking
            except FeedsiftError as error:
                return str(error)
            if await self._outbox.delivered_within(KAFKA_S):
                return None
        return "Kafka has not taken the post"

    def _refuse(self, status: HTTPStatus, why: str) -> web.Response:
        """The reason goes only to the log: a gateway may send a body on as an SMS."""
        self._health.count("refused")
        self._health.warn(status.name, f"answered a call with {status.value}: {why}")
        return web.Response(status=status, content_type="text/plain")


async def listen(options: Listener, caller: Caller[Any], outbox: Outbox, health: Health) -> None:
    """Serve every path until cancelled."""
    endpoint = _Endpoint(caller, outbox, health)
    app = web.Application(client_max_size=caller.max_bytes)
    for method in ("GET", "POST"):
        app.router.add_route(method, "/{path:.*}", endpoint.handle)
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=_redacting_log(health),
        auto_decompress=False,
        max_line_size=MAX_REQUEST_BYTES,
        shutdown_timeout=SHUTDOWN_S,
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, options.host, options.port, backlog=1024).start()
        except OSError as error:
            raise FeedsiftError(
                f"cannot listen on {options.host} port {options.port}: {error.strerror}; "
                "name another with --host or --port"
            ) from None
        health.connected(f"listening on {options.host} port {runner.addresses[0][1]}")
        await asyncio.Future()
    finally:
        await runner.cleanup()


def _redacting_log(health: Health) -> logging.Logger:
    """aiohttp's errors quote the request, secret and text included; keep only their kind."""

    def summarise(record: logging.LogRecord) -> bool:
        kind = record.exc_info[0] if record.exc_info else None
        if kind is LineTooLong:
            why = f"its URL has more than {MAX_REQUEST_BYTES:,} bytes, or a header is too long"
            health.warn("http", f"could not serve a call: {why}")
        elif kind:
            health.warn("http", f"could not serve a call ({kind.__name__})")
        return False

    log = logging.Logger(__name__, logging.WARNING)
    log.addFilter(summarise)
    return log

"""The HTTP server of the connectors that a gateway calls."""

import asyncio
import logging
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import parse_qsl

from aiohttp import web
from aiohttp.http_exceptions import LineTooLong

from feedsift.connectors.health import Health
from feedsift.connectors.outbox import FAREWELL_S, Outbox
from feedsift.errors import FeedsiftError
from feedsift.schema import Post
from feedsift.settings.connectors import Listener

MAX_REQUEST_BYTES = 128 * 1024  # for the body, and for the URL; 255 parts of an SMS fit escaped
MAX_FIELDS = 200
READ_S = 10
KAFKA_S = 10  # Twilio gives up after 15


class Forbidden(Exception):
    """The caller did not prove that it is the gateway."""


# Gives None for a call that holds no message. Raises Forbidden, or ValueError for a bad call.
Reader = Callable[[web.Request, bytes], Post | None]


def form_fields(encoded: str, encoding: str = "utf-8") -> dict[str, str]:
    if encoded.count("&") >= MAX_FIELDS:
        raise ValueError(f"it has more than {MAX_FIELDS} fields")
    return dict(parse_qsl(encoded, keep_blank_values=True, encoding=encoding))


class _Endpoint:
    def __init__(
        self, read: Reader, reply: tuple[str, bytes], outbox: Outbox, health: Health
    ) -> None:
        self._read = read
        self._content_type, self._reply = reply
        self._outbox = outbox
        self._health = health

    async def handle(self, request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(READ_S):
                body = await request.read()
            post = self._read(request, body)
        except Forbidden as error:
            return self._refuse(HTTPStatus.FORBIDDEN, str(error))
        except web.HTTPRequestEntityTooLarge:
            why = f"the body has more than {MAX_REQUEST_BYTES:,} bytes"
            return self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, why)
        except (OSError, web.RequestPayloadError):
            return self._refuse(HTTPStatus.REQUEST_TIMEOUT, "the body did not arrive")
        except ValueError as error:
            return self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        if post is not None and not await self._deliver(post):
            return self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, "Kafka has not taken the post")
        return web.Response(body=self._reply, content_type=self._content_type)

    async def _deliver(self, post: Post) -> bool:
        if self._outbox.full:
            return False
        self._outbox.put(post)
        return await self._outbox.delivered_within(KAFKA_S)

    def _refuse(self, status: HTTPStatus, why: str) -> web.Response:
        """The reason goes only to the log: a gateway may send a body on as an SMS."""
        self._health.count("refused")
        self._health.warn(status.name, f"answered a call with {status.value}: {why}")
        return web.Response(status=status, content_type="text/plain")


async def listen(
    options: Listener, read: Reader, reply: tuple[str, bytes], outbox: Outbox, health: Health
) -> None:
    """Serve every path until cancelled. `reply` is the content type and body of a success."""
    endpoint = _Endpoint(read, reply, outbox, health)
    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    for method in ("GET", "POST"):
        app.router.add_route(method, "/{path:.*}", endpoint.handle)
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=_discreet_log(health),
        auto_decompress=False,
        max_line_size=MAX_REQUEST_BYTES,
        shutdown_timeout=FAREWELL_S,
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


def _discreet_log(health: Health) -> logging.Logger:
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

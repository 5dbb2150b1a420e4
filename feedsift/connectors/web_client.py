"""The HTTP and WebSocket client of the connectors."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from feedsift.connectors.tls import client_context

HEARTBEAT_S = 30  # a ping after this much silence detects a dead connection
MAX_EVENT_BYTES = 16 * 1024 * 1024
Socket = aiohttp.ClientWebSocketResponse[bool]


def web_session(timeout_s: float = 30) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=client_context()),
        headers={"User-Agent": f"feedsift/{version('feedsift')}"},
        timeout=aiohttp.ClientTimeout(total=timeout_s),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


def open_socket(
    session: aiohttp.ClientSession, url: str, **options: Any
) -> AbstractAsyncContextManager[Socket]:
    return session.ws_connect(
        url,
        heartbeat=HEARTBEAT_S,
        timeout=aiohttp.ClientWSTimeout(ws_close=1),
        max_msg_size=MAX_EVENT_BYTES + 1,
        decode_text=False,  # msgspec reads bytes, and one bad byte must not end the connection
        **options,
    )


async def events(socket: Socket) -> AsyncIterator[bytes]:
    """Each message, until the server closes the connection."""
    while isinstance(data := (await socket.receive()).data, bytes):
        yield data
    if getattr(data, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
        raise ConnectionError(f"it sent an event of over {MAX_EVENT_BYTES >> 20} MiB")
    if isinstance(data, Exception):
        raise ConnectionError(f"the connection was lost ({type(data).__name__})")


def server_of(url: str) -> str:
    """The host and port, which are all of an address that is safe to log."""
    return urlsplit(url).netloc.rpartition("@")[2]

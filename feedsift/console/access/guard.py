"""Middleware that checks each request's host, origin, token and size.

Sessions are bearer tokens, not cookies: a browser sends cookies to every port of a host and
with other sites' requests, while a page's storage is private to its origin.
"""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from feedsift.console.access.keyring import Keyring
from feedsift.settings.console import Console

OPEN_PATHS = frozenset({"/", "/docs", "/healthz"})  # like /static/, they hold no data
SIGN_IN = ("POST", "/v1/session")  # the one request that a link's secret is good for
MAX_LIST_BYTES = 128 * 1024 * 1024  # a list's body is spooled to disk, not held

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    b"cache-control": b"no-store",
    b"content-security-policy": _POLICY.encode(),
    b"cross-origin-opener-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"no-referrer",
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
}


class Guard:
    """Leaves the caller's token in `request.state.token`, and its secret in `.secret`."""

    def __init__(self, app: ASGIApp, keyring: Keyring, limits: Console) -> None:
        self._app = app
        self._keyring = keyring
        self._most_bytes = limits.max_body_bytes
        self._names = {name.lower() for name in limits.names}
        self._any_name = not (limits.names or _is_loopback(limits.host))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        send = _with_headers(send)
        headers = Headers(scope=scope)
        try:
            self._check_host(headers)
            if not (scope["path"] in OPEN_PATHS or scope["path"].startswith("/static/")):
                self._check_site(headers)
                self._identify(scope, headers)
            most_bytes = self._limit_for(scope)
            _check_size(int(headers.get("content-length", 0)), most_bytes)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            response.headers.update(refusal.headers or {})
            return await response(scope, receive, send)
        return await self._app(scope, self._counting(receive, most_bytes), send)

    def _check_host(self, headers: Headers) -> None:
        """Stops DNS rebinding, which needs a host name; so IP addresses are always allowed."""
        name = _host_name(headers.get("host", "localhost"))
        if not (self._any_name or name in self._names or name == "localhost" or _is_address(name)):
            raise HTTPException(403, "unknown Host; add it to the setting console.names")

    def _check_site(self, headers: Headers) -> None:
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        if site:
            foreign = site not in ("same-origin", "none")
        else:  # browsers send that header only to loopback and over HTTPS
            foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
        if foreign:
            raise HTTPException(403, "pages of other sites may not call this API")

    def _identify(self, scope: Scope, headers: Headers) -> None:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise _unauthorized("send a token, as the header `Authorization: Bearer <token>`")
        secret = secret.strip()
        token = self._keyring.identify(secret)
        if token is None and (scope["method"], scope["path"]) == SIGN_IN:
            token = self._keyring.open_link(secret)
        if token is None and scope["path"] == "/metrics":
            token = self._keyring.scraper(secret)
        if token is None:
            raise _unauthorized("the token is unknown or revoked, or the session has ended")
        scope["state"] = {"token": token, "secret": secret}

    def _limit_for(self, scope: Scope) -> int:
        is_list = scope["method"] == "PUT" and scope["path"].startswith("/v1/lists/")
        return max(self._most_bytes, MAX_LIST_BYTES) if is_list else self._most_bytes

    def _counting(self, receive: Receive, most_bytes: int) -> Receive:
        """Enforces the limit on a chunked body, which has no Content-Length."""
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            _check_size(size, most_bytes)
            return message

        return counted


def _check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        detail = f"the body is over the limit of {most_bytes:,} bytes; send it in parts"
        raise HTTPException(413, detail)


def _with_headers(send: Send) -> Send:
    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            own = dict(message["headers"])
            message["headers"] = list((_HEADERS | own).items())
        await send(message)

    return adding


def _unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _host_name(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(name))
    return False


def _is_loopback(host: str) -> bool:
    return ip_address(host).is_loopback if _is_address(host) else host == "localhost"

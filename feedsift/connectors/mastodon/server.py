"""A Mastodon server's REST API: where its stream is, whether it is on, and its timelines."""

from datetime import UTC, datetime
from http import HTTPStatus
from urllib.parse import quote, urlsplit

import aiohttp
import msgspec

from feedsift.connectors.health import Health
from feedsift.connectors.mastodon.statuses import ADDRESSED
from feedsift.connectors.retrying import TRANSIENT, Backoff, cause
from feedsift.errors import FeedsiftError, Unavailable
from feedsift.pipeline.shape import value_at
from feedsift.settings.connectors import Mastodon

PAGE = 40  # the most that a server gives
RATE_WINDOW_S = 300
STREAMING_PATH = "/api/v1/streaming"
MENTIONS = "notifications?" + "&".join(f"types[]={kind}" for kind in ADDRESSED)
VIEW_FEEDS = 1 << 20  # a role's permission to read disabled feeds
_TIMELINES = {  # for each stream, the timeline that holds the same statuses
    "public": "public",
    "public:local": "public?local=true",
    "public:remote": "public?remote=true",
    "hashtag": "tag/{tag}",
    "user": "home",
}
_ACCESS = {  # and the entries of `timelines_access` that can disable it
    "public": ("live_feeds", "local", "remote"),
    "public:local": ("live_feeds", "local"),
    "public:remote": ("live_feeds", "remote"),
    "hashtag": ("hashtag_feeds", "local", "remote"),
    "user": ("",),
}


class Closed(FeedsiftError):
    """The server does not give this timeline to this account."""


class Server:
    def __init__(self, session: aiohttp.ClientSession, options: Mastodon, health: Health) -> None:
        assert options.url and options.token
        tag = (options.tag or "").removeprefix("#")
        self._session = session
        self._health = health
        self._base = options.url.rstrip("/")
        self._stream = options.stream
        self.timeline = _TIMELINES[options.stream].format(tag=quote(tag))
        self.subscription = {"stream": options.stream} | ({"tag": tag} if tag else {})
        # In a header, since proxies log a URL.
        self.authorization = {"Authorization": f"Bearer {options.token.get_secret_value()}"}

    async def describe_stream(self) -> tuple[str, str | None]:
        """The stream's URL, which may be on another host, and why it is disabled, if it is."""
        configuration = value_at("configuration", await self._object("v2/instance"))
        try:
            address = urlsplit(str(value_at("urls.streaming", configuration) or self._base))
        except ValueError:
            address = urlsplit(self._base)
        # A token that was given for https never travels in the clear.
        secure = self._base.startswith("https") or address.scheme in ("https", "wss")
        url = f"{'wss' if secure else 'ws'}://{address.netloc}{STREAMING_PATH}"
        return url, await self._disabled(value_at("timelines_access", configuration))

    async def page(self, path: str, after: str | None) -> list[msgspec.Raw]:
        """As `fetch`, but it waits out failures."""
        backoff = Backoff()
        while True:
            pause_s = 0.0
            try:
                return await self.fetch(path, after)
            except TRANSIENT as error:
                self._health.warn("timeline", f"the timeline: {cause(error)}; trying again")
                if isinstance(error, aiohttp.ClientResponseError):
                    pause_s = _until_reset(error)
            await backoff.wait(pause_s)

    async def fetch(self, path: str, after: str | None) -> list[msgspec.Raw]:
        """A timeline's items right after an id, or else its newest. Oldest first."""
        query = {"limit": str(PAGE)} | ({"min_id": after} if after else {})
        url = f"{self._base}/api/v1/{path}"
        async with self._session.get(url, params=query, headers=self.authorization) as response:
            if response.status in (401, 403, 404, 422):
                raise Closed(f"/api/v1/{path.partition('?')[0]} answers HTTP {response.status}")
            response.raise_for_status()
            try:
                return msgspec.json.decode(await response.read(), type=list[msgspec.Raw])[::-1]
            except (ValueError, RecursionError):
                raise Unavailable("its answer is not a list") from None

    async def _disabled(self, access: object) -> str | None:
        """The server accepts a subscription to a disabled feed, and then sends nothing on it."""
        feeds, *origins = _ACCESS[self._stream]
        off = [origin for origin in origins if value_at(f"{feeds}.{origin}", access) == "disabled"]
        if not off:
            return None
        account = await self._object("v1/accounts/verify_credentials")
        permissions = str(value_at("role.permissions", account))
        if permissions.isdecimal() and int(permissions) & VIEW_FEEDS:
            return None
        return (
            f"the server has disabled this feed for {' and '.join(off)} posts; use the token of "
            'an account whose role has "View live and topic feeds", or another `stream`'
        )

    async def _object(self, path: str) -> object:
        """The JSON answer, even an error's, or None. Before Mastodon 4 there is no v2/instance."""
        url = f"{self._base}/api/{path}"
        async with self._session.get(url, headers=self.authorization) as response:
            if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                response.raise_for_status()
            try:
                return msgspec.json.decode(await response.read())
            except (ValueError, RecursionError):
                return None


def _until_reset(error: aiohttp.ClientResponseError) -> float:
    if error.status != HTTPStatus.TOO_MANY_REQUESTS or not error.headers:
        return 0
    try:
        reset = datetime.fromisoformat(error.headers.get("X-RateLimit-Reset", ""))
        return min((reset - datetime.now(UTC)).total_seconds(), RATE_WINDOW_S)
    except (ValueError, TypeError):
        return 0

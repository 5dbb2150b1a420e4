"""Where Redis is, and a client for it."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from redis import Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.connection import Connection, parse_url
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError, Sentinel

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.settings import Settings
from feedsift.settings.tls import STRICT

PRIVATE_URL = "redis.url"
SENTINEL_PORT = 26379
_OUTAGES = {
    ConnectionRefusedError: "connection refused",
    socket.gaierror: "unknown host",
    TimeoutError: "timed out",
    OSError: "connection lost",
}
_WRONG_KIND = {
    "cluster": "FEEDSIFT_REDIS names a Redis Cluster, which feedsift cannot use; give it a server "
    "with cluster mode off, alone or behind Sentinel",
    "sentinel": "FEEDSIFT_REDIS names a sentinel; write redis+sentinel://host:26379/name",
}


def redis_url(settings: Settings) -> str:
    """The user's own server, or else the private one of `feedsift up` on the same home."""
    if settings.redis:
        url = settings.redis.get_secret_value()
        return url if "://" in url else f"redis://{url}"
    try:
        return (settings.home / PRIVATE_URL).read_text().strip()
    except FileNotFoundError:
        raise Unavailable(
            f"no Redis is known to {settings.home}; run `feedsift up` or set FEEDSIFT_REDIS"
        ) from None


def connect_redis(settings: Settings) -> Redis:
    """A client that connects on first use, answers in bytes, and fails within seconds."""
    url = redis_url(settings)
    scheme = url.partition("://")[0].lower()
    options: dict[str, Any] = {
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "retry": Retry(NoBackoff(), 0),  # a script that timed out may have run
    }
    if scheme.startswith("rediss"):
        options["ssl_exclude_verify_flags"] = [STRICT]
    try:
        if scheme.endswith("+sentinel"):
            client = _through_sentinels(url, options)
        else:
            client = Redis.from_url(url, redis_connect_func=_check_mode, **options)
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # or an unknown option fails at first use
    except (ValueError, TypeError):  # the message may quote the password
        raise FeedsiftError(
            "FEEDSIFT_REDIS must be like redis://:password@host:6379/0 or "
            "redis+sentinel://:password@host:26379,host:26379/name/0, with rediss for TLS and only "
            "redis-py's options after a ?; percent-encode any / ? # or % in the password"
        ) from None
    return client


def _check_mode(connection: Connection) -> None:
    """A cluster would fail on some commands only, so it is refused on connecting."""
    connection.on_connect()
    with suppress(ResponseError):  # a user may be denied INFO
        connection.send_command("INFO", "server")
        if mode := re.search(r"_mode:(cluster|sentinel)", str(connection.read_response())):
            raise RedisError(_WRONG_KIND[mode[1]])


def _through_sentinels(url: str, options: dict[str, Any]) -> Redis:
    """redis-py has no URL for Sentinel, so each part is rewritten as one that it reads."""
    parts = urlsplit(url)
    scheme, (login, _, servers) = parts.scheme.partition("+")[0], parts.netloc.rpartition("@")
    name, _, database = parts.path.strip("/").partition("/")
    places = [urlsplit(f"//{server}") for server in servers.split(",")]
    if not (name and all(place.hostname for place in places)) or scheme not in ("redis", "rediss"):
        raise ValueError
    given = options | parse_url(f"{scheme}://{login}@/{int(database or 0)}?{parts.query}")
    given["ssl"] = bool(given.pop("connection_class", None))
    own = {key: given.pop(f"sentinel_{key}", None) for key in ("username", "password")}
    addresses = [(str(place.hostname), place.port or SENTINEL_PORT) for place in places]
    sentinels = _Sentinels(addresses, sentinel_kwargs=given | own | {"db": 0}, **given)
    client: Redis = sentinels.master_for(unquote(name))
    return client


class _Sentinels(Sentinel):
    def discover_master(self, service_name: str) -> Any:
        try:
            return super().discover_master(service_name)
        except MasterNotFoundError:  # some releases quote each sentinel's password
            raise MasterNotFoundError(
                f"no sentinel knows a working master named {service_name}; unless it is failing "
                "over, check the name, the hosts, their certificates and sentinel_password"
            ) from None


class RedisConnection:
    """Connects on first use, and raises `Unavailable`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Redis | None = None

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    @contextmanager
    def connected(self) -> Iterator[Redis]:
        """Finds Redis afresh after a failure: a private one may come back on another port."""
        client = self._client = self._client or connect_redis(self._settings)
        try:
            yield client
        except RedisError as error:
            self._client = None  # it closes itself once other threads are done with it
            raise self._unavailable(client, error) from error

    def _unavailable(self, client: Redis, error: RedisError) -> Unavailable:
        """redis-py words a lost connection as an errno. A server's own refusal is passed on."""
        if not (cause := _outage_cause(error)):
            return Unavailable(f"Redis: {error}")
        given = client.connection_pool.connection_kwargs
        address = f" at {given['host']}:{given.get('port', 6379)}" if "host" in given else ""
        hint = "check FEEDSIFT_REDIS" if self._settings.redis else "is `feedsift up` running?"
        return Unavailable(f"Redis{address} does not answer ({cause}); {hint}")


def _outage_cause(error: RedisError) -> str | None:
    inner = error.__context__
    if isinstance(inner, OSError) and not isinstance(inner, ssl.SSLError):
        return next(words for kind, words in _OUTAGES.items() if isinstance(inner, kind))
    return _OUTAGES[OSError] if "Connection closed by server" in str(error) else None

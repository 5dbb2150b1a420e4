"""Tokens for Kafka's OAUTHBEARER: by OIDC client credentials, or from the user's own function."""

import base64
import logging
import pkgutil
import re
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Annotated, NamedTuple
from urllib.parse import quote_plus, urlencode, urlsplit

import msgspec

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.settings import Settings
from feedsift.settings.oauth import OAuth
from feedsift.settings.tls import tls_context

log = logging.getLogger(__name__)

TIMEOUT_S = 5
RETRY_S = 2  # clients that have lost their broker ask ten times a second
ASSUMED_LIFE_S = 20
LONGEST_USE_S = 300  # so that a revoked token, or one of a retired key, is soon replaced
ANSWER_BYTES = 2**20
_BEARER = re.compile(r"[A-Za-z0-9._~+/-]+=*")  # RFC 6750
_REFUSALS = re.compile(  # RFC 6749; any other part of an answer may quote what it was sent
    rb"invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type"
)


class Token(NamedTuple):
    value: str
    life_s: float


class Tokens:
    """Renews a token at half of its life. If that fails, it is used until it expires."""

    def __init__(self, fetch: Callable[[], Token]) -> None:
        self.failure: str | None = None  # of the last try
        self._fetch, self._lock = fetch, threading.Lock()
        self._value, self._renew_at, self._expires_at = "", 0.0, 0.0

    def current(self) -> str:
        with self._lock:
            if time.time() >= self._renew_at:  # the monotonic clock stops during a suspend
                self._renew()
            if self.failure and time.time() >= self._expires_at:
                raise Unavailable(self.failure)
            return self._value

    def _renew(self) -> None:
        asked_at = time.time()
        try:
            self._value, life_s = self._fetch()
        except Unavailable as error:
            failure = f"no token for Kafka: {error}"
            if failure != self.failure and self._value:
                log.warning("%s", failure)
            self.failure, self._renew_at = failure, time.time() + RETRY_S
        else:
            self.failure, self._expires_at = None, asked_at + life_s
            self._renew_at = asked_at + min(life_s / 2, LONGEST_USE_S)


_shared: dict[tuple[object, ...], Tokens] = {}


def tokens_for(settings: Settings, oauth: OAuth) -> Tokens:
    """All of a process's clients share a token: many live for only one request."""
    login = (settings.kafka_username, settings.kafka_password)
    key = (oauth.model_dump_json(), *login, settings.kafka_ca_file, settings.kafka_cert_file)
    if key not in _shared:
        fetch = _provider(oauth) if oauth.provider else _Endpoint(settings, oauth).fetch
        _shared.setdefault(key, Tokens(fetch))
    return _shared[key]


def _provider(oauth: OAuth) -> Callable[[], Token]:
    name = str(oauth.provider)
    try:
        function = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise FeedsiftError(
            f"cannot import kafka_oauth.provider: {error}; install it, or put it on PYTHONPATH"
        ) from None
    return partial(_call, name, partial(function, **oauth.parameters))


def _call(name: str, function: Callable[[], object]) -> Token:
    """An expiry returned with the token is ignored, since SDKs differ in its unit."""
    try:
        answer = function()
    except Exception as error:  # its message may quote a credential
        raise Unavailable(f"{name} raised {type(error).__name__}") from None
    value = answer[0] if isinstance(answer, tuple) and answer else answer
    if not (isinstance(value, str) and _BEARER.fullmatch(value)):
        raise Unavailable(f"{name} must return a bearer token, or a tuple that begins with one")
    return Token(value, ASSUMED_LIFE_S)


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: Annotated[float, msgspec.Meta(ge=0)] | None = None


class _Endpoint:
    """RFC 6749's client credentials grant. It follows no redirect, which could leak the secret."""

    def __init__(self, settings: Settings, oauth: OAuth) -> None:
        if not (settings.kafka_username and settings.kafka_password):
            raise FeedsiftError(
                "kafka_oauth.token_url needs the client's id in FEEDSIFT_KAFKA_USERNAME, and its "
                "secret in FEEDSIFT_KAFKA_PASSWORD"
            )
        login = (settings.kafka_username, settings.kafka_password.get_secret_value())
        basic = base64.b64encode(":".join(map(quote_plus, login)).encode()).decode()
        self._headers = {
            "Authorization": f"Basic {basic}",
            "Content-Type": "application/x-www-form-urlencoded",
            "Accept": "application/json",
        }
        self._form = urlencode({"grant_type": "client_credentials"} | oauth.parameters)
        url = urlsplit(str(oauth.token_url))
        self._server = url.netloc.rpartition("@")[2]
        self._path = url._replace(scheme="", netloc="", fragment="").geturl() or "/"
        self._tls = tls_context(settings, trusts_system=True) if url.scheme == "https" else None

    def fetch(self) -> Token:
        status, body = self._post()
        if status != 200:
            named = f", {found[0].decode()}" if (found := _REFUSALS.search(body)) else ""
            hint = "; check the client's id and secret, and kafka_oauth" if status < 500 else ""
            raise self._unavailable(f"it answered {status}{named}{hint}")
        with suppress(ValueError, RecursionError):
            grant = msgspec.json.decode(body, type=_Grant, strict=False)  # some quote the number
            if _BEARER.fullmatch(grant.access_token):
                return Token(grant.access_token, grant.expires_in or ASSUMED_LIFE_S)
        raise self._unavailable("its answer holds no access_token; check kafka_oauth.token_url")

    def _post(self) -> tuple[int, bytes]:
        kind = partial(HTTPSConnection, context=self._tls) if self._tls else HTTPConnection
        try:
            with closing(kind(self._server, timeout=TIMEOUT_S)) as connection:
                connection.request("POST", self._path, self._form, self._headers)
                answer = connection.getresponse()
                return answer.status, answer.read(ANSWER_BYTES)
        except OSError as error:
            raise self._unavailable(error.strerror or str(error)) from None
        except (HTTPException, ValueError) as error:  # may quote what it was sent
            raise self._unavailable(f"no HTTP answer ({type(error).__name__})") from None

    def _unavailable(self, cause: str) -> Unavailable:
        return Unavailable(f"the token endpoint at {self._server}: {cause}")

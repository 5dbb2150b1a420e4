"""Where Kafka is, and clients that are set up to reach it."""

import asyncio
import logging
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import aiokafka.abc
import aiokafka.errors
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import (
    InvalidTimestampError,
    KafkaConnectionError,
    KafkaError,
    KafkaTimeoutError,
    SaslAuthenticationFailedError,
)
from kafka.net.sasl import oauth

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.settings import Settings
from feedsift.settings.tls import tls_context
from feedsift.times import iso_time, now_ms
from feedsift.transport.disk_space import disk_shortage
from feedsift.transport.tokens import Tokens, tokens_for

PRIVATE_PROPERTIES = "kafka.properties"
CONNECT_TIMEOUT_MS = 5000
CLOSE_S = 10
UP_HINT = "is `feedsift up` running?"
CLUSTER_HINT = "check FEEDSIFT_KAFKA and its TLS and SASL settings"
_LOST_CONNECTION = (
    aiokafka.errors.KafkaConnectionError,
    aiokafka.errors.NodeNotReadyError,
    ConnectionError,
)


@dataclass(frozen=True)
class Cluster:
    servers: str
    tls: ssl.SSLContext | None = None
    mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tokens: Tokens | None = None
    extensions: dict[str, str] = field(default_factory=dict)
    is_private: bool = False

    def options(self, blocking: bool = False) -> dict[str, Any]:
        """Keyword arguments for aiokafka's clients, or for kafka-python's blocking ones."""
        protocol = "SSL" if self.tls else "PLAINTEXT"
        options: dict[str, Any] = {
            "bootstrap_servers": [server.strip() for server in self.servers.split(",")],
            "security_protocol": f"SASL_{protocol}" if self.username or self.tokens else protocol,
            "ssl_context": self.tls,
        }
        if self.tokens:
            kind = _BlockingProvider if blocking else _AsyncProvider
            options["sasl_mechanism"] = "OAUTHBEARER"
            options["sasl_oauth_token_provider"] = kind(self.tokens, self.extensions)
        elif self.username:
            options["sasl_mechanism"] = self.mechanism
            options["sasl_plain_username"] = self.username
            options["sasl_plain_password"] = self.password
        return options

    def unavailable(self, what: str, error: Exception, timeout_s: float | None) -> Unavailable:
        """An error of aiokafka's, as a sentence."""
        cause = str(error)
        if isinstance(error, _LOST_CONNECTION):
            cause = f"no broker answers; {UP_HINT if self.is_private else CLUSTER_HINT}"
        elif isinstance(error, aiokafka.errors.InvalidTimestampError):
            cause = _wrong_clock()
        elif isinstance(error, TimeoutError) and timeout_s:
            cause = f"no answer in {timeout_s:g} s"
        if self.tokens and self.tokens.failure:
            cause += f"; {self.tokens.failure}"
        return Unavailable(f"Kafka at {self.servers}: cannot {what}: {cause}")


def _wrong_clock() -> str:
    return (
        f"it refused a record's timestamp, since this machine's clock ({iso_time(now_ms())}) is "
        "too far from the broker's; set the clock, such as with NTP"
    )


class _Provider:
    """Raises each library's own connection error, the only kind after which it reconnects."""

    def __init__(self, tokens: Tokens, extensions: dict[str, str]) -> None:
        self._tokens, self._extensions = tokens, extensions

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def _token(self, fault: type[Exception]) -> str:
        try:
            return self._tokens.current()
        except Unavailable as error:
            raise fault(str(error)) from None


class _BlockingProvider(_Provider, oauth.AbstractTokenProvider):
    def token(self) -> str:
        return self._token(KafkaConnectionError)


class _AsyncProvider(_Provider, aiokafka.abc.AbstractTokenProvider):
    async def token(self) -> str:
        return await asyncio.to_thread(self._token, aiokafka.errors.KafkaConnectionError)


def find_cluster(settings: Settings) -> Cluster:
    """The user's own cluster, or else the private one of `feedsift up` on the same home."""
    if not settings.kafka:
        return _private_cluster(settings)
    has_tls = settings.kafka_tls or settings.kafka_ca_file or settings.kafka_cert_file
    tls = tls_context(settings, trusts_system=False) if has_tls else None
    mechanism, username = settings.kafka_sasl_mechanism, settings.kafka_username
    if given := settings.kafka_oauth:
        tokens = tokens_for(settings, given)
        return Cluster(settings.kafka, tls, tokens=tokens, extensions=given.extensions)
    if mechanism == "OAUTHBEARER":
        raise FeedsiftError("OAUTHBEARER needs kafka_oauth.token_url or kafka_oauth.provider")
    password = settings.kafka_password.get_secret_value() if settings.kafka_password else None
    if bool(password) != bool(username):
        raise FeedsiftError("set both FEEDSIFT_KAFKA_USERNAME and FEEDSIFT_KAFKA_PASSWORD")
    return Cluster(settings.kafka, tls, mechanism, username, password)


def _private_cluster(settings: Settings) -> Cluster:
    try:
        lines = (settings.home / PRIVATE_PROPERTIES).read_text().splitlines()
    except FileNotFoundError:
        raise Unavailable(
            f"no Kafka is known to {settings.home}; run `feedsift up` or set FEEDSIFT_KAFKA"
        ) from None
    found = dict(line.split("=", 1) for line in lines if "=" in line)
    servers, user, password = (
        found[key] for key in ("bootstrap.servers", "sasl.username", "sasl.password")
    )
    return Cluster(servers, username=user, password=password, is_private=True)


class _FirstFailure(logging.Handler):
    """kafka-python logs why it could not connect, and then raises a bare timeout."""

    cause: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        errors = (each for each in record.args or () if isinstance(each, BaseException))
        if str(record.msg).startswith("Bootstrap connection"):
            self.cause = self.cause or next(errors, None)  # later tries may just time out


class _Producer(KafkaProducer):
    """With a write unanswered, kafka-python's `close` waits for ever, or raises and stays open."""

    _closing = False

    def close(self, timeout: float | None = CLOSE_S, null_logger: bool = False) -> None:
        self._closing = True
        super().close(timeout, null_logger)

    def flush(self, timeout: float | None = None) -> None:
        try:
            super().flush(timeout)
        except KafkaTimeoutError:
            if not self._closing:
                raise


def _connect(kind: type, options: dict[str, Any]) -> Any:
    failure, connections = _FirstFailure(), logging.getLogger("kafka.net.manager")
    connections.addHandler(failure)
    try:
        return kind(**options)
    except KafkaTimeoutError as error:
        if isinstance(failure.cause, KafkaError):
            raise failure.cause from error
        raise KafkaError(failure.cause or "no answer") from error
    finally:
        connections.removeHandler(failure)


@contextmanager
def _client(kind: type, settings: Settings, options: dict[str, Any]) -> Iterator[Any]:
    cluster = find_cluster(settings)
    options = {
        "bootstrap_timeout_ms": CONNECT_TIMEOUT_MS,
        "reconnect_backoff_max_ms": 1000,  # by default, a reconnect may come 30 s late
        "client_id": settings.prefix,
    } | options
    secret, named = "user name or password", "FEEDSIFT_KAFKA_USERNAME, FEEDSIFT_KAFKA_PASSWORD"
    if cluster.tokens:
        cluster.tokens.current()  # fails at once, and with the cause
        secret, named = "token", "the audience, scope and extensions under kafka_oauth,"
    try:
        with closing(_connect(kind, cluster.options(blocking=True) | options)) as client:
            yield client
    except SaslAuthenticationFailedError as error:
        raise Unavailable(
            f"Kafka at {cluster.servers} refused the {secret}; check {named} and the SASL mechanism"
        ) from error
    except InvalidTimestampError as error:
        raise Unavailable(f"Kafka at {cluster.servers}: {_wrong_clock()}") from error
    except KafkaError as error:
        hint = CLUSTER_HINT
        if cluster.is_private:
            hint = disk_shortage(settings) or UP_HINT
        elif (cluster.username or cluster.tokens) and "disconnected" in str(error):
            hint = f"it may have refused the {secret}; {hint}"  # it may hang up before it answers
        raise Unavailable(f"Kafka at {cluster.servers}: {error}; {hint}") from error


@contextmanager
def admin(settings: Settings) -> Iterator[KafkaAdminClient]:
    with _client(KafkaAdminClient, settings, {"request_timeout_ms": 15_000}) as client:
        yield client


@contextmanager
def consumer(settings: Settings, **options: Any) -> Iterator[KafkaConsumer]:
    """A blocking consumer that reads committed records, and commits only when told to."""
    defaults = {
        "auto_offset_reset": "earliest",
        "enable_auto_commit": False,
        "isolation_level": "read_committed",
        "allow_auto_create_topics": False,
    }
    with _client(KafkaConsumer, settings, defaults | options) as client:
        yield client


@contextmanager
def producer(settings: Settings, **options: Any) -> Iterator[KafkaProducer]:
    """A blocking, idempotent producer that partitions by key. For volume, use `Publisher`."""
    defaults = {
        "enable_idempotence": True,
        "acks": "all",
        "max_block_ms": 10_000,
        "allow_auto_create_topics": False,
    }
    with _client(_Producer, settings, defaults | options) as client:
        yield client

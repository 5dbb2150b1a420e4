"""One process's `/metrics`, `/healthz` and `/readyz`. None of them needs Kafka or Redis."""

import hmac
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import Metric
from pydantic import SecretStr

from feedsift.errors import FeedsiftError
from feedsift.health.counts import DETAIL, Served
from feedsift.health.metrics import MEDIA_TYPE, count_families, counter, exposition, gauge
from feedsift.health.parts import Part
from feedsift.settings import Settings

DEAD_S = 60  # after a stall this long, `/healthz` fails
CONNECTOR_COUNTS = (
    "posts",
    "reports",
    "deleted",
    "dead",
    "refused",
    "delivered",
    "failed_attempts",
)


def is_secret(given: str, secret: SecretStr | None) -> bool:
    expected = secret.get_secret_value().strip() if secret else ""
    return bool(expected) and hmac.compare_digest(given.encode(), expected.encode())


@contextmanager
def serve_probes(settings: Settings, report: Callable[[], Part]) -> Iterator[None]:
    try:
        server = _Server(settings, report)
    except OSError as error:
        raise FeedsiftError(
            f"cannot serve metrics on {settings.metrics_host} port {settings.metrics_port}: "
            f"{error.strerror}; give each process on a machine its own FEEDSIFT_METRICS_PORT"
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="probes", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, settings: Settings, report: Callable[[], Part]) -> None:
        self.address_family = socket.AF_INET6 if ":" in settings.metrics_host else socket.AF_INET
        super().__init__((settings.metrics_host, settings.metrics_port or 0), _Handler)
        self._settings, self._report = settings, report
        self._local = ip_address(self.socket.getsockname()[0]).is_loopback

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Silent: the default prints a traceback whenever a scraper hangs up."""

    def answer(self, path: str, authorization: str) -> tuple[int, bytes]:
        part = self._report()
        if path == "/healthz":
            return (200, b"alive\n") if part.stalled_s < DEAD_S else (503, b"stuck\n")
        if path == "/readyz":
            return (200, b"ready\n") if part.serving else (503, b"not ready\n")
        if path != "/metrics":
            return 404, b"try /metrics, /healthz or /readyz\n"
        if not (self._local or self._is_authorized(authorization)):
            return 401, b"send FEEDSIFT_METRICS_TOKEN as `Authorization: Bearer <token>`\n"
        return 200, exposition(_families(part))

    def _is_authorized(self, authorization: str) -> bool:
        scheme, _, given = authorization.partition(" ")
        secrets = (self._settings.metrics_token, self._settings.token)
        return scheme.lower() == "bearer" and any(is_secret(given.strip(), s) for s in secrets)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        status, body = self.server.answer(path, self.headers.get("Authorization", ""))
        self.send_response_only(status)
        self.send_header("Content-Type", MEDIA_TYPE)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: the default lines are not JSON, and quote the request."""


def _families(part: Part) -> Iterator[Metric]:
    name = (part.part,)
    yield gauge("part_ready", "1 while this process serves.", {name: part.serving}, ["part"])
    stalled = {name: part.stalled_s}
    yield gauge("part_stalled_seconds", "How long its loop is overdue.", stalled, ["part"])
    models = {(part.part, part.model): 1} if part.model else {}
    yield gauge("part_model_info", "The model that it runs.", models, ["part", "model"])
    if DETAIL in part.details:
        yield from count_families(Served.within(part.details).total, "worker_")
    if part.part.startswith("connect:"):
        events = {(part.part, what): part.details.get(what, 0) for what in CONNECTOR_COUNTS}
        yield counter("part_events", "What a connector has handled.", events, ["part", "event"])

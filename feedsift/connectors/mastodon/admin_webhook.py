"""A Mastodon server's admin webhook: the statuses of its own users, and their reports."""

import asyncio
import hmac
from contextlib import ExitStack
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

import msgspec
from aiohttp import web

from feedsift.connectors.changes import Change, Threads, parse
from feedsift.connectors.health import Health
from feedsift.connectors.listener import Caller, Forbidden, listen
from feedsift.connectors.mastodon.statuses import Status, change_of_status, read_status
from feedsift.connectors.outbox import Outbox
from feedsift.pipeline.decode import Batch
from feedsift.registry.live import LiveModel
from feedsift.settings import Settings
from feedsift.settings.connectors import MastodonWebhook

MAX_BODY_BYTES = 4 * 1024 * 1024  # a report holds whole statuses, each with its author's profile
_PUBLIC = ("public", "unlisted")


class _Event(msgspec.Struct):
    event: str
    object: msgspec.Raw


class _Report(msgspec.Struct):
    statuses: list[Status]  # its accounts, with their e-mail and IP addresses, are never read


class _Call(NamedTuple):
    changes: list[Change]
    is_report: bool = False
    is_public: bool = False


_EVENT = msgspec.json.Decoder(_Event)
_REPORT = msgspec.json.Decoder(_Report)


async def run(settings: Settings, options: MastodonWebhook, outbox: Outbox, health: Health) -> None:
    assert options.secret
    with ExitStack() as stack:
        calls = _Calls(settings, options, stack, outbox)
        read = partial(_read, options.secret.get_secret_value().encode())
        # Mastodon retries after a 401 but not a 403, so calls made with a wrong secret come again.
        caller = Caller(read, calls.take, max_bytes=MAX_BODY_BYTES, denial=HTTPStatus.UNAUTHORIZED)
        await listen(options, caller, outbox, health)


def _read(secret: bytes, request: web.Request, body: bytes) -> _Call | None:
    given = request.headers.get("X-Hub-Signature", "").encode(errors="replace")
    expected = f"sha256={hmac.digest(secret, body, 'sha256').hex()}".encode()
    if not hmac.compare_digest(given, expected):
        raise Forbidden("the signature does not match; check that `secret` is the signing secret")
    try:
        event = parse(_EVENT, body)
        if event.event in ("status.created", "status.updated"):
            status = read_status(event.object)
            is_public = (status.reblog or status).visibility in _PUBLIC
            return _Call([change_of_status(status)], is_public=is_public)
        if event.event == "report.created":
            statuses = parse(_REPORT, event.object).statuses
            return _Call(list(map(change_of_status, statuses)), is_report=True)
    except ValueError as error:
        raise ValueError(f"not a Mastodon event ({error}); use no payload template") from None
    return None


class _Calls:
    def __init__(
        self, settings: Settings, options: MastodonWebhook, stack: ExitStack, outbox: Outbox
    ) -> None:
        self._settings = settings
        self._private = options.private
        self._stack = stack
        self._outbox = outbox
        self._threads = Threads()
        self._live: LiveModel | None = None
        self._scoring = asyncio.Lock()

    async def take(self, call: _Call) -> None:
        if call.is_report:
            await self._report(call.changes)
        elif call.is_public or self._private:
            for change in call.changes:
                self._threads.follow(change)
                self._outbox.apply(change)

    async def _report(self, changes: list[Change]) -> None:
        """The pool takes a report as a verdict, so it is scored here, as the HTTP API does."""
        batch = self._outbox.checked([msgspec.json.encode(change.post) for change in changes])
        if len(batch):
            async with self._scoring:
                self._outbox.report(batch.keys, await asyncio.to_thread(self._score, batch))

    def _score(self, batch: Batch) -> list[bytes]:
        # Only a webhook that gets reports needs the model's memory.
        self._live = self._live or self._stack.enter_context(LiveModel(self._settings))
        verdicts = self._live.pipeline.run(batch, self._settings.cascade.budget_ms / 1000)
        return verdicts.encode(reasons=True, post=True, extras=[{"why": "report"}] * len(batch))

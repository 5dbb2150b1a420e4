"""Follows a Mastodon stream. It has no cursor, so timelines fill in what it missed."""

import asyncio
from contextlib import ExitStack, suppress
from http import HTTPStatus

import aiohttp
import msgspec

from feedsift.connectors.changes import Change, Recent, Threads
from feedsift.connectors.cursor import follow, open_cursor
from feedsift.connectors.health import Health
from feedsift.connectors.mastodon.server import MENTIONS, Server
from feedsift.connectors.mastodon.statuses import (
    SOURCE,
    change_of,
    change_of_notification,
    change_of_status,
    read_event,
    read_notification,
    read_status,
)
from feedsift.connectors.mastodon.timeline import Timeline
from feedsift.connectors.outbox import Outbox
from feedsift.connectors.retrying import until_one_ends
from feedsift.connectors.silence import Silence
from feedsift.connectors.web_client import Socket, events, open_socket, server_of, web_session
from feedsift.errors import FeedsiftError
from feedsift.settings import Settings
from feedsift.settings.connectors import Mastodon

STREAM_DELAY_S = 2  # a status reaches the stream this long after the timeline, via a job queue


class _Refusal(msgspec.Struct):
    error: str


async def run(settings: Settings, options: Mastodon, outbox: Outbox, health: Health) -> None:
    where = server_of(options.url or "")
    async with web_session() as session:
        server = Server(session, options, health)
        # By the event that brings its items: the cursor's name, its feed, and the timeline.
        wanted = {"update": (SOURCE, f"{where}/{server.timeline}", f"timelines/{server.timeline}")}
        if options.stream == "user":
            wanted["notification"] = (f"{SOURCE}-mentions", where, MENTIONS)
        with ExitStack() as states:
            cursors, timelines = [], {}
            for event, (name, feed, path) in wanted.items():
                cursors.append(states.enter_context(open_cursor(settings, name, feed)))
                timelines[event] = Timeline(server, path, cursors[-1], outbox, health)
            silence = Silence(options.silence_s, outbox, health)
            stream = _Stream(session, server, timelines, silence, outbox, health)
            await follow(cursors, where, outbox, health, stream.connect)


class _Stream:
    def __init__(
        self,
        session: aiohttp.ClientSession,
        server: Server,
        timelines: dict[str, Timeline],
        silence: Silence,
        outbox: Outbox,
        health: Health,
    ) -> None:
        self._session = session
        self._server = server
        self._timelines = timelines
        self._silence = silence
        self._outbox = outbox
        self._health = health
        self._threads = Threads()
        self._sent = Recent()
        self._handlers = {"update": self._take_status, "notification": self._take_notification}
        self._is_disabled = False

    async def connect(self) -> None:
        server = self._server
        url, disabled = await server.describe_stream()
        self._is_disabled = bool(disabled)
        self._health.fault("disabled", disabled)
        if disabled:
            self._health.warn("disabled", disabled)
        for timeline in self._timelines.values():
            timeline.open_gap()
        try:
            async with open_socket(
                self._session, url, params=server.subscription, headers=server.authorization
            ) as socket:
                self._health.connected(f"following {server_of(url)}")
                watching = self._silence.watch(self._has_no_news)
                await until_one_ends(self._listen(socket), self._catch_up(), watching)
        except aiohttp.WSServerHandshakeError as error:
            if error.status != HTTPStatus.UNAUTHORIZED:
                raise
            raise FeedsiftError(
                f"{server_of(url)} refuses the token; it must be a user's, with the scope `read`"
            ) from None

    async def _listen(self, socket: Socket) -> None:
        async for raw in events(socket):
            try:
                event = read_event(raw)
                if timeline := self._timelines.get(event.event):
                    timeline.note_live(self._handlers[event.event](str(event.payload)))
                    self._silence.end()
                else:
                    self._apply(change_of(event))
            except ValueError as error:
                _raise_if_refusal(raw)
                self._outbox.refuse(raw, f"not a Mastodon event: {error}")
            await self._outbox.wait_for_space()

    async def _catch_up(self) -> None:
        for event, timeline in self._timelines.items():
            await timeline.catch_up(self._handlers[event])
        await asyncio.Future()  # the stream goes on

    async def _has_no_news(self) -> bool:
        """A small server or a hashtag may well be quiet. Only a timeline can tell."""
        # A disabled feed's timeline is empty, and only a new connection gets a new permission.
        if self._is_disabled or self._timelines["update"].is_closed:
            return False
        for timeline in self._timelines.values():
            if not (timeline.is_closed or await timeline.has_no_news()):
                await asyncio.sleep(STREAM_DELAY_S)
                return False
        return True

    def _take_status(self, raw: str | bytes) -> str:
        status = read_status(raw)
        self._apply(change_of_status(status))
        return str(status.id)

    def _take_notification(self, raw: str | bytes) -> str:
        notification = read_notification(raw)
        self._apply(change_of_notification(notification))
        return str(notification.id)

    def _apply(self, change: Change) -> None:
        # The timelines and the stream overlap, and a boost repeats a status.
        post = change.post
        if post is None or self._sent.add((post["id"], post.get("revision"))):
            self._threads.follow(change)
            self._outbox.apply(change)


def _raise_if_refusal(raw: bytes) -> None:
    """A server that refuses the subscription says so, and leaves the connection open."""
    with suppress(ValueError, RecursionError):
        refusal = msgspec.json.decode(raw, type=_Refusal)
        raise FeedsiftError(f"the Mastodon server refuses the stream: {refusal.error[:200]}")

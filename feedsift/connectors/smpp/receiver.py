"""Binds to an SMSC as a receiver, and acknowledges each message once it is safe."""

import asyncio
import sqlite3
import time
from contextlib import suppress
from itertools import count

from feedsift.connectors.health import Health
from feedsift.connectors.outbox import Outbox
from feedsift.connectors.retrying import keep_connected, until_one_ends
from feedsift.connectors.smpp.joining import SCHEMA, SOURCE, Joiner
from feedsift.connectors.smpp.pdus import (
    HEADER,
    MAX_PDU_BYTES,
    RESPONSE,
    Command,
    Pdu,
    Status,
    bind_body,
    read_part,
)
from feedsift.connectors.state import flush, open_state
from feedsift.connectors.tls import client_context
from feedsift.errors import FeedsiftError, Unavailable
from feedsift.settings import Settings
from feedsift.settings.connectors import Smpp

ANSWER_S = 15
MAX_UNACKNOWLEDGED = 500  # messages; past this, the socket is not read
SWEEP_S = 1
REDELIVERY_S = 60  # after a bind, the SMSC gets this long to bring parts that are overdue


async def run(settings: Settings, options: Smpp, outbox: Outbox, health: Health) -> None:
    where = f"{options.host}:{options.port}"
    tls = client_context() if options.tls else None

    async def connect() -> None:
        async with asyncio.timeout(ANSWER_S):
            streams = await asyncio.open_connection(options.host, options.port, ssl=tls)
        await _Session(streams, options, state, outbox).serve(where, health)

    with open_state(settings, SOURCE, SCHEMA) as state:
        await keep_connected(where, health, connect)


class _Session:
    def __init__(
        self,
        streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        options: Smpp,
        state: sqlite3.Connection,
        outbox: Outbox,
    ) -> None:
        self._reader, self._writer = streams
        self._options = options
        self._state = state
        self._outbox = outbox
        self._joiner = Joiner(state, options.default_alphabet)
        self._sequence = count(1)
        self._messages: asyncio.Queue[Pdu] = asyncio.Queue(MAX_UNACKNOWLEDGED)
        self._heard = asyncio.Event()

    async def serve(self, where: str, health: Health) -> None:
        try:
            async with asyncio.timeout(ANSWER_S):
                await self._bind(where)
            health.connected(f"bound to {where}")
            await until_one_ends(self._listen(), self._store(), self._enquire())
        except asyncio.CancelledError:
            self._request(Command.UNBIND)  # or the SMSC may refuse the next bind for a while
            raise
        finally:
            self._writer.close()

    async def _bind(self, where: str) -> None:
        options = self._options
        assert options.system_id and options.password
        password = options.password.get_secret_value()
        self._request(
            Command.BIND_RECEIVER, bind_body(options.system_id, password, options.system_type)
        )
        while not (answer := await self._read()).command & RESPONSE:
            await self._dispatch(answer)
        if answer.status in (Status.INVALID_PASSWORD, Status.INVALID_SYSTEM_ID):
            raise FeedsiftError(f"the SMSC at {where} refuses the system_id or the password")
        if answer.status != Status.OK:
            raise Unavailable(f"the bind was refused with status 0x{answer.status:02X}")

    async def _listen(self) -> None:
        while (pdu := await self._read()).command != Command.UNBIND:
            await self._dispatch(pdu)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._messages.join(), ANSWER_S)
        self._send(pdu.response())

    async def _dispatch(self, pdu: Pdu) -> None:
        if pdu.command in (Command.DELIVER_SM, Command.DATA_SM):
            await self._messages.put(pdu)
        elif pdu.command == Command.ENQUIRE_LINK:
            self._send(pdu.response())
        elif not pdu.command & RESPONSE and pdu.command != Command.ALERT_NOTIFICATION:
            self._send(Pdu(RESPONSE, Status.INVALID_COMMAND, pdu.sequence))

    async def _store(self) -> None:
        """Write to Kafka, commit the parts, and only then acknowledge, so a crash loses nothing."""
        bound_at = swept_at = time.monotonic()
        while True:
            pdus = await self._next_messages()
            with self._state:
                responses = [pdu.response(self._take(pdu)) for pdu in pdus]
                await self._outbox.delivered()
            self._send(*responses)
            for _ in pdus:
                self._messages.task_done()
            await self._writer.drain()
            if time.monotonic() - swept_at >= SWEEP_S:
                swept_at = time.monotonic()
                await self._sweep(swept_at - bound_at)

    async def _sweep(self, bound_s: float) -> None:
        timeout_s = self._options.part_timeout_s
        if bound_s >= min(timeout_s, REDELIVERY_S):
            with self._state:
                for post in self._joiner.expire(time.time() - timeout_s):
                    self._outbox.put(post)
                await self._outbox.delivered()
        flush(self._state)  # only once a sweep, since it takes as long as a write to Kafka

    async def _next_messages(self) -> list[Pdu]:
        await self._outbox.wait_for_space()
        try:
            async with asyncio.timeout(SWEEP_S):
                first = await self._messages.get()
        except TimeoutError:
            return []
        return [first, *(self._messages.get_nowait() for _ in range(self._messages.qsize()))]

    def _take(self, pdu: Pdu) -> Status:
        try:
            part = read_part(pdu)
        except ValueError as error:
            self._outbox.refuse(pdu.encode(), f"not an SMPP message: {error}")
            return Status.PERMANENT_ERROR
        for post in self._joiner.add(part) if part else ():
            self._outbox.put(post)
        return Status.OK

    async def _enquire(self) -> None:
        interval_s = self._options.enquire_link_s
        while True:
            await asyncio.sleep(interval_s)
            self._heard.clear()
            self._request(Command.ENQUIRE_LINK)
            await asyncio.wait_for(self._heard.wait(), min(interval_s, ANSWER_S))

    async def _read(self) -> Pdu:
        length, command, status, sequence = HEADER.unpack(
            await self._reader.readexactly(HEADER.size)
        )
        if not HEADER.size <= length <= MAX_PDU_BYTES:
            raise Unavailable(
                f"its answer is not SMPP, or is a packet of over {MAX_PDU_BYTES:,} bytes; "
                "check the port, and `tls`"
            )
        body = await self._reader.readexactly(length - HEADER.size)
        self._heard.set()
        return Pdu(command, status, sequence, body)

    def _request(self, command: Command, body: bytes = b"") -> None:
        self._send(Pdu(command, Status.OK, next(self._sequence), body))

    def _send(self, *pdus: Pdu) -> None:
        if not self._writer.is_closing():
            self._writer.write(b"".join(pdu.encode() for pdu in pdus))

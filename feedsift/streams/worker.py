"""The Faust app: one agent takes whole fetches, scores them and writes their outputs.

Faust runs the agent and its channel. Its own Kafka transport is off: that costs fifty times
what scoring does, and commits the offsets of records whose outputs failed.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterable, Callable, Coroutine, Iterator
from contextlib import AsyncExitStack
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import faust
import msgspec
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError
from faust.app.base import BootStrategy

from feedsift.errors import Unavailable
from feedsift.health.counts import DETAIL
from feedsift.health.memory import tune_memory
from feedsift.health.presence import Presence
from feedsift.models.routing import Allowance
from feedsift.pipeline.outputs import OUTPUTS, Chunk, Outputs, Records, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.registry.live import LiveModel
from feedsift.settings import Settings
from feedsift.streams.digesting import Digesting
from feedsift.streams.fetching import Fetched
from feedsift.streams.intake import Fetch, Intake
from feedsift.streams.tally import Tally
from feedsift.streams.trimming import keep_trimming
from feedsift.transport.inputs import recall_turns, shapes
from feedsift.transport.partitioner import rows_by_partition
from feedsift.transport.publisher import Publisher
from feedsift.transport.scanner import Scanner
from feedsift.transport.topics import KEY_ROOM, batch_limit, readable_inputs

log = logging.getLogger(__name__)
T = TypeVar("T")

COMMIT_S = 0.25
RETRY_S = 1
REPORT_S = 0.5
LATE_MS = 1000  # older posts skip the deep model, so that the worker catches up
TOGETHER = 2000  # records in a batch; larger batches are hardly faster


class _AgentsOnly(BootStrategy):
    enable_kafka = False
    enable_web = False  # it would listen on every interface
    enable_sensors = False


class _App(faust.App):
    BootStrategy = _AgentsOnly
    logger = logging.getLogger("faust.app")


class Worker:
    def __init__(self, settings: Settings, live: LiveModel, presence: Presence) -> None:
        self._settings, self._live, self._presence = settings, live, presence
        self._inputs = readable_inputs(settings, OUTPUTS)
        self._shapes = shapes(settings)
        batch_bytes = batch_limit(settings, OUTPUTS)
        self._router = Router(Sampler(settings.sampling), batch_bytes - KEY_ROOM)
        self._publisher = Publisher(settings, timeout_s=None, batch_bytes=batch_bytes)
        self._tasks: set[asyncio.Task[None]] = set()
        self._tally = Tally(time.monotonic())
        self._digesting = Digesting(settings)
        self._allowance = Allowance(settings.cascade.budget_ms / 1000, time.monotonic())
        self._scoring = False
        self._waits_for: str | None = None

    async def run(self, stop: asyncio.Event) -> None:
        """Serve until `stop` is set, then drain. Any unexpected error is raised from here."""
        self._failed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._intake = Intake(self._settings, self._inputs)
        app = _App(
            self._settings.group("worker"),
            datadir=self._settings.folder("faust"),
            web_enabled=False,
        )
        fetches = app.channel(maxsize=1)
        app.agent(fetches, name="score")(self._agent)
        try:
            async with AsyncExitStack() as stack:
                await stack.enter_async_context(self._publisher)
                await stack.enter_async_context(app)
                app.flow_control.resume()  # Faust's own transport does this when it is on
                stack.push_async_callback(self._intake.stop)
                await self._intake.start()
                jobs = self._feed(fetches), self._commit(), self._report(), self._digesting.run()
                for job in (*jobs, keep_trimming(self._settings)):
                    stack.callback(self._start(job).cancel)
                rows_by_partition([b""], 1)  # loads its compiled code
                tune_memory()
                stopped: asyncio.Future[Any] = asyncio.ensure_future(stop.wait())
                await asyncio.wait([stopped, self._failed], return_when="FIRST_COMPLETED")
                self._presence.ready = False
            if self._failed.done():
                self._failed.result()
        except KafkaError as error:
            raise Unavailable(f"Kafka: {error}") from error

    async def _feed(self, fetches: Any) -> None:
        while True:
            await fetches.put(await self._intake.fetch())

    async def _agent(self, fetches: AsyncIterable[Fetch]) -> None:
        try:
            async for fetch in fetches:
                await self._serve(fetch)
        except Exception as error:  # Faust would restart the agent, past the fetch that it dropped
            self._fail(error)
            await asyncio.Future()

    async def _serve(self, fetch: Fetch) -> None:
        if any(part.is_first for part in fetch.parts):
            await self._run_with_retry(partial(self._recall, fetch.parts))
        deadline = self._allowance.begin(time.monotonic())
        written = {role: Records([], []) for role in OUTPUTS}
        batches = list(_batches(fetch.parts))
        waiting = sum(not late for _, late in batches)
        for chunks, late in batches:
            budget_s = 0 if late else max(deadline - time.monotonic(), 0) / waiting
            waiting -= not late
            self._scoring = True
            outputs = await self._score(chunks, budget_s)
            self._scoring = False
            self._presence.tick()
            self._tally.count(outputs)
            self._digesting.add(outputs)
            for role, records in outputs.records.items():
                written[role].add(*records)
            del outputs  # while it is still in the CPU's cache
            await asyncio.sleep(0)  # lets the last fetch's writes go on between batches
        self._allowance.end(time.monotonic())
        writes = [self._start(self._publisher.publish(role, *written[role])) for role in OUTPUTS]
        self._start(self._acknowledge(fetch, writes))

    async def _acknowledge(self, fetch: Fetch, writes: list[asyncio.Task[None]]) -> None:
        await asyncio.gather(*writes)
        for part in fetch.parts:
            if part.oldest_ms and part.oldest_ms > 0:
                self._tally.delivered(len(part.chunk.values), time.time() - part.oldest_ms / 1000)
        fetch.delivered.set()

    async def _score(self, chunks: list[Chunk], budget_s: float) -> Outputs:
        pipeline, shape = self._live.pipeline, self._shapes[chunks[0].topic]
        route = partial(self._router.route_together, pipeline, chunks, shape, budget_s)
        if pipeline.bundle.deep or shape.unpack:
            return await self._run_with_retry(route)
        return route()  # a few milliseconds, as a rule

    def _recall(self, parts: list[Fetched]) -> None:
        """Reread the earlier turns of conversations in partitions that are newly assigned."""
        with Scanner(self._settings) as scanner:
            for chunk in (part.chunk for part in parts if part.is_first):
                partition = TopicPartition(chunk.topic, chunk.partition)
                shape = self._shapes[chunk.topic]
                recall_turns(scanner, self._router, shape, partition, chunk.offset_of(0))

    async def _run_with_retry(self, work: Callable[[], T]) -> T:
        """Run in a thread, and retry while Kafka or the schema registry is unavailable."""
        while True:
            try:
                result = await asyncio.to_thread(work)
            except Unavailable as error:
                if self._waits_for != str(error):
                    log.warning("the worker waits: %s", error)
                self._waits_for = str(error)
                self._presence.tick()
                await asyncio.sleep(RETRY_S)
            else:
                self._waits_for = None
                return result

    async def _commit(self) -> None:
        while True:
            self._presence.ready = self._intake.joined
            self._presence.model = self._live.pipeline.bundle.version
            self._presence.details["device"] = self._live.device
            await self._intake.commit()
            await asyncio.sleep(COMMIT_S)

    async def _report(self) -> None:
        """Report health. This is separate from `_commit`, so that a worker waiting for Kafka does
        not look stuck."""
        while True:
            if not self._scoring:  # so that scoring that hangs in a thread is noticed
                self._presence.tick()
            served = msgspec.to_builtins(self._tally.report(time.monotonic()))
            trouble = self._waits_for or self._live.refused
            self._presence.details.update({DETAIL: served, "trouble": trouble})
            await asyncio.sleep(REPORT_S)

    def _start(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(job)
        self._tasks.add(task)
        task.add_done_callback(self._on_done)
        return task

    def _on_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        if not self._failed.done():
            self._intake.abandon()
            self._failed.set_exception(error)


def _batches(parts: list[Fetched]) -> Iterator[tuple[list[Chunk], bool]]:
    """The chunks to score together, and whether they are late."""
    late_before_ms = time.time() * 1000 - LATE_MS

    def kind(part: Fetched) -> tuple[bool, str]:
        return part.behind or (part.oldest_ms or 0) < late_before_ms, part.chunk.topic

    for (late, _), alike in groupby(sorted(parts, key=kind), kind):
        chunks: list[Chunk] = []
        size = 0
        for part in alike:
            if chunks and size + len(part.chunk.values) > TOGETHER:
                yield chunks, late
                chunks, size = [], 0
            chunks.append(part.chunk)
            size += len(part.chunk.values)
        yield chunks, late

"""What operators read, and what only an admin may change."""

from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from typing import Annotated, cast

from anyio import to_thread
from fastapi import Depends, FastAPI, Query, Request, Response
from msgspec.structs import replace
from pydantic import Field
from typing_extensions import TypedDict

from feedsift.console.access.roles import Caller, router_for
from feedsift.console.api.replies import Json
from feedsift.console.backend import Backend, WithBackend
from feedsift.console.masking import masked
from feedsift.console.operations.metrics import families
from feedsift.console.operations.monitor import Monitor
from feedsift.health.metrics import MEDIA_TYPE, exposition
from feedsift.operations.accuracy import Accuracy, accuracy
from feedsift.operations.dead import DeadLetters, Replay
from feedsift.operations.problems import problems
from feedsift.operations.summary import summary
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import State, read_state
from feedsift.settings import Settings
from feedsift.times import now_ms

TRAFFIC_SAMPLES = 3000
DAY_MS = 86_400_000

router = router_for("metrics")
admin_router = router_for()


class Operations:
    def __init__(self, settings: Settings, resources: ExitStack) -> None:
        self.monitor = resources.enter_context(Monitor(settings))
        self.dead = resources.enter_context(DeadLetters(settings))


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    resources = ExitStack()
    app.state.operations = Operations(app.state.backend.settings, resources)
    try:
        yield
    finally:
        await to_thread.run_sync(resources.close)  # its clients have event loops of their own


async def _operations(request: Request) -> Operations:
    return cast(Operations, request.app.state.operations)


WithOperations = Annotated[Operations, Depends(_operations)]


class Choice(TypedDict, total=False):
    version: str | None


class Letters(TypedDict, total=False):
    names: Annotated[list[str], Field(max_length=1000)] | None


@router.get("/metrics")
def metrics(operations: WithOperations) -> Response:
    """The deployment's metrics, for Prometheus."""
    return Response(exposition(families(operations.monitor.look())), media_type=MEDIA_TYPE)


@router.get("/v1/status")
def status(operations: WithOperations) -> Json:
    """Lag, throughput, workers and problems, as `feedsift status --json` has them."""
    look = operations.monitor.look()
    return Json(
        summary(look.overview) | {"problems": problems(look.overview), "history": look.points}
    )


@router.get("/v1/dead")
async def dead_letters(
    operations: WithOperations,
    backend: WithBackend,
    caller: Caller,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Json:
    """The latest dead letters. Only an admin is shown how their records begin."""
    letters = await backend.call(operations.dead.latest, limit)
    shown = (masked([each.start])[0] if caller.role == "admin" else "" for each in letters)
    return Json([replace(each, start=start) for each, start in zip(letters, shown, strict=True)])


@admin_router.post("/v1/dead/replay")
async def replay(letters: Letters, backend: WithBackend) -> Json:
    """Serve the named dead letters again, or all of them. Those that still fail stay."""

    def work() -> Replay:
        # With clients of its own, so that a long replay does not hold up the list.
        with DeadLetters(backend.settings) as dead:
            return dead.replay(backend.live.pipeline, dead.choose(letters.get("names")))

    return Json(await backend.call(work))


@router.get("/v1/models")
async def models(backend: WithBackend) -> Json:
    """The versions, and what the gate found."""
    return Json(read_state(await backend.call(backend.pool.services.control.read)).listing())


@router.get("/v1/models/drift")
def drift(operations: WithOperations) -> Json:
    """Each detector's scores in the last quarter of an hour, and in the day before that."""
    return Json(operations.monitor.look().drift)


@router.get("/v1/models/accuracy")
async def live_accuracy(
    backend: WithBackend, days: Annotated[int, Query(ge=1, le=365)] = 7
) -> Json:
    """Precision and recall of flags, from the labelled random sample of the last days."""
    return Json(await backend.call(_accuracy, backend, now_ms() - days * DAY_MS))


@admin_router.post("/v1/models/rollback")
async def rollback(choice: Choice, backend: WithBackend) -> Json:
    """Serve an earlier version, by default the one before, until `resume`."""
    return await _change(backend, lambda registry: registry.rollback(choice.get("version")))


@admin_router.post("/v1/models/resume")
async def resume(backend: WithBackend) -> Json:
    """End a rollback's hold."""
    return await _change(backend, Registry.resume)


async def _change(backend: Backend, change: Callable[[Registry], State]) -> Json:
    def work() -> State:
        with Registry(backend.settings) as registry:
            return change(registry)

    return Json((await backend.call(work)).listing())


def _accuracy(backend: Backend, since_ms: int) -> Accuracy:
    labelled = backend.labels.sampled(since_ms)
    sample = backend.pool.sample(TRAFFIC_SAMPLES) if labelled else []
    traffic = [(one.get("shadow", one["action"]), one["sample_probability"]) for _, one in sample]
    thresholds = backend.live.pipeline.policy.thresholds_for()
    acting = [name for name, limits in thresholds.items() if limits.flag is not None]
    return accuracy(labelled, traffic, acting)

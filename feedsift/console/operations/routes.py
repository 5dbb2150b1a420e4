"""What operators read, and what only an admin may change."""

import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Annotated, cast

from anyio import to_thread
from fastapi import Depends, FastAPI, Query, Request, Response
from msgspec.structs import replace
from pydantic import Field

from feedsift.console.access.roles import Caller, router_for
from feedsift.console.access.tokens import Token
from feedsift.console.api.replies import Json
from feedsift.console.api.review import Body, Limit
from feedsift.console.backend import WithBackend
from feedsift.console.masking import masked
from feedsift.console.operations import models
from feedsift.console.operations.metrics import families
from feedsift.console.operations.monitor import Monitor
from feedsift.errors import Unavailable
from feedsift.health.metrics import MEDIA_TYPE, exposition
from feedsift.operations import dead
from feedsift.operations.problems import problems
from feedsift.operations.serving import reloaded
from feedsift.operations.summary import summary
from feedsift.settings import Settings

router = router_for("metrics")
admin_router = router_for()
router.include_router(models.router)
admin_router.include_router(models.admin_router)


class Operations:
    def __init__(self, settings: Settings, resources: ExitStack) -> None:
        self.monitor = resources.enter_context(Monitor(settings))
        self.dead = resources.enter_context(dead.DeadLetters(settings))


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


class Letters(Body):
    names: Annotated[list[str], Field(max_length=1000)] | None = None


@router.get("/metrics")
def metrics(operations: WithOperations) -> Response:
    """The deployment's metrics, for Prometheus."""
    return Response(exposition(families(operations.monitor.snapshot())), media_type=MEDIA_TYPE)


@router.get("/v1/status")
def status(operations: WithOperations) -> Json:
    """Lag, throughput, workers and problems, as `feedsift status --json` has them."""
    snapshot = operations.monitor.snapshot()
    own = {
        "problems": problems(snapshot.overview),
        "history": snapshot.points,
        "age_seconds": round(time.time() - snapshot.overview.at, 1),
    }
    return Json(summary(snapshot.overview) | own)


@router.get("/v1/models/drift")
def drift(operations: WithOperations) -> Json:
    """Each detector's scores in the last quarter of an hour, and in the day before that."""
    snapshot = operations.monitor.snapshot()
    if outage := snapshot.overview.outages.get("redis"):  # workers report their scores through it
        raise Unavailable(outage)
    return Json(snapshot.drift)


@router.get("/v1/dead")
async def dead_letters(
    operations: WithOperations, backend: WithBackend, caller: Caller, limit: Limit = 50
) -> Json:
    """The latest dead letters. Only an admin is shown how their records begin."""
    return Json(_shown(await backend.call(operations.dead.latest, limit), caller))


@router.get("/v1/dead/search")
async def search_dead_letters(
    operations: WithOperations,
    backend: WithBackend,
    caller: Caller,
    q: Annotated[str, Query(max_length=1000)] = "",
    left: bool = False,
    before: str | None = None,
    limit: Limit = 50,
) -> Json:
    """A page of the dead letters with the words `q` in their reason or origin, and the counts.

    `left=true` leaves out those that were replayed. Pass `before` back until it is null.
    """
    page = await backend.call(operations.dead.page, limit, before, q, left)
    return Json(replace(page, letters=_shown(page.letters, caller)))


@admin_router.post("/v1/dead/replay")
async def replay(letters: Letters, backend: WithBackend) -> Json:
    """Serve the named dead letters again, or all of them. Those that still fail stay."""
    return Json(await backend.call(lambda: dead.replay(reloaded(backend.settings), letters.names)))


def _shown(letters: list[dead.Letter], caller: Token) -> list[dead.Letter]:
    is_admin = caller.role == "admin"
    return [replace(one, start=masked([one.start])[0] if is_admin else "") for one in letters]

"""The routes of the Models page. They call what `feedsift models` calls."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query

from feedsift.console.api.replies import Json
from feedsift.console.api.review import Body, Limit
from feedsift.console.api.shown_posts import shown_post
from feedsift.console.api.views import shown_label
from feedsift.console.backend import Backend, WithBackend
from feedsift.operations.accuracy import Accuracy, accuracy
from feedsift.operations.comparison import Comparison, compare
from feedsift.operations.times import parse_since
from feedsift.operations.version_labels import added_labels
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import State, read_state
from feedsift.times import DAY_MS, now_ms

TRAFFIC_SAMPLES = 3000

router, admin_router = APIRouter(), APIRouter()


class Rollback(Body):
    version: str | None = None
    to: str | int | None = None


class Promotion(Body):
    version: str


@router.get("/v1/models")
async def models(
    backend: WithBackend,
    limit: Annotated[int | None, Query(ge=1)] = None,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> Json:
    """The versions, newest first, with who added labels to each and what the gate found."""
    return Json((await backend.call(_state, backend)).listing(limit, offset))


@router.get("/v1/models/at")
async def live_at(backend: WithBackend, time: Annotated[str, Query(max_length=100)]) -> Json:
    """The version that a rollback to this time would serve, such as `2h` or an ISO time."""
    moment = parse_since(time, option="the time")
    entry = (await backend.call(_state, backend)).live_before(moment)
    return Json({"version": entry.version, "time": moment})


@router.get("/v1/models/accuracy")
async def live_accuracy(
    backend: WithBackend, days: Annotated[int, Query(ge=1, le=365)] = 7
) -> Json:
    """Precision and recall of flags, from the labelled random sample of the last days."""
    return Json(await backend.call(_accuracy, backend, now_ms() - days * DAY_MS))


@admin_router.get("/v1/models/labels")
async def labels_added(
    backend: WithBackend,
    version: str,
    since: str | None = None,
    moderator: str | None = None,
    before: Annotated[int | None, Query(ge=0, lt=2**53)] = None,
    limit: Limit = 50,
) -> Json:
    """The labels that a version learnt and the version `since` did not: by default, the one
    before it. Pass `before` back until it is null."""

    def page() -> Json:
        state = _state(backend)
        entry = state.find(version)
        earlier = state.predecessor(entry) if since is None else state.find(since)
        found = added_labels(backend.pool.services, entry, earlier, moderator, before, limit)
        names = {"version": entry.version, "since": earlier and earlier.version}
        return Json({**names, "labels": [*map(shown_label, found.labels)], "before": found.before})

    return await backend.call(page)


@admin_router.get("/v1/models/compare")
async def compare_versions(
    backend: WithBackend,
    first: str,
    second: str,
    posts: Annotated[int, Query(ge=1, le=100_000)] = 10_000,
) -> Json:
    """The verdicts that would change between two versions, on recent posts and on the labels."""
    return Json(await backend.call(_comparison, backend, first, second, posts))


@admin_router.post("/v1/models/rollback")
async def rollback(choice: Rollback, backend: WithBackend) -> Json:
    """Serve an earlier version until `resume`: `version`, the one that was live at the time `to`,
    or else the previous one."""
    moment = None if choice.to is None else parse_since(str(choice.to), option="to")
    return await _change(backend, lambda registry: registry.rollback(choice.version, moment))


@admin_router.post("/v1/models/promote")
async def promote(choice: Promotion, backend: WithBackend) -> Json:
    """Let a version serve that waits for approval, or that the gate refused."""
    return await _change(backend, lambda registry: registry.promote(choice.version))


@admin_router.post("/v1/models/resume")
async def resume(backend: WithBackend, nothing: Body | None = None) -> Json:
    """End a rollback's hold. It takes no keys."""
    return await _change(backend, Registry.resume)


def _state(backend: Backend) -> State:
    return read_state(backend.pool.services.control.read())


async def _change(backend: Backend, change: Callable[[Registry], State]) -> Json:
    def work() -> State:
        with Registry(backend.settings) as registry:
            return change(registry)

    return Json((await backend.call(work)).listing())


def _comparison(backend: Backend, first: str, second: str, posts: int) -> Comparison:
    """Only versions can be named: unlike the command, a request may not open a folder."""
    state, settings, live = _state(backend), backend.settings, backend.live.pipeline.bundle
    entries = state.find(first), state.find(second)
    with Registry(settings) as registry:
        one, other = (registry.load(entry, settings.device, live) for entry in entries)
    return compare(settings, one, other, posts, text_of=lambda post: shown_post(post)["text"])


def _accuracy(backend: Backend, since_ms: int) -> Accuracy:
    labelled = backend.labels.sampled(since_ms)
    sample = backend.pool.sample(TRAFFIC_SAMPLES) if labelled else []
    traffic = [(one.get("shadow", one["action"]), one["sample_probability"]) for _, one in sample]
    thresholds = backend.live.pipeline.policy.thresholds_for()
    acting = [name for name, limits in thresholds.items() if limits.flag is not None]
    return accuracy(labelled, traffic, acting)

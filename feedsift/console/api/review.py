"""The pool, and the flagged posts: both are lists of campaigns."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from typing_extensions import TypedDict

from feedsift.console.access.roles import Caller, router_for
from feedsift.console.api.description import takes
from feedsift.console.api.replies import Json
from feedsift.console.api.views import Campaign, shown_campaigns
from feedsift.console.backend import Backend, WithBackend
from feedsift.errors import FeedsiftError, describe
from feedsift.review.history import LONGEST_ID
from feedsift.review.pool import Pool
from feedsift.schema import MAX_ID_LENGTH, Why
from feedsift.times import now_ms

MOST_LISTED = 500
MOST_LEASED = 100

Limit = Annotated[int, Query(ge=1, le=MOST_LISTED)]
Offset = Annotated[int, Query(ge=0, le=100_000)]

router = router_for("moderator")


class Body(BaseModel):
    # A length makes pydantic read each string, and so refuse one that is not Unicode.
    model_config = ConfigDict(extra="forbid", str_max_length=MAX_ID_LENGTH)


class Wanted(Body):
    count: int = Field(1, ge=1, le=MOST_LEASED)


class Held(Body):
    campaigns: list[str] = Field(max_length=MOST_LEASED)


class Released(Held):
    skip: bool = False


class Shown(Body):
    model_config = ConfigDict(str_max_length=LONGEST_ID)

    ids: list[str] = Field([], max_length=2 * MOST_LISTED)
    waves: list[str] = Field([], max_length=MOST_LEASED)


class Reclaimed(Body):
    campaign: str
    why: Why


class Summary(TypedDict):
    """`detectors` are those that may be labelled."""

    posts: int
    campaigns: int
    detectors: list[str]
    lease_seconds: float


@router.get("/v1/review", response_model=list[Campaign])
async def read_pool(backend: WithBackend, limit: Limit = 50, offset: Offset = 0) -> Json:
    """The top of the pool, the most urgent first. It takes nothing."""
    return await backend.call(
        lambda: Json(shown_campaigns(_pool(backend).peek(limit, offset), backend))
    )


@router.get("/v1/review/summary")
async def sum_up_pool(backend: WithBackend) -> Summary:
    """How much waits, and what may be answered."""
    stats = await backend.call(backend.pool.stats)
    served = backend.live.pipeline
    detectors = (*served.bundle.detectors, *backend.settings.detectors)
    detectors += tuple(sorted(served.policy.detectors))
    return Summary(
        posts=stats.posts,
        campaigns=stats.campaigns,
        detectors=list(dict.fromkeys(detectors)),
        lease_seconds=backend.settings.learning.lease_seconds,
    )


@router.post(
    "/v1/review/lease",
    response_model=list[Campaign],
    openapi_extra=takes(Wanted, {"count": 1}, required=False),
)
async def lease(request: Request, caller: Caller, backend: WithBackend) -> Json:
    """Take campaigns that nobody else then gets. Label one's post to settle it.

    With no body it takes one. An empty array says that none is free.
    """
    body = (await request.body()).strip()
    try:
        count = Wanted.model_validate_json(b"{}" if body in (b"", b"[]") else body).count
    except ValidationError as error:
        raise FeedsiftError(describe(error)) from None
    return await backend.call(
        lambda: Json(shown_campaigns(_pool(backend).lease(caller.name, count), backend))
    )


@router.post("/v1/review/renew")
async def renew(body: Held, caller: Caller, backend: WithBackend) -> list[str]:
    """Extend leases. Answers with the campaigns that the caller still holds."""
    return await backend.call(backend.pool.renew, body.campaigns, caller.name)


@router.post("/v1/review/current", response_model=list[Campaign])
async def read_current(body: Shown, backend: WithBackend) -> Json:
    """What is now known of posts, by their `ids`, and of `waves`, by their `campaign`.

    Those that are gone are left out. A post has a `why` only while it waits for review.
    """
    return await backend.call(
        lambda: Json(shown_campaigns(backend.pool.current(body.ids, body.waves), backend))
    )


@router.post("/v1/review/release")
async def release(body: Released, caller: Caller, backend: WithBackend) -> list[str]:
    """Give leases back, and answer with those that were held. `skip` also keeps the campaigns
    from the caller for an hour."""
    give_back = backend.pool.skip if body.skip else backend.pool.release
    return await backend.call(
        lambda: [campaign for campaign in body.campaigns if give_back(campaign, caller.name)]
    )


@router.post("/v1/review/reclaim")
async def reclaim(body: Reclaimed, caller: Caller, backend: WithBackend) -> bool:
    """Lease a campaign again after an undo or a skip. False if someone else has it."""
    return await backend.call(lambda: _pool(backend).reclaim(body.campaign, caller.name, body.why))


@router.get("/v1/flagged", response_model=list[Campaign])
async def search_flagged(
    backend: WithBackend,
    q: Annotated[str, Query(max_length=1000)] = "",
    limit: Limit = 50,
    offset: Offset = 0,
) -> Json:
    """Flagged campaigns, the latest first. `q` holds words of a post's text, id, author or
    source."""
    return await backend.call(
        lambda: Json(shown_campaigns(backend.lookup.flagged(q, limit, offset), backend))
    )


def _pool(backend: Backend) -> Pool:
    """With the leases of revoked tokens ended. A new token may have a revoked one's name."""
    tokens = backend.keyring.tokens.all().values()
    created_at = {one.name: one.created_at for one in tokens if not one.revoked_at}
    revoked = {one.name for one in tokens if one.revoked_at}
    backend.pool.release_all({name: created_at.get(name, now_ms()) for name in revoked})
    return backend.pool

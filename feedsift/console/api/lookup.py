"""Look-ups for appeals, and the export of what is held about an author."""

from typing import Annotated, Any

from fastapi import Query
from msgspec.structs import asdict

from feedsift.console.access.roles import router_for
from feedsift.console.api.replies import Json
from feedsift.console.api.review import Limit
from feedsift.console.api.views import shown_case
from feedsift.console.backend import Backend, WithBackend
from feedsift.pipeline.answers import acting_thresholds
from feedsift.review.items import Reach
from feedsift.review.lookup import Case
from feedsift.settings.policy import Policy

Name = Annotated[str, Query(min_length=1, max_length=1000)]

router = router_for("moderator")
admin_router = router_for()


@router.get("/v1/lookup", response_model=list[dict[str, Any]])
async def look_up(backend: WithBackend, id: Name, limit: Limit = 50) -> Json:
    """Posts with each verdict and answer. `id` is a post's id, a sender or a contact."""
    return await backend.call(lambda: Json(_shown_cases(backend, id, limit)))


@admin_router.get("/v1/lookup/export", response_model=list[dict[str, Any]])
async def export_author(backend: WithBackend, author: Name) -> Json:
    """All that is held about an author, with nothing masked."""
    return await backend.call(lambda: Json(backend.lookup.of_author(author)))


def _shown_cases(backend: Backend, query: str, limit: int) -> list[dict[str, Any]]:
    """With what a moderator needs to overturn each."""
    cases, policy = backend.lookup.cases(query, limit), backend.live.pipeline.policy
    reaches, shown = backend.lookup.reaches(case.campaign for case in cases), []
    for case in cases:
        reach, asks = reaches.get(case.campaign, Reach(0, 0, 0)), _deciding_detectors(case, policy)
        shown.append(asdict(shown_case(case)) | {"reach": reach, "asks": asks})
    return shown


def _deciding_detectors(case: Case, policy: Policy) -> list[str]:
    """A post passes only once each of these has a no. A yes for the first flags it."""
    acting = acting_thresholds(policy, case.post.get("source"))
    scores = case.verdicts[-1]["scores"] if case.verdicts else {}
    standing = (answer.labels for answer in case.answers if answer.undone_at is None)
    said = {name: value for labels in standing for name, value in labels.items()}
    stopping = [name for name in acting if said.get(name) or scores.get(name, -1) >= acting[name]]
    return stopping or list(acting)[:1]

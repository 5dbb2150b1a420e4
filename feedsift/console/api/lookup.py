"""Look-ups for appeals, and the export of what is held about an author."""

from typing import Annotated, Any

from fastapi import Query

from feedsift.console.access.roles import router_for
from feedsift.console.api.replies import Json
from feedsift.console.api.review import Limit
from feedsift.console.api.views import shown_case
from feedsift.console.backend import WithBackend

Name = Annotated[str, Query(min_length=1, max_length=1000)]

router = router_for("moderator")
admin_router = router_for()


@router.get("/v1/lookup", response_model=list[dict[str, Any]])
async def look_up(backend: WithBackend, id: Name, limit: Limit = 50) -> Json:
    """Posts with each verdict and answer. `id` is a post's id, a sender or a contact."""
    return await backend.call(lambda: Json(list(map(shown_case, backend.lookup.cases(id, limit)))))


@admin_router.get("/v1/lookup/export", response_model=list[dict[str, Any]])
async def export_author(backend: WithBackend, author: Name) -> Json:
    """All that is held about an author, with nothing masked."""
    return await backend.call(lambda: Json(backend.lookup.of_author(author)))

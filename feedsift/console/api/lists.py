"""Lists of senders and contacts, and the policy. Moderators read them, since an appeal may turn on
one; only an admin changes or exports a list."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import HTTPException, Query, Request
from pydantic import BaseModel, Field

from feedsift.connectors.files.entities import Entities, named_entities, read_entities
from feedsift.connectors.files.source import Source
from feedsift.console.access.roles import router_for
from feedsift.console.api.arrays import MAX_ITEMS
from feedsift.console.api.replies import Json
from feedsift.console.api.review import Limit
from feedsift.console.backend import Backend, WithBackend
from feedsift.errors import FeedsiftError
from feedsift.operations.times import parse_expiry
from feedsift.pipeline.lists import NEVER
from feedsift.registry.lists import Lists, NoSuchList, check_name, summary
from feedsift.registry.policy_changes import in_full
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import policy_version, read_state
from feedsift.settings.policy import RuleAction

_BODY = "the body"
_ENTRIES = {
    "text/plain": {"schema": {"type": "string"}, "example": "evil.top\n+44 7700 900123\n"},
    "application/json": {
        "schema": {"type": "array", "items": {"type": "string"}},
        "example": ["evil.top", "+44 7700 900123"],
    },
}

router = router_for("moderator")
admin_router = router_for()


class ListChange(BaseModel, extra="forbid"):
    add: list[str] = Field([], max_length=MAX_ITEMS)
    remove: list[str] = Field([], max_length=MAX_ITEMS)


@router.get("/v1/lists", response_model=list[dict[str, Any]])
async def all_lists(backend: WithBackend) -> Json:
    """Each list's name, action and size."""
    return await _answer(backend, Lists.listing)


@router.get("/v1/list-entries", response_model=list[dict[str, Any]])
async def search_lists(
    backend: WithBackend,
    q: Annotated[str, Query(max_length=1000)] = "",
    name: Annotated[str | None, Query(alias="list")] = None,
    limit: Limit = 50,
) -> Json:
    """Entries that cover `q` in any usual spelling, then those that hold it, in one list or all."""
    return await _answer(backend, lambda lists: lists.search(q, name, limit))


@router.get("/v1/policy", response_model=dict[str, Any])
async def read_policy(backend: WithBackend) -> Json:
    """The policy in force. If none is applied, `version` is null and it is that of the settings."""

    def read() -> Json:
        state = read_state(backend.pool.services.control.read())
        version = policy_version(state.policy_record) if state.policy_record else None
        return Json(
            {"version": version, "policy": in_full(state.policy_in_force(backend.settings))}
        )

    return await backend.call(read)


@admin_router.get("/v1/lists/{name}", response_model=dict[str, Any])
async def one_list(backend: WithBackend, name: str) -> Json:
    """With `entities`, which maps each entry to when it expires."""
    return await _answer(backend, lambda lists: lists.in_full(name))


@admin_router.put(
    "/v1/lists/{name}",
    response_model=dict[str, Any],
    openapi_extra={"requestBody": {"required": True, "content": _ENTRIES}},
)
async def load_list(
    backend: WithBackend,
    request: Request,
    name: str,
    action: RuleAction | None = None,
    expires: str | None = None,
) -> Json:
    """Make a list, or replace all of its entries. Bad ones are reported and left out."""
    check_name(name)
    until, is_json = _until(expires), "json" in request.headers.get("content-type", "")
    with tempfile.NamedTemporaryFile(dir=backend.settings.folder("scratch")) as body:
        async for block in request.stream():
            body.write(block)
        body.flush()

        def load(lists: Lists) -> dict[str, Any]:
            entities = _read(Path(body.name), is_json)
            entities.require_some()
            stored = lists.replace(name, entities.found, action, until)
            return summary(name, stored) | _faults(entities)

        return await _answer(backend, load)


@admin_router.patch("/v1/lists/{name}", response_model=dict[str, Any])
async def change_list(
    backend: WithBackend,
    name: str,
    body: ListChange,
    action: RuleAction | None = None,
    expires: str | None = None,
) -> Json:
    """Remove some entries and add others. Concurrent changes lose nothing."""
    until, add, remove = _until(expires), body.add, body.remove

    def change(lists: Lists) -> dict[str, Any]:
        new, old = named_entities("add", add), named_entities("remove", remove)
        if not (add or remove):
            raise FeedsiftError('send {"add": […]}, {"remove": […]} or both')
        # An entry's own name may be read as another entity, as when its path has a percent sign.
        listed = [spelling for spelling in remove if spelling.startswith("domain:")]
        if not (new.found or old.found or listed):
            (new if add else old).require_some()
        done = lists.change(name, new.found, [*old.found, *listed], action, until)
        counts = {"added": done.added, "removed": done.removed}
        return summary(name, done.stored) | counts | _faults(new, old)

    return await _answer(backend, change)


@admin_router.delete("/v1/lists/{name}", response_model=dict[str, Any])
async def delete_list(backend: WithBackend, name: str) -> Json:
    """Delete a whole list."""

    def delete(lists: Lists) -> dict[str, str]:
        lists.delete(name)
        return {"deleted": name}

    return await _answer(backend, delete)


async def _answer(backend: Backend, work: Callable[[Lists], object]) -> Json:
    def run() -> Json:
        with Registry(backend.settings) as registry:
            return Json(work(Lists(registry)))

    try:
        return await backend.call(run)
    except NoSuchList as error:
        raise HTTPException(404, str(error)) from None


def _until(expires: str | None) -> int:
    return NEVER if expires is None else parse_expiry(expires, "expires")


def _read(body: Path, is_json: bool) -> Entities:
    with body.open("rb") as stored:
        source = Source(_BODY, stored)
        if not (is_json or source.head.lstrip().startswith((b'["', b"{"))):
            return read_entities(source)
    try:
        return named_entities(_BODY, msgspec.json.decode(body.read_bytes(), type=list[str]))
    except ValueError as error:
        raise FeedsiftError(
            f"send an entry on each line as text/plain, or a JSON array of strings: {error}"
        ) from None


def _faults(*read: Entities) -> dict[str, Any]:
    errors = [str(problem) for one in read for problem in one.problems]
    return {"bad": sum(one.bad for one in read), "errors": errors}

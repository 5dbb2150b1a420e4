"""Senders and contacts: what is known of one, and answers for all of its posts."""

from typing import Any

import msgspec
from fastapi import Request
from msgspec.structs import asdict
from typing_extensions import TypedDict

from feedsift.console.access.roles import Caller, router_for
from feedsift.console.api.arrays import ItemError, joined, refusal, split
from feedsift.console.api.description import takes
from feedsift.console.api.labels import Conflicting, Labelled, NewAnswer, outcome_of
from feedsift.console.api.lookup import Name
from feedsift.console.api.replies import Json
from feedsift.console.api.review import Limit, Offset
from feedsift.console.api.shown_posts import shown_post
from feedsift.console.backend import Backend, WithBackend
from feedsift.errors import FeedsiftError, Unavailable
from feedsift.labels.submissions import NOTHING_GIVEN, Given
from feedsift.review.entity_answers import Unconfirmed

router = router_for("moderator")


class EntityAnswer(TypedDict, total=False):
    entity: str
    labels: dict[str, bool]
    answer: NewAnswer
    confirm: bool


class NeedsConfirmation(ItemError):
    """Send the answer again with `"confirm": true` to block the entity all the same."""

    confirm: bool
    profile: dict[str, Any]


class _Item(msgspec.Struct, forbid_unknown_fields=True):
    entity: str
    labels: Any = None
    answer: Given = NOTHING_GIVEN
    confirm: bool = False


@router.get("/v1/waves", response_model=list[dict[str, Any]])
async def list_entities(backend: WithBackend, limit: Limit = 50, offset: Offset = 0) -> Json:
    """Open waves, then the senders and contacts whose answer stands."""
    return Json(await backend.call(backend.entities.listing, limit, offset))


@router.get("/v1/entities", response_model=dict[str, Any])
async def read_entity(backend: WithBackend, entity: Name) -> Json:
    """The counts and answers of a sender or a contact, in any usual spelling."""
    return Json(await backend.call(backend.entities.profile, entity))


@router.get("/v1/entities/activity", response_model=dict[str, Any])
async def read_activity(backend: WithBackend, entity: Name) -> Json:
    """An entity's stored posts over time, some examples, and the senders and contacts in them."""

    def shown() -> Json:
        found = backend.entities.activity(entity, lambda post: shown_post(post)["text"])
        examples = [
            {
                "id": one["id"],
                "action": one["action"],
                "at": one["at"],
                "post": shown_post(one["post"]),
            }
            for one in found.examples
        ]
        return Json(asdict(found) | {"examples": examples})

    return await backend.call(shown)


@router.post(
    "/v1/entities/answers",
    response_model=list[Labelled | Conflicting | NeedsConfirmation | ItemError],
    openapi_extra=takes(
        list[EntityAnswer], [{"entity": "domain:redeliver-parcel.top", "labels": {"scam": True}}]
    ),
)
async def answer_entities(request: Request, caller: Caller, backend: WithBackend) -> Json:
    """A yes flags an entity's past and later posts, and a no ends its wave. Safe to repeat.

    `/v1/labels/undo` and `/v1/erasures` take the entity's name as an id.
    """
    outcomes = (_give(backend, item, caller.name) for item in split(await request.body()))
    return Json(await backend.call(lambda: joined(list(outcomes))))


def _give(backend: Backend, raw: bytes, by: str) -> bytes:
    try:
        item = msgspec.json.decode(raw, type=_Item)
        label = backend.entities.give(item.entity, item.labels, by, item.answer, item.confirm)
    except Unavailable:
        raise
    except Unconfirmed as error:
        return msgspec.json.encode({"error": str(error), "confirm": True, "profile": error.profile})
    except FeedsiftError as error:
        return outcome_of({}, error)
    except (ValueError, RecursionError) as error:
        return refusal(error)
    return outcome_of({"answer": {"id": item.answer.id}}, label)

"""Senders and contacts: what is known of one, and answers for all of its posts."""

from typing import Annotated, Any

import msgspec
from fastapi import Query, Request
from typing_extensions import TypedDict

from feedsift.console.access.roles import Caller, router_for
from feedsift.console.api.arrays import ItemError, joined, refusal, split
from feedsift.console.api.description import takes
from feedsift.console.api.labels import Conflicting, Labelled, NewAnswer, outcome_of
from feedsift.console.api.replies import Json
from feedsift.console.backend import Backend, WithBackend
from feedsift.errors import FeedsiftError, Unavailable
from feedsift.labels.submissions import NOTHING_GIVEN, Given
from feedsift.review.entity_answers import EntityAnswers, Unconfirmed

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


@router.get("/v1/entities", response_model=dict[str, Any])
async def read_entity(
    backend: WithBackend, entity: Annotated[str, Query(min_length=1, max_length=1000)]
) -> Json:
    """The counts and answers of a sender or a contact, in any usual spelling."""
    return Json(await backend.call(EntityAnswers(backend.labels).profile, entity))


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
        answers = EntityAnswers(backend.labels)
        label = answers.give(item.entity, item.labels, by, item.answer, item.confirm)
    except Unavailable:
        raise
    except Unconfirmed as error:
        return msgspec.json.encode({"error": str(error), "confirm": True, "profile": error.profile})
    except FeedsiftError as error:
        return outcome_of({}, error)
    except (ValueError, RecursionError) as error:
        return refusal(error)
    return outcome_of({"answer": {"id": item.answer.id}}, label)

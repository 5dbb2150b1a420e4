"""Giving, listing, undoing and erasing labels. The token's name is who did it."""

from typing import Annotated, Any, NotRequired

import msgspec
from fastapi import Query, Request
from pydantic import ConfigDict, StrictInt, StrictStr, ValidationError
from typing_extensions import TypedDict

from feedsift.console.access.roles import Caller, router_for
from feedsift.console.api.arrays import ItemError, in_order, joined, refusal, split
from feedsift.console.api.description import takes
from feedsift.console.api.replies import Json
from feedsift.console.api.review import Body, Limit
from feedsift.console.api.shown_posts import shown_post
from feedsift.console.api.views import StoredLabel, shown_label
from feedsift.console.backend import Backend, WithBackend
from feedsift.console.masking import MASK
from feedsift.errors import FeedsiftError, Unavailable, describe
from feedsift.labels.records import Answer, Label, Scope
from feedsift.review.answering import Conflict
from feedsift.review.erasure import erase
from feedsift.review.history import LONGEST_ID
from feedsift.schema import LabelledPost

router = router_for("moderator")
admin_router = router_for()

_EXAMPLE = {"id": "sms-1", "text": "Pay the fee", "labels": {"scam": True}, "answer": {"id": "a-1"}}


class NewAnswer(TypedDict, total=False):
    """`id` makes a retry harmless. `seen` is the `last_answer` that the moderator was shown."""

    id: str
    scope: Scope
    note: str
    seen: str | None


class AnsweredPost(LabelledPost):
    answer: NotRequired[NewAnswer]


class Conflicting(ItemError):
    """Since `seen`, a colleague has answered otherwise or the post was edited."""

    conflict: bool


class Labelled(TypedDict):
    """Kafka has the change. `labels` is what now stands for the post."""

    id: str
    labels: dict[str, bool]
    by: str
    at: int
    campaign: str
    answer: str  # the id of the one that was given, or undone
    entity: NotRequired[str]


class NamedAnswer(Body):
    model_config = ConfigDict(str_max_length=LONGEST_ID)

    id: StrictStr | StrictInt  # of the post
    answer: str


class Whose(Body):
    moderator: str | None = None


class LabelPage(TypedDict):
    """Pass `before` back for the next page. It is null on the last."""

    labels: list[StoredLabel]
    before: int | None


class Undone(TypedDict):
    posts: int


class Moderator(Body):
    moderator: str


class Erasure(Body):
    ids: tuple[str, ...] = ()
    author: str | None = None


@router.post(
    "/v1/labels",
    response_model=list[Labelled | Conflicting | ItemError],
    openapi_extra=takes(list[AnsweredPost], [_EXAMPLE]),
)
async def give_labels(request: Request, caller: Caller, backend: WithBackend) -> Json:
    """Label posts, or change their labels, which settles their campaigns. Safe to repeat.

    The `id` alone will do for a post that is in the pool, flagged or labelled.
    """
    return Json(await backend.call(_give, backend, await request.body(), caller.name))


@router.get("/v1/labels", response_model=LabelPage)
async def list_labels(
    backend: WithBackend,
    moderator: str | None = None,
    before: Annotated[int | None, Query(ge=0, lt=2**53)] = None,
    limit: Limit = 50,
) -> Json:
    """Labels with all of their answers, the most recently changed first."""

    def page() -> Json:
        found = backend.labels.history(moderator, before, limit)
        return Json(LabelPage(labels=list(map(shown_label, found.labels)), before=found.before))

    return await backend.call(page)


@router.post(
    "/v1/labels/undo",
    response_model=list[Labelled | ItemError],
    openapi_extra=takes(list[str | NamedAnswer], [{"id": "sms-1", "answer": "a-1"}]),
)
async def undo_labels(
    request: Request, caller: Caller, backend: WithBackend, whose: Annotated[Whose, Query()]
) -> Json:
    """For each post id, take back the latest answer, or `moderator`'s latest.

    An item that names its answer is safe to repeat.
    """

    def undo(item: bytes) -> bytes:
        try:
            post_id, answer = _to_undo(item)
            label = backend.labels.undo(post_id, caller.name, whose.moderator, answer)
            return _labelled(label, answer or max(label.answers, key=_undone_at).id)
        except Unavailable:
            raise
        except (FeedsiftError, ValueError, RecursionError) as error:
            return refusal(error)

    body = await request.body()
    return Json(await backend.call(lambda: joined(list(map(undo, split(body))))))


@router.post("/v1/labels/undo-all")
async def undo_all_labels(body: Moderator, caller: Caller, backend: WithBackend) -> Undone:
    """Take back every answer of one moderator."""
    return Undone(posts=await backend.call(backend.labels.undo_all, body.moderator, caller.name))


@admin_router.post("/v1/erasures", response_model=dict[str, Any])
async def erase_posts(body: Erasure, backend: WithBackend) -> Json:
    """Erase posts, or all of an author's. The receipt says which copies remain, and until when."""
    return Json(await backend.call(erase, backend.settings, body.ids, body.author))


def _to_undo(item: bytes) -> tuple[str, str | None]:
    """The id of a post, and of its answer if the item names one."""
    given = msgspec.json.decode(item, type=str | int | dict[str, Any])
    if not isinstance(given, dict):
        return str(given), None
    try:
        named = NamedAnswer.model_validate(given)
    except ValidationError as error:
        raise FeedsiftError(describe(error)) from None
    return str(named.id), named.answer


def _give(backend: Backend, body: bytes, by: str) -> bytes:
    posts, refused = {}, {}
    for position, item in enumerate(split(body)):
        try:
            posts[position] = msgspec.json.decode(item)
        except (ValueError, RecursionError) as error:
            refused[position] = f"the item is not valid JSON: {error}"
    partial = {position: post for position, post in posts.items() if _lacks_its_text(post)}
    _restore_texts(backend, list(partial.values()))
    for position in [position for position, post in partial.items() if "text" not in post]:
        refused[position] = (
            "no post with this id is in the pool, flagged or labelled; give its text"
        )
        del posts[position]
    outcomes = list(map(outcome_of, posts.values(), backend.labels.give(list(posts.values()), by)))
    return joined(in_order(outcomes, sorted(refused.items())))


def _lacks_its_text(post: Any) -> bool:
    if not (isinstance(post, dict) and isinstance(post.get("id"), str | int)):
        return False
    return "text" not in post or MASK in str(post)


def _restore_texts(backend: Backend, posts: list[dict[str, Any]]) -> None:
    """A post that was shown masked is labelled as it really is."""
    if not posts:
        return
    ids = [str(post["id"]) for post in posts]
    known: dict[str, Any] = backend.labels.posts(ids)
    for post_id, post in zip(ids, posts, strict=True):
        real = known.get(post_id)
        if real and post.get("text") in (None, shown_post(real)["text"]):
            shown = shown_post(real).keys() & {"text", "context", *post}
            post |= {name: real[name] for name in shown - {"id", "labels", "answer"}}


def outcome_of(post: Any, label: Label | FeedsiftError) -> bytes:
    if isinstance(label, Conflict):
        return msgspec.json.encode(Conflicting(error=str(label), conflict=True))
    if isinstance(label, FeedsiftError):
        return refusal(label)
    # By the time of a retry, the latest answer may be a colleague's.
    named = post["answer"].get("id") if isinstance(post.get("answer"), dict) else None
    return _labelled(label, named or label.answers[-1].id)


def _undone_at(answer: Answer) -> int:
    return answer.undone_at or 0


def _labelled(label: Label, answer: str) -> bytes:
    facts = {name: getattr(label, name) for name in ("id", "labels", "by", "at", "campaign")}
    entity = {"entity": label.entity} if label.entity else {}
    return msgspec.json.encode(facts | {"answer": answer} | entity)

"""Takes in posts: for the stream, or for the review pool if a user reported them."""

import secrets

import msgspec
from fastapi import Request
from typing_extensions import TypedDict

from feedsift.console.access.roles import router_for
from feedsift.console.api.arrays import ItemError, in_order, joined, split
from feedsift.console.api.description import takes
from feedsift.console.api.replies import Json
from feedsift.console.backend import Backend, WithBackend
from feedsift.pipeline.decode import Batch, decode
from feedsift.pipeline.shape import decode_whole
from feedsift.schema import Post

router = router_for("ingest")
reports_router = router_for("ingest", "moderator")

_takes_posts = takes(list[Post], [{"id": "sms-1", "text": "Pay the fee at post-fee.example"}])


class Accepted(TypedDict):
    """Kafka has the post. Its verdicts will have this id."""

    id: str


@router.post("/v1/posts", response_model=list[Accepted | ItemError], openapi_extra=_takes_posts)
async def send_posts(request: Request, backend: WithBackend) -> Json:
    """Put posts on the stream. Give each an id, so that sending it again does no harm."""
    return Json(await backend.call(_publish, backend, await request.body()))


@reports_router.post(
    "/v1/reports", response_model=list[Accepted | ItemError], openapi_extra=_takes_posts
)
async def report_posts(request: Request, backend: WithBackend) -> Json:
    """Put posts that users reported before a moderator, whatever their scores. It is no label."""
    return Json(await backend.call(_report, backend, await request.body()))


def _publish(backend: Backend, body: bytes) -> bytes:
    batch = _with_ids(body)
    backend.intake.publish("posts", list(map(str.encode, batch.ids)), batch.records)
    return _receipts(batch)


def _report(backend: Backend, body: bytes) -> bytes:
    batch = _with_ids(body)
    verdicts = backend.live.pipeline.run(batch, backend.settings.cascade.budget_ms / 1000)
    backend.pool.report(*map(decode_whole, verdicts.encode(reasons=True, post=True)))
    return _receipts(batch)


def _with_ids(body: bytes) -> Batch:
    """Decodes the posts. One without an id gets one, so that its receipt can name it."""
    records = split(body)
    batch = decode(records, lambda position: "")
    if all(batch.ids):
        return batch
    request = secrets.token_hex(10)
    for position, post_id in zip(batch.positions, batch.ids, strict=True):
        if not post_id:
            fields = msgspec.json.decode(records[position], type=dict[str, msgspec.Raw])
            records[position] = msgspec.json.encode(fields | {"id": f"http:{request}-{position}"})
    return decode(records, str)  # again, since the id may take a post over the size limit


def _receipts(batch: Batch) -> bytes:
    accepted = [msgspec.json.encode(Accepted(id=post_id)) for post_id in batch.ids]
    return joined(in_order(accepted, batch.rejected))

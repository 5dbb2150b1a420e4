"""Verdicts for inline use. Nothing here needs Kafka or Redis, and nothing is kept."""

from functools import partial

from anyio import CapacityLimiter, to_thread
from fastapi import Request

from feedsift.console.access.roles import router_for
from feedsift.console.api.arrays import ItemError, in_order, joined, split
from feedsift.console.api.description import takes
from feedsift.console.api.replies import Json
from feedsift.console.backend import Backend, WithBackend
from feedsift.errors import FeedsiftError
from feedsift.pipeline.conversations import Conversations
from feedsift.pipeline.decode import decode
from feedsift.pipeline.shape import STANDARD, Shape
from feedsift.pipeline.step import Pipeline
from feedsift.schema import Post, Verdict

INLINE_BYTES = 2048  # scored sooner than a thread could be woken
STEP = 1000  # posts, between which other requests get the interpreter

router = router_for("ingest", "moderator")
_threads = CapacityLimiter(4)  # its own, so that calls which wait for Kafka never take them


@router.post(
    "/v1/classify",
    response_model=list[Verdict | ItemError],
    openapi_extra=takes(list[Post | str], [{"id": "sms-1", "text": "See you at six"}, "A text"]),
)
async def classify(
    request: Request, backend: WithBackend, explain: bool = False, input: str | None = None
) -> Json:
    """The live model's verdict on each post or bare text. `explain` adds `reasons`. With `input`,
    the items are JSON records of the input that has this topic or source.

    It keeps nothing, and answers while Kafka and Redis are down. A post without an id is named
    by its position in the array.
    """
    body, pipeline = await request.body(), backend.live.pipeline
    shape = STANDARD if input is None else _shape_of(backend, input)
    verdicts = partial(_verdicts, pipeline, shape, body, explain)
    if len(body) <= INLINE_BYTES and not pipeline.bundle.deep:
        return Json(verdicts(None))
    budget_s = backend.settings.cascade.budget_ms / 1000
    return Json(await to_thread.run_sync(verdicts, budget_s, limiter=_threads))


def _shape_of(backend: Backend, name: str) -> Shape:
    every = backend.settings.inputs
    found = [one for one in every if one.topic == name] or [e for e in every if e.source == name]
    if len(found) != 1:
        topics = ", ".join(one.topic for one in every) or "there are none"
        raise FeedsiftError(f"input: give the topic of one of the [[inputs]] ({topics})")
    return backend.shapes[found[0].topic]


def _verdicts(
    pipeline: Pipeline, shape: Shape, body: bytes, explain: bool, budget_s: float | None
) -> bytes:
    records = split(body)
    if shape is STANDARD:  # an input's paths would find no text in it, and it would pass unread
        records = [b'{"text":%b}' % item if item[0] == ord('"') else item for item in records]
    answers: list[bytes] = []
    conversations = Conversations()
    for start in range(0, len(records), STEP):
        batch = decode(records[start : start + STEP], partial(_position, start), shape)
        conversations.follow(batch)
        answers += in_order(pipeline.run(batch, budget_s).encode(reasons=explain), batch.rejected)
    return joined(answers)


def _position(start: int, row: int) -> str:
    return str(start + row)

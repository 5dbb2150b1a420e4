"""The records that programs are written against, and their limits."""

from typing import Any, Literal, NotRequired, Required

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

MAX_POST_BYTES = 256 * 1024  # as JSON; leaves its outputs room under Kafka's default 1 MiB
MAX_ID_LENGTH = 512
MAX_DEPTH = 64  # of arrays and objects inside a post
DELETED_AUTHOR = "author:"  # begins the key of a tombstone that deletes all of an author's posts
PART_MARK = "¶"  # in a text, before a part that is also scored by itself, such as a link card
DETECTOR_NAME = r"^[a-z][a-z0-9_]{0,31}$"

Action = Literal["pass", "review", "flag"]
Decider = Literal["model", "rule", "moderator"]
Why = Literal[
    "unsure", "learning", "sample", "wave", "burst", "report", "recheck", "edit", "update"
]


class Turn(TypedDict):
    """An earlier message, and who wrote it."""

    text: str
    author: NotRequired[str | int | None]


class Post(TypedDict, total=False):
    """One message. Only `text` is required, and fields not named here travel on."""

    id: str | int | None
    text: Required[str]
    context: list[str | Turn] | None
    source: str | None
    author: str | int | None
    created_at: str | float | None
    revision: int | None
    recipient: Any  # these two count if they are a string or an integer
    conversation: Any


class LabelledPost(Post):
    """A post with people's answers. A missing detector means unknown, not false."""

    labels: dict[str, bool]


class Span(TypedDict):
    """A part of the post's text, and how far it moved a detector's log-odds.

    `start` and `end` count Unicode code points. A negative weight speaks for the post.
    """

    detector: str
    text: str
    start: int
    end: int
    weight: float


class Rule(TypedDict):
    """The threshold or rule of the policy that decided."""

    rule: str


class Verdict(TypedDict):
    """A post's scores and what to do with it. `at` is in epoch milliseconds."""

    id: str
    revision: int
    action: Action
    scores: dict[str, float]
    model: str
    by: Decider
    at: int
    source: NotRequired[str]  # the post's
    answer: NotRequired[str]  # the id of the answer that decided
    undone: NotRequired[bool]  # the model's verdict, marked to outrank an earlier moderator's
    model_action: NotRequired[Action]  # on a post that was scored under a moderator's name
    shadow: NotRequired[Action]  # what a source in shadow mode would have got
    shadow_rules: NotRequired[list[str]]  # the names of the rules in shadow that the post meets
    scored_by: NotRequired[Literal["fast", "deep"]]  # when the bundle has a deep model
    post: NotRequired[Post]
    reasons: NotRequired[list[Rule | Span]]
    why: NotRequired[Why]
    entity: NotRequired[str]  # the sender or contact whose wave the post is of
    sample_probability: NotRequired[float]  # set on every post of the random sample
    shown_probability: NotRequired[float]  # set on a sampled, passed post that people may see


class DeadLetter(TypedDict):
    """A record that could not be served. `truncated` says that `raw_base64` is only its start."""

    topic: str
    partition: int
    offset: int
    reason: str
    raw_base64: str
    truncated: NotRequired[bool]


def precedence(verdict: Verdict) -> tuple[int, bool, int]:
    """Of several verdicts on one post, the one with the highest precedence stands."""
    return verdict["revision"], verdict["by"] == "moderator", verdict["at"]


def as_undone(verdict: Verdict, at: int) -> Verdict:
    """A model's verdict, marked so that it outranks a moderator's from before `at`."""
    action = verdict.get("shadow", verdict["action"])
    return verdict | {"by": "moderator", "at": at, "undone": True, "model_action": action}

"""All the verdicts on one post, and what follows from them in whatever order they came. No I/O."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Annotated, Any, Required, Self, TypedDict

import msgspec
from msgspec import Meta, Raw, Struct, field

from feedsift.labels.records import Label
from feedsift.pipeline.shape import decode_whole
from feedsift.schema import Action, Decider, Turn, Verdict

LONGEST_ID = 640  # with an input's prefix, or the name of a topic
MOST_VERDICTS = 20
FROM_LABEL = "label"  # as `why`: not a record of any topic, but what a label says of its post


class PostFields(TypedDict, total=False):
    text: Required[str]
    source: str | None
    author: Any
    created_at: Any
    context: list[str | Turn] | None
    conversation: Any


class StoredVerdict(Struct, gc=False):
    """What the store reads of a record of `flagged` or `review`, and the record itself."""

    id: Annotated[str, Meta(max_length=LONGEST_ID)]
    revision: Annotated[int, Meta(ge=0)]
    action: Action
    scores: dict[str, float]
    model: str
    by: Decider
    at: Annotated[int, Meta(ge=0, lt=2**43)]
    post: PostFields
    why: str | None = None
    entity: str | None = None
    shadow: Action | None = None
    answer: str | None = None
    undone: bool = False
    model_action: Action | None = None
    sample_probability: float | None = None
    shown_probability: float | None = None
    raw: bytes = field(default=b"", name="")

    @property
    def is_scoring(self) -> bool:
        """Whether a model or a rule judged the post here. If not, it only passes on an answer."""
        return self.by != "moderator" or self.model_action is not None

    @property
    def is_published(self) -> bool:
        """Whether `verdicts` has it too."""
        return self.why not in ("report", "recheck", "wave", FROM_LABEL)

    @property
    def own_action(self) -> Action:
        """Without any answer, and without shadow mode."""
        return self.model_action or self.shadow or self.action

    @property
    def precedence(self) -> tuple[int, bool, int, str, bytes]:
        return self.revision, self.by == "moderator", self.at, self.why or "", self.raw

    def in_full(self) -> Verdict:
        verdict: Verdict = decode_whole(self.raw)
        verdict["post"].setdefault("id", self.id)
        verdict.setdefault("reasons", [])
        return verdict


_decode = msgspec.json.Decoder(StoredVerdict).decode
_split = msgspec.json.Decoder(list[Raw]).decode


def read_verdict(raw: bytes) -> StoredVerdict:
    """Raises ValueError if it is no verdict with a post."""
    verdict = _decode(raw)
    verdict.raw = raw
    return verdict


def verdict_of(label: Label) -> StoredVerdict:
    """Any post can be labelled. One that the store never had counts as passed, and unscored."""
    at = label.standing[0].at if label.standing else 0
    known = label.verdict or {"action": "pass", "scores": {}, "model": "", "by": "model", "at": at}
    own = {"id": label.id, "revision": label.revision, "post": label.post, "why": FROM_LABEL}
    return read_verdict(msgspec.json.encode(known | own))


class History:
    """`scored` is the latest judgement of the post's present text, and `published` the verdict
    that consumers keep. `current` is the first of the two that there is."""

    __slots__ = ("arrived_at", "current", "published", "scored", "verdicts")

    def __init__(self, verdicts: list[StoredVerdict]) -> None:
        self.verdicts = verdicts
        self.current = first = verdicts[0]
        self.arrived_at = first.at
        self.scored = first if first.is_scoring else None
        self.published = first if first.is_published else None
        if len(verdicts) > 1:
            self._choose()

    @classmethod
    def decode(cls, stored: bytes) -> Self | None:
        """None for a deleted post."""
        verdicts = [read_verdict(bytes(raw)) for raw in _split(stored)]
        return cls(verdicts) if verdicts else None

    def encode(self) -> bytes:
        return b"[%b]" % b",".join([verdict.raw for verdict in self.verdicts])

    @property
    def text(self) -> str:
        return self.current.post["text"]

    def of_this_text(self) -> list[StoredVerdict]:
        revision, text = self.current.revision, self.text
        return [
            one for one in self.verdicts if (one.revision, one.post["text"]) == (revision, text)
        ]

    def first_verdict(self) -> Verdict | None:
        """The model's, as a label keeps it: the one of the random sample, if there is one."""
        if not (self.scored and self.scored.scores):
            return None
        sampled = (one for one in self.of_this_text() if one.sample_probability is not None)
        return next(sampled, self.scored).in_full()

    def plus(self, more: Iterable[StoredVerdict]) -> "History":
        distinct = {
            FROM_LABEL if one.why == FROM_LABEL else one.raw: one for one in (*self.verdicts, *more)
        }
        whole = History(sorted(distinct.values(), key=attrgetter("precedence")))
        if len(whole.verdicts) <= MOST_VERDICTS:
            return whole
        by_time = sorted(whole.verdicts, key=attrgetter("at"))
        needed = (whole.scored, whole.published, min(whole.of_this_text(), key=attrgetter("at")))
        return History(
            [one for one in whole.verdicts if one in needed or one in by_time[3 - MOST_VERDICTS :]]
        )

    def _is_moot(self, one: StoredVerdict) -> bool:
        """A report may quote its post loosely. That is no edit, and must not void a yes."""
        flag = self.published
        return bool(
            one.why == "report"
            and flag
            and (flag.by, flag.action, flag.undone) == ("moderator", "flag", False)
            and flag.revision >= one.revision
            and flag.post["text"] != one.post["text"]
        )

    def _choose(self) -> None:
        published = (one for one in self.verdicts if one.is_published)
        self.published = max(published, key=attrgetter("precedence"), default=None)
        scorings = [one for one in self.verdicts if one.is_scoring and not self._is_moot(one)]
        self.current = max(scorings or self.verdicts, key=attrgetter("revision", "at", "raw"))
        same = [one for one in self.of_this_text() if one.is_scoring]
        self.scored = max(
            same,
            key=lambda one: (one.is_published, bool(one.scores), one.at, one.raw),
            default=None,
        )
        self.current = self.scored or self.current
        # A redelivery is no new post, or it would escape the answer that cleared it.
        self.arrived_at = min((one.at for one in same if one.at), default=self.current.at)

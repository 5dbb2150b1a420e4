"""A record of the `labels` topic: one post or entity, and every answer that it has had."""

from collections.abc import Iterable
from typing import Any, Literal, Self, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from feedsift.errors import FeedsiftError
from feedsift.schema import Action, LabelledPost, Post, Why
from feedsift.text.templates import digest, in_hex

FORMAT = 3  # format 2 had no entities; in format 1, an answer had no id, scope or note
Scope = Literal["campaign", "post"]


class Answer(Struct, frozen=True, omit_defaults=True, gc=False):
    """What one person said at one time. Times are epoch milliseconds."""

    labels: dict[str, bool]
    by: str
    at: int
    id: str = ""
    scope: Scope = "campaign"
    note: str | None = None
    undone_by: str | None = None
    undone_at: int | None = None

    @property
    def stands(self) -> bool:
        return self.undone_at is None

    @property
    def fingerprint(self) -> str:
        said = (f"{name}={value}" for name, value in sorted(self.labels.items()))
        return in_hex(digest(self.by, str(self.at), *said))

    def with_id(self) -> Self:
        """Derive a stable id from the answer's content, if it has none."""
        return self if self.id else replace(self, id=self.fingerprint)


class Sampled(Struct, frozen=True):
    """A labelled post of the random sample, and what the model had said of it.

    Only those whose `why` is "sample" were chosen for review at random.
    """

    labels: dict[str, bool]
    action: Action
    at: int
    probability: float
    why: Why | None


class Label(Struct, frozen=True, omit_defaults=True, gc=False):
    """`verdict` is what the post had before its first answer (without `post`), where known.

    `why` is the reason that it was in review. `settles` is false for an imported label, which
    teaches the model but gives no post a verdict. The label of an `entity` has its name as id and
    as text; it settles that entity's posts, and teaches nothing.
    """

    format: int
    id: str
    post: dict[str, Any]
    campaign: str
    answers: tuple[Answer, ...]
    written_at: int
    settles: bool = False
    why: Why | None = None
    verdict: dict[str, Any] | None = None
    entity: str | None = None

    @property
    def text(self) -> str:
        return str(self.post["text"])

    @property
    def revision(self) -> int:
        return int(self.post.get("revision") or 0)

    @property
    def standing(self) -> list[Answer]:
        return [answer for answer in self.answers if answer.stands]

    @property
    def labels(self) -> dict[str, bool]:
        """For each detector, the latest answer that was not undone. Empty if all were."""
        merged: dict[str, bool] = {}
        for answer in self.answers:
            if answer.undone_at is None:
                merged.update(answer.labels)
        return merged

    @property
    def by(self) -> str:
        return (self.standing or self.answers)[-1].by

    @property
    def at(self) -> int:
        return (self.standing or self.answers)[-1].at

    def as_post(self) -> Post:
        return cast(Post, self.post)

    def labelled_post(self) -> LabelledPost:
        return cast(LabelledPost, self.post | {"labels": self.labels})

    def sampled(self) -> Sampled | None:
        verdict = self.verdict
        if not (verdict and "sample_probability" in verdict and self.standing):
            return None
        action = verdict.get("shadow", verdict["action"])
        probability = verdict.get("shown_probability", verdict["sample_probability"])
        return Sampled(self.labels, action, verdict["at"], probability, self.why)

    def without(self, undone: list[Answer], by: str, at: int) -> Self:
        answers = tuple(
            replace(answer, undone_by=by, undone_at=at) if answer in undone else answer
            for answer in self.answers
        )
        return replace(self, answers=answers)

    def merged(self, others: Iterable[Answer]) -> Self:
        """Add these answers. One that is undone on either side stays undone."""
        answers: dict[str, Answer] = {}
        for answer in (*self.answers, *others):
            known = answers.setdefault(answer.fingerprint, answer)  # a file may not give ids
            if known.stands:
                undone = {"undone_by": answer.undone_by, "undone_at": answer.undone_at}
                answers[answer.fingerprint] = replace(known, **undone)
        return replace(self, answers=tuple(sorted(answers.values(), key=lambda one: one.at)))


class _FormatOnly(Struct):
    format: int


_decode = msgspec.json.Decoder(Label).decode


def decode_label(raw: bytes) -> Label | None:
    """None for a record that feedsift did not write. One from a later release is an error."""
    try:
        label = _decode(raw)
        if 1 <= label.format <= FORMAT:
            if not (label.answers and isinstance(label.post.get("text"), str)):
                return None
            return replace(label, format=FORMAT, answers=tuple(map(Answer.with_id, label.answers)))
    except (ValueError, RecursionError):
        pass
    try:
        found = msgspec.json.decode(raw, type=_FormatOnly).format
    except (ValueError, RecursionError):
        return None
    if found > FORMAT:
        raise FeedsiftError(
            f"a label has format {found}, and this feedsift reads format {FORMAT}; upgrade feedsift"
        )
    return None

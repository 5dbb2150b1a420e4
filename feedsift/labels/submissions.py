"""Validates submitted labelled posts, and merges each with the post's earlier label."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from feedsift.errors import FeedsiftError
from feedsift.labels.records import FORMAT, Answer, Label, Scope
from feedsift.models.threads import turn_texts
from feedsift.pipeline.decode import decode
from feedsift.schema import Verdict, Why
from feedsift.text.templates import digest, in_hex
from feedsift.times import epoch_ms
from feedsift.transport.topics import BATCH_BYTES, KEY_ROOM

MOST_ANSWERS = 1000  # for one post
LONGEST_NAME = 128
PROVENANCE = ("labelled_by", "labelled_at", "answers")  # what an export adds to a post
UNNAMED = "text-"  # starts the id of a post that came without one
_OMITTED_FROM_VERDICT = ("id", "revision", "post", "reasons", "source")
_YEAR_9999_MS = 253_370_764_800_000
_AnswerId = Annotated[str, msgspec.Meta(pattern=r"\A[!-~]{1,64}\Z")]


class Given(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `answer` of a labelled post. `seen` names the last answer that its moderator saw on the
    post or its campaign, or is null if there was none."""

    id: _AnswerId | None = None
    scope: Scope = "campaign"
    note: Annotated[str, msgspec.Meta(max_length=1000)] | None = None
    seen: _AnswerId | msgspec.UnsetType | None = msgspec.UNSET


NOTHING_GIVEN = Given()


@dataclass
class Submission:
    """`history` is set for an import that says who answered and when."""

    id: str
    post: dict[str, Any]
    labels: dict[str, bool]
    history: tuple[Answer, ...] = ()
    given: Given = NOTHING_GIVEN


def check_name(by: object) -> str:
    if not isinstance(by, str) or not by.isprintable() or not 0 < len(by.strip()) <= LONGEST_NAME:
        raise FeedsiftError(f"a moderator's name must be 1 to {LONGEST_NAME} printable characters")
    return by


def check_labels(labels: object, declared: Collection[str]) -> dict[str, bool]:
    if not isinstance(labels, Mapping) or not labels:
        raise FeedsiftError('no answer: give "labels", such as {"scam": true}')
    for detector, value in labels.items():
        if detector not in declared:
            raise FeedsiftError(
                f"no detector {json.dumps(str(detector)[:40])}; use {', '.join(declared)}, "
                "or declare a new one in the `detectors` setting"
            )
        if not isinstance(value, bool):
            raise FeedsiftError(f"labels.{detector} must be true or false")
    return dict(labels)


def submissions(
    posts: Collection[object], declared: Collection[str], importer: str | None = None
) -> list[Submission | FeedsiftError]:
    """Only an import may name who answered. `importer` is the default name for its rows."""
    results: list[Submission | FeedsiftError] = []
    records: list[bytes] = []
    for given in posts:
        try:
            submission = _submission(given, declared, importer)
            records.append(msgspec.json.encode(submission.post))
            results.append(submission)
        except (FeedsiftError, ValueError, TypeError, RecursionError) as error:
            records.append(b'{"text": ""}')
            results.append(FeedsiftError(str(error)))
    batch = decode(records, lambda position: "")
    for position, reason in batch.rejected:
        results[position] = FeedsiftError(reason)
    for position, post_id in zip(batch.positions, batch.ids, strict=True):
        if isinstance(one := results[position], Submission):
            named = post_id or UNNAMED + in_hex(
                digest(one.post["text"], *turn_texts(one.post.get("context")) or ())
            )
            one.id = one.post["id"] = named
    return results


def _submission(given: object, declared: Collection[str], importer: str | None) -> Submission:
    if not isinstance(given, Mapping):
        raise FeedsiftError('a labelled post is an object with "text" and "labels"')
    post = dict(given)
    labels = check_labels(post.pop("labels", None), declared)
    by, at, answers = (post.pop(name, None) for name in PROVENANCE)
    if importer is None and isinstance(post.get("answer"), dict):
        try:
            return Submission("", post, labels, given=msgspec.convert(post.pop("answer"), Given))
        except ValueError as error:
            raise FeedsiftError(f"answer: {error}") from None
    if importer is None or not (by or at or answers):
        return Submission("", post, labels)
    if answers and isinstance(answers, str):  # a cell of a CSV
        answers = msgspec.json.decode(answers)
    history = msgspec.convert(answers or (), tuple[Answer, ...])
    said: dict[str, bool] = {}
    for answer in history:
        check_name(answer.by)
        said |= answer.labels if answer.stands else {}
    if said != labels:  # no history, or the file's labels were edited since
        when = epoch_ms(at) if at else 0
        if when is None:
            raise FeedsiftError("labelled_at is not a time such as 2027-01-31T08:00:00Z")
        history = (Answer(labels, check_name(str(by) if by else importer), when),)
    times = (at for answer in history for at in (answer.at, answer.undone_at or 0))
    if not all(0 <= at < _YEAR_9999_MS for at in times):
        raise FeedsiftError("the time of an answer must lie between the years 1970 and 9999")
    return Submission("", post, labels, history)


def first_label(one: Submission, seen: Verdict | None, campaign: str, why: Why | None) -> Label:
    """A label with no answers yet. `seen` is the model's verdict on this text, with its post."""
    if seen is None:
        return Label(FORMAT, one.id, one.post, campaign, (), 0)
    post = {**seen["post"], **{name: part for name, part in one.post.items() if part is not None}}
    if seen["revision"] > (one.post.get("revision") or 0):
        post["revision"] = seen["revision"]
    verdict = {name: value for name, value in seen.items() if name not in _OMITTED_FROM_VERDICT}
    return Label(FORMAT, one.id, post, campaign, (), 0, why=why, verdict=verdict)


def continued(earlier: Label, fresh: Label, by: str, importing: bool) -> Label:
    """The earlier label, ready for another answer. If the text changed, its answers are undone."""
    if earlier.entity:
        raise FeedsiftError(f"id {earlier.id} names an entity; answer at /v1/entities/answers")
    if earlier.text == fresh.text:
        post = earlier.post | fresh.post
        if earlier.revision > fresh.revision:
            post["revision"] = earlier.revision
        same = replace(earlier, post=post, written_at=fresh.written_at, campaign=fresh.campaign)
        return replace(same, verdict=earlier.verdict or fresh.verdict, why=fresh.why or earlier.why)
    is_sent_again = fresh.verdict is not None and not importing
    if earlier.standing and fresh.revision < earlier.revision + importing and not is_sent_again:
        raise FeedsiftError(
            f"id {earlier.id} already has a label for another text (revision {earlier.revision}); "
            "give this post another id, or a higher revision"
        )
    lapsed = earlier.without(earlier.standing, by, fresh.written_at).answers
    return replace(fresh, answers=lapsed, settles=earlier.settles)


def answered(label: Label, one: Submission, by: str, settles: bool) -> Label:
    """Add the answer. A repeat of the last one adds nothing, so a retry without an id is safe."""
    at, given = label.written_at, one.given
    if one.history and all(answer.at for answer in one.history):
        history = (replace(answer.with_id(), at=min(answer.at, at)) for answer in one.history)
        answers = label.merged(history).answers
    else:
        name, answers = one.history[-1].by if one.history else by, label.answers
        new = Answer(one.labels, name, at, given.id or "", given.scope, given.note).with_id()
        if answers and not given.id and replace(answers[-1], at=at, id=new.id) == new:
            answers, new = answers[:-1], replace(new, id=answers[-1].id)
        answers = (*answers, new)
    if len(answers) > MOST_ANSWERS:
        raise FeedsiftError(f"post {label.id} has had {MOST_ANSWERS:,} answers, which is the limit")
    label = replace(label, answers=answers, settles=settles or label.settles)
    if len(msgspec.json.encode(label)) > BATCH_BYTES - KEY_ROOM:
        raise FeedsiftError(f"post {label.id} and its answers would be too large for Kafka")
    return label

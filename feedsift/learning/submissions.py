"""A labelled post as someone hands it in: checked, then joined with the post's earlier label."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from feedsift.errors import FeedsiftError
from feedsift.learning.records import FORMAT, Answer, Label
from feedsift.learning.shelf import Entry
from feedsift.pipeline.decode import decode
from feedsift.schema import Post, Why
from feedsift.text.campaigns import campaign_of, sender_of
from feedsift.text.templates import digest
from feedsift.times import epoch_ms

MOST_ANSWERS = 1000  # for one post, so that its record fits Kafka
LONGEST_NAME = 128
PROVENANCE = ("labelled_by", "labelled_at", "answers")  # what an export adds to a post
UNNAMED = "text-"  # starts the id of a post that came without one


@dataclass
class Submission:
    """`history` is set for an import that says who answered and when."""

    id: str
    post: dict[str, Any]
    labels: dict[str, bool]
    history: tuple[Answer, ...] = ()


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
    """Only an import may say who answered; `importer` stands in where it does not."""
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
            named = post_id or UNNAMED + digest(one.post["text"], *one.post.get("context") or ())
            one.id = one.post["id"] = named
    return results


def _submission(given: object, declared: Collection[str], importer: str | None) -> Submission:
    if not isinstance(given, Mapping):
        raise FeedsiftError('a labelled post is an object with "text" and "labels"')
    post = dict(given)
    labels = check_labels(post.pop("labels", None), declared)
    by, at, answers = (post.pop(name, None) for name in PROVENANCE)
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
    return Submission("", post, labels, history)


def first_label(one: Submission, known: Entry | None, why: Why | None, at: int) -> Label:
    """A label with no answers yet. A post that the stream has seen brings its own fields."""
    if known is None or known.post["text"] != one.post["text"]:
        campaign = campaign_of(one.post["text"], sender_of(cast(Post, one.post)))
        return Label(FORMAT, one.id, one.post, campaign, (), at)
    given = {name: value for name, value in one.post.items() if value is not None}
    post = {**known.post, **given}
    if known.verdict["revision"] > (post.get("revision") or 0):
        post["revision"] = known.verdict["revision"]
    verdict = {name: value for name, value in known.fields.items() if name in _KEPT_OF_VERDICT}
    return Label(FORMAT, one.id, post, known.campaign, (), at, why=why, verdict=verdict)


_KEPT_OF_VERDICT = ("action", "scores", "model", "by", "at", "shadow", "why", "sample_probability")


def continued(earlier: Label, fresh: Label, by: str, importing: bool) -> Label:
    """The earlier label, ready for another answer. Answers about another text lapse."""
    if earlier.text == fresh.text:
        post = earlier.post | fresh.post
        if earlier.revision > fresh.revision:
            post["revision"] = earlier.revision
        same = replace(earlier, post=post, written_at=fresh.written_at)
        if fresh.verdict is None:
            return same
        if fresh.campaign != earlier.campaign:  # the pool's name for it is the one to settle
            same = replace(same, campaign=fresh.campaign, replaces=earlier.campaign)
        return replace(same, verdict=earlier.verdict or fresh.verdict, why=fresh.why or earlier.why)
    if earlier.standing and fresh.revision < earlier.revision + importing:
        raise FeedsiftError(
            f"id {earlier.id} already has a label for another text (revision {earlier.revision}); "
            "give this post another id, or a higher revision"
        )
    lapsed = earlier.without(earlier.standing, by, fresh.written_at).answers
    replaces = earlier.campaign if earlier.campaign != fresh.campaign else None
    return replace(fresh, answers=lapsed, replaces=replaces, settles=earlier.settles)


def answered(label: Label, one: Submission, by: str, settles: bool) -> Label:
    """Saying the same again adds nothing, so that a retry is safe."""
    at, answers = label.written_at, label.answers
    if one.history and all(answer.at for answer in one.history):
        history = tuple(replace(answer, at=min(answer.at, at)) for answer in one.history)
        answers = label.merged(replace(label, answers=history)).answers if answers else history
    else:
        new = Answer(one.labels, one.history[-1].by if one.history else by, at)
        if answers and replace(answers[-1], at=at) == new:
            answers = answers[:-1]
        answers = (*answers, new)
    if len(answers) > MOST_ANSWERS:
        raise FeedsiftError(f"post {label.id} has had {MOST_ANSWERS:,} answers, which is the limit")
    return replace(label, answers=answers, settles=settles or label.settles)

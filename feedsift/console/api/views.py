"""Posts, campaigns and labels as moderators are shown them, with their secrets masked."""

from collections.abc import Iterable
from typing import Any, NotRequired, cast

from msgspec.structs import replace
from typing_extensions import TypedDict

from feedsift.console.api.shown_posts import shown_post
from feedsift.console.backend import Backend
from feedsift.console.masking import masked
from feedsift.labels.records import Label, Scope
from feedsift.models.threads import turn_texts
from feedsift.review.items import Item
from feedsift.review.lookup import Case
from feedsift.schema import Post, Rule, Span, Verdict

VARIANT_LENGTH = 300


class Campaign(Verdict):
    """The verdict on the post that stands for a campaign, and what is known of the others.

    `asks` is the detector to answer for, and `labels` holds the answers so far.
    `last_answer` is the id of the latest of those. `count` is of its flagged posts or of those
    that wait, and `reach` of all that an answer covers.
    """

    campaign: str
    asks: str
    count: int
    senders: list[str]
    domains: list[str]
    variants: list[str]
    first_at: int
    last_at: int
    labels: dict[str, bool]
    last_answer: str | None
    answered_by: str | None
    answered_at: int | None
    leased_by: str | None
    reach: dict[str, int] | None  # posts, waiting and flagged; null for a wave
    counts: NotRequired[dict[str, float] | None]  # of a wave's entity


class GivenAnswer(TypedDict):
    labels: dict[str, bool]
    by: str
    at: int
    id: str
    scope: NotRequired[Scope]
    note: NotRequired[str]
    undone_by: NotRequired[str]
    undone_at: NotRequired[int]


class StoredLabel(TypedDict):
    """`labels` is what stands of the post's answers, which are listed oldest first."""

    id: str
    post: Post
    campaign: str
    labels: dict[str, bool]
    answers: list[GivenAnswer]
    entity: NotRequired[str]


def shown_label(label: Label) -> StoredLabel:
    answers = cast(list[GivenAnswer], label.answers)  # structs, which encode as those dicts
    post = label.as_post() if label.entity else shown_post(label.post)
    shown = StoredLabel(
        id=label.id, post=post, campaign=label.campaign, labels=label.labels, answers=answers
    )
    return shown | {"entity": label.entity} if label.entity else shown


def shown_case(case: Case) -> Case:
    """An earlier text that simply passed may have been held for the learner alone."""
    post = shown_post(case.post)
    stopped = [one.get("post") for one in case.verdicts if one["action"] != "pass"]
    verdicts = (one for one in case.verdicts if "post" not in one or one["post"] in stopped)
    return replace(case, post=post, verdicts=[_verdict(one, post) for one in verdicts])


def shown_campaigns(items: Iterable[Item], backend: Backend) -> list[Campaign]:
    return [_campaign(item, backend) for item in items]


def _campaign(item: Item, backend: Backend) -> Campaign:
    real = item.verdict["post"]
    post = shown_post({**real, "id": item.verdict["id"]})
    shown = _verdict(item.verdict, post) | {"post": post}
    shown.pop("why", None)
    shown.pop("entity", None)
    if item.why:
        shown["why"] = item.why
    facts = {
        "campaign": item.campaign,
        "asks": _question(item, backend),
        "count": item.count,
        "senders": item.senders,
        "domains": _domains(item.domains, real["text"]),
        "variants": _variants(item.variants, real),
        "first_at": item.first_at,
        "last_at": item.last_at,
        "labels": item.labels,
        "last_answer": item.last_answer,
        "answered_by": item.answered_by,
        "answered_at": item.answered_at,
        "leased_by": item.leased_by,
        "reach": item.reach,
    }
    wave = {"entity": item.entity, "counts": item.counts} if item.entity else {}
    return cast(Campaign, {**shown, **facts, **wave})


def _variants(texts: list[str], post: Post) -> list[str]:
    """Cut after masking, so that no half of a code shows."""
    turns = [post["text"], *(turn_texts(post.get("context")) or ())]
    starts = [text[: 2 * VARIANT_LENGTH] for text in texts]
    shown = masked([*turns, *starts])[len(turns) :] if texts else []
    return [text if len(text) <= VARIANT_LENGTH else f"{text[:VARIANT_LENGTH]}…" for text in shown]


def _verdict(verdict: Verdict, usual: Post) -> Verdict:
    """`usual` is its post as it is shown, unless it holds one of its own."""
    post = shown_post(verdict["post"]) if "post" in verdict else usual
    shown = verdict | {"reasons": [_reason(one, post["text"]) for one in verdict["reasons"]]}
    return shown | {"post": post} if "post" in verdict else shown


def _reason(reason: Any, text: str) -> Rule | Span:
    if "rule" in reason:
        return cast(Rule, reason)
    return cast(Span, reason | {"text": text[reason["start"] : reason["end"]]})


def _domains(domains: list[str], text: str) -> list[str]:
    """A link may repeat a code, and "123456.Do not share it" passes for a domain."""
    return masked([text, *domains])[1:] if domains else []


def _question(item: Item, backend: Backend) -> str:
    """The detector that is least sure, if the post came to teach one; else the one that acts."""
    scores = item.verdict["scores"]
    learning = backend.settings.sampling.learning & scores.keys()
    if item.why == "learning" and learning:
        return min(sorted(learning), key=lambda detector: abs(scores[detector] - 0.5))
    thresholds = backend.live.pipeline.policy.thresholds_for(item.verdict["post"].get("source"))
    levels = {
        detector: sum(at is not None and scores[detector] >= at for at in (one.review, one.flag))
        for detector, one in thresholds.items()
        if detector in scores and (one.review, one.flag) != (None, None)
    }
    return max(levels, key=levels.__getitem__, default=next(iter(scores), "scam"))

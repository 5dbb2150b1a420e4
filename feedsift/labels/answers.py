"""Which answers stand for a campaign, and for one of its posts. No I/O."""

from collections.abc import Iterable, Iterator, Mapping

from feedsift.labels.records import Answer, Label
from feedsift.pipeline.answers import Said


def campaign_answers(labels: Iterable[Label], keep_ms: int) -> dict[str, Said]:
    """For each detector, the latest answer that was given for the whole campaign."""
    every = (
        said
        for label in labels
        for answer, said in _standing(label, keep_ms)
        if answer.scope == "campaign"
    )
    return {said.detector: said for said in sorted(every, key=lambda one: (one.at, one.value))}


def post_answers(own: Label, shared: Mapping[str, Said], keep_ms: int) -> dict[str, Said]:
    """A later answer for the campaign outranks a post's own, unless that was for it alone."""
    latest = {said.detector: (answer, said) for answer, said in _standing(own, keep_ms)}
    return dict(shared) | {
        name: said
        for name, (answer, said) in latest.items()
        if answer.scope == "post" or name not in shared or said.at >= shared[name].at
    }


def answers_on(post_id: str, labels: Iterable[Label]) -> list[Answer]:
    """A campaign's standing answers that apply to this post, the oldest first."""
    found = (
        answer
        for label in labels
        for answer in label.standing
        if answer.scope == "campaign" or label.id == post_id
    )
    return sorted(found, key=lambda answer: answer.at)


def contradiction(
    new: Mapping[str, bool], by: str, seen: str | None, post_id: str, labels: list[Label]
) -> Answer | None:
    """A colleague's answer that came after the one last `seen`, and that `new` would overturn."""
    times = (answer.at for label in labels for answer in label.answers if answer.id == seen)
    seen_at = max(times, default=0)
    unseen = [answer for answer in answers_on(post_id, labels) if answer.at > seen_at]
    latest = {name: answer for answer in unseen for name in answer.labels}
    rivals = (
        latest[name] for name in new if name in latest and latest[name].labels[name] != new[name]
    )
    return next((answer for answer in rivals if answer.by != by), None)


def answer_lifetime_ms(keep_ms: int) -> int:
    """How long an answer decides its campaign's later posts."""
    return 2 * keep_ms


def _standing(label: Label, keep_ms: int) -> Iterator[tuple[Answer, Said]]:
    until = label.written_at + answer_lifetime_ms(keep_ms)
    for answer in label.standing:
        for detector, value in answer.labels.items():
            yield answer, Said(detector, value, answer.at, until, answer.id, label.entity or "")

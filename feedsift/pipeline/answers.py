"""How moderators' answers decide a post. Workers and the review store share these rules."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from feedsift.settings.policy import Policy


class Said(Struct, frozen=True, array_like=True, gc=False):
    """A yes or no for one detector. It applies to posts that arrive before `until`."""

    detector: str
    value: bool
    at: int
    until: int
    answer: str  # its id
    entity: str = ""  # the sender or contact that it is about, if it is about one

    @property
    def rule(self) -> str:
        rule = f"a moderator answered {self.detector}: {'yes' if self.value else 'no'}"
        return f"{rule} for {self.entity}" if self.entity else rule


def with_entities(
    shared: Mapping[str, Said], of_entities: Iterable[Said], arrived_at: int, is_unsure: bool
) -> Mapping[str, Said]:
    """Merge a campaign's answers with the answers on a post's sender and contacts.

    A yes on an entity counts like a yes on the campaign. A no on an entity passes only unsure posts
    that arrived before it, since any scam can name a cleared domain or forge a cleared sender.
    """
    merged = {name: one for name, one in shared.items() if arrived_at < one.until}
    for one in sorted(of_entities, key=lambda one: (not one.value, one.at)):
        known = merged.get(one.detector)
        if one.value and arrived_at < one.until:
            if not known or (not known.value and known.at < one.at):
                merged[one.detector] = one
        elif not (one.value or known) and is_unsure and arrived_at <= one.at:
            merged[one.detector] = one
    return merged


def acting_thresholds(policy: Policy, source: str | None) -> dict[str, float]:
    """For each detector that acts, the lowest score that stops a post."""
    every = policy.thresholds_for(source).items()
    levels = {name: [at for at in (one.flag, one.review) if at is not None] for name, one in every}
    return {name: min(own) for name, own in levels.items() if own}


def deciding_answer(
    said: Mapping[str, Said],
    acting: Mapping[str, float],
    scores: Mapping[str, float],
    arrived_at: int,
    alarm_at: int | None,
) -> Said | None:
    """The yes that flags a post or the no that passes it, or None if no answer decides.

    `alarm_at` is when the post was flagged or reported. A no does not pass a post that is flagged
    or reported after it, since a scam may copy the wording of a cleared post.
    """
    answers = {
        name: said[name] for name in acting if name in said and arrived_at < said[name].until
    }
    if not answers:
        return None
    latest = max(answers.values(), key=lambda one: (one.value, one.at))
    if latest.value:
        return latest
    if any(scores.get(name, -1) >= acting[name] for name in acting.keys() - answers.keys()):
        return None  # it was stopped for something that nobody has answered
    return None if alarm_at is not None and alarm_at > latest.at else latest

"""What people's answers make of a post. Workers and the review store both go by this."""

from collections.abc import Mapping

from msgspec import Struct

from feedsift.settings.policy import Policy


class Said(Struct, frozen=True, array_like=True, gc=False):
    """One detector's part of an answer. It covers posts that arrive before `until`."""

    detector: str
    value: bool
    at: int
    until: int
    answer: str  # its id

    @property
    def rule(self) -> str:
        return f"a moderator answered {self.detector}: {'yes' if self.value else 'no'}"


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
    """The yes that flags a post or the no that passes it, if the answers decide it.

    `alarm_at` is when the post was flagged or reported. A scam may borrow the wording of a
    cleared post, so a no clears no later alarm.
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

"""A post's standing verdict and its place in the store, from its history and the answers."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from feedsift.labels.answers import post_answers
from feedsift.labels.records import Label
from feedsift.pipeline.answers import Said, acting_thresholds, deciding_answer, with_entities
from feedsift.review.history import FROM_LABEL, History, StoredVerdict
from feedsift.schema import PART_MARK, Action
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.text.templates import digest

SAMPLE_TIER, STRATEGY_TIER, REPORT_TIER = 0, 1, 2  # a priority is its tier plus a fraction
_ALL_TIME = 2**43


class Lane(IntEnum):
    """Why a post waits. A campaign is shown by its post in the lowest lane."""

    report = 0
    recheck = 1
    sample = 2
    unsure = 3
    learning = 4


class Place(NamedTuple):
    """The columns of `posts` that follow from a post's history."""

    flagged: bool
    lane: int | None
    priority: float | None
    sampled: bool
    visible: bool
    settled: bool
    entity: int | None = None

    @property
    def may_be_shown(self) -> bool:
        return bool(self.visible or self.lane is not None or self.entity)


class Named(NamedTuple):
    """The answers on a post's sender and contacts, and the one of them that is an open wave."""

    said: Sequence[Said] = ()
    wave: str | None = None


NOTHING_NAMED = Named()


class Outcome(NamedTuple):
    place: Place
    said: Said | None  # the answer that decides the post
    needs_verdict: bool  # the published one is not the one that stands
    needs_scoring: bool  # it has no scores, or has them from a model that an undone answer taught


def key_of(entity: str) -> int:
    return digest("entity", entity)


def ranked(usefulness: float) -> float:
    """The priority of a campaign that a query strategy finds this useful, from 0 to 1."""
    return STRATEGY_TIER + min(max(usefulness, 0), 0.999999)


class Rulebook:
    def __init__(self, settings: Settings, policy: Policy) -> None:
        self.policy = policy
        self._keep_ms, self._shown_rate = settings.learning.keep_ms, settings.sampling.shown_rate
        self._acting = {name: acting_thresholds(policy, name) for name in (None, *policy.sources)}

    def outcome(
        self,
        history: History,
        own: Label | None,
        shared: Mapping[str, Said],
        is_burst: bool,
        named: Named = NOTHING_NAMED,
    ) -> Outcome:
        """`own` is the post's label, and `shared` holds the answers for its campaign."""
        if named.said:
            is_unsure = history.current.own_action == "review"
            shared = with_entities(shared, named.said, history.arrived_at, is_unsure)
        outcome = self._outcome(history, own, shared, is_burst)
        place, said = outcome.place, outcome.said
        if said and said.entity:
            place = place._replace(entity=key_of(said.entity))
        elif named.wave and not (said or _is_ruled(history.current)):
            place = place._replace(entity=key_of(named.wave), settled=False)
            if place.lane not in (Lane.report, Lane.recheck):  # the wave stands for it in the pool
                place = place._replace(lane=None, priority=None)
        else:
            return outcome
        return outcome._replace(place=place)

    def _outcome(
        self, history: History, own: Label | None, shared: Mapping[str, Said], is_burst: bool
    ) -> Outcome:
        scored, published = history.scored, history.published
        if own and not self._covers(own, history):
            own = None
        if scored is None or not (own or shared or (published and published.by == "moderator")):
            return Outcome(self._place(history, False, shared, is_burst), None, False, False)
        acting = self._acting_for(scored)
        shared = {} if _is_ruled(scored) else shared
        answers = post_answers(own, shared, self._keep_ms) if own else shared
        alarm_at = None if own and own.labels.keys() & acting.keys() else _alarm_at(history, scored)
        said = deciding_answer(answers, acting, scored.scores, history.arrived_at, alarm_at)
        had_answer = bool(own and any(one.labels.keys() & acting.keys() for one in own.answers))
        is_wrong = _is_outdated(history, scored, said, had_answer)
        is_tainted = said is None and scored.answer is not None
        needs_scoring = is_tainted or (is_wrong and not (scored.scores or published))
        place = self._place(history, said is not None, answers, is_burst)
        if own and any(
            one.why == "recheck" and one.at > own.written_at for one in history.verdicts
        ):
            place = place._replace(lane=int(Lane.recheck), priority=REPORT_TIER, settled=False)
        if is_wrong or needs_scoring:
            place = place._replace(settled=False)
        return Outcome(place, said, is_wrong, needs_scoring)

    def _covers(self, own: Label, history: History) -> bool:
        """A server adds a link card some time after the post. A yes holds whatever that says."""
        is_yes = any(map(own.labels.get, self._acting_for(history.current)))
        has_grown = is_yes and history.text.startswith(f"{own.text}\n{PART_MARK}")
        return (own.text == history.text or has_grown) and own.revision >= history.current.revision

    def _acting_for(self, verdict: StoredVerdict) -> dict[str, float]:
        return self._acting.get(verdict.post.get("source"), self._acting[None])

    def _place(
        self, history: History, is_decided: bool, answers: Mapping[str, Said], is_burst: bool
    ) -> Place:
        current, published = history.current, history.published
        sampled = shown = visible = is_learning = False
        reported_at = None
        for one in history.verdicts:
            visible |= one.action != "pass" or one.model_action == "review"
            if one.sample_probability is not None:
                sampled = True
                is_rare = one.sample_probability <= self._shown_rate
                shown |= is_rare or one.action != "pass" or bool(one.shown_probability)
            # Naming a post's id with some other text must not bring its real one to light.
            knew_text = one.at < current.at or one.post["text"] == history.text
            if one.why in ("report", "learning", FROM_LABEL) and knew_text:
                visible = True
                reported_at = reported_at or (one.at if one.why == "report" else None)
                is_learning |= one.why == "learning" and one.revision == current.revision
        lane: Lane | None = None
        if is_decided or history.scored is None:
            priority = None
        elif reported_at:
            lane, priority = Lane.report, REPORT_TIER + 1 - reported_at / _ALL_TIME
        elif current.own_action == "review":
            lane, priority = Lane.unsure, ranked(_doubt(current.scores, self._acting_for(current)))
        elif is_learning and answers.keys() <= self._acting_for(current).keys():
            # Nobody waits for these, so they start lower.
            lane, priority = Lane.learning, ranked(_doubt(current.scores, current.scores) / 4)
        elif (shown or (sampled and is_burst)) and not is_learning:
            lane, priority = Lane.sample, SAMPLE_TIER + history.arrived_at / _ALL_TIME
        else:
            priority = None
        flagged = bool(
            published and published.action == "flag" and published.revision >= current.revision
        )
        settled = is_decided or (lane is None and not flagged)
        number = None if lane is None else int(lane)
        return Place(flagged, number, priority, sampled, visible or shown, settled)


def standing_action(scored: StoredVerdict, said: Said | None) -> Action:
    if said is None:
        return scored.own_action
    return "flag" if said.value else "pass"


def was_flagged(history: History) -> bool:
    revision = history.current.revision
    return any(
        one.action == "flag" and one.revision == revision and one.is_published
        for one in history.verdicts
    )


def _is_ruled(verdict: StoredVerdict) -> bool:
    """A rule that sends a post to review leaves it to people's answers."""
    return verdict.by == "rule" and verdict.own_action != "review"


def _alarm_at(history: History, scored: StoredVerdict) -> int | None:
    times = [one.at for one in history.verdicts if one.why == "report"]
    return max([*times, history.arrived_at] if scored.own_action == "flag" else times, default=None)


def _is_outdated(
    history: History, scored: StoredVerdict, said: Said | None, had_answer: bool
) -> bool:
    published, action = history.published, standing_action(scored, said)
    if published is None or published.revision < scored.revision:
        return said is not None or had_answer
    is_same = (published.shadow or published.action) == action
    if published.by != "moderator":  # a later post that the model got right needs no other verdict
        return had_answer if said is None else not (is_same and history.arrived_at > said.at)
    # A flag that came late has yet to be taken back on `flagged`, where records have no `why`.
    is_missed = published.why is not None and action != "flag" and was_flagged(history)
    return is_missed or not is_same or published.undone != (said is None)


def _doubt(scores: Mapping[str, float], detectors: Mapping[str, float]) -> float:
    return max([1 - abs(2 * scores[name] - 1) for name in detectors if name in scores], default=0)

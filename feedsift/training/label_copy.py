"""The trainer's copy of the labels, as examples."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from feedsift.labels.records import Label
from feedsift.labels.topic import LabelTopic
from feedsift.models.threads import as_read
from feedsift.training.examples import Example


class _CampaignLabel(NamedTuple):
    labels: Mapping[str, bool]
    times: dict[str, int]  # of the answers that were given for the whole campaign


class LabelCopy:
    """The current labels, oldest first, kept up to date from the labels topic."""

    position: int
    _listed: list[Example] | None

    def __init__(self, topic: LabelTopic) -> None:
        self._topic = topic
        self._start_over("")

    def current(self) -> list[Example]:
        end = self._topic.end()
        if end < self.position or self._topic.id() != self.topic_id:
            self._start_over(self._topic.id())
        for offset, name, label in self._topic.changes(self.position, end):
            self._take(offset, name, label)
            self.position, self._listed = offset + 1, None
        self.position = end
        if self._listed is None:
            self._listed = list(self._by_id.values())
        return self._listed

    def _start_over(self, topic_id: str) -> None:
        self.topic_id, self.position = topic_id, 0
        self._by_id: dict[str, Example] = {}
        self._by_campaign: dict[str, dict[str, _CampaignLabel]] = {}
        self._ever_said: dict[str, set[tuple[str, bool]]] = {}  # by campaign
        self._listed = []
        self._shared: dict[frozenset[tuple[str, bool]], Mapping[str, bool]] = {}

    def _take(self, offset: int, name: str, label: Label | None) -> None:
        touched = set()
        if (earlier := self._by_id.pop(name, None)) and earlier.campaign in self._by_campaign:
            self._by_campaign[earlier.campaign].pop(name, None)
            touched.add(earlier.campaign)
        if label and not label.entity and (answers := self._one_copy(label.labels)):
            origin = offset, label.by, name, label.why not in (None, "report", "recheck")
            text, context = as_read(label.post, answers)
            self._by_id[name] = Example(text, context, answers, label.campaign, *origin)
            if label.settles:
                latest = {key: one for one in label.standing for key in one.labels}
                times = {key: one.at for key, one in latest.items() if one.scope == "campaign"}
                self._by_campaign.setdefault(label.campaign, {})[name] = _CampaignLabel(
                    answers, times
                )
                self._ever_said.setdefault(label.campaign, set()).update(answers.items())
                touched.add(label.campaign)
        for campaign in filter(self._is_disputed, touched):
            self._overturn(self._by_campaign[campaign], offset)

    def _is_disputed(self, campaign: str) -> bool:
        """Where all labels agree, reading them all for each new one would be quadratic."""
        said = self._ever_said[campaign]
        return any((detector, not value) in said for detector, value in said)

    def _overturn(self, members: Mapping[str, _CampaignLabel], offset: int) -> None:
        """A campaign's latest answer also corrects what its earlier labels teach."""
        said = (
            (at, key, one.labels[key]) for one in members.values() for key, at in one.times.items()
        )
        latest = {key: (at, value) for at, key, value in sorted(said)}
        for name, (own, times) in members.items():
            later = {key: latest[key][1] for key, at in times.items() if latest[key][0] > at}
            if (answers := {**own, **later}) != self._by_id[name].labels:
                changed = replace(
                    self._by_id.pop(name), labels=self._one_copy(answers), offset=offset
                )
                self._by_id[name] = changed

    def _one_copy(self, answers: Mapping[str, bool]) -> Mapping[str, bool]:
        """One dict for each combination, not one for each of a million labels."""
        return self._shared.setdefault(frozenset(answers.items()), answers)

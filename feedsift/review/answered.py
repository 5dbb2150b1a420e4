"""The labels that still settle posts, as the feeder holds them, and the watch table from them."""

from collections.abc import Iterable, Mapping

from feedsift.labels.answers import campaign_answers
from feedsift.labels.records import Label
from feedsift.pipeline.answers import Said
from feedsift.pipeline.thread_campaigns import is_thread, thread_template
from feedsift.pipeline.watch import Entry
from feedsift.text.campaigns import Campaigns
from feedsift.text.templates import Template
from feedsift.times import now_ms

MOST_TEMPLATES = 20  # of one campaign in the watch table


class Answered:
    def __init__(self, keep_ms: int) -> None:
        self._keep_ms = keep_ms
        self._campaign_of: dict[str, int] = {}
        self._labels: dict[int, dict[str, tuple[Label, Template]]] = {}
        self._said: dict[int, Mapping[str, Said]] = {}
        self._names = Campaigns(size=None)

    def put(self, label: Label, template: Template, campaign: int) -> None:
        self.remove(label.id)
        if is_thread(campaign, label.post):
            template = thread_template(label.post, template) or template
        self._campaign_of[label.id] = campaign
        self._labels.setdefault(campaign, {})[label.id] = label, template
        self._said.pop(campaign, None)
        self._names.remember(template, campaign)

    def remove(self, post_id: str) -> None:
        if (campaign := self._campaign_of.pop(post_id, None)) is not None:
            del self._labels[campaign][post_id]
            self._said.pop(campaign, None)

    def campaign_of(self, template: Template) -> int | None:
        """As a worker's watch table finds it."""
        return self._names.find(template) if self._labels else None

    def label_of(self, post_id: str) -> Label | None:
        campaign = self._campaign_of.get(post_id)
        return None if campaign is None else self._labels[campaign][post_id][0]

    def said(self, campaign: int) -> Mapping[str, Said]:
        if campaign not in self._labels:
            return {}
        if campaign not in self._said:
            labels = (label for label, _ in self._labels[campaign].values())
            self._said[campaign] = campaign_answers(labels, self._keep_ms)
        return self._said[campaign]

    def entries(self, campaigns: Iterable[int]) -> list[Entry]:
        return list(map(self._entry, campaigns))

    def whole_table(self) -> list[Entry]:
        return [entry for entry in self.entries(self._labels) if entry.said]

    def _entry(self, campaign: int) -> Entry:
        now = now_ms()
        said = {name: one for name, one in self.said(campaign).items() if one.until > now}
        if not said:
            return Entry(campaign)
        members = self._labels[campaign].values()
        templates = list({template.key: template for _, template in members}.values())
        was_stopped = any((label.verdict or {}).get("action") != "pass" for label, _ in members)
        return Entry(campaign, tuple(templates[-MOST_TEMPLATES:]), said, was_stopped)

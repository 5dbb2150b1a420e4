"""Puts what arrives on `review` and `flagged` on the shelves."""

from collections.abc import Sequence
from typing import Any, cast

from feedsift.learning.arrivals import Arrivals
from feedsift.learning.bursts import Burst, Bursts
from feedsift.learning.erased import Erased
from feedsift.learning.floors import DELETED, Floors
from feedsift.learning.leases import Leases
from feedsift.learning.services import Services
from feedsift.learning.settlement import Settler
from feedsift.learning.shelf import Entry, rank
from feedsift.learning.shelves import Shelves
from feedsift.schema import Verdict, precedence
from feedsift.text.campaigns import Campaigns
from feedsift.text.templates import digest
from feedsift.times import now_ms

LASTING = ("report", "sample")
RECALLED = 2000  # posts of each shelf from which a feeder that takes over learns the campaigns


class Intake:
    def __init__(self, services: Services, campaigns: Campaigns, settler: Settler) -> None:
        self.erased = Erased(services.settings.prefix)
        self._limits = services.settings.learning
        self._campaigns = campaigns
        self._settler = settler
        self._shelves = Shelves(services)
        self._leases = Leases(services)
        self._floors = Floors(services)
        self._bursts = Bursts(self._limits)

    def recall(self) -> None:
        """Go on from another feeder: with its campaigns, and its idea of what is usual."""
        for shelf in (self._shelves.flagged, self._shelves.pool):
            for entry in shelf.newest(RECALLED):
                self._campaigns.remember(entry.post, entry.campaign)
        for entry in reversed(list(self._shelves.reservoir.newest())):
            self._bursts.see(entry.campaign, entry.verdict, now_ms())

    def review(self, arrivals: Arrivals) -> None:
        self._inherit_reasons([fields for fields, _ in arrivals.verdicts])
        entries, replayed = self._admit(arrivals, taken_back={})
        wanted = [entry for entry in entries if "why" in entry.verdict]
        settled = self._settler.settle(wanted, replayed)
        self._shelves.pool.add([entry for entry in wanted if entry.id not in settled])
        self._shelves.pool.count_shed(arrivals.shed)
        samples = [entry for entry in entries if "sample_probability" in entry.verdict]
        if samples:
            self._sample(sorted(samples, key=lambda entry: entry.verdict["at"]))

    def flagged(self, arrivals: Arrivals) -> None:
        taken_back: dict[str, str] = {}
        for fields, _ in arrivals.verdicts:
            if fields["action"] != "flag":
                floor = rank(*precedence(cast(Verdict, fields)))
                taken_back[fields["id"]] = max(floor, taken_back.get(fields["id"], ""))
        entries, replayed = self._admit(arrivals, taken_back)
        flags = [entry for entry in entries if entry.verdict["action"] == "flag"]
        self._settler.settle([entry for entry in flags if entry.is_original], replayed)
        floors = self._floors.of([entry.id for entry in flags])
        self._shelves.flagged.add(
            [one for one in flags if rank(*precedence(one.verdict)) >= floors.get(one.id, "")]
        )
        self._shelves.flagged.count_shed(arrivals.shed)

    def entries(self, verdicts: Sequence[dict[str, Any]]) -> list[Entry]:
        """With their campaigns, and without what is too old, erased, deleted or edited since."""
        floors = self._floors.of([fields["id"] for fields in verdicts])
        oldest = now_ms() - self._limits.keep_ms
        entries = []
        for fields in verdicts:
            name, post, at = fields["id"], fields["post"], fields["at"]
            superseded = floors.get(name, "") >= rank(fields["revision"] + 1)
            if at > oldest and not superseded and not self.erased.covers(name, post, at):
                post.setdefault("id", name)
                entries.append(Entry(fields, self._campaigns.assign(post)))
        return entries

    def _inherit_reasons(self, verdicts: list[dict[str, Any]]) -> None:
        """An edit that passes retires an unsure post, but it is no way out of a report."""
        edits = [fields for fields in verdicts if fields.get("why") == "edit"]
        if edits:
            pooled = self._shelves.pool.get([fields["id"] for fields in edits]).values()
            earlier = [*(entry.fields for entry in pooled), *verdicts]
            lasting = {one["id"]: one["why"] for one in earlier if one.get("why") in LASTING}
            for fields in edits:
                del fields["why"]
                fields.update({"why": lasting[fields["id"]]} if fields["id"] in lasting else {})

    def _admit(
        self, arrivals: Arrivals, taken_back: dict[str, str]
    ) -> tuple[list[Entry], set[str]]:
        verdicts = [fields for fields, _ in arrivals.verdicts]
        edits = sorted((one["revision"], one["id"]) for one in verdicts if one["revision"])
        retired = {name: rank(revision) for revision, name in edits}
        retired |= dict.fromkeys(arrivals.deleted, DELETED)
        self._floors.lift(retired)
        self._floors.lift(taken_back)
        for shelf in self._shelves.named.values():
            shelf.remove(retired, below=retired)
        self._shelves.flagged.remove(taken_back, below=taken_back)
        replayed = {fields["id"] for fields, again in arrivals.verdicts if again}
        return self.entries(verdicts), replayed

    def _sample(self, samples: list[Entry]) -> None:
        counted = set(self._shelves.reservoir.get([entry.id for entry in samples]))
        # Each is a group of its own there, so that a large campaign keeps its true share.
        self._shelves.reservoir.add(samples, groups=[digest(entry.id) for entry in samples])
        bursts: dict[str, Burst] = {}
        now = now_ms()
        for entry in samples:
            if entry.id not in counted:  # a redelivered post is no growth
                counted.add(entry.id)
                if burst := self._bursts.see(entry.campaign, entry.verdict, now):
                    bursts[entry.campaign] = burst
        self._leases.promote(bursts.values())

"""Follows `review`, `flagged` and `labels`: fills the shelves, and settles what is answered."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cached_property

import msgspec

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.learning.arrivals import Arrivals, read_arrivals
from feedsift.learning.erased import last_erasure
from feedsift.learning.erasure import PROMPT_MS, enforce_erasures, prompt_compaction
from feedsift.learning.handled import FOLLOWED, Handled
from feedsift.learning.intake import Intake
from feedsift.learning.labels import Labels
from feedsift.learning.leases import Leases
from feedsift.learning.services import Services
from feedsift.learning.settlement import Scorer, Settler
from feedsift.learning.shelves import Shelves
from feedsift.learning.sweeps import Sweeps
from feedsift.learning.term import Term, TermOver
from feedsift.pipeline.decode import decode
from feedsift.registry.live import LiveModel
from feedsift.registry.versions import read_state
from feedsift.schema import Post, Verdict
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.text.campaigns import Campaigns
from feedsift.transport.broker import Offsets
from feedsift.transport.kafka import admin

IDLE_S = 0.1
RETRY_S = 1.0
TIDY_S = 2.0
STEP = 1000  # posts between two looks at the labels
log = logging.getLogger(__name__)


def run_feeder(
    settings: Settings, stop: threading.Event, tick: Callable[[], None] = lambda: None
) -> None:
    """Feed until `stop` is set. Of several feeders one works, and the others stand by."""
    services = Services(settings)
    with closing(services), closing(_LiveScores(settings)) as scores:
        term, trouble = Term(services), None
        while not stop.is_set():
            tick()
            try:
                if (positions := term.begin()) is not None:
                    with admin(settings) as kafka:
                        handled, trouble = Handled(settings, kafka), None
                        Feeder(services, term, positions, handled, scores.score).run(stop, tick)
            except TermOver:
                log.warning("Redis was emptied, or another feeder took over; starting again")
                continue
            except FeedsiftError as error:
                if str(error) != trouble:
                    log.warning("the feeder waits: %s", error)
                trouble = str(error)
            finally:
                with suppress(Unavailable):
                    term.resign()
            stop.wait(RETRY_S)


class Feeder:
    """Redis says how far its shelves reflect the topics. Kafka's committed offsets say how far
    verdicts were given, so that a rebuild does not give them all again."""

    def __init__(
        self,
        services: Services,
        term: Term,
        positions: dict[str, Offsets],
        handled: Handled,
        score: Scorer,
    ) -> None:
        self._services, self._broker, self._term = services, services.broker, term
        self._handled = handled
        settled = handled.at_start["labels"].get(0, 0)
        self._positions: dict[str, Offsets] = {"labels": {0: settled}, "review": {}, "flagged": {}}
        self._positions |= positions
        self._labels = Labels(services)
        self._shelves = Shelves(services)
        self._campaigns = Campaigns()
        self._settler = Settler(services, score, settled)
        self._intake = Intake(services, self._campaigns, self._settler)
        self._sweeps = Sweeps(services, self._intake, self._settler)
        self._prompt_at = 0.0

    def run(self, stop: threading.Event, tick: Callable[[], None]) -> None:
        limits = self._services.settings.learning
        self._recall()
        tidy_at, sweeping = 0.0, True
        while not stop.is_set():
            tick()
            if time.monotonic() >= tidy_at:
                self._tidy(commit=not sweeping)
                tidy_at = time.monotonic() + TIDY_S
            busy = self._follow_labels()
            busy |= self._follow("review", limits.pool_size, self._intake.review)
            busy |= self._follow("flagged", limits.flagged_size, self._intake.flagged)
            sweeping = self._sweeps.step()
            self._term.renew(self._positions)
            if not (busy or sweeping):
                stop.wait(IDLE_S)
        self._tidy(commit=not sweeping)

    def _recall(self) -> None:
        self._intake.recall()
        self._term.renew(self._positions)
        # An earlier release may have named a label's campaign, so it is found anew from the text.
        for labels in self._labels.log.settling():
            for label in labels:
                self._campaigns.remember(label.as_post(), label.campaign)
            self._term.renew(self._positions)

    def _follow_labels(self) -> bool:
        position, end = self._positions["labels"][0], self._labels.position()
        if position == end:
            return False
        start = position if position < end else 0  # else the topic was made anew
        position, changes = next(self._labels.log.changes(start, end), (0, []))
        self._labels.log.catch_up()  # after the read, which may have gone past `end`
        self._read_control()
        latest = {change.id: change for change in changes}.values()
        labels = {
            offset: label
            for offset, name, label in latest
            if label
            and label.settles
            and not self._intake.erased.covers(name, label.post, label.at)
        }
        for label in labels.values():
            self._campaigns.remember(label.as_post(), label.campaign)
        self._sweeps.order(self._settler.resettle(labels))
        self._positions["labels"] = {0: position}
        return True

    def _follow(self, role: TopicRole, size: int, take: Callable[[Arrivals], None]) -> bool:
        """One fetch, or as many as it takes to shed a backlog down to the shelf's size."""
        ends = self._broker.ends(role)
        behind = self._behind(role, ends)
        busy = bool(behind)
        while behind:
            records, reached = self._broker.read(role, behind)
            load = sum(max(0, ends[at] - reached[at]) for at in reached) / size
            self._read_control()
            handled = self._handled.at_start[role]
            step = STEP if load <= 1 else 10 * STEP
            for start in range(0, len(records), step):
                take(read_arrivals(records[start : start + step], handled, load))
                self._follow_labels()
                self._term.renew(self._positions)
            self._positions[role] = self._positions[role] | reached
            # A fetch may go past `ends`, which is older than it.
            behind = {at: one for at, one in reached.items() if one < ends[at] and load > 1}
        return busy

    def _behind(self, role: TopicRole, ends: Offsets) -> Offsets:
        """Where to read, in the partitions that have news."""
        stored = self._positions[role]
        positions = {at: stored.get(at, 0) for at in ends}
        # A position past the end is one in an earlier topic of this name.
        positions = {at: one if one <= ends[at] else 0 for at, one in positions.items()}
        return {at: one for at, one in positions.items() if one < ends[at]}

    def _read_control(self) -> None:
        control = self._services.read_control()
        self._settler.policy = read_state(control).policy or self._services.settings.policy
        self._intake.erased = self._labels.erased(control)

    def _tidy(self, commit: bool) -> None:
        control = self._services.read_control()
        seen = self._positions.get("control", {}).get(0, -1)
        if (latest := last_erasure(control)) != seen and enforce_erasures(self._labels, seen):
            self._positions["control"] = {0: latest}
        if time.monotonic() >= self._prompt_at:
            prompt_compaction(self._labels)
            self._prompt_at = time.monotonic() + PROMPT_MS / 1000
        for shelf in self._shelves.named.values():
            shelf.expire()
        self._sweeps.trim()
        Leases(self._services).promote(())
        self._term.renew(self._positions)
        if commit and self._rebuilt():
            self._handled.store(self._positions)

    def _rebuilt(self) -> bool:
        return all(
            self._positions[role].get(at, 0) >= min(handled, self._broker.ends(role)[at])
            for role in FOLLOWED
            for at, handled in self._handled.at_start[role].items()
            if self._positions[role].get(at, 0) < handled
        )


class _LiveScores:
    """Scores for a labelled post whose own verdict is gone. Loads the model on first use."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stack = ExitStack()

    def close(self) -> None:
        self._stack.close()

    @cached_property
    def _live(self) -> LiveModel:
        return self._stack.enter_context(LiveModel(self._settings))

    def score(self, posts: Sequence[Post]) -> list[Verdict]:
        scored = ({"text": post["text"], "context": post.get("context")} for post in posts)
        verdicts = self._live.pipeline.run(decode(list(map(msgspec.json.encode, scored)), str))
        return list(map(msgspec.json.decode, verdicts.encode()))

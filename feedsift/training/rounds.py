"""The trainer's rounds: notice what has changed, refit, and record the outcome.

All that a round needs is in Kafka and the registry, so a trainer can be killed at any moment.
"""

import logging
import time
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from feedsift.models.bundle import Bundle
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import Coverage, State, Version, describe_bundle
from feedsift.settings import Settings
from feedsift.times import now_ms
from feedsift.training.anchors import choose_anchors
from feedsift.training.deep_retraining import MIN_LABELS, Job, Outcome, Retraining
from feedsift.training.examples import Example
from feedsift.training.gate import passes
from feedsift.training.proposals import (
    Proposal,
    RefitInputs,
    anchor_afresh,
    covered,
    keep_trusted,
    offsets_of,
    propose,
)

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 10  # after a refit; it doubles up to the period
REST = 10  # periodic work waits at least this many times as long as the last round took


class Moment(NamedTuple):
    """The newest version and the labels, as one round sees them."""

    state: State
    head: Version
    base: Bundle
    live: Bundle
    examples: Sequence[Example]

    def learnt(self, coverage: Coverage) -> list[Example]:
        return list(compress(self.examples, covered(coverage, offsets_of(self.examples))))

    def lost(self, coverage: Coverage) -> bool:
        """Whether any of these labels has since been changed, undone or erased."""
        return int(covered(coverage, offsets_of(self.examples)).sum()) != coverage.count


class Rounds:
    """The work of one trainer's epoch. `sample` reads the latest posts of the random sample."""

    def __init__(
        self, settings: Settings, registry: Registry, sample: Callable[[], Sequence[Example]]
    ) -> None:
        self._settings, self._registry, self._sample = settings, registry, sample
        self._automatic = settings.trainer.promotion == "auto"
        self.epoch = registry.claim()
        self.live: Bundle | None = None
        self._base: Bundle | None = None
        self._settled: tuple[object, ...] = ()
        self._topic_id = ""
        self._pause = self._due = self._deep_tried = 0.0
        self._retraining: tuple[Retraining, Version] | None = None

    def close(self) -> None:
        if self._retraining:
            self._retraining[0].cancel()

    def attend(
        self, state: State, examples: Sequence[Example], position: int, topic_id: str
    ) -> bool:
        """Do what is due, and say whether that was anything. `position` changes with the labels."""
        head, started = state.head, time.monotonic()
        if head is None:
            return False
        if self._settled != (position, head) or topic_id != self._topic_id:
            self._topic_id = topic_id
            moment = self._moment(state, head, examples)
            self._settled = (position, self._learn(moment))
            self._pause = FIRST_PAUSE_SECONDS
        elif self._retraining and (outcome := self._retraining[0].outcome):
            self._finish_deep(self._moment(state, head, examples), outcome, self._retraining[1])
        elif started >= self._due:
            self._pause *= 2
            self._review(self._moment(state, head, examples))
        else:
            return False
        self._pause = min(self._pause, self._settings.trainer.period_seconds)
        now = time.monotonic()
        self._due = now + max(self._pause, REST * (now - started))
        return True

    def _moment(self, state: State, head: Version, examples: Sequence[Example]) -> Moment:
        if self._base is None or self._base.version != head.base:
            self._base = self._registry.load(state.find(head.base), "cpu", self.live)
        if self.live is None or self.live.version != head.version:
            self.live = self._registry.load(head, "cpu", self._base)
        if head.labels.topic_id not in (None, self._topic_id):  # no offset there was approved
            unknown = Coverage(head.labels.count)
            head = replace(head, labels=unknown, deep_labels=head.deep_labels and unknown)
        return Moment(state, head, self._base, self.live, examples)

    def _inputs(self, moment: Moment) -> RefitInputs:
        return RefitInputs(
            moment.base.fast,
            moment.live.fast,
            moment.head.labels,
            moment.examples,
            choose_anchors(self._sample()),
            moment.state.policy or self._settings.policy,
            self._settings.trainer,
        )

    def _learn(self, moment: Moment) -> Version:
        """Take in new labels and let go of removed ones. Gives the head as this leaves it."""
        head = moment.head
        has_new = bool(moment.examples) and moment.examples[-1].offset > head.labels.through
        if moment.lost(head.labels) and not (has_new and self._automatic):
            head = self._promote(moment, *self._version(moment, keep_trusted(self._inputs(moment))))
        if has_new:
            accepted, refused = propose(self._inputs(moment))
            if refused:
                self._record(moment, *self._version(moment, refused))
            if self._automatic:
                return self._promote(moment, *self._version(moment, accepted))
            self._record(moment, *self._version(moment, accepted))
        return head

    def _review(self, moment: Moment) -> None:
        """Periodic work: a newer sample, labels that were set aside, and the deep model."""
        self._start_deep(moment)
        labels = moment.head.labels
        if not self._automatic or not (labels.count or labels.set_aside):
            return
        inputs = self._inputs(moment)
        proposal = anchor_afresh(inputs)
        if proposal is None and labels.set_aside:
            accepted, refused = propose(inputs, retry=True)
            proposal = None if refused else accepted
        if proposal:
            self._promote(moment, *self._version(moment, proposal))

    def _version(self, moment: Moment, proposal: Proposal) -> tuple[Bundle, Version]:
        """A retrained deep model stays only while all the labels that it learnt do."""
        base, head = moment.base, moment.head
        retrained = head.deep_labels is not None and not moment.lost(head.deep_labels)
        source = moment.live if retrained else base
        bundle = base
        if proposal.model is not base.fast or retrained:
            uncorrected = (base.uncorrected or base.fast) if source.deep else None
            bundle = Bundle.of(proposal.model, source.deep, uncorrected, like=source)
        labels = replace(proposal.labels, topic_id=self._topic_id)
        entry = describe_bundle(bundle, base.version, labels=labels)
        if retrained:
            entry = replace(entry, deep_labels=head.deep_labels, deep_at=head.deep_at)
        return bundle, replace(entry, findings=proposal.findings)

    def _record(self, moment: Moment, bundle: Bundle, entry: Version) -> None:
        """Keep a candidate that does not go live, for people to see and perhaps promote."""
        if entry.version in {other.version for other in moment.state.served()} | {entry.base}:
            return
        faults = "; ".join(finding.detail for finding in entry.findings if not finding.passed)
        self._registry.add(bundle, replace(entry, gate="refused" if faults else "waiting"))
        self._registry.collect()
        if faults:
            log.warning("the gate refused %s: %s", entry.version, faults)
        else:
            log.info("%s waits for `feedsift models promote %s`", entry.version, entry.version)

    def _promote(self, moment: Moment, bundle: Bundle, entry: Version) -> Version:
        if entry.version == moment.head.version:  # the labels agreed with it
            entry = replace(entry, at=moment.head.at, findings=moment.head.findings)
        else:
            log.info("fitted %s to %d labels", entry.version, entry.labels.count)
        self._registry.advance(self.epoch, bundle, entry, moment.state)
        self.live = bundle
        return entry

    def _start_deep(self, moment: Moment) -> None:
        head, period = moment.head, self._settings.trainer.deep_period_seconds
        if self._retraining or not period or moment.base.deep is None:
            return
        last = max(head.deep_at or moment.state.find(head.base).at, self._deep_tried)
        unseen = head.labels.count - (head.deep_labels.count if head.deep_labels else 0)
        if now_ms() - last >= period * 1000 and unseen >= MIN_LABELS:
            inputs = self._inputs(moment)
            settings = self._settings.model_copy(update={"policy": inputs.policy})
            files = dict(moment.base.files), dict(moment.live.files)
            job = Job(*files, moment.learnt(head.labels), inputs.anchors, settings)
            self._retraining = Retraining(job), head
            log.info("retraining the deep model on %d labels", head.labels.count)

    def _finish_deep(self, moment: Moment, outcome: Outcome, began: Version) -> None:
        self._retraining, self._deep_tried = None, now_ms()
        if outcome.files is None:
            log.error("retraining the deep model failed: %s", outcome.failure)
        elif began.base == moment.head.base and not moment.lost(began.labels):
            trained = Bundle.from_files(outcome.files, "cpu", moment.live)
            bundle = Bundle.of(moment.live.fast, trained.deep, trained.uncorrected, trained)
            entry = describe_bundle(bundle, began.base, labels=moment.head.labels)
            entry = replace(
                entry, findings=outcome.findings, deep_labels=began.labels, deep_at=now_ms()
            )
            if self._automatic and passes(outcome.findings):
                self._promote(moment, bundle, entry)
            else:
                self._record(moment, bundle, entry)

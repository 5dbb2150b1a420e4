"""The trainer's rounds: notice what has changed, refit, and record the outcome.

All that a round needs is in Kafka and the registry, so a trainer can be killed at any moment.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from feedsift.models.bundle import Bundle
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import Coverage, State, Version, describe_bundle
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.times import now_ms
from feedsift.training.anchors import choose_anchors, read_sample
from feedsift.training.correction import FitCache, ceiling_of, corrected_bundle
from feedsift.training.deep_retraining import MIN_LABELS, Job, Outcome, Retraining
from feedsift.training.examples import Example
from feedsift.training.gate import passes
from feedsift.training.proposals import (
    Proposal,
    RefitInputs,
    covered_by,
    keep_trusted,
    offsets_of,
    propose,
)
from feedsift.training.second_opinions import contradicted

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 10  # before periodic work; it doubles up to `trainer.period_seconds`
MOST_NAMED = 20  # moderators, in a version's record
REST = 10  # periodic work waits at least this many times as long as the last round took


class Snapshot(NamedTuple):
    """The newest version and the labels, as one round sees them."""

    state: State
    head: Version
    base: Bundle
    live: Bundle
    examples: Sequence[Example]
    policy: Policy

    def learnt(self, coverage: Coverage) -> list[Example]:
        return covered_by(coverage, self.examples)

    def lost(self, coverage: Coverage) -> bool:
        """Whether any of these labels has since been changed, undone or erased."""
        return int(coverage.covers(offsets_of(self.examples)).sum()) != coverage.count


class Rounds:
    """Runs rounds for as long as one trainer holds the lead, which is one epoch."""

    def __init__(self, settings: Settings, registry: Registry, pool: Pool) -> None:
        self._settings, self._registry, self._pool = settings, registry, pool
        self._automatic = settings.trainer.promotion == "auto"
        self.epoch = registry.claim()
        self.live: Bundle | None = None
        self._base: Bundle | None = None
        self._fits = FitCache()
        self._last_inputs: tuple[object, ...] = ()
        self._topic_id = ""
        self._pause = self._due = self._deep_tried = 0.0
        self._retraining: tuple[Retraining, Version] | None = None

    def close(self) -> None:
        if self._retraining:
            self._retraining[0].cancel()

    def run_due(
        self, state: State, examples: Sequence[Example], position: int, topic_id: str
    ) -> bool:
        """Returns whether any work was due. `position` is the labels topic's end offset."""
        head, started = state.head, time.monotonic()
        if head is None:
            return False
        if self._last_inputs != (position, head, state.policy_record) or topic_id != self._topic_id:
            self._topic_id = topic_id
            snapshot = self._snapshot(state, head, examples)
            self._last_inputs = (position, self._learn(snapshot), state.policy_record)
            self._pause = FIRST_PAUSE_SECONDS
        elif self._retraining and (outcome := self._retraining[0].outcome):
            self._finish_deep(self._snapshot(state, head, examples), outcome, self._retraining[1])
        elif started >= self._due:
            self._pause *= 2
            self._periodic(self._snapshot(state, head, examples))
        else:
            return False
        self._pause = min(self._pause, self._settings.trainer.period_seconds)
        now = time.monotonic()
        self._due = now + max(self._pause, REST * (now - started))
        return True

    def _snapshot(self, state: State, head: Version, examples: Sequence[Example]) -> Snapshot:
        if self._base is None or self._base.version != head.base:
            self._base = self._registry.load(state.find(head.base), "cpu", self.live)
            self._fits = FitCache()
        if self.live is None or self.live.version != head.version:
            self.live = self._registry.load(head, "cpu", self._base)
        deep_labels = head.deep_labels and head.deep_labels.within(self._topic_id)
        head = replace(head, labels=head.labels.within(self._topic_id), deep_labels=deep_labels)
        policy = state.policy_in_force(self._settings)
        return Snapshot(state, head, self._base, self.live, examples, policy)

    def _inputs(self, snapshot: Snapshot) -> RefitInputs:
        return RefitInputs(
            snapshot.base.fast,
            snapshot.live.fast,
            snapshot.head.labels,
            snapshot.examples,
            choose_anchors(read_sample(self._pool)),
            snapshot.policy,
            self._settings.trainer,
            self._fits,
        )

    def _learn(self, snapshot: Snapshot) -> Version:
        """Refit for new and removed labels. Returns the newest version afterwards."""
        head = snapshot.head
        has_new = bool(snapshot.examples) and snapshot.examples[-1].offset > head.labels.through
        is_outdated = snapshot.lost(head.labels) or self._has_stale_ceilings(snapshot)
        if is_outdated and not (has_new and self._automatic):
            head = self._promote(
                snapshot, *self._version(snapshot, keep_trusted(self._inputs(snapshot)))
            )
        if has_new:
            accepted, refused = propose(self._inputs(snapshot))
            if refused:
                self._record(snapshot, *self._version(snapshot, refused))
            if self._automatic:
                return self._promote(snapshot, *self._version(snapshot, accepted))
            self._record(snapshot, *self._version(snapshot, accepted))
        return head

    def _has_stale_ceilings(self, snapshot: Snapshot) -> bool:
        """Whether the caps on unconfirmed labels are out of date with the policy's thresholds."""
        model, policy = snapshot.live.fast, snapshot.policy
        if snapshot.head.version == snapshot.head.base or not model.unconfirmed:
            return False
        ceilings = zip(model.detectors, model.unconfirmed.ceilings.tolist(), strict=True)
        return any(at not in (math.inf, ceiling_of(policy, name)) for name, at in ceilings)

    def _periodic(self, snapshot: Snapshot) -> None:
        """Periodic work: second opinions, labels that were set aside, and the deep model."""
        self._start_deep(snapshot)
        labels, policy = snapshot.head.labels, snapshot.policy
        doubted = contradicted(snapshot.live.fast, snapshot.learnt(labels), policy)
        self._pool.recheck([example.id for example in doubted])
        if self._automatic and labels.set_aside:
            accepted, refused = propose(self._inputs(snapshot), retry=True)
            if not refused:
                self._promote(snapshot, *self._version(snapshot, accepted))

    def _version(self, snapshot: Snapshot, proposal: Proposal) -> tuple[Bundle, Version]:
        """Build a version. A retrained deep model is dropped if any of its labels is gone."""
        base, head = snapshot.base, snapshot.head
        retrained = head.deep_labels is not None and not snapshot.lost(head.deep_labels)
        bundle = corrected_bundle(base, proposal.model, snapshot.live if retrained else None)
        offsets = offsets_of(snapshot.examples)
        is_new = proposal.labels.covers(offsets) & ~head.labels.covers(offsets)
        names = Counter(example.by for example in compress(snapshot.examples, is_new))
        labels = replace(proposal.labels, topic_id=self._topic_id)
        entry = describe_bundle(
            bundle, base, labels=labels, added=dict(names.most_common(MOST_NAMED))
        )
        if retrained:
            entry = replace(entry, deep_labels=head.deep_labels, deep_at=head.deep_at)
        return bundle, replace(entry, findings=proposal.findings)

    def _record(self, snapshot: Snapshot, bundle: Bundle, entry: Version) -> None:
        """Keep a candidate that does not go live, for people to see and perhaps promote."""
        if entry.version in {other.version for other in snapshot.state.served()} | {entry.base}:
            return
        faults = "; ".join(finding.detail for finding in entry.findings if not finding.passed)
        self._registry.add(bundle, replace(entry, gate="refused" if faults else "waiting"))
        self._registry.collect()
        if faults:
            log.warning("the gate refused %s: %s", entry.version, faults)
        else:
            log.info("%s waits for `feedsift models promote %s`", entry.version, entry.version)

    def _promote(self, snapshot: Snapshot, bundle: Bundle, entry: Version) -> Version:
        if entry.version == snapshot.head.version:  # the labels changed no weight
            same = snapshot.head
            entry = replace(entry, at=same.at, findings=same.findings, added=same.added)
        else:
            log.info("fitted %s to %d labels", entry.version, entry.labels.count)
        self._registry.advance(self.epoch, bundle, entry, snapshot.state)
        self.live = bundle
        return entry

    def _start_deep(self, snapshot: Snapshot) -> None:
        head, period = snapshot.head, self._settings.trainer.deep_period_seconds
        if self._retraining or not period or snapshot.base.deep is None:
            return
        last = max(head.deep_at or snapshot.state.find(head.base).at, self._deep_tried)
        unseen = head.labels.count - (head.deep_labels.count if head.deep_labels else 0)
        if now_ms() - last >= period * 1000 and unseen >= MIN_LABELS:
            inputs = self._inputs(snapshot)
            settings = self._settings.model_copy(update={"policy": inputs.policy})
            files = dict(snapshot.base.files), dict(snapshot.live.files)
            job = Job(*files, snapshot.learnt(head.labels), inputs.anchors, settings)
            self._retraining = Retraining(job), head
            log.info("retraining the deep model on %d labels", head.labels.count)

    def _finish_deep(self, snapshot: Snapshot, outcome: Outcome, began: Version) -> None:
        self._retraining, self._deep_tried = None, now_ms()
        if outcome.files is None:
            log.error("retraining the deep model failed: %s", outcome.failure)
        elif began.base == snapshot.head.base and not snapshot.lost(began.labels):
            trained = Bundle.from_files(outcome.files, "cpu", snapshot.live)
            bundle = Bundle.of(snapshot.live.fast, trained.deep, trained.uncorrected, trained)
            entry = describe_bundle(bundle, snapshot.base, labels=snapshot.head.labels)
            entry = replace(
                entry, findings=outcome.findings, deep_labels=began.labels, deep_at=now_ms()
            )
            if self._automatic and passes(outcome.findings):
                self._promote(snapshot, bundle, entry)
            else:
                self._record(snapshot, bundle, entry)

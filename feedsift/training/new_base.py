"""`models publish`: fits the stored labels on a new base, and publishes it if the gate passes."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from msgspec.structs import replace

from feedsift.errors import Unavailable
from feedsift.models.bundle import Bundle
from feedsift.pipeline.step import Pipeline
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import Finding, Version, describe_bundle
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.training.anchors import choose_anchors, read_sample
from feedsift.training.correction import Correction, corrected_bundle
from feedsift.training.examples import Example
from feedsift.training.gate import Rivals, on_labels, on_traffic, passes
from feedsift.training.label_copy import LabelCopy
from feedsift.training.proposals import MAX_VALIDATION, covered_by, unanswered


def publish(settings: Settings, base: Bundle, force: bool = False) -> Version:
    """Returns the candidate, whose `gate` says whether it went live. It needs no trainer."""
    Pipeline(base, settings.policy).warm_up()  # refuse here what workers would refuse
    with Registry(settings) as registry, closing(Pool(settings)) as pool:
        state = registry.begin_history()
        head, policy = state.require_head(), state.policy_in_force(settings)
        if head.base == base.version:
            return head
        copy = LabelCopy(pool.services.label_topic)
        examples = copy.current()
        coverage = head.labels.within(copy.topic_id)
        learnt = covered_by(coverage, examples)
        anchors = choose_anchors(_sample(pool))
        candidate = corrected_bundle(base, Correction(base.fast, learnt, anchors, policy).fit())
        entry = describe_bundle(candidate, base, labels=replace(coverage, count=len(learnt)))
        if not force:
            live = registry.load(head, "cpu").fast
            earlier = registry.load(state.find(head.base), "cpu").fast
            posts = unanswered(anchors.held_out, learnt)
            findings = list(_on_detectors(live.detectors, candidate.detectors))
            for name in live.detectors:
                rivals = Rivals(candidate.fast, live, live)
                findings += on_traffic(name, rivals, posts, policy, settings.trainer)
                rivals = Rivals(base.fast, earlier, earlier)
                findings += on_labels(name, rivals, learnt[-MAX_VALIDATION:], policy)
            entry = replace(entry, findings=tuple(findings))
            if not passes(findings):
                entry = replace(entry, gate="refused")
            elif settings.trainer.promotion == "manual":
                entry = replace(entry, gate="waiting")
        registry.publish(base, (candidate, entry))
        return entry


def _sample(pool: Pool) -> list[Example]:
    """Empty without access to the trainer's store; only the built-in anchors are then used."""
    with suppress(Unavailable):
        if pool.services.store.exists():
            return read_sample(pool)
    return []


def _on_detectors(served: Sequence[str], offered: Sequence[str]) -> Iterator[Finding]:
    if lost := [name for name in served if name not in offered]:
        yield Finding("detectors", False, f"it lacks {', '.join(lost)}, which the live model has")

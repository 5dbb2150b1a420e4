"""One round of learning, with no I/O: from labels to the model that may go live."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast import FastModel
from feedsift.models.fast.refit import Mask
from feedsift.registry.versions import Coverage, Finding
from feedsift.settings.policy import Policy
from feedsift.settings.trainer import Trainer
from feedsift.training.anchors import Anchors, is_held_out
from feedsift.training.correction import Correction, FitCache
from feedsift.training.examples import Example, detectors_of
from feedsift.training.gate import FEW, Rivals, on_labels, on_traffic, passes

Offsets = NDArray[np.int64]

MAX_VALIDATION = 5000  # the newest held-out labels
SEARCH_CHECKS = 24  # gate checks spent on finding the culprits of a refusal
CULPRITS = 0.05  # the share of a moderator's new labels that may be set aside one by one
MAX_BATCHES = 12  # one for each moderator; with more moderators, some share a batch
MAX_RUNS = 2000  # ranges of set-aside offsets, so that the version's record fits in Kafka


@dataclass(frozen=True)
class Proposal:
    model: FastModel
    labels: Coverage
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class RefitInputs:
    """Everything that a round depends on. `examples` are all current labels, oldest first,
    and `learnt` says which of them `live` was fitted to."""

    base: FastModel
    live: FastModel
    learnt: Coverage
    examples: Sequence[Example]
    anchors: Anchors
    policy: Policy
    limits: Trainer
    fits: FitCache = field(default_factory=FitCache)

    def correction(self, examples: Sequence[Example]) -> Correction:
        return Correction(self.base, examples, self.anchors, self.policy, self.fits)


def offsets_of(examples: Sequence[Example]) -> Offsets:
    return np.fromiter((example.offset for example in examples), np.int64, len(examples))


def covered_by(coverage: Coverage, examples: Sequence[Example]) -> list[Example]:
    return list(compress(examples, coverage.covers(offsets_of(examples))))


def keep_trusted(inputs: RefitInputs) -> Proposal:
    """Refit on the approved labels that remain. It skips the gate, so nothing blocks an undo."""
    learnt = inputs.learnt
    trusted = covered_by(learnt, inputs.examples)
    model = inputs.correction(trusted).fit()
    return Proposal(model, Coverage(len(trusted), learnt.through, learnt.set_aside))


def propose(inputs: RefitInputs, retry: bool = False) -> tuple[Proposal, Proposal | None]:
    """A model with as many labels as the gate accepts, and the refused candidate, if any.

    New labels are tried, or with `retry` those that were set aside before.
    """
    learnt, offsets = inputs.learnt, offsets_of(inputs.examples)
    known = learnt.covers(offsets)
    wanted = known | ((offsets <= learnt.through) == retry)
    trial = _Trial(inputs, list(compress(inputs.examples, wanted)), known[wanted])
    through = int(offsets[wanted].max(initial=learnt.through))

    def proposal(chosen: Mask) -> Proposal:
        taken = np.zeros_like(wanted)
        taken[wanted] = chosen
        model, findings = trial.judge(chosen)
        return Proposal(model, _coverage(offsets, taken, through), findings)

    whole = proposal(np.ones_like(trial.trusted))
    if passes(whole.findings):
        return whole, None
    chosen = trial.trusted if retry else _without_culprits(trial)
    aside = _name_set_aside(list(compress(trial.examples, ~chosen)))
    return proposal(chosen), replace(whole, findings=(*whole.findings, aside))


class _Trial:
    """`trusted` marks the examples that the live model has already learnt."""

    def __init__(self, inputs: RefitInputs, examples: Sequence[Example], trusted: Mask) -> None:
        self.examples, self.trusted, self._inputs = examples, trusted, inputs
        self._correction = inputs.correction(examples)
        self._held_out = np.fromiter(map(is_held_out, examples), np.bool_, len(examples))
        self._live = replace(inputs.live, unconfirmed=None)
        self._posts = unanswered(inputs.anchors.held_out, examples)

    def judge(self, chosen: Mask) -> tuple[FastModel, tuple[Finding, ...]]:
        """Fit the `chosen` examples, and return the model with the gate's findings."""
        inputs, fit, findings = self._inputs, self._correction.fit, list[Finding]()
        model, new = fit(chosen), chosen & ~self.trusted
        # Validate on trusted labels only, or a poisoned batch would validate itself.
        validation = list(compress(self.examples, self._held_out & self.trusted))[-MAX_VALIDATION:]
        before = fit(self.trusted & ~self._held_out, confirmed=True) if validation else model
        after = fit(chosen & ~self._held_out, confirmed=True) if validation else model
        # Judge labels at full effect now, or the later answers that confirm them get the blame.
        rivals = Rivals(replace(model, unconfirmed=None), self._live, inputs.base)
        for name in sorted(detectors_of(compress(self.examples, new))):
            findings += on_traffic(name, rivals, self._posts, inputs.policy, inputs.limits)
            findings += on_labels(
                name, Rivals(after, before, inputs.base), validation, inputs.policy
            )
        return model, tuple(findings)


def unanswered(posts: Sequence[Example], examples: Sequence[Example]) -> list[Example]:
    """The posts of campaigns without a label. The others' scores are meant to change."""
    answered = {example.campaign for example in examples}
    return [post for post in posts if post.campaign not in answered]


def _name_set_aside(examples: Sequence[Example]) -> Finding:
    counts = Counter(example.by for example in examples).most_common(5)
    people = ", ".join(f"{count:,} by {name}" for name, count in counts)
    return Finding("set aside", False, f"labels left out of the live model: {people or 'none'}")


def _without_culprits(trial: _Trial) -> Mask:
    """Bisect each moderator's new labels to find the few that fail the gate, and take the rest.

    If more than a few fail, none is taken, so that a bad batch cannot get in slice by slice.
    """
    new = np.flatnonzero(~trial.trusted)
    names = [trial.examples[row].by for row in new.tolist()]
    people = np.unique(names, return_inverse=True)[1] % MAX_BATCHES
    accepted, checks = trial.trusted, SEARCH_CHECKS
    for batch in sorted((new[people == person] for person in np.unique(people)), key=len):
        queue, taken = deque([batch]), accepted
        checks += 1  # every batch gets one check, even if the budget is spent
        while queue and checks:
            rows, more = queue.popleft(), taken.copy()
            more[rows] = True
            checks -= 1
            if passes(trial.judge(more)[1]):
                taken = more
            else:
                queue.extend(_halves(rows))
        if (~taken[batch]).sum() <= max(FEW, CULPRITS * len(batch)):
            accepted = taken
    return accepted


def _halves(rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return np.array_split(rows, 2) if len(rows) > 1 else []


def _coverage(offsets: Offsets, taken: Mask, through: int) -> Coverage:
    edges = np.flatnonzero(np.diff(~taken & (offsets <= through), prepend=False, append=False))
    runs = list(zip(offsets[edges[::2]].tolist(), offsets[edges[1::2] - 1].tolist(), strict=True))
    if len(runs) > MAX_RUNS:
        runs[MAX_RUNS - 1 :] = [(runs[MAX_RUNS - 1][0], runs[-1][1])]
    count = Coverage(0, through, tuple(runs)).covers(offsets).sum()
    return Coverage(int(count), through, tuple(runs))

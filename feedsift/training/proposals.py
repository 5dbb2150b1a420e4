"""One round of learning, with no I/O: from labels to the model that may go live."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from feedsift.models.fast import FastModel
from feedsift.models.fast.refit import Mask
from feedsift.registry.versions import Coverage, Finding
from feedsift.settings.policy import Policy
from feedsift.settings.trainer import Trainer
from feedsift.training.anchors import Anchors
from feedsift.training.correction import Correction, with_detectors
from feedsift.training.examples import Example, detectors_of, log_odds
from feedsift.training.gate import FEW, Gate, passes
from feedsift.training.thresholds import thresholds_of

Offsets = NDArray[np.int64]

USUAL_LENGTH = 400  # characters; a longer post counts as several
FIT_ALL = 20_000  # labels; past this, the fit takes the newest and those that it gets wrong
NEWEST = 8_000
MISFITS = 12_000  # added in each pass
PASSES = 2
SEARCH_CHECKS = 24  # gate checks spent on finding the culprits of a refusal
CULPRITS = 0.05  # of a moderator's new labels
MAX_BATCHES = 12  # more moderators than this share
MAX_RUNS = 2000  # of set-aside labels; the record must fit in Kafka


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


def offsets_of(examples: Sequence[Example]) -> Offsets:
    return np.fromiter((example.offset for example in examples), np.int64, len(examples))


def covered(coverage: Coverage, offsets: Offsets) -> Mask:
    edges = [edge for first, last in coverage.set_aside for edge in (first, last + 1)]
    aside = np.searchsorted(edges, offsets, side="right") % 2 == 1
    return np.asarray((offsets <= coverage.through) & ~aside)


def keep_trusted(inputs: RefitInputs) -> Proposal:
    """The refit that takes in nothing new. It needs no gate, so nothing can block an undo."""
    trusted = covered(inputs.learnt, offsets_of(inputs.examples))
    model = _correction(inputs, trusted).fit()
    learnt = inputs.learnt
    return Proposal(model, Coverage(int(trusted.sum()), learnt.through, learnt.set_aside))


def anchor_afresh(inputs: RefitInputs) -> Proposal | None:
    """The same labels on today's sample, if that spares ordinary posts which the live model
    flags. The sample may have been small when they were fitted, or traffic may have changed."""
    trusted = covered(inputs.learnt, offsets_of(inputs.examples))
    acting = {name for name in inputs.live.detectors if thresholds_of(inputs.policy, name).acts}
    correction = _correction(inputs, trusted, acting)
    everything = np.ones(len(correction.examples), np.bool_)
    spared = Gate(correction, inputs.live, everything, inputs.limits).spared(everything)
    if spared < FEW:
        return None
    detail = f"fitted to a newer sample, it flags {spared:,} fewer of its held-out posts"
    return Proposal(correction.fit(), inputs.learnt, (Finding("ordinary traffic", True, detail),))


def propose(inputs: RefitInputs, retry: bool = False) -> tuple[Proposal, Proposal | None]:
    """The most that the gate lets through, and the candidate that it refused, if any.

    New labels are tried, or with `retry` those that were set aside before.
    """
    learnt, offsets = inputs.learnt, offsets_of(inputs.examples)
    known = covered(learnt, offsets)
    tried = ~known & ((offsets <= learnt.through) == retry)
    wanted = known | tried
    touched = detectors_of(compress(inputs.examples, tried))
    correction = _correction(inputs, wanted, touched if known.sum() == learnt.count else None)
    fitted = offsets_of(correction.examples)
    trusted, everything = covered(learnt, fitted), np.ones(len(fitted), np.bool_)
    gate = Gate(correction, inputs.live, trusted, inputs.limits)
    through = int(offsets[wanted].max(initial=learnt.through))

    def proposal(chosen: Mask) -> Proposal:
        taken = known | tried & _spread(chosen, fitted, offsets)
        coverage = _coverage(offsets, taken, through)
        return Proposal(correction.fit(chosen), coverage, gate.check(chosen))

    whole = proposal(everything)
    if passes(whole.findings):
        return whole, None
    chosen = trusted if retry else _without_culprits(gate, correction, trusted)
    aside = _name_set_aside(list(compress(correction.examples, ~chosen)))
    return proposal(chosen), replace(whole, findings=(*whole.findings, aside))


def _name_set_aside(examples: Sequence[Example]) -> Finding:
    counts = Counter(example.by for example in examples).most_common(5)
    people = ", ".join(f"{count:,} by {name}" for name, count in counts)
    return Finding("set aside", False, f"labels left out of the live model: {people or 'none'}")


def _without_culprits(gate: Gate, correction: Correction, trusted: Mask) -> Mask:
    """Take each moderator's new labels, but for the few that the gate objects to. If it objects
    to more than a few, none is taken: a bad batch must not get in slice by slice."""
    new = np.flatnonzero(~trusted)
    names = [example.by for example in compress(correction.examples, ~trusted)]
    people = np.unique(names, return_inverse=True)[1] % MAX_BATCHES
    accepted, checks = trusted, SEARCH_CHECKS
    for batch in sorted((new[people == person] for person in np.unique(people)), key=len):
        queue, taken = deque([batch]), accepted
        checks += 1  # each batch is tried as a whole, whatever the others have cost
        while queue and checks:
            rows, trial = queue.popleft(), taken.copy()
            trial[rows] = True
            checks -= 1
            if passes(gate.check(trial)):
                taken = trial
            else:
                queue.extend(_halves(rows))
        if (~taken[batch]).sum() <= max(FEW, CULPRITS * len(batch)):
            accepted = taken
    return accepted


def _halves(rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return np.array_split(rows, 2) if len(rows) > 1 else []


def _spread(chosen: Mask, fitted: Offsets, offsets: Offsets) -> Mask:
    """A label that was not in the fit shares the fate of the next one that was."""
    return np.append(chosen, True)[np.searchsorted(fitted, offsets)]


def _coverage(offsets: Offsets, taken: Mask, through: int) -> Coverage:
    edges = np.flatnonzero(np.diff(~taken & (offsets <= through), prepend=False, append=False))
    runs = list(zip(offsets[edges[::2]].tolist(), offsets[edges[1::2] - 1].tolist(), strict=True))
    if len(runs) > MAX_RUNS:
        runs[MAX_RUNS - 1 :] = [(runs[MAX_RUNS - 1][0], runs[-1][1])]
    count = covered(Coverage(0, through, tuple(runs)), offsets).sum()
    return Coverage(int(count), through, tuple(runs))


def _correction(inputs: RefitInputs, wanted: Mask, only: set[str] | None = None) -> Correction:
    """Refit `only` these detectors, and keep the live model's weights for the others.

    A label that the model already gets right with room to spare has no pull on the fit, so of
    very many labels only the newest and the misfits need to be laid out.
    """
    base, examples = inputs.base, list(compress(inputs.examples, wanted))
    if only is not None:
        base = _with_weights_of(inputs.live, base, set(inputs.live.detectors) - only)
        examples = [example for example in examples if not only.isdisjoint(example.labels)]

    def lay_out(chosen: Mask) -> Correction:
        taken = list(compress(examples, chosen))
        return Correction(base, taken, inputs.anchors, inputs.policy, only)

    chosen = np.ones(len(examples), np.bool_)
    lengths = np.fromiter((len(example.text) for example in examples), np.int64, len(examples))
    sizes = np.maximum(lengths / USUAL_LENGTH, 1)
    if sizes.sum() > FIT_ALL:
        chosen = _newest(chosen, sizes, NEWEST)
        answers = {
            name: np.array([example.labels.get(name, np.nan) for example in examples], np.float32)
            for name in only or detectors_of(examples)
        }
        for _ in range(PASSES):
            wrong = _misfits(lay_out(chosen).fit(), examples, answers, inputs.policy)
            chosen |= _newest(wrong & ~chosen, sizes, MISFITS)
    return lay_out(chosen)


def _newest(rows: Mask, sizes: NDArray[np.float64], budget: int) -> Mask:
    return rows & (np.cumsum((sizes * rows)[::-1])[::-1] <= budget)


def _with_weights_of(live: FastModel, base: FastModel, names: set[str]) -> FastModel:
    for theirs, name in enumerate(live.detectors):
        if name in names:
            base = with_detectors(base, [name])
            own = base.detectors.index(name)
            if (delta := live.weights[:, [theirs]] - base.weights[:, [own]]).any():
                base = base.shifted(delta, [0], [name])
    return base


def _misfits(
    model: FastModel,
    examples: Sequence[Example],
    answers: dict[str, NDArray[np.float32]],
    policy: Policy,
) -> Mask:
    logits = log_odds(model, examples)
    wrong = np.zeros(len(examples), np.bool_)
    for name, truth in answers.items():
        if name not in logits:
            wrong |= ~np.isnan(truth)
            continue
        yes, no = thresholds_of(policy, name).aims
        wrong |= (truth == 1) & (logits[name] < yes - 1) | (truth == 0) & (logits[name] > no + 1)
    return wrong

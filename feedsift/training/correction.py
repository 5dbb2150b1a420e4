"""What labels and anchors demand of the fast model, and the model that meets those demands."""

from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from feedsift.models.fast import FastModel
from feedsift.models.fast.refit import Floats, Mask, Problem, Windows, read_windows
from feedsift.settings.policy import Policy
from feedsift.training.anchor_limits import View, limits_of
from feedsift.training.anchors import Anchors, likeness, telling_features
from feedsift.training.examples import Example, columns, detectors_of
from feedsift.training.thresholds import thresholds_of

LABEL_FORCE = 100.0  # in log-odds; enough to part a phish from its twin by the domain alone
UNKNOWN = -3.0  # the log-odds at which a detector that the base lacks starts
MAX_MISSES = 2000  # the newest missed posts whose look-alikes are set free

# How often a feature occurred in the base's training posts, on a logarithmic scale from what
# hash collisions alone give (0) to what is usual in the built-in posts (1).
UNFAMILIAR = 0.8
FOREIGN_LIFT = 1.5  # log-odds; in a new language a label has to reach its kin with no help
HARMLESS = -3.5  # log-odds, below those of a detector that the base lacks
TRACE = 0.02  # the cosine that two posts reach just by sharing a language
MOST_SHARED = 8  # posts; a feature moves more freely for each, up to this many


def with_detectors(model: FastModel, names: Sequence[str]) -> FastModel:
    """The model with a head, which says no to everything, for each name that it lacks."""
    added = [name for name in names if name not in model.detectors]
    if not added:
        return model
    nothing = np.zeros((model.weights.shape[0], len(added)), np.float32)
    return model.shifted(nothing, np.full(len(added), UNKNOWN, np.float32), added)


class Correction:
    """Labels laid out once on a base, so that the gate can fit many subsets of them cheaply."""

    def __init__(
        self,
        base: FastModel,
        examples: Sequence[Example],
        anchors: Anchors,
        policy: Policy,
        only: Collection[str] | None = None,
    ) -> None:
        self.base, self.examples, self.anchors = base, examples, anchors
        names = sorted(name for name in detectors_of(examples) if only is None or name in only)
        grown = with_detectors(base, names)
        self.heads = [Head(grown, name, examples, anchors, policy) for name in names]

    def fit(self, chosen: Mask | None = None) -> FastModel:
        """With nothing to correct, this is the base itself."""
        chosen = np.ones(len(self.examples), np.bool_) if chosen is None else chosen
        changes = {
            head.detector: head.fit(chosen) for head in self.heads if chosen[head.rows].any()
        }
        model = with_detectors(self.base, list(changes))
        changes = {name: change for name, change in changes.items() if change.any()}
        if not changes:
            return model
        delta = np.column_stack(list(changes.values()))
        return model.shifted(delta, np.zeros(len(changes), np.float32), list(changes))


class Head:
    """One detector's share of a correction."""

    def __init__(
        self,
        base: FastModel,
        detector: str,
        examples: Sequence[Example],
        anchors: Anchors,
        policy: Policy,
    ) -> None:
        self.detector, self.thresholds = detector, thresholds_of(policy, detector)
        self._base = base
        newest = {  # of several answers on one text
            (example.text, *(example.context or ())): row
            for row, example in enumerate(examples)
            if detector in example.labels
        }
        self.rows = np.array(sorted(newest.values()))
        labelled = [examples[row] for row in self.rows]
        self.truth = np.array([example.labels[detector] for example in labelled])
        self.windows = self.read(labelled)
        fitted = self.read(anchors.fitted)
        built_in = np.array([bool(example.labels) for example in anchors.fitted])
        self._telling = telling_features(fitted.matrix[built_in[fitted.owner]])
        usual = np.median(fitted.lowest_mean(base.seen)[built_in])
        self._unfamiliar = np.interp(UNFAMILIAR, (0, 1), (base.seen.mean(), usual))

        limit = np.where(self.truth, *self.thresholds.aims)
        limit[self.truth & self._is_foreign(self.windows)] += FOREIGN_LIFT
        force = np.full(len(labelled), LABEL_FORCE, np.float32)
        demands, self._owner = self.windows.demands(self.truth, limit, force)
        missed = list(compress(labelled, self._corrected(True)))
        held, _ = fitted.demands(*limits_of(self.view(fitted), anchors, missed, self.thresholds))
        self._problem = Problem([demands, held], self._freedom())
        self._anchored = held.force > 0
        self._fits: dict[bytes, Floats] = {}

    def read(self, posts: Sequence[Example]) -> Windows:
        return read_windows(self._base, self.detector, *columns(posts))

    def fit(self, chosen: Mask) -> Floats:
        """The change to this detector's weights, from the `chosen` ones of all the examples."""
        own = chosen[self.rows]
        key = np.packbits(own).tobytes()
        if key not in self._fits:
            rows = np.concatenate([own[self._owner], self._anchored])
            self._fits[key] = self._problem.smallest_change(rows)
        return self._fits[key]

    def view(self, posts: Windows) -> View:
        closeness = self.likeness(posts, True)
        foreign = self._is_foreign(posts) & (closeness > TRACE)
        return View(self.detector, posts.post_logits(), closeness, foreign)

    def likeness(self, posts: Windows, answer: bool) -> Floats:
        """How much each post resembles one that got this answer where the base had another."""
        return likeness(posts, self._corrected_windows(answer), self._telling)

    def far_fetched(self, held_out: Mask) -> Floats:
        """For each held-out yes on a post that the base can read and finds harmless: how unlike
        it is to the other labelled scams, from 0 to 1. The rest get 0."""
        doubted = self.truth & (self.windows.post_logits() < HARMLESS)
        doubted &= held_out & ~self._is_foreign(self.windows)
        found = np.zeros(len(doubted), np.float32)
        if doubted.any():
            others = self.windows.best_of(self._corrected(True) & ~held_out)
            found[doubted] = 1 - likeness(self.windows.of(doubted), others, self._telling)
        return found

    def _is_foreign(self, posts: Windows) -> Mask:
        return np.asarray(posts.lowest_mean(self._base.seen) < self._unfamiliar)

    def _freedom(self) -> Floats:
        """Wording that is new to the base and that several missed posts share moves most, so
        that the fit learns what they have in common and does not just memorise each."""
        shared = np.bincount(self._corrected_windows(True).indices, minlength=len(self._telling))
        shared[~self._telling | (self._base.seen > self._unfamiliar)] = 1
        return np.asarray(shared.clip(1, MOST_SHARED), np.float32)

    def _corrected_windows(self, answer: bool) -> csr_array:
        return self.windows.best_of(self._corrected(answer))

    def _corrected(self, answer: bool) -> Mask:
        line = self.thresholds.flag if answer else self.thresholds.lowest
        wrong = (self.truth == answer) & ((self.windows.post_logits() >= line) != answer)
        wrong[np.flatnonzero(wrong)[:-MAX_MISSES]] = False
        return np.asarray(wrong)

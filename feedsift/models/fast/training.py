"""Training the fast model: each detector by itself, on the posts that answer it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple, cast

import msgspec
import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from scipy.special import expit

from feedsift.errors import FeedsiftError
from feedsift.models.calibration import fit_change, fit_platt, log_loss
from feedsift.models.fast.examples import (
    FOLDS,
    NEVER_HELD_OUT,
    Examples,
    LongPosts,
    TrainingSet,
    together,
)
from feedsift.models.fast.features import ROWS
from feedsift.models.fast.kernels import Floats
from feedsift.models.fast.lexicon import build_lexicon
from feedsift.models.fast.model import FastModel
from feedsift.models.fast.regression import LinearModel, Regression
from feedsift.models.interface import CONTEXTUAL, Training
from feedsift.models.labelled import label_matrix, validation_folds
from feedsift.models.options import with_changes
from feedsift.models.self_training import is_guessed
from feedsift.models.threads import as_read
from feedsift.schema import LabelledPost
from feedsift.text import fold
from feedsift.text.spacing import build_vocabulary

_PASSES = 120
_ROUNDS = 2  # of choosing long posts' highest windows and fitting again
_CS = (20.0, 4.0, 0.8, 0.15)  # the first serves where there are too few posts to choose
_FEWEST_TO_VALIDATE = 25  # different posts of each answer
_ENOUGH_VALIDATED = 300  # posts of the rarer answer; further folds would add little


class Options(msgspec.Struct, frozen=True):
    c: Annotated[float, msgspec.Meta(ge=0, le=1e4)] = 0.0  # 0: chosen on held-out posts
    dropout: Annotated[float, msgspec.Meta(ge=0, le=0.95)] = 0.67
    rarity: Annotated[float, msgspec.Meta(ge=0, le=4)] = 1.0
    padding: bool = True


class _Trial(NamedTuple):
    """`loss` is that of held-out posts once calibrated. `wrong` marks likely mistakes."""

    c: float
    loss: float
    slope: float
    shift: float
    wrong: NDArray[np.bool_]


def train_weighted(
    posts: Sequence[LabelledPost], weights: Sequence[float], training: Training
) -> FastModel:
    """A new detector needs both answers; one that has only yes or only no is left out."""
    options = with_changes(Options(), training.options)
    model = cast(FastModel | None, training.start)
    if model is None:
        model = FastModel.blank(
            build_lexicon(), build_vocabulary(fold(post["text"]) for post in posts)
        )
    model = model.confirmed
    wanted = _training_sets(posts, np.asarray(weights, np.float32), model.detectors, training.seed)
    seen = np.zeros(ROWS, np.int64)
    console = Console(stderr=True)
    for name in track(wanted, "Training", console=console, disable=not training.progress):
        line, counts = _Detector(model, name, wanted[name], options, training).train()
        base = _linear_model_of(model, name)
        model = model.shifted(
            (line.weights - base.weights)[:, None], [line.bias - base.bias], [name]
        )
        seen = np.maximum(seen, counts)
    return replace(model, seen=np.maximum(model.seen, np.frexp(seen)[1].astype(np.uint8)))


def _training_sets(
    posts: Sequence[LabelledPost], weights: Floats, known: Sequence[str], seed: int
) -> dict[str, TrainingSet]:
    detectors, labels = label_matrix(posts)
    groups = validation_folds([post["text"] for post in posts], len(posts), seed)
    guessed = np.array([is_guessed(post) for post in posts])
    found = {}
    for name, column in zip(detectors, labels.T, strict=True):
        rows = np.flatnonzero(~np.isnan(column)).tolist()
        truth = column[rows] == 1
        if name in known or 0 < truth.sum() < len(truth):
            texts, contexts = zip(*(as_read(posts[row], [name]) for row in rows), strict=True)
            folds = _folds(groups[rows], truth, guessed[rows])
            found[name] = TrainingSet(
                texts, contexts, truth, weights[rows], folds, name in CONTEXTUAL
            )
    if not detectors:
        raise FeedsiftError("no post has a label, so there is nothing to learn")
    if not found:
        raise FeedsiftError(
            f"every label of {', '.join(detectors)} is the same, and a new detector needs both "
            "yes and no; add posts with the other answer, or go on --from a model that has it"
        )
    return found


def _folds(
    groups: NDArray[np.int64], truth: NDArray[np.bool_], guessed: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Self-training's guesses say nothing about a fit, and nor do a handful of posts."""
    fewest = min(len(set(groups[~guessed & answer])) for answer in (truth, ~truth))
    return np.where(guessed | (fewest < _FEWEST_TO_VALIDATE), NEVER_HELD_OUT, groups % FOLDS)


def _linear_model_of(model: FastModel, name: str) -> LinearModel:
    if name not in model.detectors:
        return LinearModel(np.zeros(ROWS, np.float32), 0.0)
    column = model.detectors.index(name)
    return LinearModel(model.weights[:, column].copy(), float(model.bias[column]))


@dataclass
class _Detector:
    model: FastModel
    name: str
    training_set: TrainingSet
    options: Options
    training: Training

    def __post_init__(self) -> None:
        # The more posts a feature was learned from, the less a few new ones should move it.
        self._is_warm_start = is_warm = self.name in self.model.detectors
        firmness = np.sqrt(1 + 2 ** self.model.seen.astype(np.float32) / 8) if is_warm else None
        passes = self.training.epochs or _PASSES
        rarity = 1.0 if self.training_set.contextual else self.options.rarity
        self._regression = Regression(
            _linear_model_of(self.model, self.name), firmness, passes, rarity
        )

    def train(self) -> tuple[LinearModel, NDArray[np.int64]]:
        """The calibrated weights, and how many posts had each feature."""
        first = self.training_set.mean_windows(self.model.extractor)
        counts = np.bincount(first.matrix.indices, minlength=ROWS)
        examples = first if self.training_set.contextual else self._with_long_posts(first)
        cs = (self.options.c,) if self.options.c else _CS
        if (self.training_set.folds == NEVER_HELD_OUT).all():
            return self._fit(examples, cs[0]), counts
        best = self._validate(examples, cs[0])
        for c in cs[1:]:
            if (trial := self._validate(examples, c)).loss > best.loss:
                break
            best = trial
        if best.wrong.any():
            examples = examples._replace(weights=examples.weights * ~best.wrong[examples.posts])
            best = self._validate(examples, best.c)
        line, start = self._fit(examples, best.c), self._regression.base
        weights = start.weights + best.slope * (line.weights - start.weights)
        return LinearModel(
            weights, start.bias + best.slope * (line.bias - start.bias) + best.shift
        ), counts

    def _fit(
        self, examples: Examples, c: float, kept: NDArray[np.bool_] | None = None
    ) -> LinearModel:
        matrix, posts, weights = examples
        if kept is not None:
            rows = kept[posts]
            c /= rows.mean()  # so that its scores spread as widely as those of a fit to all
            matrix, posts, weights = matrix[rows], posts[rows], weights[rows]
        # Dropout ranks the hardest posts better, and a plain fit those that one word decides.
        # Their mean does as well as the better of them on both. Tone gains nothing from it.
        dropouts = sorted({0.0, 0.0 if self.training_set.contextual else self.options.dropout})
        return self._regression.fit(matrix, self.training_set.truth[posts], c * weights, dropouts)

    def _with_long_posts(self, first: Examples) -> Examples:
        random = np.random.default_rng(self.training.seed)
        long = LongPosts.of(self.training_set, self.model.extractor, random, self.options.padding)
        examples, rounds = first, []
        short = first._replace(weights=first.weights * ~long.is_long)
        for _ in range(_ROUNDS if long.texts else 0):
            line = self._fit(examples, self.options.c or _CS[1])
            rounds.append(long.highest_windows(self.model.extractor, line.weights))
            examples = together(short, rounds)
        return examples

    def _validate(self, examples: Examples, c: float) -> _Trial:
        truth, folds = self.training_set.truth, self.training_set.folds
        logits = np.zeros(len(folds))
        for turn in range(FOLDS):
            held = np.flatnonzero(folds == turn)
            line = self._fit(examples, c, folds != turn)
            logits[held] = (
                self.training_set.logits(self.model.extractor, line.weights, held) + line.bias
            )
            done = folds <= turn
            rarer = min(truth[done].sum(), (~truth[done]).sum())
            if rarer >= _ENOUGH_VALIDATED and not self._is_warm_start:
                break
        weights, before = self.training_set.weights[done], self._before
        change = logits - before
        # Only what a model knew before can tell a wrong label from a hard post. And only the
        # change is calibrated, so that posts unlike the labelled ones keep their scores.
        shift = mistakes = 0.0
        if self._is_warm_start:
            slope, mistakes = fit_change(before[done], change[done], truth[done], weights)
        else:
            slope, shift = fit_platt(change[done], truth[done], weights)
        logits = before + slope * change + shift
        loss = log_loss(logits[done], truth[done], weights, mistakes)
        wrong = done & (expit(np.where(truth, logits, -logits)) < mistakes)
        return _Trial(c, loss, slope, shift, wrong)

    @cached_property
    def _before(self) -> Floats:
        """Each post's log-odds under the model that training goes on from."""
        posts, (weights, bias) = np.arange(len(self.training_set.truth)), self._regression.base
        if not self._is_warm_start:
            return np.zeros(len(posts), np.float32)
        return self.training_set.logits(self.model.extractor, weights, posts) + bias

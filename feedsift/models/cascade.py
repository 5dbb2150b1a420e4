"""The deep model's second opinion on what the fast model scored."""

import time
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from feedsift.models.architectures import PRETRAINED
from feedsift.models.bundle import Bundle
from feedsift.models.interface import CONTEXTUAL, Contexts, Model, Scores
from feedsift.models.opinions import opinion_keys, recall, remember
from feedsift.models.unmasking import unmasked

Rows = NDArray[np.intp]

DEEP_SHARE = 0.5  # of the blended log-odds
UNFAMILIAR_SHARE = 0.8  # the fast model still knows links and numbers in any language

_POST_OVERHEAD = 16  # what a post costs beside its text, in bytes of text
_LONGEST_CONTEXT = 400  # bytes; a deep model reads only the latest turns
_FIRST_GUESS = 2e-4  # seconds for a byte; slower than a base-sized transformer on one core
_SHORTEST_STEP_S = 0.025  # each call has a fixed cost: it reads all the weights
_EPSILON = 1e-6  # float32 scores closer to 0 or 1 no longer tell log-odds apart


class _Pace:
    """A moving average of a model's seconds per byte of text."""

    def __init__(self) -> None:
        self.seconds = _FIRST_GUESS

    def update(self, size: float, elapsed: float) -> None:
        """One stall, such as a cold start, raises the estimate by half at most."""
        self.seconds = (self.seconds + min(elapsed / size, 2 * self.seconds)) / 2

    def decay(self) -> None:
        """An estimate so high that no post fits the budget would never be measured again."""
        self.seconds = min(self.seconds, max(0.9 * self.seconds, _FIRST_GUESS / 4))


_paces: WeakKeyDictionary[Model, _Pace] = WeakKeyDictionary()


def second_opinion(
    bundle: Bundle,
    texts: Sequence[str],
    contexts: Contexts,
    fast_scores: Scores,
    rows: ArrayLike,
    budget_s: float | None,
) -> tuple[Scores, Rows]:
    """All scores, and the rows that the deep model had time for.

    `rows` come most urgent first. One that does not fit the budget keeps its fast score, and
    shorter ones after it are still tried. With no budget, every row is rescored.
    """
    deep, wanted = bundle.deep, np.asarray(rows, np.intp)
    if deep is None or not len(wanted) or not set(deep.detectors) & set(bundle.detectors):
        return fast_scores, wanted[:0]
    shared = [name for name in deep.detectors if name in bundle.detectors]
    columns = np.array([bundle.detectors.index(name) for name in shared])
    turns = contexts if CONTEXTUAL.intersection(deep.detectors) else None
    if budget_s is None:
        done, opinions = wanted, _ask(deep, texts, turns, wanted)
    else:
        levels = _log_odds(fast_scores[wanted[:, None], columns])
        done, opinions = _each_campaign_once(deep, texts, turns, wanted, levels, budget_s)
    if not len(done):
        return fast_scores, done

    cells, asked = (done[:, None], columns), _select(texts, contexts, done)
    fast = _log_odds(fast_scores[cells])
    before = fast.copy()
    if bundle.uncorrected is not None:
        earlier = _log_odds(bundle.uncorrected.score(*asked))
        for name, column in zip(bundle.uncorrected.detectors, earlier.T, strict=True):
            if name in shared:
                before[:, shared.index(name)] = column
    opinion = _log_odds(opinions[:, [deep.detectors.index(name) for name in shared]])
    # Blends the two models as trained, and keeps the labels' correction at full weight.
    share = np.where(left_to_deep(bundle, asked[0]), UNFAMILIAR_SHARE, DEEP_SHARE)
    blended = fast + share[:, None] * (opinion - before)
    scores = fast_scores.copy()
    scores[cells] = 1 / (1 + np.exp(-blended))
    return scores, done


def left_to_deep(bundle: Bundle, texts: Sequence[str]) -> NDArray[np.bool_]:
    """Which posts are unfamiliar to the fast model. None, unless the deep one is pretrained."""
    if bundle.deep is None or bundle.deep.architecture not in PRETRAINED:
        return np.zeros(len(texts), np.bool_)
    return (bundle.uncorrected or bundle.fast).unfamiliar(texts)


def _each_campaign_once(
    deep: Model,
    texts: Sequence[str],
    turns: Contexts,
    rows: Rows,
    fast_log_odds: NDArray[np.float64],
    budget_s: float,
) -> tuple[Rows, Scores]:
    deadline = time.perf_counter() + budget_s
    keys = opinion_keys(*_select(texts, turns, rows), fast_log_odds)
    key_of, known = dict(zip(rows.tolist(), keys, strict=True)), recall(deep, keys)
    firsts: dict[Hashable, int] = {}
    for row, key in key_of.items():
        if key not in known:
            firsts.setdefault(key, row)
    read, opinions = _score_until(deadline, deep, texts, turns, list(firsts.values()))
    fresh = {key_of[row]: opinion for row, opinion in zip(read, opinions, strict=True)}
    remember(deep, fresh)
    known |= fresh
    done = [row for row, key in key_of.items() if key in known]
    return np.array(done, np.intp), np.array([known[key_of[row]] for row in done])


def _score_until(
    deadline: float, deep: Model, texts: Sequence[str], turns: Contexts, rows: list[int]
) -> tuple[list[int], Scores]:
    """Score rows in a few steps until the deadline, measuring the pace again after each."""
    budget_s = deadline - time.perf_counter()
    pace = _paces.setdefault(deep, _Pace())
    waiting = {row: _size(texts[row], turns[row] if turns else None) for row in rows}
    done: list[int] = []
    opinions = [np.empty((0, len(deep.detectors)), np.float32)]
    while waiting:
        started = time.perf_counter()
        left = (deadline - started) / pace.seconds
        step = _next_step(waiting, left, max(budget_s / 2, _SHORTEST_STEP_S) / pace.seconds)
        if not step:
            break
        opinions.append(_ask(deep, texts, turns, np.array(step)))
        pace.update(sum(map(waiting.pop, step)), time.perf_counter() - started)
        done += step
    if waiting and not done and budget_s > 0:
        pace.decay()
    return done, np.vstack(opinions)


def _next_step(waiting: dict[int, int], left: float, enough: float) -> list[int]:
    """The first rows whose sizes fit into `left`, stopping at about `enough` bytes."""
    step: list[int] = []
    total = 0
    for row, size in waiting.items():
        if total + size <= left:
            if step and total + size > enough:
                break
            step.append(row)
            total += size
    return step


def _size(text: str, turns: Sequence[str] | None) -> int:
    size = _POST_OVERHEAD + len(text.encode(errors="replace"))
    if turns:  # read once alone and once with its context
        return 2 * size + min(sum(map(len, turns)), _LONGEST_CONTEXT)
    return size if size < _LONGEST_CONTEXT else 2 * size  # a long text's windows overlap


def _ask(deep: Model, texts: Sequence[str], contexts: Contexts, rows: Rows) -> Scores:
    chosen, turns = _select(texts, contexts, rows)
    return deep.score(unmasked(chosen), turns)


def _select(texts: Sequence[str], contexts: Contexts, rows: Rows) -> tuple[list[str], Contexts]:
    chosen = rows.tolist()
    return [texts[row] for row in chosen], [contexts[row] for row in chosen] if contexts else None


def _log_odds(scores: Scores) -> NDArray[np.float64]:
    bounded = scores.astype(np.float64).clip(_EPSILON, 1 - _EPSILON)
    return np.asarray(np.log(bounded / (1 - bounded)))

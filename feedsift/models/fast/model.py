"""The fast model as it is served."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, repeat
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from feedsift.models.fast import familiarity, kernels, saved
from feedsift.models.fast.features import ROWS, Extractor
from feedsift.models.fast.kernels import Floats
from feedsift.models.fast.reading import as_matrix, chunks, listings, stacked
from feedsift.models.fast.reasons import MOST_AGAINST, MOST_FOR
from feedsift.models.fast.totals import LANES
from feedsift.models.interface import CONTEXTUAL, Contexts, Files, Scores
from feedsift.settings import Device
from feedsift.text.hashing import Lookup
from feedsift.text.keys import ContactKeys
from feedsift.text.tables import tables_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DIMENSIONS = 128
_LARGEST_STEP = np.iinfo(np.int16).max
_FAINTEST_REASON = 0.01


class SpanStruct(msgspec.Struct, gc=False):
    """`schema.Span`, in the form that is quickest to build and to encode."""

    detector: str
    text: str
    start: int
    end: int
    weight: float


class Unconfirmed(NamedTuple):
    """Until someone confirms them, labels can raise a post's score only up to a ceiling."""

    without: "FastModel"  # the weights without those labels
    ceilings: Floats  # in log-odds


@dataclass(frozen=True, eq=False)
class FastModel:
    """A detector's log-odds are its bias plus the weighted features of a post's highest window.

    The weights include calibration, and are quantised to int16: a weight is `steps` * `scale`.
    """

    architecture: ClassVar[str] = "fast"
    device: ClassVar[str] = "cpu"  # a post's features take longer to send to a GPU than to add up

    detectors: tuple[str, ...]
    steps: NDArray[np.int16]  # a row for each feature, a column for each detector
    scale: Floats
    bias: Floats
    seen: NDArray[np.uint8]  # for each feature, the bit length of how many posts trained it
    lexicon: Lookup
    vocabulary: Lookup
    short_grams: bool = True
    split_windows: bool = True
    base: "FastModel | None" = None  # before labels corrected it; only the difference is saved
    unconfirmed: "Unconfirmed | None" = None

    @classmethod
    def blank(cls, lexicon: Lookup, vocabulary: Lookup) -> Self:
        none = np.zeros(0, np.float32)
        steps, seen = np.zeros((ROWS, 0), np.int16), np.zeros(ROWS, np.uint8)
        return cls((), steps, none, none, seen, lexicon, vocabulary)

    @property
    def confirmed(self) -> "FastModel":
        """The model without unconfirmed labels. Training starts from it, or the ceilings would be
        lost."""
        return self.unconfirmed.without if self.unconfirmed else self

    @cached_property
    def weights(self) -> Floats:
        weights: Floats = self.steps * self.scale
        weights.flags.writeable = False
        return weights

    @cached_property
    def extractor(self) -> Extractor:
        tables = tables_of(self.lexicon, self.vocabulary)
        return Extractor(tables, self.short_grams, self.split_windows)

    @cached_property
    def _planes(self) -> tuple[NDArray[np.int16], NDArray[np.bool_]]:
        """The weights with four detectors side by side, so that one memory read serves all."""
        count = -(-len(self.detectors) // LANES)
        planes, contextual = (
            np.zeros((count, ROWS, LANES), np.int16),
            np.zeros((count, LANES), bool),
        )
        for column, name in enumerate(self.detectors):
            plane, lane = divmod(column, LANES)
            planes[plane, :, lane] = self.steps[:, column]
            contextual[plane, lane] = name in CONTEXTUAL
        return planes, contextual

    def logits(self, texts: Sequence[str], contexts: Contexts = None) -> Floats:
        return self._read(texts, contexts)[0]

    def _read(self, texts: Sequence[str], contexts: Contexts) -> tuple[Floats, ContactKeys]:
        planes, contextual = self._planes
        sums = np.empty((len(texts), len(planes), LANES), np.float32)
        contacts = []
        for part, posts, space in chunks(texts, contexts):
            room = ContactKeys.room_for(len(posts.codes))
            size = kernels.score(posts, self.extractor, space, planes, contextual, sums[part], room)
            contacts.append(ContactKeys(room.rows[:size] + part.start, room.keys[:size].copy()))
        by_detector = sums.reshape(len(texts), contextual.size)[:, : len(self.detectors)]
        logits: Floats = by_detector * self.scale + self.bias
        if self.unconfirmed:
            without, ceilings = self.unconfirmed
            rows = np.flatnonzero((logits > ceilings).any(axis=1)).tolist()
            turns = contexts and [contexts[row] for row in rows]
            before = without.logits([texts[row] for row in rows], turns or None)
            logits[rows] = np.minimum(logits[rows], np.maximum(before, ceilings))
        return logits, ContactKeys.joined(contacts)

    def awaits_confirmation(
        self, texts: Sequence[str], contexts: Contexts = None
    ) -> NDArray[np.bool_]:
        """Which posts would be flagged if the newest labels were confirmed."""
        if not self.unconfirmed:
            return np.zeros(len(texts), np.bool_)
        return np.asarray((self.logits(texts, contexts) == self.unconfirmed.ceilings).any(axis=1))

    def score(self, texts: Sequence[str], contexts: Contexts = None) -> Scores:
        return self.read(texts, contexts)[0]

    def read(self, texts: Sequence[str], contexts: Contexts = None) -> tuple[Scores, ContactKeys]:
        """The scores, and the contacts that the same pass finds."""
        logits, contacts = self._read(texts, contexts)
        return 1 / (1 + np.exp(np.minimum(-logits, 80))), contacts

    def spans(
        self, texts: Sequence[str], detectors: Sequence[int], contexts: Contexts = None
    ) -> Iterator[list[SpanStruct]]:
        """For each text, the spans that moved one detector most: those for it come first."""
        columns = np.arange(len(self.detectors))[np.asarray(detectors, np.int64)]
        if len(columns) != len(texts):
            raise ValueError("give one detector for each text")
        found = np.zeros((len(texts), MOST_FOR + MOST_AGAINST, 3))
        for part, posts, workspace in chunks(texts, contexts):
            shares = np.empty(len(workspace.cuts), np.float32)
            weights = self._planes
            kernels.explain(
                posts, self.extractor, workspace, *weights, columns[part], shares, found[part]
            )
        return self._spans(texts, columns, found)

    def _spans(
        self, texts: Sequence[str], columns: NDArray[np.int64], found: NDArray[np.float64]
    ) -> Iterator[list[SpanStruct]]:
        weights = (found[:, :, 2] * self.scale[columns, None]).round(2)
        sizes, width = np.abs(weights), weights.shape[1]
        against = np.arange(width) >= MOST_FOR
        order = (against * sizes.max(initial=0) - sizes).argsort(kind="stable")
        order += np.arange(0, order.size, width)[:, None]
        order = order[sizes.take(order) >= _FAINTEST_REASON]
        posts = order // width
        starts, ends = found.reshape(-1, 3).take(order, axis=0)[:, :2].T.astype(np.int64).tolist()
        places = zip(posts.tolist(), starts, ends, strict=True)
        parts = [texts[post][start:end] for post, start, end in places]
        names = np.array(self.detectors, object)[columns[posts]].tolist()
        every = map(SpanStruct, names, parts, starts, ends, weights.take(order).tolist())
        counts = np.bincount(posts, minlength=len(texts)).tolist()
        return map(list, map(islice, repeat(every), counts))

    def embed(self, texts: Sequence[str]) -> Floats:
        """A random projection of each whole text's features, with the rare ones counting most."""
        dense = np.zeros((len(texts), _DIMENSIONS), np.float32)
        commonest = np.float32(self.seen.max() + 2)
        for rows, values, ends, owners in listings(self.extractor, texts, None, contextual=True):
            signed = values * (commonest - self.seen[rows]) * (1 - 2 * (rows // _DIMENSIONS % 2))
            cells = np.repeat(owners - owners[0], np.diff(ends)) * _DIMENSIONS + rows % _DIMENSIONS
            summed = np.bincount(cells, signed, len(owners) * _DIMENSIONS)
            dense[owners] = summed.reshape(-1, _DIMENSIONS)
        dense /= np.linalg.norm(dense, axis=1, keepdims=True).clip(1e-9)
        return dense

    @cached_property
    def _chance(self) -> tuple[float, float]:
        return familiarity.chance_of(self.seen)

    def unfamiliar(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Which posts are in wording that training hardly met, such as another language."""
        return familiarity.unfamiliar(texts, self.extractor, self.seen, self._chance)

    def design(
        self, texts: Sequence[str], contexts: Contexts = None, detector: str | None = None
    ) -> tuple["csr_array", NDArray[np.int64]]:
        """The features of each window that `detector` scores, and each window's post."""
        parts = list(listings(self.extractor, texts, contexts, detector in CONTEXTUAL))
        owners = np.concatenate([np.empty(0, np.int64), *(part.owners for part in parts)])
        return stacked([as_matrix(part) for part in parts]), owners

    def shifted(self, delta: ArrayLike, bias_delta: ArrayLike, detectors: Sequence[str]) -> Self:
        """A model with a column of `delta` added to each of `detectors`. New ones start at 0."""
        names = tuple(dict.fromkeys([*self.detectors, *detectors]))
        added = (0, len(names) - len(self.detectors))
        steps = np.pad(self.steps, ((0, 0), added))
        scale, bias = np.pad(self.scale, added), np.pad(self.bias, added)
        columns = [names.index(name) for name in detectors]
        bias[columns] += np.asarray(bias_delta, np.float32)
        for column, change in zip(columns, np.asarray(delta).T, strict=True):
            weights = steps[:, column] * scale[column] + change
            if not np.isfinite(weights).all() or not np.isfinite(bias[column]):
                raise ArithmeticError(f"the weights of {names[column]} are not finite")
            if np.abs(weights).max() > scale[column] * _LARGEST_STEP or not scale[column]:
                # Headroom lets most later changes keep the scale, and so every other weight.
                scale[column] = 2 * max(np.abs(weights).max(), 1) / _LARGEST_STEP
            steps[:, column] = np.rint(weights / scale[column])
        weighed = replace(self, detectors=names, steps=steps, scale=scale, bias=bias)
        return replace(weighed, base=None, unconfirmed=None)

    def files(self) -> Files:
        card = saved.Card(saved.FEATURES, self.detectors, self.short_grams, self.split_windows)
        without, ceilings = self.unconfirmed or (None, None)
        corrections = [
            {name: getattr(model, name) for name in saved.CORRECTED}
            for model in filter(None, (self.base and self, without))
        ]
        tensors = {name: getattr(self.base or self, name) for name in saved.TENSORS}
        return saved.write(card, tensors, corrections, ceilings)


def load(files: Files, device: Device) -> FastModel:
    card, tensors, corrections, ceilings = saved.read(files)
    names = card.detectors[: len(tensors["bias"])]
    base = FastModel(
        names, short_grams=card.short_grams, split_windows=card.split_windows, **tensors
    )
    models = [replace(base, detectors=card.detectors, base=base, **own) for own in corrections]
    if ceilings is not None:
        return replace(models[0], unconfirmed=Unconfirmed(models[1], ceilings))
    return models[0] if models else base

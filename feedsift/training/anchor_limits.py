"""How far each anchor may drift in a refit, and how hard it holds. Both are in log-odds."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from feedsift.models.fast.refit import Floats, Mask
from feedsift.text.campaigns import contacts_of
from feedsift.training.anchors import Anchors
from feedsift.training.examples import Example
from feedsift.training.thresholds import LogitThresholds

FORCE = 8.0
SLACK = 0.15  # how far any anchor may drift
LEEWAY = 0.1  # and the share of its distance from even odds that it may give up
TWIN_FORCE = 50.0
FOREIGN_SHARE, FOREIGN_FORCE = (0.25, 0.6), (0.15, 2.0)

# Cosines with the closest missed post.
NEAR, ALIKE = (0.05, 0.15), 0.3

ESTABLISHED = 3  # sampled posts


class View(NamedTuple):
    """Anchors, as one detector of the base sees them."""

    detector: str
    logits: Floats
    closeness: Floats  # to the closest post that was labelled yes, and that the base misses
    foreign: Mask  # in a language that is new to the base, and that a missed post is in


def limits_of(
    view: View, anchors: Anchors, missed: Sequence[Example], thresholds: LogitThresholds
) -> tuple[Mask, Floats, Floats]:
    """For each anchor: whether it must stay high (or else low), its limit, and its force."""
    logits = view.logits
    answers = [post.labels.get(view.detector) for post in anchors.fitted]
    high = np.array([answer is True for answer in answers])
    unknown = np.array([answer is None for answer in answers])
    direction = np.where(high, -1, 1)
    limit = logits + direction * (SLACK + LEEWAY * np.maximum(-direction * logits, 0))
    force = np.full(len(logits), FORCE, np.float32)

    # The more a post reads like a missed scam, the further it may rise, up to review.
    closeness = view.closeness * unknown
    review = (thresholds.lowest + thresholds.middle) / 2
    limit += np.interp(closeness, NEAR, (0, 1)) * np.maximum(review - limit, 0)

    # In a language that the base never saw, its score is no evidence. Such posts only keep the
    # language as a whole from being flagged, and harder the more of the traffic it is.
    foreign = view.foreign & unknown
    share = foreign.sum() / max(unknown.sum(), 1)
    limit[foreign], force[foreign] = thresholds.flag, np.interp(share, FOREIGN_SHARE, FOREIGN_FORCE)

    # A look-alike is most likely a scam too, and would hold its campaign down. But it may be
    # the notice that a phish copies, which only a person can tell.
    alike = np.flatnonzero(closeness >= ALIKE)
    twins = alike[_lead_elsewhere([anchors.fitted[row] for row in alike], missed, anchors)]
    force[alike] = 0
    limit[twins], force[twins] = np.maximum(logits[twins], thresholds.lowest), TWIN_FORCE

    force[unknown & (logits >= thresholds.flag)] = 0  # flagged already, and most likely rightly
    return high, limit.astype(np.float32), force


def _lead_elsewhere(alike: Sequence[Example], missed: Sequence[Example], anchors: Anchors) -> Mask:
    """Which look-alikes give only links and numbers that the sample keeps showing, and that no
    missed post gave. A scam that changes its domain with every post is not among them."""
    given = [contacts_of(post.text) for post in alike]
    uses: Counter[str] = Counter()
    for post, names in zip(alike, given, strict=True):
        uses.update(dict.fromkeys(names, anchors.sizes[post.campaign]))
    innocent = {name for name, count in uses.items() if count >= ESTABLISHED}
    if innocent:
        innocent -= {name for post in missed for name in contacts_of(post.text)}
    return np.array([bool(names) and innocent.issuperset(names) for names in given], np.bool_)

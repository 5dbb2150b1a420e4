"""Finds yes labels on near-duplicate posts: rewordings of one scam, which confirm each other."""

import numpy as np
from scipy.sparse import csr_array

from feedsift.models.fast.features import CONTACTS_AT, TEXT_AT
from feedsift.models.fast.refit import Mask, Windows

ALIKE = 0.5  # the cosine of two posts' sets of features
FEWEST = 3  # similar labels that make a group
NEWEST = 500  # yes labels that are compared


def rewordings(
    labelled: Windows, answers: Mask, anchors: Windows, unflagged: Windows
) -> tuple[Mask, Mask]:
    """Masks of the labels in such groups, and of the anchors that are similar to them.

    A group is left out if an `unflagged` campaign has its wording with another link or
    number. That may be the notice which a phish copies, so a person has to be asked.
    """
    rows = np.flatnonzero(answers)[-NEWEST:]
    own = labelled.matrix[rows]
    is_new = own[:, CONTACTS_AT:TEXT_AT].sum(axis=0) == 0
    notices = unflagged.matrix[unflagged.matrix[:, CONTACTS_AT:TEXT_AT] @ is_new > 0]
    rows = rows[(_alike(own, own).sum(axis=1) >= FEWEST) & ~_alike(own, notices).any(axis=1)]
    reworded = _alike(labelled.matrix[rows], anchors.matrix).any(axis=0)
    return np.isin(np.arange(len(answers)), rows), np.asarray(reworded)


def _alike(some: csr_array, others: csr_array) -> Mask:
    """Whether each of `some` (rows) is similar to each of `others` (columns)."""
    some, others = ((matrix != 0).astype(np.float32) for matrix in (some, others))
    sizes = np.sqrt(np.outer(some.sum(axis=1), others.sum(axis=1)))
    return np.asarray((others @ some.T).T.toarray() > ALIKE * sizes)

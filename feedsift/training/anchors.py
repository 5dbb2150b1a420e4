"""Anchors: posts whose scores a refit should leave alone, and that the gate checks it on."""

import gzip
import json
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from feedsift.models.fast.refit import Floats, Mask, Windows
from feedsift.training.examples import Example

BUILT_IN = Path(__file__).with_name("anchors.jsonl.gz")
HELD_OUT = 4  # one campaign in this many is kept from the fit, for the gate
MAX_LENGTH = 1000  # characters
COMMON = 0.02  # a feature that this share of the built-in posts has says nothing about likeness
_BLOCK = 1000  # rows compared at a time


class Anchors(NamedTuple):
    fitted: list[Example]
    held_out: list[Example]
    sizes: Counter[str]  # how many sampled posts each campaign has


@cache
def built_in() -> list[Example]:
    """Model-written notices, chat and scams. They stand in while the sample is small, and for
    kinds of post that it happens to lack."""
    posts = map(json.loads, gzip.decompress(BUILT_IN.read_bytes()).splitlines())
    return [Example.labelled(post, campaign=post["text"]) for post in posts]


def is_held_out(example: Example) -> bool:
    return crc32(example.campaign.encode(errors="replace")) % HELD_OUT == 0


def choose_anchors(sample: Sequence[Example]) -> Anchors:
    """The fit gets one post of each campaign, so that a flood of variants holds no harder than
    a single post. The gate counts every post."""
    every = [*built_in(), *map(_shortened, sample)]
    distinct = {example.campaign: example for example in every}
    return Anchors(
        [example for example in distinct.values() if not is_held_out(example)],
        [example for example in every if is_held_out(example)],
        Counter(example.campaign for example in sample),
    )


def _shortened(post: Example) -> Example:
    """Senders decide how long a post is, and must not decide how long a refit takes."""
    if len(post.text) <= MAX_LENGTH and not post.context:
        return post
    context = [turn[-MAX_LENGTH:] for turn in (post.context or ())[-2:]]
    return replace(post, text=post.text[:MAX_LENGTH], context=context or None)


def telling_features(reference: csr_array) -> Mask:
    """Not measured on the sample, where a large campaign would make its own wording common."""
    counts = np.bincount(reference.indices, minlength=reference.shape[1])
    return np.asarray(counts < COMMON * reference.shape[0])


def likeness(posts: Windows, others: csr_array, telling: Mask) -> Floats:
    """For each post, the highest cosine between a window of it and one of `others`."""
    highest = np.zeros(len(posts.owner), np.float32)
    if others.shape[0]:
        ours, theirs = _directions(posts.matrix, telling), _directions(others, telling).T.tocsr()
        for start in range(0, len(highest), _BLOCK):
            cosines = ours[start : start + _BLOCK] @ theirs
            highest[start : start + _BLOCK] = cosines.toarray().max(axis=1)
    return posts.highest(highest)


def _directions(matrix: csr_array, telling: Mask) -> csr_array:
    """Unit rows in which each telling feature counts once, whatever the model makes of it."""
    present = telling[matrix.indices].astype(np.float32)
    unit = csr_array((present, matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)
    unit.eliminate_zeros()
    counts = np.diff(unit.indptr)
    unit.data /= np.sqrt(np.repeat(counts, counts))
    return unit

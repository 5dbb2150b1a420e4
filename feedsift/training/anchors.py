"""Anchors: posts whose scores a refit should leave alone, and that the gate checks it on."""

import gzip
import json
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from feedsift.review.pool import Pool
from feedsift.training.examples import Example

BUILT_IN = Path(__file__).with_name("anchors.jsonl.gz")
HELD_OUT = 4  # one campaign in this many is held out of the fit, for the gate
RECURRING = 3  # posts of one campaign in the sample
MAX_LENGTH = 1000  # characters


class Anchors(NamedTuple):
    fitted: list[Example]
    held_out: list[Example]
    recurring: list[Example]  # one post of each campaign that the sample has several times


@cache
def built_in() -> list[Example]:
    """Model-written notices, chat and scams. They serve as anchors while the sample is small,
    and cover kinds of post that it lacks."""
    posts = map(json.loads, gzip.decompress(BUILT_IN.read_bytes()).splitlines())
    return [Example.labelled(post, campaign=post["text"]) for post in posts]


def is_held_out(example: Example) -> bool:
    return crc32(example.campaign.encode(errors="replace")) % HELD_OUT == 0


def choose_anchors(sample: Sequence[Example]) -> Anchors:
    """The fit gets one post of each campaign, so that a flood of variants weighs no more than
    a single post. The gate counts every post."""
    every = [*built_in(), *map(_shortened, sample)]
    distinct = {example.campaign: example for example in every}
    counts = Counter(example.campaign for example in sample)
    return Anchors(
        [example for example in distinct.values() if not is_held_out(example)],
        [example for example in every if is_held_out(example)],
        [distinct[campaign] for campaign, count in counts.items() if count >= RECURRING],
    )


def read_sample(pool: Pool) -> list[Example]:
    sample = pool.sample(pool.settings.trainer.anchors)
    return [Example.of(verdict["post"], campaign) for campaign, verdict in sample]


def _shortened(post: Example) -> Example:
    """Truncate it, so that long posts cannot slow the refit down."""
    if len(post.text) <= MAX_LENGTH and not post.context:
        return post
    context = [turn[-MAX_LENGTH:] for turn in (post.context or ())[-2:]]
    return replace(post, text=post.text[:MAX_LENGTH], context=context or None)

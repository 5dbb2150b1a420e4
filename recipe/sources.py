"""What the starter learns from: public sets, the supplement, and how much each counts."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from feedsift.schema import LabelledPost
from recipe.variations import common_words, tidied, with_shared_link, with_throwaway_link

SUPPLEMENT = Path(__file__).with_name("supplement")
ORDINARY = "ordinary"

_HONEST = {"scam": False, "spam": False}
_PUBLIC_WEIGHT = 4.0  # real posts that people labelled count for more than the rest
_FEW_WORDS = re.compile(r"[A-Za-z ,]{,15}[.!?]*")
_SHARES_A_LINK = 0.2
_ORDINARY_EVERY = 6  # one sarcasm post in so many also stands for an ordinary feed
_USUAL_SIZE = 8000  # posts of a sarcasm set


class Row(NamedTuple):
    source: str
    post: LabelledPost
    weight: float


def read_set(path: Path) -> list[LabelledPost]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def read_sets(data: Path, split: str) -> dict[str, list[LabelledPost]]:
    paths = sorted(data.rglob(f"*.{split}.jsonl"))
    if not paths:
        raise SystemExit(f"{data}: no *.{split}.jsonl files; name a folder of labelled sets")
    return {path.name.partition(".")[0]: read_set(path) for path in paths}


def original_rows(data: Path) -> Iterator[Row]:
    for source, posts in read_sets(data, "train").items():
        if "sarcasm" in posts[0]["labels"]:
            yield from _sarcasm_rows(source, posts)
        else:
            yield from (Row(source, post, _PUBLIC_WEIGHT) for post in posts if not _is_opener(post))
    for path in sorted(SUPPLEMENT.glob("*.jsonl")):
        yield from (Row(f"supplement/{path.stem}", post, 1.0) for post in read_set(path))


def training_rows(data: Path) -> list[Row]:
    rows = list(original_rows(data))
    return [*rows, *varied_rows(rows)]


def _is_opener(post: LabelledPost) -> bool:
    """A bare "hello" was a scam only because of who sent it, which the model cannot see."""
    return post["labels"].get("scam", False) and bool(_FEW_WORDS.fullmatch(post["text"]))


def _sarcasm_rows(source: str, posts: list[LabelledPost]) -> Iterator[Row]:
    """Small sets count for more, so that the largest does not decide what sarcasm is."""
    weight = (_USUAL_SIZE / len(posts)) ** 0.5
    yield from (Row(source, post, weight) for post in posts)
    for post in posts[::_ORDINARY_EVERY]:
        yield Row(f"{ORDINARY}/{source}", {"text": tidied(post["text"]), "labels": _HONEST}, 1.0)


def varied_rows(rows: list[Row]) -> Iterator[Row]:
    draw = Random(0)
    words = common_words([row.post["text"] for row in rows if row.source.startswith(ORDINARY)])
    for source, post, _ in rows if words else ():
        if source.startswith(ORDINARY) and draw.random() < _SHARES_A_LINK:
            text = with_shared_link(post["text"], words, draw)
            yield Row(source, {"text": text, "labels": post["labels"]}, 1.0)
        elif post["labels"].get("scam") and (
            scam := with_throwaway_link(post["text"], words, draw)
        ):
            yield Row(source, {"text": scam, "labels": post["labels"]}, 0.5)

"""What the starter learns from: public sets, the supplement, and how much each counts."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from random import Random
from typing import NamedTuple

from feedsift.schema import LabelledPost
from recipe.conversations import lessons, read_conversations
from recipe.variations import (
    common_words,
    tidied,
    with_other_number,
    with_shared_link,
    with_throwaway_link,
    without_punctuation,
)

SUPPLEMENT = Path(__file__).with_name("supplement")
CONVERSATIONS = SUPPLEMENT / "conversations"
MODEL_LABELS = Path(__file__).with_name("labels")
ORDINARY = "ordinary"

_HONEST = {"scam": False, "spam": False}
_FEW_WORDS = re.compile(r"[A-Za-z ,]{,15}[.!?]*")
_SHARES_A_LINK, _LOSES_PUNCTUATION = 0.2, 0.3

# What a post counts for. A real set's posts count for less the more it has beyond `_FULL_SET`.
_REAL, _FEED = 5.0, 3.0
# Of a scam and of an honest post. With equal weights, a language with few real posts is a tell.
_WRITTEN, _WRITTEN_AD = (0.25, 0.7), (2.4, 2.0)
_WRITTEN_TURN = (0.7, 3.0)  # a conversation has many turns, and one false alarm stops it
_FULL_SET = 2000
_ORDINARY_EVERY = 3  # one sarcasm post in so many also stands for an ordinary feed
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
            weight = _REAL * min(_FULL_SET / len(posts), 1) ** 0.75
            labelled = _with_model_labels(source, posts)
            yield from (Row(source, post, weight) for post in labelled if not _is_opener(post))
    for path in sorted(data.glob("feeds/*.jsonl")):
        yield from _feed_rows(path)
    for path in written_posts():
        scam, honest = _WRITTEN_AD if path.parent.name == "ads" else _WRITTEN
        for post in read_set(path):
            yield Row(_source_of(path), post, scam if post["labels"].get("scam") else honest)
    for path in sorted(CONVERSATIONS.glob("*.jsonl")):
        yield from _conversation_rows(path)


def written_posts() -> list[Path]:
    """The supplement's files of single posts."""
    return sorted(path for path in SUPPLEMENT.rglob("*.jsonl") if path.parent != CONVERSATIONS)


def _source_of(path: Path) -> str:
    return path.relative_to(SUPPLEMENT.parent).with_suffix("").as_posix()


def _conversation_rows(path: Path) -> Iterator[Row]:
    source, (scam, honest) = _source_of(path), _WRITTEN_TURN
    for conversation in read_conversations(path):
        for text, is_scam in lessons(conversation):
            post = LabelledPost(text=text, labels={"scam": is_scam})
            yield Row(source, post, scam if is_scam else honest)


def _feed_rows(path: Path) -> Iterator[Row]:
    """A feed's posts are unlabelled. They stand for honest ones, unless a model found a scam."""
    posts = [LabelledPost(text=post["text"], labels={}) for post in read_set(path)]
    for post in _with_model_labels(path.stem, posts):
        yield Row(f"feeds/{path.stem}", post | {"labels": {"scam": False} | post["labels"]}, _FEED)


def _with_model_labels(source: str, posts: list[LabelledPost]) -> Iterator[LabelledPost]:
    """Where a set leaves `scam` open, a model's answer is stored by the hash of the text."""
    path = MODEL_LABELS / f"{source}.tsv"
    answers = dict(map(str.split, path.read_text().splitlines())) if path.exists() else {}
    for post in posts:
        answer = answers.get(sha256(post["text"].encode()).hexdigest()[:16])
        yield post | {"labels": {"scam": answer == "1"} | post["labels"]} if answer else post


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
        yield Row(f"{ORDINARY}/{source}", {"text": tidied(post["text"]), "labels": _HONEST}, _FEED)


def varied_rows(rows: list[Row]) -> Iterator[Row]:
    """Copies, so that no link, way to write a number or lack of punctuation becomes the tell."""
    draw = Random(0)
    words = common_words([row.post["text"] for row in rows if row.source.startswith(ORDINARY)])
    for source, post, weight in rows if words else ():
        text, labels = post["text"], post["labels"]
        if source.startswith(ORDINARY) and draw.random() < _SHARES_A_LINK:
            yield Row(
                source, {"text": with_shared_link(text, words, draw), "labels": labels}, weight
            )
        elif labels.get("scam") and (scam := with_throwaway_link(text, words, draw)):
            yield Row(source, {"text": scam, "labels": labels}, weight / 2)
        if source.startswith(SUPPLEMENT.name) and (other := with_other_number(text, draw)) != text:
            yield Row(source, {"text": other, "labels": labels}, weight)
        is_chosen = "scam" in labels and draw.random() < _LOSES_PUNCTUATION
        if is_chosen and (bare := without_punctuation(text)) != text:
            yield Row(source, {"text": bare, "labels": labels}, weight)

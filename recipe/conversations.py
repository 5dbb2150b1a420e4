"""Conversations as a worker reads them: each turn alone, and after its author's earlier ones."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from feedsift.models.threads import thread_in

SCAMMER = "a"


class Conversation(TypedDict):
    scam: bool
    kind: str
    language: str
    shows_at: NotRequired[int]  # the index of the turn that gives a scam away; training needs it
    turns: list[dict[str, str]]


def read_conversations(path: Path) -> list[Conversation]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def posts_of(conversation: Conversation) -> list[dict[str, Any]]:
    turns = conversation["turns"]
    return [
        {"text": turn["text"], "author": turn["author"], "context": turns[:at]}
        for at, turn in enumerate(turns)
    ]


def by_scammer(conversation: Conversation, post: dict[str, Any]) -> bool:
    return conversation["scam"] and post["author"] == SCAMMER


def lessons(conversation: Conversation) -> Iterator[tuple[str, bool]]:
    """Texts, and whether each is a scam. A scammer's opening is not, nor is a victim's reply."""
    for at, post in enumerate(posts_of(conversation)):
        is_scam = by_scammer(conversation, post) and at >= conversation["shows_at"]
        thread = thread_in(post)
        yield thread or post["text"], is_scam
        if thread and not is_scam:  # a scammer's later turn may be harmless by itself
            yield post["text"], False

"""A post together with its author's earlier turns, since a scam may build up over several."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

SCAM = "scam"  # the one detector that reads a thread, and that waves count
MOST_TURNS = 8
TURN_LENGTH = 500  # characters, from the end of each


def turn_texts(context: Iterable[Any] | None) -> list[str] | None:
    """A turn is a text, or an object with `text` and `author`."""
    return [turn if isinstance(turn, str) else turn["text"] for turn in context or ()] or None


def thread_of(text: str, context: Iterable[Any] | None, author: object) -> str | None:
    """The author's own earlier turns and the text, joined. None if no turn is the author's."""
    if author is None or author == "":
        return None
    own = [
        turn["text"][-TURN_LENGTH:]
        for turn in context or ()
        if not isinstance(turn, str) and turn["text"]
        if turn.get("author") is not None and str(turn["author"]) == str(author)
    ]
    return "\n".join([*own[-MOST_TURNS:], text]) if own else None


def thread_in(post: Mapping[str, Any]) -> str | None:
    return thread_of(post["text"], post.get("context"), post.get("author"))


def as_read(post: Mapping[str, Any], detectors: Container[str]) -> tuple[str, list[str] | None]:
    """The text and the context to train these detectors on. A `scam` label covers the whole
    thread, since the last post alone ("Read them to me") may look harmless."""
    thread = thread_in(post) if SCAM in detectors else None
    return (thread, None) if thread else (post["text"], turn_texts(post.get("context")))

"""A post as moderators are shown it: its secrets masked, and its other fields kept short."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, cast

from feedsift.console.masking import MASK, masked
from feedsift.models.threads import turn_texts
from feedsift.schema import Post

MOST_FIELDS = 40
FIELD_LENGTH = 300
_UNMASKED = ("id", "source", "author", "created_at", "revision", "recipient", "conversation")
_LOWEST_CARD_NUMBER = 10**12
_Path = tuple[str | int, ...]


def shown_post(post: Mapping[str, Any]) -> Post:
    shown = {
        name: post[name] for name in _UNMASKED if isinstance(post.get(name), str | int | float)
    }
    turns = [*(turn_texts(post.get("context")) or ()), post["text"]]
    *context, shown["text"] = masked(turns)
    if context:
        shown["context"] = [
            text if isinstance(turn, str) else {"author": turn.get("author"), "text": text}
            for turn, text in zip(post["context"], context, strict=True)
        ]
    others = {name: post[name] for name in post if name not in (*shown, "context")}
    leaves = dict(islice(_leaves(others, ()), MOST_FIELDS))
    return cast(Post, _rebuilt(others, (), _masked_fields(leaves, turns)) | shown)


def _leaves(value: Any, path: _Path) -> Iterator[tuple[_Path, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*path, key))
    elif value is not None:
        yield path, value


def _masked_fields(leaves: dict[_Path, Any], turns: list[str]) -> dict[_Path, Any]:
    """A field is masked twice: as a further turn, since it may repeat the text, and after its
    name, such as "password". It is cut last, so that no half of a code shows."""
    plain = [str(value)[: 2 * FIELD_LENGTH] for value in leaves.values()]
    beside_turns = masked([*turns, *plain])[len(turns) :] if plain else []
    shown = {}
    for (path, value), text in zip(leaves.items(), beside_turns, strict=True):
        name = " ".join(str(key)[:40].replace("_", " ") for key in path[-2:]) + ": "
        is_amount = not isinstance(value, str) and abs(value) < _LOWEST_CARD_NUMBER
        if is_amount and MASK not in masked([f"{name}1234"])[0]:
            text = str(value)
        else:
            text = masked([name + text])[0][len(name) :]
        text = text if len(text) <= FIELD_LENGTH else f"{text[:FIELD_LENGTH]}…"
        shown[path] = value if text == str(value) else text
    return shown


def _rebuilt(value: Any, path: _Path, leaves: dict[_Path, Any]) -> Any:
    """A copy of the nested value that holds only these leaves."""
    if not isinstance(value, dict | list):
        return leaves[path]
    keys = dict.fromkeys(leaf[len(path)] for leaf in leaves if leaf[: len(path)] == path)
    kept = {key: _rebuilt(value[key], (*path, key), leaves) for key in keys}  # type: ignore[index]
    return kept if isinstance(value, dict) else list(kept.values())

"""What the user says about their files. Whatever is left out is worked out from each file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from feedsift.errors import FeedsiftError

_FIELDS = ("id", "context", "author", "recipient", "conversation", "created_at")
_PROVENANCE = ("labelled_by", "labelled_at")


@dataclass(frozen=True)
class Layout:
    """Columns go by name; in JSON by a path such as `payload.body`; without a header by number."""

    text: str | Sequence[str] | None = None  # several are scored together
    id: str | None = None
    context: str | None = None
    author: str | None = None
    recipient: str | None = None
    conversation: str | None = None
    created_at: str | None = None
    label: str | None = None
    label_word: Sequence[str] | None = None  # each as `removed=scam`
    detector: str | None = None  # the one that the label column answers
    labelled_by: str | None = None
    labelled_at: str | None = None
    posts: str | None = None  # the keys that lead to a JSON document's list of posts
    input_format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None

    @classmethod
    def of_columns(cls, **columns: Any) -> Self:
        """From keywords in Python, where a column's name need not be a string."""
        if unknown := sorted(columns.keys() - {"text", *_FIELDS}):
            raise FeedsiftError(f"no field {unknown[0]}; use text, {', '.join(_FIELDS)}")
        text = columns.pop("text", None)
        texts = text if isinstance(text, list | tuple) else [text]
        named: Any = {field: str(name) for field, name in columns.items() if name is not None}
        return cls([str(name) for name in texts if name is not None], **named)

    def texts(self) -> list[str]:
        given = [self.text] if isinstance(self.text, str) else self.text or ()
        return list(dict.fromkeys(filter(None, given)))

    def columns(self) -> dict[str, str]:
        """The fields, other than the text, whose column the user has named."""
        named = {field: getattr(self, field) for field in _FIELDS + _PROVENANCE}
        return {field: column for field, column in named.items() if column}

    def named(self) -> list[str]:
        """Every column that the user has named, except the label column."""
        return [*self.texts(), *self.columns().values()]

"""Labels as rows of a file, which `Labels.restore` reads back with who gave them and when."""

from collections.abc import Sequence
from typing import Any

import msgspec

from feedsift.labels.records import Answer, Label
from feedsift.labels.submissions import PROVENANCE
from feedsift.times import iso_time

_POST_FIELDS = ("id", "text", "context", "source", "author", "created_at", "revision")
_LATER_FIELDS = ("recipient", "conversation")  # added last, so that older columns keep their place


def exported(label: Label) -> dict[str, Any]:
    """A labelled post, with its full history unless that is one plain answer."""
    post = label.labelled_post().items()
    row = {
        # A sender's own field of such a name would be imported as the label's history.
        **{name: value for name, value in post if name not in PROVENANCE},
        "labelled_by": label.by,
        "labelled_at": iso_time(label.at, "milliseconds"),
    }
    if label.answers != (Answer(label.labels, label.by, label.at).with_id(),):
        row["answers"] = list(map(msgspec.to_builtins, label.answers))
    return row


def header(detectors: Sequence[str]) -> list[str]:
    return [*_POST_FIELDS, *(f"labels.{name}" for name in detectors), *PROVENANCE, *_LATER_FIELDS]


def cells(label: Label, detectors: Sequence[str]) -> list[Any]:
    row = exported(label)
    return [
        *map(row.get, _POST_FIELDS),
        *map(label.labels.get, detectors),
        *map(row.get, (*PROVENANCE, *_LATER_FIELDS)),
    ]

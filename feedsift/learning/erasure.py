"""Removes posts, or all of an author's, from the labels and from Redis, and keeps them out."""

import secrets
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from feedsift.errors import FeedsiftError
from feedsift.learning.copies import Copy, remaining_copies
from feedsift.learning.erased import KIND, Erased, Erasure, conceal, read_erasures
from feedsift.learning.labels import STEP, Labels
from feedsift.learning.shelves import Shelves
from feedsift.registry.versions import encode
from feedsift.settings import Settings
from feedsift.times import now_ms

MOST_IDS = 20_000  # in one record of the control topic
ABANDONED_MS = 30_000
PROMPT_MS = 3_600_000
_NO_POST = b"\xff"  # not UTF-8, so no label has this key


class Receipt(Struct):
    """`removed` counts posts, for the labels and for each place in Redis."""

    at: int
    removed: dict[str, int]
    remaining: list[Copy]


def erase(settings: Settings, post_ids: Collection[str] = (), author: str | None = None) -> Receipt:
    """The erasure is recorded first, so a feeder finishes it if this process does not."""
    if not post_ids and not author:
        raise FeedsiftError("name the posts to erase, or an author")
    if len(post_ids) > MOST_IDS:
        raise FeedsiftError(f"erase at most {MOST_IDS:,} posts at a time")
    posts = tuple(conceal(settings.prefix, name) for name in post_ids)
    authors = (conceal(settings.prefix, author),) if author else ()
    key, erasure = KIND + secrets.token_hex(8), Erasure(now_ms(), posts, authors)
    with Labels(settings) as labels:
        # Counted before the record is written, since a feeder then starts removing them too.
        shelved = _shelved(labels, Erased(settings.prefix, [erasure]))
        labels.services.write_control({key: encode(erasure)})
        removed = _carry_out(labels, key, erasure, shelved)
    return Receipt(erasure.at, removed, remaining_copies(settings, erasure.at))


def enforce_erasures(labels: Labels, after: int) -> bool:
    """Clear the shelves of what came in while the erasures past this offset were made, and finish
    those that were cut short. False while one is still under way."""
    control = labels.services.read_control()
    erasures = read_erasures({key: one for key, one in control.items() if one.offset > after})
    for key, erasure in erasures.items():
        if not erasure.done:
            if now_ms() - erasure.at < ABANDONED_MS:
                return False
            _carry_out(labels, key, erasure, {})
    _unshelve(labels, _shelved(labels, Erased(labels.settings.prefix, erasures.values())))
    return True


def prompt_compaction(labels: Labels) -> None:
    """Kafka compacts only closed segments, and closes one only when a record arrives. So after an
    erasure, a quiet labels topic needs a write now and then."""
    erasures = read_erasures(labels.services.read_control()).values()
    if any(now_ms() - erasure.at >= PROMPT_MS for erasure in erasures):
        labels.services.broker.publish("labels", [_NO_POST], [b"{}"])


def _carry_out(
    labels: Labels, key: str, erasure: Erasure, shelved: dict[str, list[str]]
) -> dict[str, int]:
    prefix = labels.settings.prefix
    _unshelve(labels, shelved)
    labelled = _labelled(labels, Erased(prefix, [erasure]))
    for start in range(0, len(labelled), STEP):
        with labels.log.writing([]) as draft:
            labels.log.write(draft, dict.fromkeys(labelled[start : start + STEP]))
    # An author's posts are now known by id too, in case one comes back without its author.
    found = [*labelled, *(name for ids in shelved.values() for name in ids)]
    posts = dict.fromkeys([*erasure.posts, *(conceal(prefix, name) for name in found)])
    done = replace(erasure, posts=tuple(posts)[:MOST_IDS], done=True)
    labels.services.write_control({key: encode(done)})
    return {"labels": len(labelled)} | {name: len(ids) for name, ids in shelved.items()}


def _labelled(labels: Labels, erased: Erased) -> list[str]:
    with labels.log.writing([]):
        pass  # a writer that had not yet seen the erasure has now finished
    found: dict[str, bool] = {}  # whether the post's last record must go
    for _, changes in labels.changes():
        for _, name, label in changes:
            if label and erased.covers(name, label.post, label.answers[0].at):
                found[name] = True
            elif name in found:
                found[name] = False
    return [name for name, covered in found.items() if covered]


def _shelved(labels: Labels, erased: Erased) -> dict[str, list[str]]:
    return {
        name: [
            one.id for one in shelf.newest() if erased.covers(one.id, one.post, one.verdict["at"])
        ]
        for name, shelf in Shelves(labels.services).named.items()
    }


def _unshelve(labels: Labels, shelved: dict[str, list[str]]) -> None:
    for name, ids in shelved.items():
        Shelves(labels.services).named[name].remove(ids)

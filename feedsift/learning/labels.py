"""People's answers. Kafka has each one before it is acknowledged."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from feedsift.errors import FeedsiftError
from feedsift.learning.erased import Erased, last_erasure, read_erasures
from feedsift.learning.label_log import Change, Draft, LabelLog
from feedsift.learning.leases import Leases
from feedsift.learning.records import Answer, Label, Sampled
from feedsift.learning.services import Connected, Services
from feedsift.learning.shelves import Shelves
from feedsift.learning.submissions import (
    Submission,
    answered,
    check_name,
    continued,
    first_label,
    submissions,
)
from feedsift.models.bundle import load_bundle
from feedsift.registry.versions import read_state
from feedsift.schema import Post
from feedsift.settings import Settings
from feedsift.transport.control import Record

STEP = 2000  # labels for each turn at the log, so that a large call lets others in


class Page(NamedTuple):
    labels: list[Label]
    before: int | None  # pass it to `history` for the next page; None on the last


class Labels(Connected):
    """Blocking, and safe to share among threads. The feeder turns labels into verdicts."""

    def __init__(self, source: Settings | Services) -> None:
        super().__init__(source)
        self.log = LabelLog(self.services)
        self._shelves = Shelves(self.services)
        self._leases = Leases(self.services)
        self._erased = (-1, Erased(self.settings.prefix))

    def detectors(self) -> tuple[str, ...]:
        """Those that may be labelled: the live model's, and those of the `detectors` setting."""
        return self._declared(self.services.read_control())

    def give(self, posts: Sequence[object], by: str) -> list[Label | FeedsiftError]:
        """Label posts, or change their labels, and so settle their campaigns.

        Each is a `LabelledPost`. One that is refused gets an error in its place.
        """
        return self._accept(posts, by, importing=False, settles=True)

    def give_one(self, post: Mapping[str, object], by: str) -> Label:
        (result,) = self.give([post], by)
        if isinstance(result, FeedsiftError):
            raise result
        return result

    def restore(
        self, posts: Sequence[object], by: str, settles: bool = False
    ) -> list[Label | FeedsiftError]:
        """Import labels, with who gave them and when if they say so."""
        return self._accept(posts, by, importing=True, settles=settles)

    def undo(self, post_id: str, by: str, moderator: str | None = None) -> Label:
        """Take back a post's latest answer, or `moderator`'s latest. The one before it stands."""
        undone = self._undo([post_id], by, lambda label: _answers_of(label, moderator)[-1:])
        if not undone:
            whose = "" if moderator is None else f" by {moderator}"
            raise FeedsiftError(f"post {post_id} has no answer{whose} to undo")
        return undone[0]

    def undo_all(self, moderator: str, by: str) -> int:
        """Take back every answer of one moderator, and say on how many posts."""
        count, before = 0, None
        while page := self.log.latest(moderator, before, STEP):
            ids, before = [name for name, _ in page], page[-1][1]
            count += len(self._undo(ids, by, lambda label: _answers_of(label, moderator)))
        return count

    def get(self, post_id: str) -> Label | None:
        return self.log.look_up([post_id]).earlier.get(post_id)

    def post(self, post_id: str) -> Post:
        """A post that is in the pool, was flagged or sampled of late, or has a label."""
        for shelf in self._shelves.named.values():
            for entry in shelf.get([post_id]).values():
                return entry.post
        if label := self.get(post_id):
            return label.as_post()
        raise FeedsiftError(f"no post {post_id} is pooled, flagged or labelled; give its text too")

    def history(
        self, moderator: str | None = None, before: int | None = None, limit: int = 50
    ) -> Page:
        """Labels, undone ones too, the most recently changed first."""
        page = self.log.latest(moderator, before, limit)
        found = self.log.look_up([name for name, _ in page]).earlier
        labels = [found[name] for name, _ in page if name in found]
        return Page(labels, page[-1][1] if page and len(page) == limit else None)

    def count(self) -> int:
        """How many posts have an answer that stands."""
        return self.log.count()

    def sampled(self) -> list[Sampled]:
        return self.log.sampled()

    def position(self) -> int:
        """Changes whenever the labels do. One request to Kafka, and none to Redis."""
        return self.log.end()

    def changes(self, since: int = 0) -> Iterator[tuple[int, list[Change]]]:
        """All that happened from a position until now, in batches, each with the next position.

        A change replaces any earlier one with its id. Needs no Redis.
        """
        return self.log.changes(since, self.log.end())

    def current(self) -> Iterator[Label]:
        """Every label that has an answer standing, the oldest change first."""
        end = self.log.end()
        # Two passes, so that memory holds an offset for each post and not its text.
        latest = {one.id: one.offset for _, batch in self.log.changes(0, end) for one in batch}
        for _, batch in self.log.changes(0, end):
            for offset, name, label in batch:
                if label and latest.get(name) == offset and label.standing:
                    yield label

    def erased(self, control: Mapping[str, Record]) -> Erased:
        if (position := last_erasure(control)) != self._erased[0]:
            self._erased = position, Erased(self.settings.prefix, read_erasures(control).values())
        return self._erased[1]

    @cached_property
    def _first_detectors(self) -> tuple[str, ...]:
        return load_bundle(self.settings.model, "cpu").detectors

    def _declared(self, control: Mapping[str, Record]) -> tuple[str, ...]:
        served = read_state(control).detectors or self._first_detectors
        return tuple(dict.fromkeys((*served, *self.settings.detectors)))

    def _accept(
        self, posts: Sequence[object], by: str, importing: bool, settles: bool
    ) -> list[Label | FeedsiftError]:
        check_name(by)
        declared = self.detectors()
        results: list[Label | FeedsiftError] = []
        for start in range(0, len(posts), STEP):
            checked = submissions(posts[start : start + STEP], declared, by if importing else None)
            sound = [one for one in checked if isinstance(one, Submission)]
            stored = iter(self._store(sound, by, importing, settles) if sound else ())
            results += [next(stored) if isinstance(one, Submission) else one for one in checked]
        return results

    def _store(
        self, sound: list[Submission], by: str, importing: bool, settles: bool
    ) -> list[Label | FeedsiftError]:
        fresh = self._fresh(sound, settles)
        results: list[Label | FeedsiftError] = []
        written: dict[str, Label] = {}
        with self.log.writing([one.id for one in sound]) as draft:
            erased = self.erased(self.services.read_control())  # in turn, so no erasure is missed
            for one, label in zip(sound, fresh, strict=True):
                try:
                    label = replace(label, written_at=draft.at)
                    _refuse_if_erased(one, label, erased)
                    if earlier := written.get(one.id) or draft.earlier.get(one.id):
                        label = continued(earlier, label, by, importing)
                    written[one.id] = answered(label, one, by, settles)
                    results.append(written[one.id])
                except FeedsiftError as error:
                    results.append(error)
            self.log.write(draft, written)
        self._leases.hold({label.campaign for label in written.values() if label.settles})
        return results

    def _fresh(self, sound: list[Submission], settles: bool) -> list[Label]:
        known = self._shelves.find([one.id for one in sound]) if settles else {}
        leases = self._leases.held([entry.campaign for entry in known.values()]) if known else {}
        reasons = {
            name: leases[entry.campaign].why if entry.campaign in leases else None
            for name, entry in known.items()
        }
        return [first_label(one, known.get(one.id), reasons.get(one.id), 0) for one in sound]

    def _undo(
        self, ids: Sequence[str], by: str, chosen: Callable[[Label], list[Answer]]
    ) -> list[Label]:
        check_name(by)
        with self.log.writing(ids) as draft:
            undone = {
                name: _without(label, answers, by, draft)
                for name, label in draft.earlier.items()
                if (answers := chosen(label))
            }
            self.log.write(draft, undone)
        return list(undone.values())


def _answers_of(label: Label, moderator: str | None) -> list[Answer]:
    return [answer for answer in label.standing if moderator in (None, answer.by)]


def _without(label: Label, answers: list[Answer], by: str, draft: Draft) -> Label:
    return replace(label.without(answers, by, draft.at), written_at=draft.at)


def _refuse_if_erased(one: Submission, label: Label, erased: Erased) -> None:
    times = [answer.at for answer in one.history if answer.at]
    if erased.covers(label.id, label.post, min([label.written_at, *times])):
        raise FeedsiftError(f"post {label.id} was erased, and cannot be labelled")

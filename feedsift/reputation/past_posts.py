"""Sends the store the last hour's posts of each new wave and each blocked entity."""

from collections.abc import Callable, Iterator

from sqlalchemy import select, tuple_

from feedsift.pipeline.step import Pipeline
from feedsift.reputation.rereading import Rereader
from feedsift.review.entities import has_answer
from feedsift.review.intake import STEP
from feedsift.review.posts import posts_by_id
from feedsift.review.services import Services
from feedsift.review.standing import key_of
from feedsift.review.store import read_counters
from feedsift.review.tables import rereads
from feedsift.text.index import EntityIndex
from feedsift.times import now_ms

SEARCHED = 2_000_000  # posts; an hour's at 500 a second
Request = tuple[bytes, int]  # a row of `rereads`


class PastPosts:
    def __init__(
        self, services: Services, rereader: Rereader, pipeline: Callable[[], Pipeline]
    ) -> None:
        self._store, self._rereader, self._pipeline = services.store, rereader, pipeline
        self._keep_ms = services.settings.learning.keep_ms
        self._requests: set[Request] = set()
        self._steps: Iterator[bool] | None = None

    def step(self) -> bool:
        """False if there is nothing to do now. One search serves all that is due. An answer
        starts one at once; a new wave waits for the last one to end, and for a store that lags."""
        steps, self._steps = self._steps, None  # after a failure, it begins again
        with self._store.reading() as db:
            due = set(map(tuple, db.execute(select(rereads).where(rereads.c.at <= now_ms()))))
            if not due:
                return False
            new = due - self._requests if steps else due
            keys = [key_of(entity.decode()) for entity, _ in new]
            is_idle = not steps and read_counters(db).get("lag", 0) < STEP
            if is_idle or db.execute(select(has_answer(keys, self._keep_ms))).scalar():
                self._requests, steps = due, self._search(due)
        if not steps:
            return False
        if next(steps, False):
            self._steps = steps
        return True

    def _search(self, requests: set[Request]) -> Iterator[bool]:
        index = EntityIndex(entity.decode() for entity, _ in requests)
        for posts in self._rereader.latest(SEARCHED):
            if rows := posts.mentions.candidates(index):
                with self._store.reading() as db:
                    stored = posts_by_id(db, [posts.batch.ids[row] for row in rows])
                known = {name for name, post in stored.items() if post.place.entity}
                rows = [row for row in rows if posts.batch.ids[row] not in known]
                named = sorted(posts.mentions.of(rows).named(index))
                self._rereader.send(posts, [rows[at] for at in named], self._pipeline())
            yield True
        with self._store.writing() as db:
            db.execute(rereads.delete().where(tuple_(*rereads.c).in_(requests)))

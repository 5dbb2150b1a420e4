"""Sends the store the passed posts of each entity that has been blocked."""

from collections.abc import Callable, Iterator

from sqlalchemy import select, tuple_

from feedsift.pipeline.step import Pipeline
from feedsift.reputation.rereading import Rereader
from feedsift.review.posts import posts_by_id
from feedsift.review.services import Services
from feedsift.review.tables import rereads
from feedsift.text.index import EntityIndex
from feedsift.times import now_ms

SEARCHED = 2_000_000  # posts; an hour's at 500 a second
TOGETHER_MS = 60_000  # stretches that end this close together are searched in one pass
Request = tuple[bytes, int, int]  # a row of `rereads`


class PastPosts:
    def __init__(
        self, services: Services, rereader: Rereader, pipeline: Callable[[], Pipeline]
    ) -> None:
        self._store, self._rereader, self._pipeline = services.store, rereader, pipeline
        self._requests: set[Request] = set()
        self._steps: Iterator[bool] = iter(())

    def step(self) -> bool:
        """False if there is nothing to do. The latest stretch goes first."""
        with self._store.reading() as db:
            due = db.execute(select(rereads).where(rereads.c.until <= now_ms())).all()
        if not due:
            return False
        latest = max(row.until for row in due)
        requests = {tuple(row) for row in due if row.until > latest - TOGETHER_MS}
        if requests != self._requests or not next(self._steps, False):  # also after a failure
            self._requests, self._steps = requests, self._search(requests, latest)
        return True

    def _search(self, requests: set[Request], until: int) -> Iterator[bool]:
        index = EntityIndex(entity.decode() for entity, _, _ in requests)
        since = min(since for _, since, _ in requests)
        for posts in self._rereader.latest(SEARCHED, since, until):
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

"""Sends the store the last hour's posts of each new wave and each blocked entity."""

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
Request = tuple[bytes, int]  # a row of `rereads`


class PastPosts:
    def __init__(
        self, services: Services, rereader: Rereader, pipeline: Callable[[], Pipeline]
    ) -> None:
        self._store, self._rereader, self._pipeline = services.store, rereader, pipeline
        self._searches: list[tuple[set[Request], Iterator[bool]]] = []

    def step(self) -> bool:
        """False if there is nothing to do. The newest search goes first, and the others wait."""
        with self._store.reading() as db:
            due = set(map(tuple, db.execute(select(rereads).where(rereads.c.at <= now_ms()))))
        if new := due.difference(*(requests for requests, _ in self._searches)):
            self._searches.append((new, self._search(new)))
        if not self._searches:
            return False
        newest = self._searches.pop()  # after a failure, it begins again
        if next(newest[1], False):
            self._searches.append(newest)
        return True

    def _search(self, requests: set[Request]) -> Iterator[bool]:
        index = EntityIndex(entity.decode() for entity, _ in requests)
        for posts in self._rereader.latest(SEARCHED):
            if rows := sorted(posts.mentions.named(index)):
                with self._store.reading() as db:
                    stored = posts_by_id(db, [posts.batch.ids[row] for row in rows])
                known = {name for name, post in stored.items() if post.place.entity}
                rows = [row for row in rows if posts.batch.ids[row] not in known]
                self._rereader.send(posts, rows, self._pipeline())
            yield True
        with self._store.writing() as db:
            db.execute(rereads.delete().where(tuple_(*rereads.c).in_(requests)))

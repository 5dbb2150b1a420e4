"""Publishes a verdict for each post whose published one is not the one that stands.

Kafka gets it first. After a crash it comes back from there, or is given again.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import msgspec
from sqlalchemy import Connection, select

from feedsift.pipeline.answers import Said
from feedsift.pipeline.decode import decode
from feedsift.pipeline.outputs import within_limit
from feedsift.pipeline.step import Pipeline
from feedsift.review.history import History, read_verdict
from feedsift.review.posts import ALL_POSTS, StoredPost, read_posts
from feedsift.review.projection import Changes, Projection
from feedsift.review.standing import standing_action, was_flagged
from feedsift.review.store import put
from feedsift.review.tables import due, posts
from feedsift.schema import MAX_ID_LENGTH, Verdict, as_undone
from feedsift.settings.stream import TopicRole
from feedsift.times import now_ms
from feedsift.transport.topics import KEY_ROOM, batch_limit

STEP = 500  # posts
UNDONE = "the answer was undone"
_DETAILS = ("post", "reasons", "why")
_KEPT = ("id", "revision", "scores", "model", "post")


class Learnt(NamedTuple):
    """What the trainer serves, without a watch table, and how far in the labels it has got."""

    pipeline: Pipeline
    position: int


class Corrections:
    def __init__(self, projection: Projection) -> None:
        self._projection, self._services = projection, projection.services
        self._record_limit = batch_limit(self._services.settings, ("flagged", "review")) - KEY_ROOM

    def step(self, learnt: Learnt) -> bool:
        """False if there is nothing to do now."""
        projection, changes = self._projection, Changes()
        with self._services.store.reading() as db:
            batches = list(self._next(db, learnt.position))
            has_lost_flags = bool(batches and projection.check(db).get("removed_flags"))
        if not batches:
            return False
        corrected: list[tuple[StoredPost, History, Verdict]] = []
        unfinished, finished = [], []
        every = {
            post.seq: post.history.current.post
            for _, found, _ in batches
            for post in found
            if post.history
        }
        named = dict(zip(every, projection.entities.named_by([*every.values()]), strict=True))
        for row, found, is_last in batches:
            can_score = learnt.position > row.label_offset
            needs_model = row.needs_model and not can_score
            for post in found:
                if post.history is None:
                    continue
                outcome = projection.outcome(post.campaign, post.history, named[post.seq])
                is_unscored = outcome.needs_scoring and not post.history.current.scores
                needs_model |= outcome.needs_scoring and not (can_score or is_unscored)
                if outcome.needs_scoring and can_score and not is_unscored:
                    verdict = _scored_again(post.history, learnt.pipeline)
                elif outcome.needs_verdict:
                    verdict = self._corrected(post.history, outcome.said, learnt.pipeline)
                else:
                    projection.update(post, post.history, changes, named[post.seq])
                    continue
                corrected.append((post, post.history, verdict))
            if is_last and not needs_model:
                finished.append(row.campaign)
            else:
                seq = 0 if is_last else found[-1].seq + 1
                unfinished.append(
                    {"campaign": row.campaign, "seq": seq, "needs_model": needs_model}
                )
        records = self._publish(corrected, has_lost_flags)
        for (post, history, _), record in zip(corrected, records, strict=True):
            projection.update(post, history.plus([read_verdict(record)]), changes, named[post.seq])
        changes.due.clear()
        with projection.writing() as db:
            projection.write(db, changes)
            put(db, due, unfinished)
            db.execute(due.delete().where(due.c.campaign.in_(finished)))
        return True

    def _next(self, db: Connection, position: int) -> Iterator[tuple[Any, list[StoredPost], bool]]:
        """Campaigns that have not begun go first, so that a large one holds up no other."""
        is_ready = ~due.c.needs_model | (due.c.seq > 0) | (due.c.label_offset < position)
        left = STEP
        for row in db.execute(select(due).where(is_ready).order_by(due.c.seq).limit(STEP)).all():
            start = 0 if row.needs_model and row.label_offset < position else row.seq
            members = ALL_POSTS.where(posts.c.campaign == row.campaign, posts.c.seq >= start)
            found = read_posts(db, members.order_by(posts.c.seq).limit(left))
            yield row, found, len(found) < left
            if (left := left - max(len(found), 1)) <= 0:
                return

    def _corrected(self, history: History, said: Said | None, pipeline: Pipeline) -> Verdict:
        scored = history.current
        known: Any = scored.in_full()
        if not scored.scores:
            other = history.published.in_full() if history.published else _score(history, pipeline)
            known |= {"scores": other["scores"], "model": other["model"]}
        verdict: Any = {name: known[name] for name in _KEPT}
        verdict |= {
            "action": standing_action(scored, said),
            "by": "moderator",
            "at": _next_time(history),
        }
        verdict |= {"answer": said.answer} if said else {"undone": True}
        verdict["reasons"] = [{"rule": said.rule if said else UNDONE}]
        source, sources = scored.post.get("source"), self._projection.rulebook.policy.sources
        if source is not None:
            verdict["source"] = source[:MAX_ID_LENGTH]
        if verdict["action"] == "flag" and source in sources and sources[source].shadow:
            verdict |= {"action": "pass", "shadow": "flag"}
        return cast(Verdict, verdict)

    def _publish(
        self, corrected: list[tuple[StoredPost, History, Verdict]], has_lost_flags: bool
    ) -> list[bytes]:
        """Each goes with its post to `flagged` if queues must hear of it, and else to `review`."""
        if not corrected:
            return []
        broker = self._services.broker
        if any(not history.current.scores for _, history, _ in corrected):
            has_lost_flags |= any(broker.starts("flagged").values())
        roles: list[TopicRole] = []
        for _, history, verdict in corrected:
            may_be_flagged = was_flagged(history) or (has_lost_flags and not history.current.scores)
            roles.append("flagged" if verdict["action"] == "flag" or may_be_flagged else "review")
            if roles[-1] == "review":
                verdict["why"] = "update"
        verdicts = [verdict for _, _, verdict in corrected]
        keys = [verdict["id"].encode() for verdict in verdicts]
        plain = (
            {name: part for name, part in one.items() if name not in _DETAILS} for one in verdicts
        )
        records = within_limit(list(map(msgspec.json.encode, verdicts)), self._record_limit)
        broker.publish("verdicts", keys, list(map(msgspec.json.encode, plain)))
        for role in sorted(set(roles)):
            rows = [row for row, own in enumerate(roles) if own == role]
            broker.publish(role, [keys[row] for row in rows], [records[row] for row in rows])
        return records


def _next_time(history: History) -> int:
    """Later than every verdict so far, whatever the machines' clocks say."""
    return max(now_ms(), *(verdict.at + 1 for verdict in history.verdicts))


def _score(history: History, pipeline: Pipeline) -> Verdict:
    known = history.current.in_full()
    post = known["post"] | {"id": None, "revision": None}
    batch = decode([msgspec.json.encode(post)], lambda _: known["id"])
    if not batch:  # a record that feedsift did not write
        batch = decode([b'{"text": ""}'], lambda _: known["id"])
    verdict: Verdict = msgspec.json.decode(pipeline.run(batch, 0).encode(reasons=True)[0])
    return verdict | {"revision": known["revision"], "post": known["post"]}


def _scored_again(history: History, pipeline: Pipeline) -> Verdict:
    return as_undone(_score(history, pipeline), _next_time(history))

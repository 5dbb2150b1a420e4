"""Whatever has happened, the store holds what a rebuild from Kafka would give."""

import random
from collections import defaultdict
from contextlib import suppress

import pytest

from feedsift.errors import FeedsiftError
from feedsift.review.erasure import erase
from feedsift.review.posts import ALL_POSTS, read_posts

STEPS = 70


def contents(desk):
    """Campaigns go by their members, since their names depend on which post came first."""
    desk.catch_up()
    with desk.services.store.reading() as db:
        stored = [post for post in read_posts(db, ALL_POSTS) if post.history]
    members = defaultdict(set)
    for post in stored:
        members[post.campaign].add(post.id)
    posts = {
        post.id: (post.place, post.history.text, post.history.published, members[post.campaign])
        for post in stored
    }
    pool = {frozenset(members[int(item.campaign, 16)]) for item in desk.pool.peek(1000)}
    return posts, pool, desk.labels.history(limit=1000).labels


def live_through(desk, chance, parcel):
    """Gives the ids that were erased or deleted."""
    sent, gone = {}, set()

    def post(name=None, revision=0):
        name = name or f"p{len(sent)}"
        domain, score = chance.choice(["a.cc", "b.cc", "c.cc"]), chance.choice([0.1, 0.5, 0.9])
        text = parcel(chance.randrange(9), domain, score)
        sent[name] = {"id": name, "text": text, "revision": revision}
        desk.post(sent[name], stale=chance.random() < 0.3)

    def answer(name):
        scope = chance.choice(["campaign", "campaign", "post"])
        given = {"labels": {"scam": chance.random() < 0.5}, "answer": {"scope": scope}}
        desk.labels.give_one(sent[name] | given, chance.choice(["ann", "bob"]))

    steps = {
        lambda name: post(): 8,
        lambda name: post(name, sent[name]["revision"] + 1): 2,
        lambda name: post(name, sent[name]["revision"]): 1,
        lambda name: desk.post(sent[name]): 1,
        lambda name: desk.pool.report(
            desk.verdict(name, "", "pass", post=sent[name], revision=sent[name]["revision"])
        ): 1,
        answer: 6,
        lambda name: desk.labels.undo(name, "cy"): 5,
        lambda name: gone.add(name) or erase(desk.settings, [name]): 0.4,
        lambda name: gone.add(name) or desk.delete(name): 0.4,
        lambda name: desk.restart(): 1,
        lambda name: desk.wipe_store(): 0.5,
        lambda name: desk.catch_up(): 6,
    }
    post()
    for step in chance.choices(list(steps), list(steps.values()), k=STEPS):
        with suppress(FeedsiftError):  # such as an undo with nothing to undo
            step(chance.choice(list(sent)[-6:]))
    return gone


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_gives_the_store_of_a_rebuild_and_the_verdicts_of_kafka(desk, parcel, seed):
    gone = live_through(desk, random.Random(seed), parcel)
    before, published = contents(desk), desk.read("verdicts")
    assert not gone & before[0].keys()
    on_kafka, queued = desk.actions(), desk.actions("flagged")
    for name, (place, _, verdict, _) in before[0].items():
        assert verdict is None or verdict.action == on_kafka[name], name
        assert not place.flagged or queued[name] == "flag", name
    desk.wipe_store()
    assert contents(desk) == before
    assert desk.read("verdicts") == published

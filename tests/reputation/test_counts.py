"""From a worker's verdicts through digests to the counts, with no servers."""

import random
from itertools import compress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.pipeline.decode import decode
from feedsift.pipeline.digests import (
    NO_SIGHTINGS,
    Digest,
    Digests,
    decode_digest,
    partition_key,
    salted,
)
from feedsift.pipeline.outputs import Chunk
from feedsift.reputation.counts import WARM_UP_MS, WARM_UP_POSTS, Counts
from feedsift.text.entities import counted_key
from feedsift.times import HOUR_MS
from tests.pipeline.fixed import pipeline, records
from tests.reputation.desk import ring, sender

START = 1_800_000_000_000
PIPELINE = pipeline()


def digested(posts, at=START, limit=2**19):
    digests = Digests("test", limit)
    chunk = Chunk("in", 0, records(*posts), int)
    digests.add(PIPELINE.run(decode(chunk.values, str)), [chunk])
    return list(digests.take(at))


def keys(*entities):
    return salted("test", np.array([*map(counted_key, entities)])).tolist()


class Feed:
    def __init__(self, is_warm=True, slots=1024):
        self.counts, self.at = Counts(slots), START
        self.pass_by(WARM_UP_POSTS if is_warm else 0)

    def pass_by(self, posts, ms=0):
        self.at += ms
        self.counts.add(Digest(self.at, posts, NO_SIGHTINGS))

    def waves(self, posts, limit=2**19):
        found = map(decode_digest, digested(posts, self.at, limit))
        return [key for digest in found for key in self.counts.add(digest)["entity"].tolist()]


@settings(max_examples=15)
@given(st.randoms(use_true_random=False), st.integers(50, 2000))
def test_a_ring_is_one_wave_however_it_is_batched_and_redelivered(chance, limit):
    feed, posts, found = Feed(), ring() * 2, []
    chance.shuffle(posts)
    while posts:
        size = chance.randint(1, 30)
        found += feed.waves(posts[:size], limit)
        posts = posts[size:]
    assert found == keys("domain:prize-desk.top")
    (row,) = (row for row in feed.counts.take_changes(100) if row["key"] == found[0])
    assert row["day"] == 40


@pytest.mark.parametrize(
    "posts",
    [
        sender(score=0.02, size=500),
        [
            post | {"text": f"0.{(1, 4)[n // 40 % 2 * (n % 3 > 0)]} hi"}
            for n, post in enumerate(sender(size=500))
        ],
        sender(score=0.9, size=500, recipient="one friend"),
        ring(size=10, score=0.9),
        ring("youtube.com", score=0.9),
        [post | {"author": "shop"} for post in ring(size=500)],
        [post | {"text": "0.02 look https://bit.ly/abc"} for post in ring()],
    ],
    ids=["bulk", "varied", "chat", "few", "familiar", "newsletter", "viral"],
)
def test_honest_patterns_are_no_waves(posts):
    assert Feed().waves(posts) == []


def test_a_number_is_one_contact_in_each_spelling():
    spellings = ["+44 7700 900123", "07700 900123", "07700-900-123", "00447700900123"]
    posts = [
        post | {"text": f"0.02 call {spellings[n % 4]}"} for n, post in enumerate(ring(size=30))
    ]
    assert Feed().waves(posts) == keys("phone:+447700900123")


def test_what_is_seen_in_the_warm_up_is_not_new():
    feed = Feed(is_warm=False)
    assert feed.waves(ring("paper.example.org")) == []
    feed.pass_by(5000, WARM_UP_MS)
    assert feed.waves(ring("paper.example.org", name="later")) == []
    assert feed.waves(ring()) == keys("domain:prize-desk.top")


def test_harmless_posts_do_not_hide_a_senders_later_scams():
    feed = Feed()
    assert feed.waves(sender(score=0.01, size=90, name="old")) == []
    feed.pass_by(100, 2 * HOUR_MS)
    assert feed.waves(sender(score=0.01, size=1000, name="farmed")) == []
    assert feed.waves(sender(score=0.5)) == keys("sender::mallory")


def test_a_ring_is_found_among_many_more_senders_than_there_is_room_for():
    feed, chance, found = Feed(), random.Random(0), []
    for post in ring():
        crowd = [{"text": "0.01 hi", "author": name, "id": name} for name in _names(chance, 200)]
        found += feed.waves([post, *crowd])
    assert found == keys("domain:prize-desk.top")


def _names(chance, count):
    return [str(chance.getrandbits(60)) for _ in range(count)]


@given(st.binary(max_size=80))
def test_any_record_is_a_digest_or_is_skipped(raw):
    digest = decode_digest(b"\1" + raw)
    assert digest is None or digest.encode() == b"\1" + raw


@pytest.mark.parametrize("padding", ["@a " * 9, "google.com " * 9, "@a @b @c @d @e @f @g @h "])
def test_other_contacts_do_not_crowd_out_a_new_domain(padding):
    [digest] = map(decode_digest, digested([f"0.1 {padding} http://evil.top"]))
    assert keys("domain:evil.top")[0] in digest.sightings["entity"]


@given(st.lists(st.lists(st.booleans(), max_size=5), min_size=1, max_size=4))
def test_a_sighting_says_where_its_post_is(validity):
    chunks, expected = [], {}
    for partition, own in enumerate(validity):
        names = {100 + at: f"p{partition}x{at}.top" for at in range(len(own))}
        posts = [f"0.1 {name}" if ok else {} for name, ok in zip(names.values(), own, strict=True)]
        chunks.append(Chunk("in", partition, records(*posts), int, next_offset=100 + len(own)))
        for offset, name in compress(names.items(), own):
            expected[keys(f"domain:{name}")[0]] = partition_key("in", partition), offset
    digests, values = Digests("test", 2**19), [one for chunk in chunks for one in chunk.values]
    digests.add(PIPELINE.run(decode(values, str)), chunks)
    found = [one for raw in digests.take(1) for one in decode_digest(raw).sightings]
    assert {one["entity"]: (one["partition"], one["offset"]) for one in found} == expected


def test_a_digest_holds_no_name():
    (raw,) = digested(sender(size=1, recipient="victim") + ring(size=1))
    assert len(decode_digest(raw).sightings) == 3
    assert not any(word in raw for word in (b"mallory", b"victim", b"prize", b"ring0"))

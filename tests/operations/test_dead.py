import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain

import pytest

from feedsift.errors import FeedsiftError
from feedsift.models.bundle import load_bundle
from feedsift.operations.dead import MOST_SEARCHED, DeadLetters
from feedsift.operations.overview import Observer
from feedsift.pipeline.dead import dead_letter
from feedsift.pipeline.step import Pipeline
from feedsift.review.erasure import erase
from tests.streams.client import SCAM, ids, post, read, records, send


@pytest.fixture
def dead(settings):
    with DeadLetters(settings) as letters:
        yield letters


@pytest.fixture
def replay(settings, dead):
    pipeline = Pipeline(load_bundle(), settings.policy)
    return lambda names=None: dead.replay(pipeline, dead.choose(names))


def test_replay_serves_what_it_can_once_and_says_why_the_rest_stays(settings, dead, replay):
    posts, whole = settings.topic("posts"), post(1, SCAM)
    send(settings, [whole])
    erase(settings, post_ids=["p3"])
    flag = json.dumps({"id": "p9", "action": "flag", "at": 5, "post": {"text": "x"}}).encode()
    letters = [
        dead_letter(posts, 0, 0, "cut", whole, kept_bytes=10),
        dead_letter(posts, 1, 4, "no id", b'{"text": "hello"}'),
        dead_letter(posts, 1, 4, "no id", b'{"text": "hello"}'),
        dead_letter(posts, 1, 5, "broken", b"{\xff"),
        dead_letter(posts, 1, 6, "gone", post(2), kept_bytes=10),
        dead_letter(posts, 1, 7, "erased", post(3)),
        dead_letter("connect:bluesky", -1, -1, "odd event", post(4)),
        dead_letter(settings.topic("flagged"), 0, 0, "the endpoint said 400", flag),
        b"someone else's record",
    ]
    send(settings, letters, settings.topic("dead"))
    first, second = replay(), replay()
    assert (first.replayed, first.left.total()) == (3, 6)
    assert (dead.page(1).total, dead.page(1).left) == (9, 5)
    assert (second.replayed, second.left["replayed before"]) == (0, 4)
    assert ids(settings) == {"p1", f"{posts}:1:4"}
    assert sorted(one["id"] for one in read(settings, "flagged")) == ["p1", "p9"]
    assert (len(records(settings, "posts")), len(records(settings, "dead"))) == (1, len(letters))
    listed = {letter.reason: letter for letter in dead.latest(20)}
    assert (listed["cut"].replayed, listed["broken"].replayed) == (True, False)
    assert listed["erased"].start == "(the post was erased)"


def test_letters_are_listed_and_replayed_by_name(settings, dead, replay):
    letters = [dead_letter(settings.topic("posts"), 0, at, "why", post(at)) for at in range(6)]
    send(settings, letters, settings.topic("dead"))
    assert len(dead.latest(4)) == 4
    assert replay(["1:2"]).replayed == 1
    assert ids(settings) == {"p5"}
    for name in ("1:3", "7:0", "x", "0:-1"):
        with pytest.raises(FeedsiftError, match="no dead letter"):
            replay([name])


def pages(dead, limit, **options):
    found = [dead.page(limit, **options)]
    while found[-1].before:
        found.append(dead.page(limit, found[-1].before, **options))
    return [[letter.reason for letter in page.letters] for page in found]


def test_pages_give_each_letter_once_and_those_left_can_be_listed_and_counted(
    settings, dead, replay
):
    posts, broken = settings.topic("posts"), {0, 1, 2, 30, 31, 120, 269}
    reasons = [f"{'Not JSON' if at in broken else 'failed'} {at}" for at in range(270)]
    values = [b"{" if at in broken else post(at) for at in range(270)]
    letters = [dead_letter(posts, 0, at, reasons[at], values[at]) for at in range(270)]
    send(settings, letters, settings.topic("dead"))
    every = pages(dead, 90)
    assert list(map(len, every)) == [90, 90, 90]
    assert sorted(chain(*every)) == sorted(reasons)
    assert replay().replayed == 263
    with closing(Observer(settings)) as observer:
        overview = observer.observe()
    assert (overview.dead_letters, overview.dead_letters_left) == (270, 7)
    for options in ({"left_only": True}, {"words": "json NOT"}):
        found = pages(dead, 5, **options)
        assert list(map(len, found)) == [5, 2]
        assert sorted(chain(*found)) == sorted(reasons[at] for at in broken)
    with pytest.raises(FeedsiftError, match="previous page"):
        dead.page(5, "0:1,x")


def test_a_search_is_bounded_but_replayed_letters_hide_none_that_is_left(settings, dead, replay):
    posts = settings.topic("posts")
    letters = [dead_letter(posts, 0, at, "failed", post(at)) for at in range(MOST_SEARCHED + 200)]
    oldest = dead_letter(posts, 1, 0, "broken", b"{")
    send(settings, [oldest, *letters], settings.topic("dead"), partitions=1)
    assert pages(dead, 5, words="broken") == [[], ["broken"]]
    replay()
    assert pages(dead, 5, left_only=True) == [["broken"]]


def test_two_replays_at_once_give_each_post_one_verdict(settings):
    letters = [dead_letter(settings.topic("posts"), 0, at, "why", post(at)) for at in range(200)]
    send(settings, letters, settings.topic("dead"))
    pipeline, together = Pipeline(load_bundle(), settings.policy), threading.Barrier(2, timeout=60)

    def replay(_):
        with DeadLetters(settings) as dead:
            chosen = dead.choose(None)
            together.wait()
            return dead.replay(pipeline, chosen).replayed

    with ThreadPoolExecutor(2) as threads:
        assert sum(threads.map(replay, range(2))) == 200
    served = sorted(one["id"] for one in read(settings, "verdicts"))
    assert served == sorted(f"p{at}" for at in range(200))

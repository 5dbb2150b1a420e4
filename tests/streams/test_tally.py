import json
from collections import Counter

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedsift.health.counts import DETAIL, KINDS, MAX_SOURCES, NO_SOURCE, OTHER_SOURCES
from feedsift.health.parts import Part
from feedsift.models.bundle import load_bundle
from feedsift.operations.overview import Overview
from feedsift.operations.problems import problems
from feedsift.pipeline.outputs import Chunk, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import STANDARD
from feedsift.pipeline.step import Pipeline
from feedsift.settings.policy import Policy
from feedsift.settings.stream import Sampling
from feedsift.streams.tally import Tally
from tests.models.fast.posts import UNKNOWN_LANGUAGE
from tests.streams.client import CHAT, SCAM, post


@pytest.fixture(scope="module")
def route():
    pipeline = Pipeline(load_bundle(), Policy(sources={"trial": {"shadow": True}}))
    router = Router(Sampler(Sampling()), 900_000)
    return lambda values: router.route(pipeline, Chunk("posts", 0, values, int), STANDARD)


POSTS = st.tuples(st.sampled_from([CHAT, SCAM]), st.sampled_from([None, "sms", "trial"]))


@settings(max_examples=30)
@given(st.lists(st.lists(POSTS, max_size=6), max_size=3))
def test_the_counts_are_those_of_the_verdicts(route, batches):
    tally, expected = Tally(0), Counter()
    for batch in batches:
        outputs = route([post(1, text, source=source) for text, source in batch] + [b"broken"])
        tally.count(outputs)
        for (_, source), raw in zip(batch, outputs.records["verdicts"].values, strict=True):
            verdict = json.loads(raw)
            expected[source or NO_SOURCE, verdict["action"]] += 1
            expected[source or NO_SOURCE, "shadow"] += "shadow" in verdict
    total = tally.report(1).total
    rows = total.sources.items()
    counted = {(name, kind): row[at] for name, row in rows for at, kind in enumerate(KINDS)}
    assert Counter(counted) == expected
    assert total.dead == len(batches)
    assert sum(total.scores.get("scam", [])) == sum(map(len, batches))


def test_it_estimates_how_many_posts_are_in_text_that_the_model_hardly_knows(route):
    tally = Tally(0)
    tally.count(route([post(number, CHAT) for number in range(300)]))
    tally.report(1)
    tally.count(route([post(number, UNKNOWN_LANGUAGE) for number in range(100)]))
    minute = tally.report(2).minute
    assert (minute.posts, minute.unfamiliar) == (400, 100)


def test_posts_cannot_name_sources_without_end(route):
    tally = Tally(0)
    tally.count(route([post(number, source=f"{number}" + "x" * 999) for number in range(300)]))
    total = tally.report(1).total
    assert len(total.sources) == MAX_SOURCES + 1
    assert max(map(len, total.sources)) <= 64
    assert (total.posts, total.sources[OTHER_SOURCES][0]) == (300, 300 - MAX_SOURCES)


def test_the_rate_and_the_last_minute_forget_what_is_older(route):
    tally = Tally(0)
    tally.count(route([post(1)] * 10))
    tally.delivered(10, 0.03)
    served = tally.report(5)
    assert (served.posts_per_second, served.minute.posts) == (2, 10)
    assert 0.025 < served.minute.latency_s(0.5) < 0.05
    served = [tally.report(now) for now in range(6, 70)][-1]
    assert (served.posts_per_second, served.minute.posts, served.total.posts) == (0, 0, 10)
    assert served.minute.latency_s(0.5) is None


def test_an_input_is_a_problem_while_most_of_its_latest_records_go_to_dead(route):
    tally = Tally(0)

    def problem_after(now, good, bad):
        tally.count(route([post(1)] * good + [b"broken"] * bad))
        details = {DETAIL: msgspec.to_builtins(tally.report(now))}
        overview = Overview(0, parts=[Part("worker", "host", 1, True, None, details, 0)])
        return "".join(problems(overview, needs_workers=False))

    assert problem_after(1, 0, 2) == ""
    assert problem_after(2, 100, 30) == ""
    assert "most of posts goes to dead (132 of its latest 232 records)" in problem_after(3, 0, 100)
    assert "20 of its latest 20" in problem_after(99, 0, 0)  # a quiet minute clears nothing
    assert problem_after(100, 10, 0) == ""

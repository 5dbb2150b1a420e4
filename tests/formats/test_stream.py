"""A worker and the repairs, on a user's Avro topic."""

import json
import subprocess
from contextlib import closing

import pytest

from feedsift.errors import Unavailable
from feedsift.models.bundle import load_bundle
from feedsift.operations.dead import DeadLetters
from feedsift.operations.overview import Observer
from feedsift.operations.problems import problems
from feedsift.operations.rescore import rescore
from feedsift.pipeline.dead import dead_letter
from feedsift.pipeline.step import Pipeline
from feedsift.review.erasure import erase
from harness.deployment import environment_for
from tests.formats.producers import FIELDS, avro_writer
from tests.formats.topics import send_keyed, with_input
from tests.streams.client import CHAT, SCAM, ids, lag, read, records, send


@pytest.fixture
def avro_input(settings, registry):
    return with_input(settings, {"format": "avro", "fields": FIELDS}, schema_registry=registry.url)


def test_a_worker_waits_for_the_registry_and_blames_only_bad_records(
    avro_input, registry, spawn, eventually
):
    own, topic = avro_input
    scam = {"ad_id": 1, "title": "Notice", "description": SCAM, "seller": None}
    write = avro_writer(registry.client)
    pairs = [(b"1", write(scam)), (b"2", write({"ad_id": 2, "title": CHAT})), (b"1", None)]
    send_keyed(own, topic, pairs)
    registry.fault = 401
    worker = spawn("worker", env=environment_for(own), stderr=subprocess.PIPE, text=True)
    with closing(Observer(own)) as observer:

        def says(words):
            return any(words in problem for problem in problems(observer.observe()))

        eventually(lambda: says("check the user and password in schema_registry"))
        assert (lag(own, topic), records(own, "dead"), ids(own)) == (3, [], set())
        registry.fault = None
        eventually(lambda: lag(own, topic) == 0 and not says(""))
        send_keyed(own, topic, [(None, b"\0\0\0\0\x63?")] * 3)
        eventually(lambda: says(f"most of {topic} goes to dead (3 of its latest 5 records)"))

    [flag] = read(own, "flagged")
    assert flag["post"] == scam | {"id": "1", "text": f"Notice\n{SCAM}"}
    assert [one.key for one in records(own, "review") if one.value is None] == [b"1"]
    reasons = eventually(lambda: {letter["reason"] for letter in read(own, "dead")})
    assert reasons == {"the schema registry has no schema 99"}
    assert rescore(own, 0, dry_run=True).posts == 2
    worker.terminate()
    log = worker.communicate()[1]
    assert "the worker waits: schema registry at" in log
    assert "s3cr" not in log


def test_dead_letters_are_listed_as_json_and_replayed_once_the_registry_answers(
    avro_input, registry
):
    own, topic = avro_input
    ads = [{"ad_id": n, "title": CHAT, "description": None, "seller": None} for n in (1, 2)]
    values = [*map(avro_writer(registry.client), ads), b"\0\0\0\0\2"]
    letters = [dead_letter(topic, 0, at, str(at), value) for at, value in enumerate(values)]
    send(own, letters, own.topic("dead"))
    erase(own, post_ids=["2"])
    pipeline, registry.fault = Pipeline(load_bundle(), own.policy), 503
    with DeadLetters(own) as dead:
        assert all(one.start.startswith("(not shown: schema registry") for one in dead.latest(9))
        with pytest.raises(Unavailable, match="schema registry"):
            dead.replay(pipeline, dead.choose(None))
        registry.fault = None
        starts = {letter.reason: letter.start for letter in dead.latest(9)}
        report = dead.replay(pipeline, dead.choose(None))
    assert (json.loads(starts["0"]), starts["1"]) == (ads[0], "(the post was erased)")
    assert (report.replayed, report.left.total(), ids(own)) == (1, 2, {"1"})

import json
import sys
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from examples import moderation_queue
from examples.moderation_queue import open_queue, take
from feedsift.stack.guard import Guard
from feedsift.transport.kafka import producer


def verdict(topic, post_id, action, at, revision=0, by="model", author=None):
    fields = {"id": post_id, "revision": revision, "action": action, "by": by, "at": at}
    if topic != "verdicts":
        fields["post"] = {"text": f"{post_id} v{revision}", "author": author}
    return topic, post_id.encode(), json.dumps(fields).encode()


RECORDS = [
    verdict("verdicts", "plain", "flag", 1),
    verdict("flagged", "plain", "flag", 1),
    verdict("flagged", "overturned", "flag", 1),
    verdict("flagged", "overturned", "pass", 2, by="moderator"),
    verdict("flagged", "overturned", "flag", 3),
    verdict("flagged", "edited-clean", "flag", 9, by="moderator"),
    verdict("verdicts", "edited-clean", "pass", 2, revision=1),
    verdict("verdicts", "edited-bad", "pass", 9, by="moderator"),
    verdict("flagged", "edited-bad", "flag", 2, revision=1),
    verdict("flagged", "rescored", "flag", 1),
    verdict("verdicts", "rescored", "pass", 2),
    verdict("flagged", "deleted", "flag", 1),
    ("review", b"deleted", None),
    verdict("flagged", "account-gone", "flag", 1, author="ann"),
    ("review", b"author:ann", None),
    verdict("flagged", "account-back", "flag", 2**50, author="ann"),
]
EXPECTED = [
    ("account-back", "account-back v0"),
    ("edited-bad", "edited-bad v1"),
    ("plain", "plain v0"),
]


def waiting(queue):
    return queue.execute("SELECT id, text FROM queue ORDER BY id").fetchall()


@given(st.permutations(RECORDS), st.lists(st.sampled_from(RECORDS)))
def test_queue_is_right_whatever_the_order_and_the_repeats(records, repeats):
    with closing(open_queue(":memory:")) as queue:
        for _, key, value in records + repeats:
            take(queue, key, value, 5)
        assert waiting(queue) == EXPECTED


def test_script_fills_the_queue_from_the_topics(settings, environment, tmp_path, eventually):
    with producer(settings) as kafka:
        for topic, key, value in RECORDS:
            kafka.send(settings.topic(topic), value, key).get()
    path = tmp_path / "queue.db"
    command = [sys.executable, moderation_queue.__file__, path]
    with closing(open_queue(path)) as queue, Guard() as guard:
        script = guard.popen(command, env=environment)
        assert eventually(lambda: waiting(queue) == EXPECTED)
        script.terminate()
        script.wait()

import json
from subprocess import PIPE

import pytest
from kafka import TopicPartition
from typer.testing import CliRunner

from feedsift.cli.send import app
from feedsift.connectors.files import read_posts, sending
from feedsift.errors import Unavailable
from feedsift.settings.stream import Topics
from feedsift.transport.kafka import admin, consumer
from harness.deployment import environment_for


def stored(settings, topic):
    """The key and value of every record that the topic holds now."""
    with consumer(settings) as kafka:
        partitions = [TopicPartition(topic, n) for n in kafka.partitions_for_topic(topic)]
        kafka.assign(partitions)
        records = [next(kafka) for _ in range(sum(kafka.end_offsets(partitions).values()))]
    return [(record.key.decode(), record.value and json.loads(record.value)) for record in records]


def send(settings, path):
    return sending.send_batches(settings, ((path, rows) for rows in read_posts(path)), print)


def test_good_rows_arrive_in_a_new_topic_and_bad_ones_set_the_status(spawn, settings, environment):
    topic = f"{settings.prefix}.new"
    environment |= {"FEEDSIFT_TOPICS__POSTS": topic}
    process = spawn("send", stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True, env=environment)
    out, errors = process.communicate("id,sender,body\n007,+15550100,hi\nbad\n")
    assert (process.returncode, out) == (1, f"Sent 1 post to {topic}.\n")
    assert "stdin, line 3" in errors
    assert stored(settings, topic) == [("007", {"id": "007", "author": "+15550100", "text": "hi"})]


def test_file_sent_twice_keeps_its_ids_and_another_file_shares_none(settings, tmp_path):
    (tmp_path / "a.txt").write_text("the same line, many times over\n" * 9000)
    (tmp_path / "b.txt").write_text("the same line, many times over\nanother\n")
    sent = [send(settings, tmp_path / name) for name in ("a.txt", "a.txt", "b.txt")]
    records = stored(settings, settings.topic("posts"))
    assert (sent, len(records)) == ([9000, 9000, 2], 18_002)
    assert len({post["id"] for key, post in records if key == post["id"]}) == 9002


def test_turns_of_a_chat_are_keyed_by_it_and_so_stay_in_order(settings, tmp_path):
    (tmp_path / "a.csv").write_text("id,text,conversation\n1,a,x\n2,b,\n3,c,x\n")
    send(settings, tmp_path / "a.csv")
    records = stored(settings, settings.topic("posts"))
    assert [post["id"] for key, post in records if key == "x"] == ["1", "3"]
    assert ("2", {"id": "2", "text": "b"}) in records


def test_slowly_piped_post_arrives_before_the_pipe_ends(spawn, settings, eventually):
    process = spawn("send", "-", stdin=PIPE, text=True)
    print("hello", file=process.stdin, flush=True)
    ((_, post),) = eventually(lambda: stored(settings, settings.topic("posts")), interval=0.5)
    assert (post["text"], process.poll()) == ("hello", None)


def test_saved_delete_takes_the_post_out_of_review(settings, tmp_path):
    (tmp_path / "saved.jsonl").write_text('{"event": "delete", "payload": "11"}')
    assert send(settings, tmp_path / "saved.jsonl") == 0
    assert stored(settings, settings.topic("review")) == [("mastodon:11", None)]


def test_the_posts_of_accounts_that_are_gone_leave_the_pool(desk, parcel, tmp_path):
    def event(name, kind, **body):
        return json.dumps({"did": f"did:plc:{name}", "time_us": 1, "kind": kind, kind: body})

    def posted(name, domain):
        record = {"text": parcel(domain=domain), "createdAt": "2020-01-02T08:00:00Z"}
        place = {"collection": "app.bsky.feed.post", "rkey": domain}
        return event(name, "commit", operation="create", record=record, **place)

    def sent(*events):
        (tmp_path / "saved.jsonl").write_text("\n".join(events))
        arguments, environment = [str(tmp_path / "saved.jsonl")], environment_for(desk.settings)
        return CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False).stdout

    states = {"ann": "deleted", "bob": "takendown", "cy": "deactivated"}
    assert "Sent 3 posts" in sent(*(posted(name, "shared.top") for name in states))
    desk.post(*desk.read("posts"))
    assert list(desk.waiting().values()) == [3]
    accounts = [event(name, "account", active=False, status=one) for name, one in states.items()]
    assert "Sent 1 post " in sent(posted("ann", "late.top"), *accounts)
    desk.post(*[one for one in desk.read("posts") if "late.top" in one["text"]])
    assert desk.waiting() == {"bluesky:at://did:plc:cy/app.bsky.feed.post/shared.top": 1}
    stats = desk.pool.stats()
    assert (stats.posts, stats.campaigns, sum(stats.dropped.values())) == (1, 1, 0)


def with_limit(settings, limit):
    topic, configs = f"{settings.prefix}.small", {"max.message.bytes": str(limit)}
    with admin(settings) as kafka:
        kafka.create_topics({topic: {"num_partitions": 1, "configs": configs}})
        kafka.wait_for_topics([topic])
    return settings.model_copy(update={"topics": Topics(posts=topic)})


def test_send_fails_when_kafka_goes_on_refusing_a_batch(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(sending, "PATIENCE_S", 0)
    (tmp_path / "a.txt").write_text("for a topic that is closed")
    with pytest.raises(Unavailable, match="Only the first 0 posts"):
        send(with_limit(settings, 0), tmp_path / "a.txt")


def test_post_over_the_topics_limit_is_a_bad_row(settings, tmp_path):
    (path := tmp_path / "a.txt").write_text(f"one\n{'x' * 30_000}\nthree")
    batches = [(path, rows) for rows in read_posts(path)]
    assert sending.send_batches(with_limit(settings, 20_000), batches, print) == 2
    [problem] = [problem for _, rows in batches for problem in rows.problems]
    assert (problem.line, "max.message.bytes" in problem.reason) == (2, True)

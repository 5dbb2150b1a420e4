import os
from subprocess import PIPE

import pytest
from kafka.admin import ConfigResource

from feedsift.errors import Unavailable
from feedsift.health.lag import Lag
from feedsift.settings import Settings
from feedsift.stack.kafka import PrivateKafka
from feedsift.stack.keeper import Keeper
from feedsift.transport.kafka import admin, producer
from feedsift.transport.scanner import Scanner
from harness.deployment import environment_for, tenant
from tests.streams.client import records, score, set_configs


class Posts:
    """A topic of one partition, with a share of 4 MiB and two posts to a file."""

    def __init__(self, settings, servers, scanner):
        self.settings, self.topic = settings, settings.topic("posts")
        self.keeper = Keeper(settings, PrivateKafka(Settings(home=servers), guard=None))
        self.folder = servers / "kafka" / "data" / f"{self.topic}-0"
        self._lag = Lag(settings, scanner)
        set_configs(settings, {"segment.bytes": str(2**20)})

    def write(self, count):
        with producer(self.settings) as kafka:
            for _ in range(count):
                kafka.send(self.topic, b"secret" * 80_000).get(30)

    def kept(self):
        self.keeper.attend(self._lag)
        return [record.offset for record in records(self.settings, "posts")]

    def refuses(self):
        try:
            self.write(1)
        except Unavailable as error:
            return "MessageSizeTooLarge" in str(error)
        return False


@pytest.fixture
def posts(servers):
    small = {"stack": {"kafka_disk_gb": 0.001}, "topics": {"partitions": 1}}
    with tenant(servers, **small) as settings, Scanner(settings) as scanner:
        yield Posts(settings, servers, scanner)


def test_a_backlog_is_kept_whole_and_senders_wait_until_it_is_scored(posts, spawn, eventually):
    posts.write(14)
    assert posts.kept() == list(range(14))
    assert "stack.kafka_disk_gb" in posts.keeper.trouble
    eventually(posts.refuses)
    environment = environment_for(posts.settings)
    sender = spawn("send", env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True)
    sender.stdin.write("hello\n")
    sender.stdin.close()
    assert "waiting: the posts that wait for a worker" in sender.stderr.readline()

    score(posts.settings, 5)
    assert posts.kept()[0] == 4  # its file also holds an unscored post
    score(posts.settings, 14)
    assert posts.kept()[0] == 6  # as many as fit stay, for `rescore`
    assert posts.keeper.trouble is None
    assert (sender.stdout.read(), sender.wait()) == (f"Sent 1 post to {posts.topic}.\n", 0)
    assert b"hello" in records(posts.settings, "posts")[-1].value


def test_an_old_post_waits_for_its_worker_and_then_leaves_the_disk(posts, eventually):
    posts.write(3)
    set_configs(posts.settings, {"segment.ms": "1"})
    for path in posts.folder.glob("*.log"):
        os.utime(path, (0, 0))
    assert posts.kept() == [0, 1, 2]
    with admin(posts.settings) as kafka:
        configs = kafka.describe_configs([ConfigResource("topic", posts.topic)])["topic"]
    limits = [configs[posts.topic][f"retention.{unit}"]["value"] for unit in ("ms", "bytes")]
    assert limits == ["-1", "-1"]

    score(posts.settings, 3)
    eventually(lambda: posts.kept() == [])
    eventually(lambda: sum(path.stat().st_size for path in posts.folder.glob("*.log")) < 1000)

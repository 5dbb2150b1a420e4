"""Each guide in docs/guides is followed block by block, as it is printed.

Three things differ from a user's run. `feedsift up` is given the session's Kafka and Redis, the
ports are free ones, and stand-ins on loopback play the outside services. Between blocks, a test
waits for what a person would see before going on.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from standardwebhooks import Webhook

from feedsift.reputation.counts import WARM_UP_POSTS
from feedsift.stack.guard import Guard
from feedsift.stack.ports import free_port
from feedsift.transport.following import follow_topic
from feedsift.transport.kafka import find_cluster
from feedsift.transport.redis import redis_url
from harness.services.feeds import COLLECTION, Jetstream
from harness.services.gateways import Kannel

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
SHELL = ["bash", "-e", "-o", "pipefail", "-c"]
TOKEN = "token-of-the-test-s-own-admin"

pytestmark = pytest.mark.timeout(600)  # each starts a whole system, and several commands


def objects(output):
    """The JSON objects on its lines, alone or in arrays."""
    lines = [json.loads(line) for line in output.splitlines() if line.startswith(("{", "["))]
    return [one for line in lines for one in (line if isinstance(line, list) else [line])]


class Reader:
    """Follows one guide. Each method takes the next code block, so none can be skipped."""

    def __init__(self, name, settings, environment, folder, cleanup, eventually):
        page = (GUIDES / name).read_text()
        self.blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.S | re.M)
        self.settings, self.folder = settings, folder
        self._cleanup, self._eventually = cleanup, eventually
        self._guard = cleanup.enter_context(Guard())
        self._port, kafka = free_port(), find_cluster(settings)
        self.addresses = {"127.0.0.1:8470": f"127.0.0.1:{self._port}"}  # as printed: as run
        self.environment = environment | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}",
            "no_proxy": "127.0.0.1",
            "FEEDSIFT_KAFKA": kafka.servers,
            "FEEDSIFT_KAFKA_USERNAME": kafka.username,
            "FEEDSIFT_KAFKA_PASSWORD": kafka.password,
            "FEEDSIFT_REDIS": redis_url(settings),
            "FEEDSIFT_CONSOLE__PORT": str(self._port),
            "FEEDSIFT_TOKEN": TOKEN,
        }
        del self.environment["FEEDSIFT_CONFIG"]  # so that the guide's own feedsift.toml is read

    def _next(self, *languages):
        language, block = self.blocks.pop(0)
        assert language in languages, block
        for printed, actual in self.addresses.items():
            block = block.replace(printed, actual)
        return block

    def save(self, name):
        (self.folder / name).write_text(self._next("toml", "jsonl"))

    def run(self, retry=False):
        """Returns the output, which must hold any JSON that the guide shows after the block.

        `retry` is for `feedsift status`, which fails while a busy machine holds up a part.
        """
        command = [*SHELL, self._next("sh")]
        options = {"cwd": self.folder, "env": self.environment, "stdin": subprocess.DEVNULL}

        def attempt():
            done = subprocess.run(command, capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stderr
            return done

        done = self._eventually(attempt) if retry else attempt()
        if self.blocks and self.blocks[0][0] == "jsonc":
            printed = objects(done.stdout)
            for shown in objects(self._next("jsonc").replace(", …", "").replace("\n ", " ")):
                assert any(shown.items() <= one.items() for one in printed), done.stdout
        return done.stdout

    def start(self, **options):
        """For a block whose last line runs until Ctrl-C."""
        *before, last = self._next("sh").splitlines()
        command = [*SHELL, "\n".join([*before, f"exec {last}"])]
        process = self._guard.popen(command, cwd=self.folder, env=self.environment, **options)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.send_signal, signal.SIGINT)
        return process

    def start_up(self):
        assert b"feedsift is ready" in self.start(stdout=subprocess.PIPE).stdout.readline()

    def ask(self, path, body=None):
        """Calls the HTTP API, to wait for what a person would see before the next step."""
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(f"http://127.0.0.1:{self._port}{path}", data, headers)) as reply:
            return json.load(reply)

    def flags(self):
        """The verdict that counts for each post on `flagged`, by the rule in docs/topics.md."""
        batches = follow_topic(self.settings, self.settings.topic("flagged"), None, False)
        verdicts = [json.loads(record.value) for records in batches for record in records]
        verdicts.sort(key=lambda one: (one["revision"], one["by"] == "moderator", one["at"]))
        return {verdict["id"]: verdict for verdict in verdicts}

    def wait_for_flagged_texts(self, expected):
        def texts():
            flags = (one for one in self.flags().values() if one["action"] == "flag")
            return {one["post"]["text"] for one in flags}

        self._eventually(lambda: texts() >= expected, interval=0.2)
        assert texts() == expected


@pytest.fixture
def cleanup(settings):
    """Ends before `settings` does, so that nothing runs while its topics are deleted."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def follow(settings, environment, tmp_path, cleanup, eventually):
    return lambda name: Reader(name, settings, environment, tmp_path, cleanup, eventually)


def test_the_sms_guide_flags_known_and_reported_scams_and_passes_chat(follow, cleanup, eventually):
    reader, kannel = follow("sms-gateway.md"), cleanup.enter_context(closing(Kannel()))
    reader.environment["FEEDSIFT_CONNECTORS__KANNEL__PORT"] = str(kannel.port)
    reader.addresses["127.0.0.1:8472"] = f"127.0.0.1:{kannel.port}"
    parcel = "Your parcel is on hold. Pay the fee at http://redeliver-parcel.top"
    prize = "You won $900! Claim it today at http://prize-claim.top"
    copy = "Hi Ada, are you free for a chat later? Ring me on 07700 900123"
    reworded = "Lost my phone, this is my new one: 07700 900123"

    def decider(text):
        [verdict] = reader.ask("/v1/classify", [text])
        return verdict["action"], verdict["by"]

    reader.start_up()
    reader.run()  # the test message
    kannel.SECRET = (reader.folder / "kannel.secret").read_text().strip()
    kannel.offer([prize, "See you at six"])
    reader.wait_for_flagged_texts({parcel, prize})
    reader.run()  # tail
    assert decider(copy) == ("pass", "model")
    reader.run()  # the label
    eventually(lambda: decider(copy) == ("flag", "moderator"))
    reader.run()  # the list
    eventually(lambda: decider(reworded) == ("flag", "rule"))
    reader.run()  # the check before delivery

    kannel.offer(["Running late, sorry", copy])
    reader.wait_for_flagged_texts({parcel, prize, copy})
    assert not reader.blocks


def test_the_marketplace_guide_ends_with_only_the_scam_flagged(follow, eventually):
    reader = follow("marketplace.md")

    def actions():
        return {name: verdict["action"] for name, verdict in reader.flags().items()}

    reader.save("ads.jsonl")
    verdicts = [json.loads(line) for line in reader.run().splitlines()]
    assert [verdict["action"] for verdict in verdicts] == ["pass", "pass", "flag"]
    reader.save("feedsift.toml")
    reader.start_up()
    reader.run()  # send
    eventually(lambda: "ad-2" in [item["id"] for item in reader.ask("/v1/review")])
    assert "iPhone 15 Pro" in reader.run()  # the pool
    reader.run()  # the answer
    eventually(lambda: actions() == {"ad-2": "flag", "ad-3": "flag"})
    history = reader.run()  # the appeal
    assert "cheap phone from a new seller" in history
    assert "Asked for a deposit" in history
    eventually(lambda: actions() == {"ad-2": "pass", "ad-3": "flag"})
    reader.run()  # tail
    assert not reader.blocks


class Endpoint(BaseHTTPRequestHandler):
    """The user's service, which keeps every call."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append((body, dict(self.headers)))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


def post_as(feed, account, text):
    record = {"$type": COLLECTION, "text": text}
    commit = {"operation": "create", "collection": COLLECTION, "rkey": "r", "record": record}
    feed.now_us += 1
    event = {"did": f"did:plc:{account}", "time_us": feed.now_us, "kind": "commit"}
    feed.send(event | {"commit": commit})


def test_the_feed_guide_delivers_a_whole_wave_to_the_webhook(follow, cleanup, eventually):
    reader, feed = follow("social-feed.md"), cleanup.enter_context(closing(Jetstream()))
    reader.environment["FEEDSIFT_CONNECTORS__BLUESKY__URL"] = feed.options["url"]
    reader.environment["FEEDSIFT_CONNECTORS__BLUESKY__SILENCE_S"] = "600"  # the stand-in pauses
    service = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Endpoint))
    service.calls = []
    threading.Thread(target=service.serve_forever, daemon=True).start()
    cleanup.callback(service.shutdown)
    reader.addresses["https://moderation.example"] = f"http://127.0.0.1:{service.server_port}"
    chat, scam = "see you at six", "You won $900! Claim it today at http://prize-claim.top"
    ring = [f"we saw {count} herons by the river, morning-walks.example" for count in range(2, 42)]

    reader.save("feedsift.toml")
    reader.start_up()
    eventually(lambda: feed.connections)
    feed.offer([chat] * WARM_UP_POSTS + [scam])
    reader.wait_for_flagged_texts({scam})
    # Warm-up ends with the first post after it.
    eventually(lambda: feed.offer([chat]) or reader.ask("/v1/status")["waves"] == "on")
    reader.run(retry=True)  # status and tail

    for number, text in enumerate(ring):
        post_as(feed, f"ring{number}", text)
    eventually(lambda: "wave" in [item["why"] for item in reader.ask("/v1/review")])
    assert "domain:morning-walks.example" in reader.run()  # the pool and the look-up
    reader.wait_for_flagged_texts({scam})  # a wave flags nothing by itself
    reader.run()  # the answer
    reader.wait_for_flagged_texts({scam, *ring})

    def delivered():
        calls = list(service.calls)
        secret = calls and (reader.folder / "webhook.secret").read_text().strip()
        return {Webhook(secret).verify(*call)["post"]["text"] for call in calls}

    reader.start()  # the webhook
    eventually(lambda: delivered() == {scam, *ring})
    assert not reader.blocks

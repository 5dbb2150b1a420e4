"""A console on the real Kafka and Redis, served from a thread, and a real browser to open it in."""

import itertools
import json
import threading
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from feedsift.console.access.tokens import admin_secret
from feedsift.console.backend import open_backend
from feedsift.console.server import Server, listen
from feedsift.pipeline.step import Pipeline
from feedsift.review.corrections import Learnt
from feedsift.review.feeder import Host, run_feeder
from feedsift.review.posts import posts_by_id
from feedsift.schema import precedence
from feedsift.settings.console import Console
from feedsift.text.search import search_words
from feedsift.text.templates import templates_of
from harness.browser import chromium, find_chromium
from harness.deployment import tenant

PATIENCE_S = 30
expect.set_options(timeout=PATIENCE_S * 1000)


class Running:
    """Tokens are made on first use, and are named after their role unless a name is given."""

    def __init__(self, backend, port, resources):
        self.backend, self.settings = backend, backend.settings
        self.url = f"http://127.0.0.1:{port}"
        self._resources = resources
        self._secrets = {"admin": admin_secret(self.settings)}
        self._clients = {}
        self._ids = itertools.count(1)
        self._feeder = None

    def token(self, role="admin", name=None):
        name = name or role
        if name not in self._secrets:
            self._secrets[name] = self.backend.keyring.tokens.create(name, role)
        return self._secrets[name]

    def client(self, role="admin", name=None):
        return self.client_with(self.token(role, name))

    def client_with(self, secret):
        if secret not in self._clients:
            headers = {"Authorization": f"Bearer {secret}"} if secret else {}
            # Without TLS there is nothing to verify, and loading the certificates is slow.
            options = {"timeout": PATIENCE_S, "trust_env": False, "verify": False}
            client = httpx.Client(base_url=self.url, headers=headers, **options)
            self._clients[secret] = self._resources.enter_context(client)
        return self._clients[secret]

    def stock(self, posts, topic="review", **fields):
        """Have the feeder take these posts or texts as a worker's verdicts, the first on top."""
        self.start_feeder()
        verdicts = [self._verdict(post, rank, topic, fields) for rank, post in enumerate(posts)]
        ids = [verdict["id"] for verdict in verdicts]
        keys = [name.encode() for name in ids]
        self.backend.intake.publish(topic, keys, [json.dumps(one).encode() for one in verdicts])
        _wait_until(lambda: self._has_stored(verdicts))
        return ids

    def labels(self):
        """Those with an answer that stands."""
        return [label for label in self.backend.labels.history(limit=500).labels if label.standing]

    def corrections(self):
        """For each post that the feeder has given a verdict, the action that consumers keep."""
        broker, found = self.backend.intake, []
        for partition, end in broker.ends("verdicts").items():
            positions = {partition: 0}
            while positions[partition] < end:
                records, positions = broker.read("verdicts", positions)
                found += [json.loads(record.value) for record in records]
        return {one["id"]: one["action"] for one in sorted(found, key=precedence)}

    def start_feeder(self):
        if self._feeder is None:
            # On a cold cache these compile, which can take longer than a test waits for the feeder.
            templates_of(["a"], ["b"])
            search_words(["a"])
            model = Pipeline(self.backend.live.pipeline.bundle, self.settings.policy)
            topic, stop = self.backend.pool.services.label_topic, threading.Event()
            lock = SimpleNamespace(held=True, taken=False)
            host = Host(lock, stop, lambda: Learnt(model, topic.end()), {})
            self._feeder = threading.Thread(target=run_feeder, args=(self.settings, host))
            self._feeder.start()
            self._resources.callback(self._feeder.join)
            self._resources.callback(stop.set)

    def _has_stored(self, verdicts):
        with self.backend.pool.services.store.reading() as db:
            stored = posts_by_id(db, [verdict["id"] for verdict in verdicts])
        known = {(one.id, one.at) for post in stored.values() for one in post.history.verdicts}
        return all((verdict["id"], verdict["at"]) in known for verdict in verdicts)

    def _verdict(self, post, rank, topic, fields):
        post = {"id": f"p{next(self._ids)}"} | ({"text": post} if isinstance(post, str) else post)
        is_flag = topic == "flagged"
        return {
            "id": post["id"],
            "revision": 0,
            "action": "flag" if is_flag else "review",
            "scores": {"scam": 0.97 if is_flag else 0.5 + rank / 1000, "spam": 0.6, "sarcasm": 0.1},
            "model": "test",
            "by": "model",
            "at": time.time_ns() // 1_000_000 - 5 * rank,
            "post": post,
            "reasons": [],
            **({} if is_flag else {"why": "unsure"}),
            **fields,
        }


def _wait_until(check):
    deadline = time.monotonic() + PATIENCE_S
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def _serving(settings):
    with (
        listen(Console(port=0)) as listener,
        open_backend(settings) as backend,
        ExitStack() as resources,
    ):
        port = listener.getsockname()[1]
        server = Server(backend)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        resources.callback(thread.join)
        resources.callback(setattr, server, "should_exit", True)
        _wait_until(lambda: server.started)
        yield Running(backend, port, resources)


@pytest.fixture(scope="session")
def serving():
    """`with serving(settings) as console`, for other settings or a second console."""
    return _serving


@pytest.fixture
def console(settings):
    with _serving(settings) as running:
        yield running


@pytest.fixture(scope="module")
def shared_console(servers):
    """For the tests of a module that leave nothing behind that another would trip over."""
    with tenant(servers, topics={"partitions": 2}) as settings, _serving(settings) as running:
        yield running


@pytest.fixture(scope="module")  # Playwright holds this thread's event loop while it runs
def browser():
    if not find_chromium():
        pytest.skip("no Chromium is on PATH")
    with chromium() as started:
        yield started


@pytest.fixture
def new_page(browser):
    """A page in a browser profile of its own. A script's error or a CSP violation fails a test."""
    faults = []

    def on_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def start(**options):
        context = contexts.enter_context(browser.new_context(**options))
        context.set_default_timeout(PATIENCE_S * 1000)
        # Interception is on from the start. If a test's first route had to turn it on in a loaded
        # page, the next request could still get through.
        context.route("**/no-such-path", lambda route: route.abort())
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", on_message)
        page.faults = faults
        return page

    with ExitStack() as contexts:
        yield start
    assert faults == []


@pytest.fixture
def open_page(console, new_page):
    """A page of the console, such as "review", signed in. Options are a browser context's."""

    def start(path, role="admin", name=None, **options):
        session = console.client(role, name).post("/v1/session").json()["session"]
        stored = [{"name": "feedsift.session", "value": session}]
        state = {"origins": [{"origin": console.url, "localStorage": stored}]}
        page = new_page(storage_state=state, **options)
        page.goto(f"{console.url}/#/{path}")
        return page

    return start

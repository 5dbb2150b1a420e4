"""An outside client: it numbers what it sends, and notes what is acknowledged and answered."""

import json
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from itertools import count

import httpx
from kafka.errors import KafkaError
from sqlalchemy import select

from feedsift.errors import Unavailable
from feedsift.review.store import Store
from feedsift.review.tables import posts
from feedsift.transport.kafka import consumer, producer
from tests.faults.system import SECRET
from tests.streams.client import CHAT, SCAM, post


class Traffic:
    def __init__(self, system):
        self.system, self.settings = system, system.settings
        self.posts = set()  # ids that Kafka or the connector acknowledged
        self.odd = set()  # the places of records that may get a dead letter instead
        self.aborted = set()
        self.labels, self.decided = set(), set()
        self.answers = Counter()
        self.dead, self.flags, self.on_flagged = set(), set(), set()
        self.numbers = count()
        self.http = httpx.Client(headers={"Authorization": f"Bearer {SECRET}"}, timeout=5)

    @contextmanager
    def flowing(self):
        with _threads(self._send_posts, self._send_messages, self._send_labels):
            yield

    @contextmanager
    def watching(self):
        with self.http, _threads(self._watch):
            yield

    def _send_posts(self, stop):
        while not stop.wait(0.05):
            with suppress(Unavailable):
                self._send_until_refused(stop)

    def _send_until_refused(self, stop):
        refusals = []  # after one, kafka-python's producer is of no more use
        with producer(self.settings, linger_ms=20, metadata_max_age_ms=2000) as kafka:
            while not (stop.wait(0.05) or refusals):
                for number in (next(self.numbers) for _ in range(15)):
                    value = post(number, CHAT if number % 50 else SCAM)
                    with suppress(KafkaError):
                        sent = kafka.send(self.settings.topic("posts"), value, key=b"%d" % number)
                        sent.add_callback(lambda _, name=f"p{number}": self.posts.add(name))
                        sent.add_errback(refusals.append)

    def _send_messages(self, stop):
        while not stop.wait(0.1):
            number = next(self.numbers)
            query = {"secret": SECRET, "id": number, "from": "+15550100", "text": CHAT}
            with suppress(httpx.TransportError):
                if self.http.get(self.system.kannel_url, params=query).is_success:
                    self.posts.add(f"kannel:{number}")

    def _send_labels(self, stop):
        while not stop.wait(1):
            name = f"label{next(self.numbers)}"
            label = {"id": name, "text": f"Pay at http://{name}.top/", "labels": {"scam": True}}
            with suppress(httpx.TransportError):
                answer = self.http.post(f"{self.system.console_url}/v1/labels", json=[label])
                if answer.is_success and "error" not in answer.json()[0]:
                    self.labels.add(name)

    def _watch(self, stop):
        roles = {self.settings.topic(role): role for role in ("verdicts", "flagged", "dead")}
        with consumer(self.settings, max_poll_records=10_000) as kafka:
            kafka.subscribe(list(roles))
            while not stop.is_set():
                with suppress(KafkaError):
                    for partition, records in kafka.poll(timeout_ms=200).items():
                        for record in records:
                            self._note(roles[partition.topic], json.loads(record.value))
                time.sleep(0.05)

    def _note(self, role, value):
        if role == "dead":
            self.dead.add(f"{value['topic']}:{value['partition']}:{value['offset']}")
        elif role == "flagged":
            self.on_flagged.add(value["id"])
        elif value["by"] == "moderator":
            if value["action"] == "flag":
                self.decided.add(value["id"])
        else:
            self.answers[value["id"]] += 1
            if value["action"] == "flag":
                self.flags.add(value["id"])

    def stored_labels(self):
        found, query = set(), {"limit": 200}
        while True:
            page = self.http.get(f"{self.system.console_url}/v1/labels", params=query)
            page = page.raise_for_status().json()
            found |= {label["id"] for label in page["labels"]}
            if page["before"] is None:
                return found
            query["before"] = page["before"]

    def stored_flags(self):
        with closing(Store(self.settings)) as store, store.reading() as db:
            return set(
                map(bytes.decode, db.execute(select(posts.c.id).where(posts.c.flagged)).scalars())
            )

    def owed(self):
        """What was acknowledged and has not come through, by kind."""
        answered = set(self.answers)
        owed = {
            "verdicts": self.posts - answered,
            "verdicts or dead letters": self.odd - answered - self.dead,
            "on flagged": self.flags - self.on_flagged,
            "verdicts for labels": self.labels - self.decided,
            "silence for aborted posts": self.aborted & answered,
        }
        try:
            owed["labels"] = self.labels - self.stored_labels()
        except httpx.HTTPError as error:
            owed["labels"] = {str(error)}
        try:
            owed["in the store"] = set(self.on_flagged) - self.stored_flags()
        except Unavailable as error:
            owed["in the store"] = {str(error)}
        return {kind: sorted(names)[:5] for kind, names in owed.items() if names}

    def repeats(self):
        counts = list(self.answers.values())
        return sum(counts) - len(counts)


@contextmanager
def _threads(*jobs):
    stop = threading.Event()
    threads = [threading.Thread(target=job, args=[stop], daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
        assert all(thread.is_alive() for thread in threads), "the client itself failed"
    finally:
        stop.set()
        for thread in threads:
            thread.join()

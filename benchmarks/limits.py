"""Each limit of docs/limits.md at a tenth, at the limit and at ten times, under a memory cap.

Up to a limit the input must be served, and past it refused with the cause. It needs Linux.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import urlopen

import httpx

from benchmarks import oversized
from benchmarks.connectors import stored, wait_until
from benchmarks.oversized import MIB
from benchmarks.trials import SERVED, Bench, Limit, Result, Way, watched
from feedsift.connectors import listener, outbox, web_client
from feedsift.connectors.files import archive, csv_parser, fields, source, text
from feedsift.connectors.files.formats import parquet, sms_backup
from feedsift.connectors.smpp import pdus
from feedsift.console.access.guard import MAX_LIST_BYTES
from feedsift.console.api import arrays, review
from feedsift.health.presence import BEAT_S
from feedsift.labels import submissions
from feedsift.registry.lists import MAX_ENTRIES
from feedsift.registry.publishing import MAX_POLICY_BYTES
from feedsift.review import erasure
from feedsift.schema import MAX_DEPTH, MAX_ID_LENGTH, MAX_POST_BYTES
from feedsift.settings import Settings, conditions
from feedsift.settings.policy import MAX_RULES
from feedsift.stack.guard import Guard
from feedsift.stack.keeper import CLOSED
from feedsift.text.entities import LONGEST_ENTITY
from feedsift.transport.kafka import consumer, producer
from harness.deployment import environment_for, servers_home, tenant
from harness.services import SERVICES, variables

TOKEN = "a-token-for-the-limits-benchmark"
FROM_PYTHON = """import feedsift, json, sys
try: feedsift.load().classify(json.load(open(sys.argv[1])))
except feedsift.errors.FeedsiftError as error: sys.exit(str(error))"""
POST = Limit("post", MAX_POST_BYTES, "limit is 262,144", oversized.long_post)
POST_LIMITS = (
    POST,
    Limit("id", MAX_ID_LENGTH, "512", oversized.long_id),
    Limit("nesting", MAX_DEPTH, "nest", oversized.deep_post),
    Limit("integer", 4300, "out of range|4300 digits", oversized.long_integer),
)


def through_python(bench: Bench) -> None:
    bench.attempt("Python", bench.command("-c", FROM_PYTHON), *POST_LIMITS)


def through_the_cli(bench: Bench) -> None:
    feedsift = partial(bench.command, "-m", "feedsift")
    for command in ("classify", "send"):
        bench.attempt(command, feedsift(command), *POST_LIMITS)
    run, wrapped = oversized.packed_run, lambda size: b"[%b]" % oversized.long_post(size)
    files = {
        "a.csv": Limit("line", text.MAX_LINE_BYTES, "4 MiB", oversized.long_line, False),
        "a.zst": Limit("no line end", text.HOPELESS_LINE_BYTES, "256", partial(run, b"a"), False),
        "b.csv": Limit("lines of a row", csv_parser.MAX_ROW_LINES, "2,000", oversized.tall_row),
        "c.csv": Limit("columns", fields.MAX_COLUMNS, "limit is 2,000", oversized.wide_table),
        "a.json": Limit("JSON item", text.MAX_LINE_BYTES, "4 MiB", wrapped, False),
        "a.xml": Limit("XML tag", sms_backup.MAX_TAG_BYTES - 99, "32 MiB", oversized.mms),
        "a.parquet": Limit("row", parquet.MAX_ROW_BYTES, "64 MiB", oversized.parquet_row, False),
        "a.xlsx": Limit("part", archive.SMALL_BYTES, "too much", oversized.padded_workbook),
        "a.zip": Limit("contents", archive.SMALL_BYTES, "too much", oversized.padded_zip),
        "a.parquet.zst": Limit(
            "unpacked", source.MAX_UNPACKED_BYTES, "2 GiB", partial(run, b"PAR1"), False
        ),
    }
    for name, limit in files.items():
        bench.attempt(f"classify {name[1:]}", feedsift("classify", name=name), limit)
    answers = Limit("answers", submissions.MOST_ANSWERS, POST.cause, oversized.answered)
    bench.attempt("labels import", feedsift("labels", "import"), answers)
    policy = Limit("policy", MAX_POLICY_BYTES, "900,000", oversized.policy)
    rules = (
        Limit("rules", MAX_RULES, "100", oversized.rules),
        Limit("when", conditions.MAX_LENGTH, "2,?000", oversized.long_rule),
        Limit("levels", conditions.MAX_DEPTH, "16", oversized.deep_rule),
    )
    bench.attempt("policy apply", feedsift("policy", "apply", name="policy.json"), policy, *rules)


def through_lists(bench: Bench) -> None:
    load = bench.command("-m", "feedsift", "lists", "load", "--action=flag", "big", name="list.txt")
    entry = Limit("entry", LONGEST_ENTITY, "512", oversized.long_entry)
    bench.attempt(
        "lists load", load, entry, Limit("entries", MAX_ENTRIES, "2,000,000", oversized.domains)
    )


def through_http(bench: Bench) -> None:
    def call(path: str, body: Any = None, method: str = "POST") -> str:
        try:
            reply = client.request(method, path, content=body)
        except httpx.TransportError as error:
            return repr(error)
        refused = reply.is_error or re.search(r'(^\[|,)\{"error"', reply.text)
        return f"{reply.status_code} {reply.text[:200]}" if refused else SERVED

    def way(path: str, wrap: Callable[[bytes], Any] = bytes) -> Way:
        return lambda body: watched(console, partial(call, path, wrap(body)))

    def as_json(name: str, make: Callable[[int], object]) -> Callable[[int], bytes]:
        return lambda size: json.dumps({name: make(size)}).encode()

    most = bench.settings.console.max_body_bytes
    body = Limit("body", most, "413.*8,388,608", lambda size: oversized.posts(size // 1000, 990))
    items = Limit("items", arrays.MAX_ITEMS, "413.*10,000", partial(oversized.posts, size=50))
    labels = items._replace(make=partial(oversized.posts, size=45, labels={"scam": True}))
    ids = as_json("ids", lambda size: list(map(str, range(size))))
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    with (
        bench.part("console", "--port", "0") as console,
        httpx.Client(
            base_url=bench.details(console)["url"], headers=headers, timeout=200
        ) as client,
    ):
        for path in ("/v1/classify?explain=true", "/v1/posts", "/v1/reports"):
            bench.attempt(path, way(path, lambda post: b"[%b]" % post), *POST_LIMITS)
            bench.attempt(path, way(path), items, body)
        bench.attempt("chunked", way("/v1/classify", lambda whole: iter([whole])), body)
        bench.attempt("/v1/labels", way("/v1/labels"), labels)
        note = Limit("note", 1000, "1000", oversized.noted)
        bench.attempt("/v1/labels", way("/v1/labels"), note)
        upload = Limit(
            "list body", MAX_LIST_BYTES, "413", lambda size: [b"a" * MIB] * (size // MIB), False
        )
        put = partial(call, "/v1/lists/big?action=flag", method="PUT")
        bench.attempt("/v1/lists", lambda body: watched(console, partial(put, body)), upload)
        erased = Limit("ids", erasure.MOST_IDS, "20,000", ids)
        bench.attempt("/v1/erasures", way("/v1/erasures"), erased)
        leased = Limit("campaigns", review.MOST_LEASED, "100", as_json("count", int))
        bench.attempt("/v1/review/lease", way("/v1/review/lease"), leased)
        listed = Limit("list", review.MOST_LISTED, "500", "/v1/labels?limit={}".format)
        bench.attempt(
            "/v1/labels", lambda at: watched(console, lambda: call(at, None, "GET")), listed
        )

        def crowd(path: str) -> str:
            with ThreadPoolExecutor(100) as threads:
                return "; ".join(set(threads.map(partial(call, path), [body.make(most)] * 100)))

        for path in ("/v1/classify", "/v1/posts"):
            result = watched(console, partial(crowd, path))
            wrong = [] if result.answer == SERVED else [result.answer]
            bench.show(f"100 full bodies at once, {path}", [result], wrong)


def through_the_stream(bench: Bench) -> None:
    bench.configure_posts({"max.message.bytes": str(4 * MIB)})  # as a user's own topic may have
    topic = bench.settings.topic("posts")
    with (
        bench.part("worker") as worker,
        producer(bench.settings, max_request_size=4 * MIB) as kafka,
    ):

        def way(post: bytes) -> Result:
            return bench.outcome(worker, "verdicts", lambda: kafka.send(topic, post).get())

        bench.attempt("worker", way, *POST_LIMITS)

        def burst(count: int) -> str:
            with consumer(bench.settings) as reader:
                verdicts = partial(stored, reader, bench.settings.topic("verdicts"))
                wanted = verdicts() + count
                sent = bench.command("-m", "feedsift", "send")(oversized.chatter(count, 100))
                wait_until(lambda: verdicts() >= wanted, worker)
                return sent.answer

        results = [watched(worker, partial(burst, count)) for count in (20_000, 200_000, 2_000_000)]
        wrong = [each.answer for each in results if each.answer != SERVED]
        bench.show("20,000 to 2,000,000 at once, worker", results, wrong)


def through_connectors(bench: Bench) -> None:
    @contextmanager
    def connected(name: str) -> Iterator[tuple[Any, subprocess.Popen]]:
        with (
            closing(SERVICES[name]()) as service,
            bench.part("connect", name, **variables(name, service.options)) as process,
        ):
            yield service, process

    def warning(act: Callable[[], object]) -> Result:
        """A connector tells only its operator why, and does so once a second."""

        time.sleep(2 * BEAT_S)
        before = bench.details(process).get("last_warning")

        def answer() -> str:
            if act() == httpx.codes.OK:
                return SERVED
            wait_until(lambda: bench.details(process).get("last_warning") != before, process)
            return bench.details(process)["last_warning"]

        return watched(process, answer)

    def call(words: str) -> int | None:
        method, url, headers, body = service.call(words)
        with suppress(httpx.TransportError):
            return httpx.request(method, url, headers=headers, content=body).status_code
        return None

    def call_kannel(query: str) -> int | None:
        with suppress(OSError):
            return urlopen(f"{service.address(text='')}{query}").status
        return None

    request = Limit("request", listener.MAX_REQUEST_BYTES - 999, "131,072", lambda size: "a" * size)
    with connected("twilio") as (service, process):
        bench.attempt("twilio", lambda words: warning(partial(call, words)), request)
    with connected("kannel") as (service, process):
        many = Limit("fields", listener.MAX_FIELDS - 8, "200", lambda size: "&a=" * size)
        bench.attempt("kannel", lambda query: warning(partial(call_kannel, query)), request, many)
    with connected("smpp") as (service, process):
        packet = Limit("packet", pdus.MAX_PDU_BYTES, "131,072", oversized.smpp_packet, False)
        bench.attempt("smpp", lambda raw: warning(lambda: service.waiting.append(raw)), packet)
    post = POST._replace(make=lambda size: [oversized.text(size - 300)])
    event = post._replace(
        name="event", size=web_client.MAX_EVENT_BYTES, cause="16 MiB", binds=False
    )
    for name in ("bluesky", "mastodon"):
        with connected(name) as (service, process):
            offer = service.offer
            bench.attempt(
                name, lambda some, f=offer: bench.outcome(process, "posts", partial(f, some)), post
            )
            bench.attempt(name, lambda some, f=offer: warning(partial(f, some)), event)


def with_kafka_closed(bench: Bench) -> None:
    """A feed offers ten times what a connector may hold, and none of it may be lost."""
    count = 10 * 2 * outbox.MAX_BYTES // 1000
    with (
        closing(SERVICES["bluesky"]()) as feed,
        bench.part("connect", "bluesky", **variables("bluesky", feed.options)) as process,
        consumer(bench.settings) as kafka,
    ):

        def flood() -> str:
            bench.configure_posts(CLOSED)
            feed.offer([oversized.text(1000)] * count)
            time.sleep(5)
            bench.configure_posts({"max.message.bytes": str(MIB)})
            wait_until(lambda: stored(kafka, bench.settings.topic("posts")) >= count, process)
            return SERVED

        bench.show("80 MiB while Kafka refuses, bluesky", [watched(process, flood)], [])


def past_the_disk_budget(bench: Bench) -> None:
    """`send` outruns a worker with ten times the topic's share, and each post gets its verdict."""
    share_mb, count = 50, 500_000
    with TemporaryDirectory(prefix="feedsift-") as home:
        own = Settings(home=Path(home), stack={"kafka_disk_gb": 5 * share_mb / 1000})
        bench.settings = own
        command = [sys.executable, "-m", "feedsift", "up", "--port", "0"]
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with bench.guard.popen(command, env=environment_for(own), **quiet) as up:
            up.stdout.readline()
            result = bench.command("-m", "feedsift", "send")(oversized.chatter(count, 1000))
            with consumer(own) as kafka:
                posts = partial(stored, kafka, own.topic("posts"))
                wait_until(lambda: stored(kafka, own.topic("verdicts")) >= posts(), up)
                wrong = [] if result.answer == SERVED and posts() >= count else [result.answer]
            bench.show("ten times the disk's share, send", [result], wrong)
            up.terminate()


GROUPS = {
    "python": through_python,
    "cli": through_the_cli,
    "lists": through_lists,
    "http": through_http,
    "stream": through_the_stream,
    "connectors": through_connectors,
    "outbox": with_kafka_closed,
    "disk": past_the_disk_budget,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=GROUPS, nargs="+", default=list(GROUPS))
    print(f"{'':<40}{'a tenth':>18}{'the limit':>18}{'ten times':>18}")
    failures = 0
    with servers_home() as servers, Guard() as guard:
        for name in parser.parse_args().only:
            with tenant(servers, token=TOKEN, topics={"partitions": 1}) as settings:
                GROUPS[name](bench := Bench(settings, guard))
                failures += bench.failures
    sys.exit(f"{failures} failed" if failures else 0)


if __name__ == "__main__":
    main()

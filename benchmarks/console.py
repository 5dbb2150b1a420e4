"""The console as a process beside a trainer: classify, the pages, and moderators at work."""

import http.client
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from hashlib import md5
from itertools import cycle, islice

import numpy as np

from benchmarks import corpus
from feedsift.console.access.keyring import signed_in_link
from feedsift.console.access.tokens import Tokens, admin_secret
from feedsift.models.bundle import load_bundle
from feedsift.pipeline.decode import decode
from feedsift.pipeline.step import Pipeline
from feedsift.review.answering import Labels
from feedsift.review.lookup import Lookup
from feedsift.review.pool import Pool
from feedsift.settings import Settings
from feedsift.stack.guard import Guard
from harness.browser import chromium
from harness.deployment import Deployment, deployment

STEP = 5000
# Besides the bar's pages, which all get timed.
QUERIES = {
    "Flagged, searched": "flagged?q=your+account",
    "History, filtered": "history?by=Importer",
    "Look-up of a post": "lookup?q={id}",
}

# From the key's own timestamp until the frame that holds another post has been drawn.
TIME_KEYS = """() => {
    window.delays = [];
    addEventListener("keydown", (event) => {
        const before = document.querySelector("article");
        const record = () => delays.push(performance.now() - event.timeStamp);
        const check = () => [null, before].includes(document.querySelector("article"))
            ? requestAnimationFrame(check) : setTimeout(record);
        requestAnimationFrame(check);
    }, {capture: true});
}"""
# Once every part of the page has drawn its data.
SHOWN_AT = """() => document.querySelector("main h1")
    && !document.querySelector("[data-state].loaded:not([data-state=current])")
    && performance.now()"""


class Client:
    """One kept-alive connection."""

    def __init__(self, url: str, secret: str) -> None:
        self._connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
        self._headers = {"Authorization": f"Bearer {secret}"}

    def post(self, path: str, body: bytes = b"") -> bytes:
        self._connection.request("POST", path, body, self._headers)
        response = self._connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise SystemExit(f"{path}: {response.status} {answer!r}")
        return answer

    def milliseconds(self, path: str, body: bytes) -> float:
        start = time.perf_counter()
        self.post(path, body)
        return (time.perf_counter() - start) * 1000

    def close(self) -> None:
        self._connection.close()


@contextmanager
def part(where: Deployment, guard: Guard, *arguments: str) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-m", "feedsift", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with guard.popen(command, env=where.environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def report(name: str, figure: str, target: str = "none") -> None:
    print(f"{name:<52} {figure:<38} target: {target}", flush=True)


def spread(milliseconds: list[float]) -> str:
    median, p99 = np.percentile(milliseconds, [50, 99])
    return f"p50 {median:.2f} ms, p99 {p99:.2f} ms"


def time_classify(url: str, secret: str, texts: list[str]) -> None:
    posts = list(corpus.posts(texts, 10_000))
    singles = [json.dumps([post]).encode() for post in posts[:3000]]
    with closing(Client(url, secret)) as client, closing(Client(url, secret)) as other:
        times = [client.milliseconds("/v1/classify", body) for body in singles]
        report("classify, one post", spread(times[100:]), "p99 at most 5 ms")
        for size in (100, 1000, 10_000):
            body = json.dumps(posts[:size]).encode()
            times = [client.milliseconds("/v1/classify", body) for _ in range(100_000 // size)]
            rate = f"{100_000 / sum(times) * 1000:,.0f} posts/s"
            report(f"classify, batches of {size:,}", rate, "at least 50,000 posts/s")
        with ThreadPoolExecutor(1) as thread:
            flood = thread.submit(lambda: [other.post("/v1/classify", body) for _ in range(30)])
            times = []
            while not flood.done():
                times.append(client.milliseconds("/v1/classify", singles[len(times) % 3000]))
        report("classify, one post during batches of 10,000", spread(times))


def campaigns(texts: list[str], count: int, kind: str) -> Iterator[list[dict]]:
    """A link domain of its own makes each post a campaign, which is the most work."""
    posts = corpus.posts(texts, count)
    while some := list(islice(posts, STEP)):
        for post in some:
            post["id"] = f"{kind}-{post['id']}"
            post["text"] = f"{post['text'][:500]} {md5(post['id'].encode()).hexdigest()[:12]}.com"
        yield some


def fill(settings: Settings, texts: list[str], pooled: int, flagged: int) -> None:
    pipeline = Pipeline(load_bundle(settings.model, "cpu"), settings.policy)
    with Pool(settings) as pool:
        labels, lookup = Labels(pool.services), Lookup(pool.services)
        wanted = [
            ("review", pooled, {"action": "review", "why": "unsure"}),
            ("flagged", flagged, {"action": "flag"}),
        ]
        for topic, count, fields in wanted:
            for posts in campaigns(texts, count, topic):
                batch = decode([json.dumps(post).encode() for post in posts], str)
                values = pipeline.run(batch).encode(reasons=True, post=True, extras=cycle([fields]))
                keys = [name.encode() for name in batch.ids]
                pool.services.broker.publish(topic, keys, values)
            while pool.stats().lag or not lookup.cases(batch.ids[-1]):
                time.sleep(1)
        for posts in campaigns(texts, 10_000, "label"):
            labels.restore([post | {"labels": {"spam": False}} for post in posts], "importer")
        sizes = f"{pool.stats().posts:,} in the pool, {flagged:,} flagged"
        print(f"With {sizes} and {labels.count():,} labels:")


def time_pages(settings: Settings, url: str) -> None:
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(signed_in_link(settings, url))
        page.wait_for_selector("article")
        pages = page.eval_on_selector_all(
            "nav a", "links => links.map(link => [link.textContent, link.href])"
        )
        with Lookup(settings) as lookup:
            flag = lookup.flagged(limit=1)[0].verdict["id"]
        pages += [(name, f"{url}/#/{path.format(id=flag)}") for name, path in QUERIES.items()]
        for title, address in pages:
            times = []
            for _ in range(5):
                page.goto("about:blank")
                page.goto(address, wait_until="commit")
                times.append(page.wait_for_function(SHOWN_AT).json_value())
            figure = f"median {np.median(times):.0f} ms, worst {max(times):.0f} ms"
            report(f"page {title}, loaded afresh", figure, "at most 500 ms")
        page.goto(f"{url}/#/review")
        page.wait_for_selector("article")
        page.evaluate(TIME_KEYS)
        for pressed, key in enumerate(islice(cycle("yns"), 100), 1):
            page.keyboard.press(key)
            page.wait_for_function("count => delays.length >= count", arg=pressed)
            time.sleep(0.1)  # faster than anyone reads
        report("key press to next item", spread(page.evaluate("delays")), "at most 100 ms")


def moderate(settings: Settings, url: str, moderators: int = 20, each: int = 50) -> None:
    tokens = Tokens(settings)
    secrets = [tokens.create(f"moderator-{number}", "moderator") for number in range(moderators)]

    def work(secret: str) -> list[str]:
        answered = []
        with closing(Client(url, secret)) as client:
            for _ in range(each):
                (item,) = json.loads(client.post("/v1/review/lease"))
                answer = [item["post"] | {"labels": {"scam": False}}]
                client.post("/v1/labels", json.dumps(answer).encode())
                answered.append(item["id"])
        return answered

    start = time.perf_counter()
    with ThreadPoolExecutor(moderators) as threads:
        given = Counter(name for answered in threads.map(work, secrets) for name in answered)
    rate = given.total() / (time.perf_counter() - start)
    with Labels(settings) as labels:
        lost = sum(labels.get(name) is None for name in given)
    figure = f"{given.total() - len(given)} given twice, {lost} lost, {rate:.0f} answers/s"
    report(f"{moderators} moderators, {given.total():,} answers", figure, "none twice, none lost")


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--pool", type=int, default=100_000, help="posts; 0 times classify only")
    parser.add_argument("--flagged", type=int, default=20_000, help="posts")
    options = parser.parse_args()
    texts = corpus.texts(options.data)
    with (
        deployment() as where,
        Guard() as guard,
        part(where, guard, "console", "--port", "0") as console,
    ):
        url = console.stdout.readline().split()[1]
        time_classify(url, admin_secret(where.settings), texts)
        if options.pool:
            with part(where, guard, "trainer"):
                fill(where.settings, texts, options.pool, options.flagged)
                time_pages(where.settings, url)
                moderate(where.settings, url)


if __name__ == "__main__":
    main()

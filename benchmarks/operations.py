"""How soon stopped workers show, how quick the operators' pages are, and what counting costs."""

import argparse
import json
import logging
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

import httpx
from playwright.sync_api import Page

from feedsift.console.access.tokens import admin_secret
from feedsift.models.bundle import load_bundle
from feedsift.pipeline.outputs import Chunk, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import STANDARD
from feedsift.pipeline.step import Pipeline
from feedsift.settings.policy import Policy
from feedsift.settings.stream import Sampling
from feedsift.stack.guard import Guard
from feedsift.stack.ports import free_port
from feedsift.streams.tally import Tally
from feedsift.transport.broker import Broker
from harness.browser import chromium
from harness.deployment import Deployment, deployment

FEEDSIFT = (sys.executable, "-m", "feedsift")
BATCH = 5000
CHAT = "see you at the station at six, I will bring the sandwiches"
SCAM = "URGENT: your bank account is suspended. Verify now at http://secure-bank-login.top/verify"
PAGES = {"status": "Lag by partition", "models": "Live precision", "dead": "Reasons among"}


def records(count: int, sources: int = 1) -> list[bytes]:
    """They have no ids, so each delivery of them is new posts."""
    posts = (
        {"text": CHAT if number % 500 else SCAM, "source": f"source-{number % sources}"}
        for number in range(count)
    )
    return [json.dumps(post).encode() for post in posts]


def counting_cost(sources: int) -> float:
    pipeline, router = Pipeline(load_bundle(), Policy()), Router(Sampler(Sampling()), 900_000)
    chunk, tally, costs = Chunk("posts", 0, records(2000, sources), int), Tally(0), []
    for _ in range(50):
        outputs = router.route(pipeline, chunk, STANDARD)
        began = time.thread_time()
        tally.count(outputs)
        costs.append((time.thread_time() - began) / len(chunk.values) * 1e6)
    return statistics.median(costs)


def seconds_until(check: Callable[[], object]) -> float:
    began = time.monotonic()
    while not check():
        time.sleep(0.25)
    return time.monotonic() - began


def has_metric(client: httpx.Client, line: str) -> bool:
    try:
        return line in client.get("/metrics").text.splitlines()
    except httpx.TransportError:
        return False


def serve(running: Deployment, client: httpx.Client, posts: int) -> None:
    broker, batch = Broker(running.settings), [*records(BATCH - 1), b"not a post"]
    for _ in range(posts // BATCH):
        broker.publish("posts", [None] * BATCH, batch)
    broker.close()

    def caught_up() -> bool:
        partitions = client.get("/v1/status").json()["partitions"]
        return sum(each["position"] for each in partitions) >= posts // BATCH * BATCH

    seconds_until(caught_up)


def page_ms(page: Page, url: str, path: str) -> float:
    """The median of five loads, from navigation until the page's figures are there."""
    shown = f"document.body.innerText.includes({PAGES[path]!r}) && performance.now()"
    times = []
    for _ in range(5):
        page.goto("about:blank")
        page.goto(f"{url}/#/{path}", wait_until="commit")
        times.append(page.wait_for_function(f"() => document.body && {shown}").json_value())
    return float(statistics.median(times))


def rescore(running: Deployment, posts: int) -> None:
    command = [*FEEDSIFT, "rescore", "--since", "1d", "--dry-run"]
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(command, env=running.environment, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"rescore: {posts / wall:,.0f} posts/s, {cpu:.1f} CPU-s with its start-up")


def measure(running: Deployment, posts: int, stack: ExitStack) -> None:
    guard, port = stack.enter_context(Guard()), free_port()
    url, secret = f"http://127.0.0.1:{port}", admin_secret(running.settings)
    quiet = {"env": running.environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    worker = guard.popen([*FEEDSIFT, "worker"], **quiet)
    for part in (["trainer"], ["console", "--port", str(port)]):
        stack.callback(guard.popen([*FEEDSIFT, *part], **quiet).kill)
    headers = {"Authorization": f"Bearer {secret}"}
    client = httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)
    seconds_until(lambda: has_metric(client, "feedsift_workers 1.0"))
    serve(running, client, posts)
    page = stack.enter_context(chromium()).new_page()
    page.goto(url)
    page.evaluate("secret => localStorage.setItem('feedsift.session', secret)", secret)
    for path in reversed(PAGES):
        took = page_ms(page, url, path)
        api = statistics.median(client.get(f"/v1/{path}").elapsed.total_seconds() for _ in range(5))
        print(f"{path} page, {posts:,} posts: {took:.0f} ms (target 500); its API {api * 1e3:.0f}")
    worker.kill()
    in_metric = seconds_until(lambda: has_metric(client, "feedsift_workers 0.0"))
    on_page = in_metric + seconds_until(page.get_by_text("No worker is serving").is_visible)
    print(f"killed worker: in the metric after {in_metric:.1f} s (target 15)")
    print(f"killed worker: on the page after {on_page:.1f} s (target 15)")
    rescore(running, posts)


def main() -> None:
    logging.disable(logging.WARNING)  # Kafka's clients warn of SASL PLAIN on loopback too
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000, help="the target is for 10000000")
    posts = parser.parse_args().posts
    for sources in (1, 4):
        print(f"counting, {sources} source(s) in a batch: {counting_cost(sources):.3f} µs a post")
    with deployment() as running, ExitStack() as stack:
        measure(running, posts, stack)


if __name__ == "__main__":
    main()

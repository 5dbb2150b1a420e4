"""`feedsift status`"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Annotated, Any

import typer

from feedsift.cli.terminal import printable
from feedsift.errors import Unavailable
from feedsift.settings import Settings, load_settings

app = typer.Typer(add_completion=False)

TREND_S = 1.0


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show whether the system keeps up. Exits with 1 when something is wrong."""
    found = _gather(load_settings())
    if as_json:
        print(json.dumps(found))
    elif found["lag"] is not None or found["workers"] is not None:
        print(printable("\n".join(_lines(found)), keep_lines=True))
    for problem in found["problems"]:
        print(f"feedsift: {printable(problem)}", file=sys.stderr)
    raise typer.Exit(1 if found["problems"] else 0)


def _gather(settings: Settings) -> dict[str, Any]:
    from feedsift.operations.overview import Observer
    from feedsift.operations.problems import problems
    from feedsift.operations.summary import summary
    from feedsift.stack import asked_for
    from feedsift.transport.disk_space import disk_shortage
    from feedsift.transport.kafka import find_cluster

    with closing(Observer(settings)) as observer:
        overview = observer.observe()
        if overview.catch_up_seconds is None and overview.lag and overview.serving("worker"):
            time.sleep(TREND_S)  # a second look shows which way lag is going
            overview = observer.observe()
    parts, run = overview.parts or [], asked_for(settings)
    wrong = problems(overview, needs_workers=not run)
    if run:
        ready, late, console = run.is_ready(parts), run.missing(parts), run.console
        if not (run.serving or late):
            wrong.append("`feedsift up` is starting or stopping")
    else:
        late = list(dict.fromkeys(part.part for part in parts if not part.ready))
        ready = bool(parts) and not late
        console = next((part.details.get("url") for part in overview.named("console")), None)
    if late:
        wrong.append(f"not ready: {', '.join(late)}")
    if trouble := disk_shortage(settings) or (run.trouble if run else None):
        wrong.insert(0, trouble)  # on a full disk, `up` cannot record it
    kafka = None
    with suppress(Unavailable):
        kafka = find_cluster(settings).servers
    if not (run or settings.kafka or settings.redis) and overview.outages.keys() >= {
        "kafka",
        "redis",
    }:
        wrong = [f"nothing is running on {settings.home}; start it with `feedsift up`"]
    head = {"ready": ready and not overview.outages, "kafka": kafka, "console": console}
    return head | summary(overview) | {"problems": wrong}


def _lines(found: dict[str, Any]) -> Iterator[str]:
    for name, value in _figures(found):
        if value is not None:
            yield f"{name:<13}{value}"
    width = max([16, *(len(part["part"]) for part in found["parts"] or ())]) + 2
    if found["parts"]:
        yield f"\n{'part':<{width}}{'state':<11}{'model':<14}{'posts/s':>9}  process"
    for part in found["parts"]:
        state, rate = "ready" if part["ready"] else "not ready", part["posts_per_second"]
        state = "cut off" if part["details"].get("connected") is False else state
        cells = f"{part['model'] or '':<14}{'' if rate is None else f'{rate:,.0f}':>9}"
        device = f", {part['details']['device']}" if "device" in part["details"] else ""
        yield f"{part['part']:<{width}}{state:<11}{cells}  {part['pid']} on {part['host']}{device}"
    if found["partitions"]:
        yield f"\n{'lag, posts':>12}{'seconds':>10}  partition"
    for each in found["partitions"]:
        yield f"{each['posts']:>12,}{each['seconds']:>10,.1f}  {each['topic']} {each['partition']}"


def _figures(found: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    pace = "keeping up" if found["catch_up_seconds"] == 0 else "behind"
    yield "Status", "something is wrong" if found["problems"] else pace
    for name in ("console", "kafka", "model"):
        yield name.title(), found[name]
    if found["held"]:
        yield "Rollback", "it holds that model, whatever is learnt, until `feedsift models resume`"
    if found["newer_starter"]:
        yield (
            "Starter",
            "the installed one is newer than the base: `feedsift models publish starter`",
        )
    if found["lag"] is not None:
        yield "Lag", f"{found['lag']:,} posts, {found['lag_seconds']:,.1f} s"
        if (catch_up := found["catch_up_seconds"]) != 0:
            yield "Catching up", "no" if catch_up is None else f"in {catch_up:,.0f} s"
    if (total := found["dead_letters"]) is not None:
        left = found["dead_letters_left"]
        note = "" if left in (None, total) else f" left, and {total - left:,} replayed"
        yield "Dead letters", f"{left if note else total:,}{note}"
    if found["workers"] is not None:
        yield "Throughput", f"{found['posts_per_second']:,.0f} posts/s"
    if (latency := found["latency_seconds"])["p50"] is not None:
        yield "Latency", f"p50 {latency['p50'] * 1000:,.0f} ms, p99 {latency['p99'] * 1000:,.0f} ms"
    if found["flag_rate"] is not None:
        yield "Last minute", f"{found['flag_rate']:.2%} flagged, {found['review_rate']:.2%} review"
        yield "Unfamiliar", f"{found['unfamiliar_rate']:.0%} is in text that the model hardly knows"
    if state := found["waves"]:
        waiting = found["pool"] and found["pool"]["waves"]
        yield "Waves", f"{state}; {waiting:,} unanswered" if waiting else state
    if pool := found["pool"]:
        size = f"{pool['posts']:,} posts in {pool['campaigns']:,} campaigns"
        yield "Pool", f"{size}; the oldest has waited {pool['oldest_seconds']:,.0f} s"
        behind = f"; records to take in: {pool['lag']:,}" if pool["lag"] else ""
        yield "Store", f"{pool['store_bytes'] / 1e6:,.0f} MB{behind}"

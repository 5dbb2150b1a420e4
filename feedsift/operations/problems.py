"""What is wrong with a deployment, in plain words."""

from collections.abc import Iterator

from feedsift.health.parts import STALL_S, Part
from feedsift.operations.overview import Overview, recent_inputs
from feedsift.review.pool import Stats

LATE_S = 60
NEAR_EXPIRY = 0.5
FEW_DEAD = 2  # up to this many dead letters are no sign of a misconfigured input


def problems(overview: Overview, needs_workers: bool = True) -> list[str]:
    found = list(overview.outages.values())
    if overview.parts is not None and not overview.serving("worker"):
        if overview.lag:
            found.append(f"no worker is serving, and {_posts(overview.lag)} waiting")
        elif needs_workers:
            found.append("no worker is serving")
    found += _lag_problems(overview)
    found += _input_problems(overview)
    if overview.pool:
        found += _store_problems(overview.pool)
    for part in overview.parts or ():
        name = f"{part.part} (process {part.pid} on {part.host})"
        found += [f"{name} {fault}" for fault in _faults(part)]
    return found


def _posts(count: int) -> str:
    return "1 post is" if count == 1 else f"{count:,} posts are"


def _lag_problems(overview: Overview) -> Iterator[str]:
    partitions = overview.partitions or []
    if (seconds := overview.lag_seconds or 0) > LATE_S:
        worst = max(partitions, key=lambda each: each.seconds)
        yield f"partition {worst.partition} of {worst.topic} is {seconds:,.0f} s behind"
    fullest = max(partitions, key=lambda each: each.retention_used or 0, default=None)
    if fullest and (used := fullest.retention_used or 0) >= NEAR_EXPIRY:
        yield (
            f"the posts that wait in partition {fullest.partition} of {fullest.topic} are at "
            f"{used:.0%} of its retention, past which Kafka deletes them; add workers, or raise "
            "the topic's retention.bytes or retention.ms"
        )
    if expired := sum(each.expired for each in partitions):
        yield f"{_posts(expired)} lost, since Kafka's retention came before a worker did"


def _input_problems(overview: Overview) -> Iterator[str]:
    for topic, (served, dead) in recent_inputs(overview).items():
        if dead > max(served, FEW_DEAD):
            yield (
                f"most of {topic} goes to dead ({dead:,} of its latest {served + dead:,} records); "
                "`feedsift check` and `feedsift dead list` say why"
            )


def _store_problems(pool: Stats) -> Iterator[str]:
    if pool.store_full:
        waiting = "1 record waits" if pool.lag == 1 else f"{pool.lag:,} records wait"
        yield (
            f"the review store is full, and {waiting} in Kafka; raise learning.store_gb, "
            "answer its flags, or lower learning.keep_hours"
        )
    elif pool.lag_seconds > LATE_S:
        yield f"the review store is {pool.lag_seconds:,.0f} s behind"


def _faults(part: Part) -> Iterator[str]:
    if part.stalled_s >= STALL_S:
        yield f"has been stuck for {part.stalled_s:,.0f} s"
    troubles = (part.details.get(name) for name in ("trouble", "feeder_trouble"))
    for trouble in dict.fromkeys(filter(None, troubles)):
        yield f"reports: {trouble}"
    if part.details.get("connected") is False:
        yield f"is not connected: {part.details.get('state')}"

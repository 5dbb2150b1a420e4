"""An overview as plain JSON, for `feedsift status --json` and the page."""

from typing import Any

import msgspec

from feedsift.health.counts import KINDS
from feedsift.health.parts import Part
from feedsift.operations.overview import (
    Overview,
    last_minute,
    plain_details,
    recent_inputs,
    throughput,
)


def summary(overview: Overview) -> dict[str, Any]:
    known, minute = overview.parts is not None, last_minute(overview)
    sources = [
        {"source": name, "posts": sum(row[:-1]), **dict(zip(KINDS, row, strict=True))}
        for name, row in minute.sources.items()
        if any(row)
    ]
    return {
        "model": overview.model,
        "held": overview.held,
        "newer_starter": overview.newer_starter,
        "lag": overview.lag,
        "lag_seconds": overview.lag_seconds,
        "catch_up_seconds": overview.catch_up_seconds,
        "partitions": msgspec.to_builtins(overview.partitions or []),
        "workers": overview.serving("worker") if known else None,
        "posts_per_second": throughput(overview.named("worker")) if known else None,
        "latency_seconds": {"p50": minute.latency_s(0.5), "p99": minute.latency_s(0.99)},
        "flag_rate": minute.of("flag") / minute.posts if minute.posts else None,
        "review_rate": minute.of("review") / minute.posts if minute.posts else None,
        "unfamiliar_rate": round(minute.unfamiliar / minute.posts, 3) if minute.posts else None,
        "sources": sorted(sources, key=lambda each: each["posts"], reverse=True),
        "pool": msgspec.to_builtins(overview.pool),
        "waves": overview.waves,
        "dead_letters": overview.dead_letters,
        "dead_letters_left": overview.dead_letters_left,
        "inputs": [
            {"topic": topic, "served": served, "dead": dead}
            for topic, (served, dead) in recent_inputs(overview).items()
        ],
        "parts": [_part(part) for part in overview.parts or ()],
        "down": list(overview.outages),
    }


def _part(part: Part) -> dict[str, Any]:
    rate = throughput([part]) if part.part == "worker" else None
    own = {"ready": part.serving, "posts_per_second": rate, "details": plain_details(part)}
    return msgspec.structs.asdict(part) | own

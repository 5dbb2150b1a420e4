"""Serves an input's latest records as a worker would, and says what looks wrong with them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from feedsift.formats import is_framed
from feedsift.labels.erased import Erased
from feedsift.operations.check.findings import InputReport, Level, Report, Sample
from feedsift.operations.serving import latest_records
from feedsift.pipeline.outputs import Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import Shape, value_at
from feedsift.pipeline.step import Pipeline
from feedsift.pipeline.verdicts import Verdicts
from feedsift.schema import Post
from feedsift.settings.stream import Input, Sampling
from feedsift.transport.inputs import chunk_of
from feedsift.transport.scanner import Scanner
from feedsift.transport.topics import BATCH_BYTES

RECORDS = 200  # of an input, spread over its partitions
REASONS = 3


class _Served(NamedTuple):
    record: Any
    verdicts: Verdicts
    row: int

    def field(self, name: Any) -> Any:
        return self.verdicts.batch.column(name)[self.row]

    @property
    def post(self) -> Post:
        return self.verdicts.batch.post(self.row)


class Trial(NamedTuple):
    """What every input is tried with. `shown` is the number of samples for each."""

    scanner: Scanner
    pipeline: Pipeline
    erased: Erased
    shown: int


def check_records(trial: Trial, entry: Input, shape: Shape, report: Report) -> None:
    router = Router(Sampler(Sampling(rate=0, floor_per_minute=0)), BATCH_BYTES)
    records: list[Any] = []
    served: list[_Served] = []
    dead: Counter[str] = Counter()
    for some in latest_records(trial.scanner, [entry.topic], RECORDS):
        outputs = router.route(trial.pipeline, chunk_of(some), shape, budget_s=0)
        records += some
        dead.update(json.loads(letter)["reason"] for letter in outputs.records["dead"].values)
        for verdicts in outputs.verdicts:
            places = enumerate(verdicts.batch.positions)
            served += [_Served(some[at], verdicts, row) for row, at in places]
    samples = _samples(served, trial)
    report.inputs.append(InputReport(entry.topic, len(records), len(served), dead.total(), samples))
    level: Level = "problem" if dead.total() > len(served) else "warning"
    for reason, count in dead.most_common(REASONS):
        report.add(level, entry.topic, f"{count} of {len(records)} would go to dead: {reason}")
    if dead and not entry.format and any(is_framed(one.value or b"") for one in records):
        advice = 'set format to "avro", "protobuf" or "json"'
        report.add(level, entry.topic, f"its records begin as a schema registry's do; {advice}")
    for warning in _warnings(entry, shape, records, served) if served else ():
        report.add("warning", entry.topic, warning)


def _samples(served: list[_Served], trial: Trial) -> list[Sample]:
    samples: list[Sample] = []
    for one in sorted(served, key=lambda one: (one.record.timestamp, one.record.offset))[::-1]:
        if len(samples) == trial.shown:
            break
        post: dict[str, Any] = {**one.post, "id": one.verdicts.batch.ids[one.row]}
        if not trial.erased.covers(post["id"], post, one.record.timestamp):
            read = {name: post[name] for name in Post.__annotations__ if post.get(name) is not None}
            [verdict] = map(json.loads, one.verdicts.encode([one.row], reasons=True))
            samples.append(Sample(f"{one.record.partition}:{one.record.offset}", read, verdict))
    return samples


def _warnings(
    entry: Input, shape: Shape, records: list[Any], served: list[_Served]
) -> Iterator[str]:
    whole = [json.loads(one.verdicts.batch.records[one.row]) for one in served]
    for field, given in entry.fields.items():
        for path in [given] if isinstance(given, str) else given:
            if all(value_at(path, record) is None for record in whole):
                yield f'no record has "{path}", which fields.{field} names'
    if not any(one.field("text").strip() for one in served):
        yield "every post's text is empty; check fields.text"
    if shape.deletes and "id" not in entry.fields and all(o.field("id") is None for o in served):
        yield "no record has an id, so verdicts are named by offset; set fields.id"
    if count := _not_keyed_by_conversation(served):
        yield (
            f"{count} of {len(served)} posts have a conversation and are not keyed by it; "
            "turns on different partitions are not scored together"
        )
    is_keyed_by_id = any(one.record.key == str(one.field("id")).encode() for one in served)
    if shape.deletes and not is_keyed_by_id and any(one.value is None for one in records):
        yield "a tombstone deletes the post that its key names, but records are not keyed by id"


def _not_keyed_by_conversation(served: list[_Served]) -> int:
    keys: dict[str, list[bytes | None]] = defaultdict(list)
    for one in served:
        if (name := one.field("conversation")) not in (None, ""):
            keys[str(name)].append(one.record.key)
    return sum(
        len(own) for name, own in keys.items() if len(set(own)) > 1 or not _may_name(own[0], name)
    )


def _may_name(key: bytes | None, name: str) -> bool:
    """A key may wrap the name, as JSON does. A binary key cannot be checked, so it passes."""
    text = (key or b"").decode(errors="surrogateescape")
    return name in text or not text.isprintable()

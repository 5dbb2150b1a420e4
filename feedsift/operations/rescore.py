"""Scores past posts again, and emits the verdicts whose action changes."""

import tempfile
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from feedsift.labels.erased import Erased, read_erased
from feedsift.labels.topic import LabelTopic
from feedsift.operations.ledger import DELETED, Entry, Ledger
from feedsift.operations.past_verdicts import load_past_verdicts
from feedsift.operations.serving import live_pipeline, router
from feedsift.operations.shadow_rules import Effect, Trials
from feedsift.pipeline.outputs import within_limit
from feedsift.pipeline.policy import ACTIONS
from feedsift.pipeline.shape import decode_whole
from feedsift.pipeline.step import Pipeline
from feedsift.pipeline.verdicts import Verdicts
from feedsift.schema import Action, Verdict, as_undone
from feedsift.settings import Settings
from feedsift.settings.stream import TopicRole
from feedsift.times import HOUR_MS
from feedsift.transport.broker import Broker
from feedsift.transport.control import Control
from feedsift.transport.inputs import chunk_of, recall_turns, shapes
from feedsift.transport.scanner import Scanner

SKEW_MS = HOUR_MS  # a producer's clock may be ahead of a worker's
FETCH_BYTES = 2**21
STEP = 1000  # changes that are checked and written together
MODERATED = "a moderator has decided"
ERASED = "erased, or deleted at its source"
UNSERVED = "no verdict yet, or it has expired"


class Report(Struct):
    model: str
    dry_run: bool
    posts: int = 0
    changed: int = 0
    changes: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)  # why some were left alone
    shadow_rules: dict[str, Effect] = field(default_factory=dict)  # in a dry run


def rescore(settings: Settings, since_ms: int, dry_run: bool = False) -> Report:
    """Safe to repeat, and to run beside the workers."""
    with (
        Scanner(settings, fetch_bytes=FETCH_BYTES) as scanner,
        tempfile.TemporaryDirectory(dir=settings.folder("scratch")) as folder,
        closing(Ledger(Path(folder))) as ledger,
        closing(Broker(settings)) as broker,
    ):
        # Read the inputs' end offsets first, so that the ledger has these posts' verdicts.
        shape_of = shapes(settings)
        stretches = scanner.stored(list(shape_of), since_ms)
        pipeline, serving = live_pipeline(settings), router(settings)
        deleted = load_past_verdicts(settings, scanner, since_ms - SKEW_MS, ledger)
        report = Report(pipeline.bundle.version, dry_run)
        trials = Trials(pipeline) if dry_run else None
        for stretch in stretches:
            shape = shape_of[stretch.partition.topic]
            recall_turns(scanner, serving, shape, stretch.partition, stretch.start)
            for records in scanner.read(stretch):
                for verdicts in serving.route(pipeline, chunk_of(records), shape).verdicts:
                    open_rows = _compare(verdicts, records, ledger, serving.record_limit, report)
                    if trials:
                        trials.add(verdicts, open_rows)
        report.shadow_rules = trials.effects() if trials else {}
        # Read labels and erasures last, to include those that arrived during scoring.
        answered = {one.id: (one.revision, set(one.labels)) for one in LabelTopic(broker).current()}
        erased, changes = read_erased(settings.prefix, Control(broker)), ledger.changes()
        while step := list(islice(changes, STEP)):
            wanted = _wanted(step, answered, (erased, deleted), pipeline, report)
            _emit(broker, [] if dry_run else wanted)
    return report


def _compare(
    verdicts: Verdicts, records: list[Any], ledger: Ledger, limit: int, report: Report
) -> Container[int]:
    """Proposes the changed verdicts. Returns the rows that a rescore is allowed to change."""
    batch, kept = verdicts.batch, Counter[str]()
    report.posts += len(batch)
    current: dict[int, Entry] = {}
    changed = []
    actions = map(ACTIONS.__getitem__, verdicts.actions.tolist())
    for row, (earlier, action) in enumerate(zip(ledger.find(batch.ids), actions, strict=True)):
        if earlier is None:
            kept[UNSERVED] += 1
        elif earlier.revision == DELETED:
            kept[ERASED] += action != earlier.action
        elif earlier.revision != batch.edits.get(row, 0):
            continue
        elif earlier.by_moderator and not earlier.undone:
            kept[MODERATED] += action != earlier.action
        else:
            current[row] = earlier
            changed += [row] * (action != earlier.action)
    report.kept += kept
    encoded = within_limit(verdicts.encode(changed, reasons=True, post=True), limit)
    new = dict(zip(changed, encoded, strict=True))
    ledger.propose(
        (earlier.key, records[batch.positions[row]].timestamp or 0, new.get(row))
        for row, earlier in current.items()
    )
    return current


def _wanted(
    changes: list[tuple[Entry, int, bytes]],
    answered: Mapping[str, tuple[int, set[str]]],
    gone: Sequence[Erased],
    pipeline: Pipeline,
    report: Report,
) -> list[tuple[Action, Verdict]]:
    wanted = []
    for earlier, seen_at, encoded in changes:
        verdict: Verdict = decode_whole(encoded)
        revision, detectors = answered.get(verdict["id"], (-1, set()))
        acting = pipeline.policy.thresholds_for(verdict["post"].get("source"))
        if any(each.covers(verdict["id"], verdict["post"], seen_at) for each in gone):
            report.kept[ERASED] += 1
        elif revision >= verdict["revision"] and not detectors.isdisjoint(acting):
            report.kept[MODERATED] += 1
        else:
            report.changed += 1
            report.changes[f"{earlier.action} to {verdict['action']}"] += 1
            verdict["at"] = max(verdict["at"], earlier.at + 2)
            if earlier.by_moderator and verdict["by"] != "moderator":
                verdict = as_undone(verdict, verdict["at"])
            wanted.append((earlier.action, verdict))
    return wanted


def _emit(broker: Broker, changes: list[tuple[Action, Verdict]]) -> None:
    # `verdicts` is written last, so that a rerun after a crash finds the same changes again.
    outputs: dict[TopicRole, list[Mapping[str, Any]]] = {
        "flagged": [],
        "review": [],
        "verdicts": [],
    }
    for before, verdict in changes:
        for role, record in _records(before, verdict):
            outputs[role].append(record)
    for role, records in outputs.items():
        keys = [record["id"].encode() for record in records]
        broker.publish(role, keys, list(map(msgspec.json.encode, records)))


def _records(before: Action, verdict: Verdict) -> Iterator[tuple[TopicRole, Mapping[str, Any]]]:
    yield (
        "verdicts",
        {name: part for name, part in verdict.items() if name not in ("post", "reasons")},
    )
    if verdict["action"] == "review":
        yield "review", verdict | {"why": "unsure"}
        # On `flagged`, only `pass` lifts a flag. It is dated 1 ms earlier, so that `review` wins.
        verdict = verdict | {"action": "pass", "at": verdict["at"] - 1}
    elif "flag" not in (before, verdict["action"]):
        yield "review", verdict | {"why": "update"}
    if "flag" in (before, verdict["action"]):
        yield "flagged", verdict

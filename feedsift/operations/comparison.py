"""What would change if one model took another's place: on recent traffic, and on the labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from operator import itemgetter

import msgspec
from msgspec import Struct, field

from feedsift.labels.erased import read_erased
from feedsift.labels.topic import LabelTopic
from feedsift.models.bundle import Bundle
from feedsift.operations.serving import latest_records
from feedsift.pipeline.answers import acting_thresholds
from feedsift.pipeline.decode import Batch, decode
from feedsift.pipeline.policy import ACTIONS
from feedsift.pipeline.step import Pipeline
from feedsift.registry.versions import read_state
from feedsift.schema import Action, Post
from feedsift.settings import Settings
from feedsift.transport.broker import Broker
from feedsift.transport.control import Control
from feedsift.transport.inputs import chunk_of, shapes
from feedsift.transport.scanner import Scanner

STEP = 2000
EXAMPLES = 5  # of each kind of change


class Change(Struct):
    id: str
    text: str
    before: Action
    after: Action
    answer: bool | None = None  # of a labelled post: whether it should be stopped


class Changes(Struct):
    """`changes` counts posts under names such as "pass to flag"."""

    posts: int = 0
    changes: Counter[str] = field(default_factory=Counter)
    examples: list[Change] = []


class OnLabels(Changes):
    """A change is better if it moves a yes towards `flag`, or a no towards `pass`."""

    better: int = 0
    worse: int = 0


class Comparison(Struct):
    models: tuple[str, str]
    traffic: Changes
    labels: OnLabels


def compare(
    settings: Settings,
    first: Bundle,
    second: Bundle,
    posts: int,
    text_of: Callable[[Post], str] = itemgetter("text"),
) -> Comparison:
    """Under the policy in force, and without the answers that decide campaigns. `text_of` gives
    an example's text."""
    traffic, labelled = Changes(), OnLabels()
    with closing(Broker(settings)) as broker, Scanner(settings) as scanner:
        control = Control(broker)
        policy = read_state(control.read()).policy_in_force(settings)
        both = [Pipeline(bundle, policy) for bundle in (first, second)]
        erased = read_erased(settings.prefix, control)
        for batch, at in _recent(settings, scanner, posts):
            rows = range(len(batch))
            kept = [row for row in rows if not erased.covers(batch.ids[row], batch.post(row), at)]
            _count(traffic, both, batch.take(kept), [None] * len(kept), text_of)
        labels = LabelTopic(broker).current()
        while step := list(islice(labels, STEP)):
            batch = decode([msgspec.json.encode(label.post) for label in step], str)
            answers: list[bool | None] = []
            for label in (step[position] for position in batch.positions):
                acting = acting_thresholds(policy, label.post.get("source"))
                said = [answer for name, answer in label.labels.items() if name in acting]
                answers.append(any(said) if said else None)
            for stricter, answer in _count(labelled, both, batch, answers, text_of):
                labelled.better += answer is stricter
                labelled.worse += answer is (not stricter)
    return Comparison((first.version, second.version), traffic, labelled)


def _recent(settings: Settings, scanner: Scanner, most: int) -> Iterator[tuple[Batch, int]]:
    """The last posts of each partition, and the time of the first in each batch."""
    shape_of = shapes(settings)
    for records in latest_records(scanner, list(shape_of), most):
        chunk = chunk_of(records)
        yield decode(chunk.values, chunk.place, shape_of[chunk.topic]), records[0].timestamp


def _count(
    total: Changes,
    both: Sequence[Pipeline],
    batch: Batch,
    answers: Sequence[bool | None],
    text_of: Callable[[Post], str],
) -> list[tuple[bool, bool | None]]:
    """Adds to `total`. Returns, for each changed post, whether it got stricter, and its answer."""
    before, after = (pipeline.run(batch).actions for pipeline in both)
    total.posts += len(batch)
    changed = (before != after).nonzero()[0].tolist()
    for row in changed:
        actions = ACTIONS[before[row]], ACTIONS[after[row]]
        total.changes[name := " to ".join(actions)] += 1
        if total.changes[name] <= EXAMPLES:
            text = text_of(batch.post(row))
            total.examples.append(Change(batch.ids[row], text, *actions, answers[row]))
    return [(bool(after[row] > before[row]), answers[row]) for row in changed]

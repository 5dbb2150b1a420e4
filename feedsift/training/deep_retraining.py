"""Retrains the deep model in a separate process, so that the fast refit never waits for it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection

import numpy as np
from msgspec.structs import replace
from scipy.special import logit

from feedsift.models.architectures import architecture
from feedsift.models.bundle import Bundle
from feedsift.models.cascade import second_opinion
from feedsift.models.interface import Files, Scores, Training
from feedsift.registry.versions import Finding
from feedsift.schema import Post
from feedsift.settings import Settings
from feedsift.training.anchors import Anchors, is_held_out
from feedsift.training.examples import Example, columns, log_odds
from feedsift.training.gate import compare_answers, compare_flags
from feedsift.training.thresholds import thresholds_of

MIN_LABELS = 50
MAX_LABELS = 50_000  # the newest
MAX_VALIDATION = 2_000
MAX_ANCHORS = 1_000
MOVED = 2.5  # log-odds; labels that move an anchor this far are about posts like it


@dataclass(frozen=True)
class Job:
    base: Files
    live: Files
    examples: Sequence[Example]
    anchors: Anchors
    settings: Settings


@dataclass(frozen=True)
class Outcome:
    """The live bundle with the new deep model in it, or why there is none."""

    files: Files | None = None
    findings: tuple[Finding, ...] = ()
    failure: str | None = None


def retrain(job: Job) -> Outcome:
    """Always starts from the base's deep model, so that a removed label leaves no trace."""
    base = Bundle.from_files(job.base, job.settings.device)
    live = Bundle.from_files(job.live, job.settings.device, base)
    if base.deep is None:
        return Outcome(failure="the base has no deep model")
    labelled = [_only(example, base.deep.detectors) for example in job.examples[-MAX_LABELS:]]
    taught = [example for example in labelled if example.labels and not is_held_out(example)]
    validation = {one.campaign: one for one in labelled if one.labels and is_held_out(one)}
    anchors = _unmoved(base, live, job.anchors.fitted)
    deep = architecture(base.deep.architecture).train(
        [example.labelled_post() for example in taught],
        Training(device=job.settings.device, start=base.deep, unlabelled=anchors),
    )
    candidate = Bundle.of(live.fast, deep, base.uncorrected or base.fast)
    # The live fast model was fitted to the held-out labels, so compare with the base's.
    rivals = [Bundle.of(base.fast, model) for model in (live.deep, deep)]
    findings = (
        *_on_labels(rivals, list(validation.values())[-MAX_VALIDATION:], job),
        *_on_traffic((candidate, live, base), job),
    )
    return Outcome(candidate.files, findings)


def _only(example: Example, detectors: Sequence[str]) -> Example:
    labels = {name: answer for name, answer in example.labels.items() if name in detectors}
    return replace(example, labels=labels)


def _scores(bundle: Bundle, posts: Sequence[Example]) -> dict[str, Scores]:
    texts, contexts = columns(posts)
    fast = bundle.fast.score(texts, contexts)
    scores, _ = second_opinion(bundle, texts, contexts, fast, np.arange(len(posts)), None)
    return dict(zip(bundle.detectors, scores.T, strict=True))


def _unmoved(base: Bundle, live: Bundle, anchors: Sequence[Example]) -> list[Post]:
    """Anchors that training keeps at the base's scores, against catastrophic forgetting.

    Those that the labels moved in the fast model resemble labelled posts, and are left out.
    """
    before, after = log_odds(base.fast, anchors), log_odds(live.fast, anchors)
    moved = np.max([np.abs(after[name] - before[name]) for name in before], axis=0) > MOVED
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~moved))[:MAX_ANCHORS]
    return [replace(anchors[row], labels={}).labelled_post() for row in rows]


def _on_labels(
    rivals: Sequence[Bundle], validation: Sequence[Example], job: Job
) -> Iterator[Finding]:
    before, after = (_scores(bundle, validation) for bundle in rivals)
    for name in before:
        if rows := [row for row, one in enumerate(validation) if name in one.labels]:
            truth = np.array([validation[row].labels[name] for row in rows])
            line = thresholds_of(job.settings.policy, name).middle
            right = ((logit(scores[name][rows]) >= line) == truth for scores in (before, after))
            yield compare_answers(name, *right)


def _on_traffic(bundles: Sequence[Bundle], job: Job) -> Iterator[Finding]:
    posts = [post for post in job.anchors.held_out if not any(post.labels.values())]
    now, live, base = (_scores(bundle, posts) for bundle in bundles)
    for name in base:
        thresholds = thresholds_of(job.settings.policy, name)
        if thresholds.acts:
            flags = [logit(scores[name]) >= thresholds.flag for scores in (now, live, base)]
            yield compare_flags(name, "held-out", flags, job.settings.trainer)


class Retraining:
    """One run of `retrain`, at low priority. It ends when the trainer does."""

    def __init__(self, job: Job) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy held locks
        self.outcome: Outcome | None = None
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        threading.Thread(target=self._exchange, args=(job,), daemon=True).start()

    def cancel(self) -> None:
        self._process.kill()

    def _exchange(self, job: Job) -> None:
        with self._pipe:
            try:
                self._pipe.send(job)
                outcome = self._pipe.recv()
            except (OSError, EOFError):
                outcome = Outcome(failure="its process ended early; was it out of memory?")
        self._process.join()
        self.outcome = outcome


def _serve(pipe: Connection) -> None:
    os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    job = pipe.recv()
    try:
        outcome = retrain(job)
    except Exception as error:
        outcome = Outcome(failure=f"{type(error).__name__}: {error}")
    pipe.send(outcome)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

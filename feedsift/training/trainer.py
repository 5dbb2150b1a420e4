"""`feedsift trainer`: feeds the pool, and while it holds the lock, learns from the labels."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from feedsift.errors import FeedsiftError
from feedsift.health.presence import Presence
from feedsift.learning.feeder import run_feeder
from feedsift.learning.labels import Labels
from feedsift.learning.pool import Pool
from feedsift.learning.reservoir import Reservoir
from feedsift.models.bundle import load_bundle
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import State
from feedsift.settings import Settings
from feedsift.training.anchors import choose_anchors
from feedsift.training.correction import Correction
from feedsift.training.examples import Example
from feedsift.training.ranking import rank_pool
from feedsift.training.rounds import Rounds
from feedsift.training.strategies import strategy
from feedsift.transport.leader import LeaderLock

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
TURN_SECONDS = 240  # the longest that a fit, a rebuild or a wait for Kafka may take
UPKEEP_SECONDS = 3.0  # between rankings of the pool, and checks that Redis has every version


class LabelCopy:
    """The current labels, oldest first, kept up to date from the labels topic."""

    def __init__(self, labels: Labels) -> None:
        self.position = 0
        self._labels = labels
        self._by_id: dict[str, Example] = {}
        self._listed: list[Example] | None = []
        self._answers: dict[frozenset[tuple[str, bool]], dict[str, bool]] = {}

    def current(self) -> list[Example]:
        for position, changes in self._labels.changes(self.position):
            for offset, name, label in changes:
                self._by_id.pop(name, None)
                if label and (answers := label.labels):
                    # One dict for each combination, not one for each of a million labels.
                    answers = self._answers.setdefault(frozenset(answers.items()), answers)
                    context = label.post.get("context") or None
                    facts = (label.text, context, answers, label.campaign, offset, label.by)
                    self._by_id[name] = Example(*facts)
            self.position, self._listed = position, None
        if self._listed is None:
            self._listed = list(self._by_id.values())
        return self._listed


class Trainer:
    def __init__(self, settings: Settings, presence: Presence) -> None:
        self._settings, self._presence = settings, presence
        self._registry = Registry(settings)
        self._pool = Pool(settings)
        self._labels = LabelCopy(self._pool.labels)
        self._rounds: Rounds | None = None
        self._upkeep_due = 0.0

    def close(self) -> None:
        self.stand_by()
        self._registry.close()
        self._pool.close()

    def stand_by(self) -> None:
        if self._rounds:
            self._rounds.close()
        self._rounds = None
        self._presence.details["leading"] = False

    def lead(self) -> None:
        state = self._registry.sync()
        if self._rounds is None or state.epochs[-1:] != [self._rounds.epoch]:
            self.stand_by()
            self._rounds = Rounds(self._settings, self._registry, self._sample)
            self._presence.details["leading"] = True
            state = self._registry.state()
            self._announce(state)
        examples = self._labels.current()
        self._presence.model = state.live
        self._presence.details["labels"] = len(examples)
        worked = self._rounds.attend(state, examples, self._labels.position)
        if self._rounds.live and (worked or time.monotonic() >= self._upkeep_due):
            self._registry.back_up(self._registry.state())
            policy = state.policy or self._settings.policy
            rank_pool(self._pool, self._rounds.live.fast, examples, policy, self._settings)
            self._upkeep_due = time.monotonic() + UPKEEP_SECONDS

    def _announce(self, state: State) -> None:
        log.info("training on base %s", state.base)
        named = self._settings.model
        if named != "starter" and load_bundle(named, "cpu").version != state.base:
            log.warning("%s is not the base; `feedsift models publish` would make it so", named)

    def _sample(self) -> list[Example]:
        samples = Reservoir(self._pool.services).samples(self._settings.trainer.anchors)
        return [Example.of(one.verdict["post"], one.campaign) for one in samples]


def run_trainer(settings: Settings, stop: threading.Event) -> None:
    """Run until `stop` is set. Kafka or Redis being down is waited out."""
    strategy(settings.trainer.strategy)
    with Presence(settings, "trainer") as presence, ThreadPoolExecutor(1, "feeder") as thread:
        presence.tick("training", TURN_SECONDS)
        feeding = partial(presence.tick, "feeding", TURN_SECONDS)
        feeder = thread.submit(run_feeder, settings, stop, feeding)
        feeder.add_done_callback(lambda _: stop.set())
        try:
            _warm_up(settings)
            _train(settings, presence, stop)
        finally:
            stop.set()
        feeder.result()


def _warm_up(settings: Settings) -> None:
    """Compile the fit now, so that the first label does not wait for it."""
    label = Example("warm up", labels={"scam": True})
    Correction(load_bundle().fast, [label], choose_anchors([]), settings.policy).fit()


def _train(settings: Settings, presence: Presence, stop: threading.Event) -> None:
    with LeaderLock(settings, "trainer") as lock, closing(Trainer(settings, presence)) as trainer:
        trouble = None
        while not stop.is_set():
            presence.tick("training", TURN_SECONDS + settings.trainer.poll_seconds)
            try:
                if lock.held:
                    trainer.lead()
                elif lock.taken:
                    trainer.stand_by()
                trouble = None
            except FeedsiftError as error:
                if trouble != str(error):
                    log.warning("cannot train now, and will try again: %s", error)
                trouble = str(error)
            presence.ready = lock.held or lock.taken
            presence.details["trouble"] = trouble
            stop.wait(RETRY_SECONDS if trouble else settings.trainer.poll_seconds)

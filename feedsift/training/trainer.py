"""`feedsift trainer`: the leader fills the review store, finds waves and learns."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

from feedsift.errors import FeedsiftError
from feedsift.health.memory import tune_memory
from feedsift.health.presence import Presence
from feedsift.models.bundle import Bundle, load_bundle
from feedsift.models.devices import describe_device
from feedsift.pipeline.lists import EntityList
from feedsift.pipeline.step import Pipeline
from feedsift.registry.list_format import StoredList
from feedsift.registry.lists import HeldLists, follow_lists, load_list, served_lists, stored_lists
from feedsift.registry.named import LIVE, first_model
from feedsift.registry.publishing import Registry
from feedsift.registry.versions import State
from feedsift.reputation.running import run_past_posts, run_waves
from feedsift.review.corrections import Learnt
from feedsift.review.feeder import Host, run_feeder
from feedsift.review.pool import Pool
from feedsift.review.services import Services
from feedsift.settings import Settings
from feedsift.training.anchors import choose_anchors
from feedsift.training.correction import Correction
from feedsift.training.examples import Example
from feedsift.training.label_copy import LabelCopy
from feedsift.training.ranking import rank_pool
from feedsift.training.rounds import Rounds
from feedsift.training.strategies import strategy
from feedsift.transport.leader import LeaderLock

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
STALL_SECONDS = 240  # the longest that a fit, a rebuild or a wait for Kafka may take
UPKEEP_SECONDS = 3.0  # between rankings of the pool, and checks that Redis has every version
BESIDE_TRAINING = (run_feeder, run_waves, run_past_posts)


class Trainer:
    def __init__(self, settings: Settings, presence: Presence) -> None:
        self._settings, self._presence = settings, presence
        self._registry = Registry(settings)
        self._pool = Pool(settings)
        self._labels = LabelCopy(self._pool.services.label_topic)
        self._rounds: Rounds | None = None
        self._upkeep_due = 0.0
        self._ranked: object = None  # the pool's counts when it was last ranked
        self._served = first_model(settings, "cpu")
        self._policy: bytes | None = None
        self._lists: HeldLists = {}
        self.learnt = Learnt(Pipeline(self._served, settings.policy), 0)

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
            self._rounds = Rounds(self._settings, self._registry, self._pool)
            self._presence.details["leading"] = True
            state = self._registry.state()
            self._announce(state)
        examples = self._labels.current()
        self._presence.model = state.live
        self._presence.details["labels"] = len(examples)
        worked = self._rounds.run_due(state, examples, self._labels.position, self._labels.topic_id)
        has_lists = state.lists == stored_lists(self._lists)
        if worked or state.policy_record != self._policy or not has_lists:
            self._tell_feeder(self._registry.state(), self._rounds.live)
        self._report_device(self._rounds.live or self._served)
        if self._rounds.live and (worked or time.monotonic() >= self._upkeep_due):
            self._registry.back_up(self._registry.state())
            stats = self._pool.stats()
            contents = stats.posts, stats.campaigns, stats.dropped
            if worked or contents != self._ranked:
                policy = state.policy_in_force(self._settings)
                rank_pool(self._pool, self._rounds.live, examples, policy, self._settings)
                self._ranked = contents
            self._upkeep_due = time.monotonic() + UPKEEP_SECONDS

    def _tell_feeder(self, state: State, newest: Bundle | None) -> None:
        if newest and newest.version == state.live:
            self._served = newest
        elif state.serving and state.live != self._served.version:  # a rollback holds it
            self._served = self._registry.load(state.serving, "cpu", newest)
        self._lists = follow_lists(self._lists, state.lists, self._load_list)
        policy = state.policy_in_force(self._settings)
        pipeline = Pipeline(self._served, policy, lists=served_lists(self._lists))
        self.learnt, self._policy = Learnt(pipeline, self._labels.position), state.policy_record

    def _load_list(self, name: str, stored: StoredList) -> EntityList | None:
        """Training continues without a list that cannot be loaded. Workers report the error."""
        with suppress(FeedsiftError):
            return load_list(self._registry, name, stored)
        return None

    def _report_device(self, bundle: Bundle) -> None:
        device = describe_device(self._settings.device, bundle.deep)
        if device != self._presence.details.get("device"):
            log.info("the device for training is %s", device)
            self._presence.details["device"] = device

    def _announce(self, state: State) -> None:
        log.info("training on base %s", state.base)
        named = self._settings.model
        if (
            named not in ("starter", LIVE)
            and first_model(self._settings, "cpu").version != state.base
        ):
            log.warning("%s is not the base; `feedsift models publish` would make it so", named)


def run_trainer(settings: Settings, stop: threading.Event) -> None:
    """Run until `stop` is set. Kafka or Redis being down is waited out."""
    strategy(settings.trainer.strategy)
    changed = threading.Event()
    with (
        Presence(settings, "trainer") as presence,
        LeaderLock(settings, "trainer") as lock,
        closing(Trainer(settings, presence)) as trainer,
        ThreadPoolExecutor(len(BESIDE_TRAINING)) as threads,
    ):
        with closing(Services(settings)) as services:
            services.require_trainers_store()
        presence.tick("training", STALL_SECONDS)
        feeding = partial(presence.tick, "feeding", STALL_SECONDS)
        host = Host(lock, stop, lambda: trainer.learnt, presence.details, feeding, changed.set)
        jobs = [threads.submit(job, settings, host) for job in BESIDE_TRAINING]
        for job in jobs:
            job.add_done_callback(lambda _: stop.set())
            job.add_done_callback(lambda _: changed.set())
        try:
            _warm_up(settings)
            tune_memory()
            _train(trainer, presence, lock, stop, changed)
        finally:
            stop.set()
        for job in jobs:
            job.result()


def _warm_up(settings: Settings) -> None:
    """Compile the fit's kernels now, so that the first label does not wait for it."""
    label = Example("warm up", labels={"scam": True})
    Correction(load_bundle().fast, [label], choose_anchors([]), settings.policy).fit()


def _train(
    trainer: Trainer,
    presence: Presence,
    lock: LeaderLock,
    stop: threading.Event,
    changed: threading.Event,
) -> None:
    """The feeder sets `changed` when the labels or the control topic have a new record."""
    trouble = None
    while not stop.is_set():
        presence.tick("training", STALL_SECONDS + UPKEEP_SECONDS)
        changed.clear()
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
        changed.wait(UPKEEP_SECONDS if lock.held and not trouble else RETRY_SECONDS)

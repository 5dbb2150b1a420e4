"""The model, policy, lists and watch table that a process serves, kept up to date."""

import fcntl
import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Self, TypeVar

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.models.bundle import Bundle
from feedsift.models.devices import describe_device
from feedsift.pipeline.lists import EntityList
from feedsift.pipeline.step import Pipeline
from feedsift.registry.list_format import StoredList
from feedsift.registry.lists import HeldLists, follow_lists, load_list, served_lists, stored_lists
from feedsift.registry.named import first_model
from feedsift.registry.publishing import Registry
from feedsift.registry.stores import write_whole
from feedsift.registry.versions import Pointer, Version, decode_policy
from feedsift.registry.watch_feed import WatchReader
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.transport.control import decode, encode

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
RELOAD_SECONDS = 5.0
LAST_GOOD = "served.json"

T = TypeVar("T")


class _Fault(NamedTuple):
    reason: str
    retry_at: float  # infinite if the model, policy or list is itself invalid


class LiveModel:
    """Read `pipeline` once for each batch: it is replaced whole, never changed."""

    pipeline: Pipeline
    device: str

    def __init__(self, settings: Settings) -> None:
        self.swaps = 0
        self._settings = settings
        self._registry = Registry(settings)
        self._watch = WatchReader(settings)
        self._serving = Pointer()
        self._lists: HeldLists = {}
        self._faults: dict[str, _Fault] = {}  # replaced, never changed: other threads read it
        self._trouble: str | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="live-model", daemon=True)

    def __enter__(self) -> Self:
        self._start()
        with suppress(Unavailable):
            self._watch.catch_up()
        threading.Thread(target=self._watch.follow, args=(self._stop,), daemon=True).start()
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._thread.join(RETRY_SECONDS)  # it may be waiting for a server that is down

    @property
    def refused(self) -> str | None:
        """Why the live model, the policy or a list is not the one being served, if it is not."""
        return "; ".join(fault.reason for fault in self._faults.values()) or None

    def _start(self) -> None:
        """Serve what is live; failing that, the last good model; only then the configured one."""
        last_good = self._serving = self._last_good()
        wanted = self._ask_redis_or_kafka() or last_good
        patience = 0 if last_good.model else self._settings.trainer.model_wait_seconds
        model, bundle = self._wait_for(wanted.model, patience)
        if wanted.model and bundle is None:
            model, bundle = self._wait_for(last_good.model, 0)
        name, policy = wanted.policy, self._load_policy(wanted.policy)
        if wanted.policy and policy is None:
            name, policy = last_good.policy, self._load_policy(last_good.policy)
        bundle = bundle or first_model(self._settings, self._settings.device)
        lists = self._first_lists(wanted.lists, last_good.lists)
        serving = Pointer(wanted.position, model, name if policy else None, stored_lists(lists))
        self._serve(serving, bundle, policy or self._settings.policy, lists)

    def _first_lists(
        self, wanted: dict[str, StoredList], last_good: dict[str, StoredList]
    ) -> HeldLists:
        """Load the lists, waiting for any that is unavailable and has no last good copy."""
        deadline = time.monotonic() + self._settings.trainer.model_wait_seconds
        lists = follow_lists({}, wanted, self._load_list)
        lost = {name: last_good[name] for name in last_good.keys() & wanted.keys() - lists.keys()}
        lists |= follow_lists({}, lost, self._load_list)
        while time.monotonic() < deadline and not all(
            name in lists or self._is_invalid(one.file) for name, one in wanted.items()
        ):
            time.sleep(self._settings.trainer.poll_seconds)
            with suppress(FeedsiftError):
                wanted = self._ask_redis().lists  # a changed list has a new file
            lists = follow_lists(lists, wanted, self._load_list)
        return lists

    def _ask_redis_or_kafka(self) -> Pointer | None:
        """Kafka knows what is live even when Redis is down, and it holds the policy itself."""
        try:
            return self._ask_redis()
        except FeedsiftError as error:
            self._report(error)
        try:
            state = self._registry.state()
            if state.policy_record and state.pointer.policy:
                self._registry.served.put(state.pointer.policy, state.policy_record)
            return state.pointer
        except (FeedsiftError, OSError):
            return None
        finally:
            self._registry.close()

    def _ask_redis(self) -> Pointer:
        """An empty Redis, or one restored from an old snapshot, is first refilled from Kafka."""
        raw = self._registry.redis.pointer()
        with suppress(FeedsiftError):
            pointer = decode(raw, Pointer, "the pointer")
            if pointer.position >= self._serving.position:
                return pointer
        return self._restore()

    def _restore(self) -> Pointer:
        try:
            return self._registry.sync().pointer
        finally:
            self._registry.close()  # a worker has no other use for these connections

    def _wait_for(
        self, model: Version | None, seconds: float
    ) -> tuple[Version | None, Bundle | None]:
        """Wait for another process to upload the model. Meanwhile, posts are safe in Kafka."""
        deadline = time.monotonic() + seconds
        while model and (bundle := self._load_model(model, None)) is None:
            if self._is_invalid(model.version) or time.monotonic() >= deadline:
                return None, None
            time.sleep(self._settings.trainer.poll_seconds)
        return (model, bundle) if model else (None, None)

    def _follow(self) -> None:
        pause = self._settings.trainer.poll_seconds
        while not self._stop.wait(pause):
            try:
                self._poll()
                pause = self._settings.trainer.poll_seconds
            except Exception as error:  # whatever it is, the old model goes on serving
                self._report(error)
                pause = RETRY_SECONDS
        self._registry.close()

    def _poll(self) -> None:
        wanted = self._ask_redis()
        if self._trouble:  # a change made during the outage may have reached only Kafka
            wanted = self._restore()
            log.info("following the live model again")
            self._trouble = None
        self._registry.restock(wanted.checksums & self._serving.checksums)
        self._swap(wanted)

    def _swap(self, wanted: Pointer) -> None:
        """Swap the model, the policy and each list separately, so a bad one blocks no other."""
        now, before = self._serving, self.pipeline
        self._faults = {name: why for name, why in self._faults.items() if name in _names(wanted)}
        bundle = policy = None
        if wanted.model and wanted.model.version not in _names(now):
            bundle = self._load_model(wanted.model, before.bundle)
        if wanted.policy != now.policy:
            policy = self._load_policy(wanted.policy)
        model = wanted.model if bundle else now.model
        lists = follow_lists(self._lists, wanted.lists, self._load_list)
        name = wanted.policy if policy else now.policy
        serving = Pointer(wanted.position, model, name, stored_lists(lists))
        if bundle or policy or serving.lists != now.lists:
            self._serve(serving, bundle or before.bundle, policy or before.policy, lists)
            if policy or self.pipeline.bundle.version != before.bundle.version:
                self.swaps += 1
        self._serving = serving

    def _load_model(self, model: Version, like: Bundle | None) -> Bundle | None:
        def load() -> Bundle:
            bundle = self._registry.load(model, self._settings.device, like)
            Pipeline(bundle, self._settings.policy).warm_up()  # proves that it can score
            return bundle

        return self._unless_refused(model.version, load)

    def _load_policy(self, name: str | None) -> Policy | None:
        if name is None:
            return None
        return self._unless_refused(name, lambda: decode_policy(self._registry.fetch(name)))

    def _load_list(self, name: str, stored: StoredList) -> EntityList | None:
        loaded = self._unless_refused(stored.file, lambda: load_list(self._registry, name, stored))
        if loaded:
            log.info("loaded the list %s, with %d entries", name, len(loaded.index))
        return loaded

    def _unless_refused(self, name: str, load: Callable[[], T]) -> T | None:
        if name in self._faults and time.monotonic() < self._faults[name].retry_at:
            return None
        try:
            loaded = load()
        except Exception as error:
            fault = _Fault(
                str(error) or type(error).__name__, time.monotonic() + _pause_after(error)
            )
            if name not in self._faults or self._faults[name].reason != fault.reason:
                log.error("refused: %s", fault.reason)
            self._faults = self._faults | {name: fault}
            return None
        self._faults = {other: why for other, why in self._faults.items() if other != name}
        return loaded

    def _is_invalid(self, name: str) -> bool:
        return name in self._faults and self._faults[name].retry_at == math.inf

    def _serve(self, serving: Pointer, bundle: Bundle, policy: Policy, lists: HeldLists) -> None:
        pipeline = Pipeline(bundle, policy, self._watch.table, served_lists(lists))
        pipeline.warm_up()
        self.pipeline, self._serving, self._lists = pipeline, serving, lists
        self.device = describe_device(self._settings.device, bundle.deep)
        log.info("serving model %s on %s", bundle.version, self.device)
        try:
            if serving.checksums or self._last_good().checksums:
                self._save(serving, bundle)
        except (OSError, FeedsiftError) as error:
            log.warning("cannot keep the live model on disk: %s", error)

    def _save(self, serving: Pointer, bundle: Bundle) -> None:
        folder = self._settings.folder("models", self._settings.prefix)
        disk = self._registry.served
        with (folder / "served.lock").open("w") as lock:  # workers may share a home
            fcntl.flock(lock, fcntl.LOCK_EX)
            for name, digest in (serving.model.files if serving.model else {}).items():
                disk.put(digest, bundle.files[name])
            for digest in serving.checksums - disk.names():
                disk.put(digest, self._registry.fetch(digest))
            write_whole(folder / LAST_GOOD, encode(serving))
            disk.remove(disk.names() - serving.checksums)

    def _last_good(self) -> Pointer:
        path = self._settings.home / "models" / self._settings.prefix / LAST_GOOD
        try:
            return decode(path.read_bytes(), Pointer, str(path))
        except (OSError, FeedsiftError):
            return Pointer()

    def _report(self, error: Exception) -> None:
        if self._trouble is None:
            log.warning("cannot follow the live model, so this one stays: %s", error)
        self._trouble = str(error)


def _pause_after(error: Exception) -> float:
    """Seconds until a retry: missing files may arrive any time, and memory may be freed."""
    if isinstance(error, Unavailable):
        return 0
    return math.inf if isinstance(error, FeedsiftError | ArithmeticError) else RELOAD_SECONDS


def _names(pointer: Pointer) -> set[str | None]:
    lists = (one.file for one in pointer.lists.values())
    return {pointer.model.version if pointer.model else None, pointer.policy, *lists}

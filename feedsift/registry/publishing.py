"""Publish, promote and roll back models, apply the policy, and store lists.

A change is made in Kafka first. Redis then gets the files, and the pointer flips last.
"""

import secrets
from collections.abc import Collection, Mapping
from contextlib import closing
from typing import Self

from msgspec.structs import replace

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.models.bundle import Bundle
from feedsift.registry.history import worth_keeping
from feedsift.registry.list_format import ListRecord, StoredList
from feedsift.registry.named import first_model
from feedsift.registry.stores import DiskStore, RedisStore
from feedsift.registry.versions import (
    Hold,
    Pointer,
    Refit,
    State,
    Version,
    checksum,
    describe_bundle,
    encode_policy,
    read_state,
)
from feedsift.settings import Device, Settings
from feedsift.settings.policy import Policy
from feedsift.times import now_ms
from feedsift.transport.control import Control, decode, encode

MAX_POLICY_BYTES = 900_000  # as JSON; one Kafka record holds it
KEEP_POLICIES = 20


class Registry:
    """Works with no trainer running. One thread at a time may use it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._control = Control(settings)
        self.redis = RedisStore(settings)
        self.kept = DiskStore(settings, "kept")  # the history, where it was made or trained on
        self.served = DiskStore(settings, "served")  # the last good model, policy and lists

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._control.close()
        self.redis.close()

    def state(self) -> State:
        return read_state(self._control.read())

    def begin_history(self) -> State:
        """If nothing is published, publish the configured model. An upgrade then does not replace
        it, and a rollback can return to it."""
        state = self.sync()
        if state.head is None:
            first = first_model(self._settings, "cpu")
            self.add(first, entry := describe_bundle(first))
            return self._choose(entry)
        return state

    def publish(self, base: Bundle, fitted: tuple[Bundle, Version] | None = None) -> State:
        """Store a base and its refit to the labels, which goes live if it passed the gate."""
        self.begin_history()
        bundle, entry = fitted or (base, describe_bundle(base))
        if bundle is not base:
            self.add(base, describe_bundle(base))
        self.add(bundle, entry)
        return self._choose(entry) if entry.gate == "passed" else self._change({})

    def promote(self, name: str) -> State:
        """Let a candidate serve that waits for approval, or that the gate refused."""
        state = self.sync()
        entry = state.find(name)
        if state.has_earlier_base(entry):
            raise FeedsiftError(
                f"{entry.version} was built on base {entry.base}, and the base is {state.base}; "
                f"serve it with `feedsift models rollback {entry.version}`"
            )
        self._require_files(entry)
        return self._choose(entry)

    def rollback(self, name: str | None = None, to: int | None = None) -> State:
        """Serve an earlier version until `resume`."""
        state = self.sync()
        entry = state.rollback_target(name, to)
        self._require_files(entry)
        return self._change({"hold": encode(Hold(entry))})

    def resume(self) -> State:
        """End a rollback's hold. The newest version that may serve goes live."""
        state = self.sync()
        if state.hold is None or state.head is None:
            return state
        self._require_files(state.head)
        history = _history(state.head, state, goes_live=True)
        return self._change(history | {"hold": encode(Hold(None))})

    def check_policy(self, policy: Policy) -> None:
        record = encode_policy(policy)
        if len(record) > MAX_POLICY_BYTES:
            raise FeedsiftError(
                f"the policy takes {len(record):,} bytes as JSON, and {MAX_POLICY_BYTES:,} is "
                "the limit; move its domains and authors to `feedsift lists`"
            )
        self._require_detectors(policy, self.state())

    def apply_policy(self, policy: Policy) -> State:
        """Keeps the replaced policy for undo. The first to be replaced is that of the settings."""
        self.check_policy(policy)
        state, record = self.sync(), encode_policy(policy)
        replaced = state.policy_record or encode_policy(self._settings.policy)
        earlier: dict[str, bytes | None] = {}
        if replaced != record and len(replaced) <= MAX_POLICY_BYTES:
            times = list(state.earlier_policies)
            earlier[f"policy/{max(now_ms(), max(times, default=0) + 1)}"] = replaced
            earlier |= dict.fromkeys(f"policy/{at}" for at in times[KEEP_POLICIES - 1 :])
        return self._change(earlier | {"policy": record})

    def upload_list(self, name: str, content: bytes) -> None:
        """Store a list's next file. Its record goes first, so that `collect` spares the file."""
        file = checksum(content)
        record = ListRecord(self.state().lists.get(name), upload=file)
        self._control.write({f"list/{name}": encode(record)})
        self.kept.put(file, content)
        self.redis.put(file, content)

    def set_list(self, name: str, stored: StoredList | None) -> State:
        return self._change({f"list/{name}": encode(ListRecord(stored))})

    def add(self, bundle: Bundle, entry: Version) -> None:
        """Store a version without serving it. Its record goes first, or `collect` could take
        its files for leftovers."""
        self._control.write(_history(entry, self.state(), goes_live=False))
        contents = {entry.files[name]: content for name, content in bundle.files.items()}
        for name, content in contents.items():
            self.kept.put(name, content)
        for name in self.redis.lacking(contents):
            self.redis.put(name, contents[name])

    def claim(self) -> str:
        """Begin a trainer's epoch, after which no earlier trainer's writes count."""
        state = self.begin_history()
        head = state.require_head()
        last = int(state.epochs[-1].split("/")[1]) if state.epochs else 0
        epoch = f"refit/{last + 1:012}/{secrets.token_hex(4)}"
        self._change({epoch: encode(Refit(head, state.chosen_at))})
        return epoch

    def advance(self, epoch: str, bundle: Bundle, entry: Version, seen: State) -> State:
        """The trainer's promotion. It has no effect if a person has published or promoted
        since `seen`, or if another trainer has taken over."""
        state = self.state()
        if state.epochs[-1:] != [epoch] or state.chosen_at != seen.chosen_at:
            return state
        self.add(bundle, entry)
        return self._change(
            _history(entry, state, not state.held) | {epoch: encode(Refit(entry, seen.chosen_at))}
        )

    def sync(self) -> State:
        """Update Redis from Kafka. Safe to call concurrently: Kafka is read after the pointer, so
        a compare-and-set that succeeds never moves the pointer back."""
        while True:
            seen = self.redis.pointer()
            state = self.state()
            pointer = state.pointer
            policy = state.policy_record
            self.restock(pointer.checksums, {checksum(policy): policy} if policy else {})
            if seen == encode(pointer) or self.redis.flip(seen, encode(pointer)):
                return state

    def restock(self, names: Collection[str], at_hand: Mapping[str, bytes] | None = None) -> None:
        """Upload to Redis the named files that it lacks, if this machine has them."""
        for name in self.redis.lacking(names):
            content = (at_hand or {}).get(name) or self._from_disk(name)
            if content is not None:
                self.redis.put(name, content)

    def back_up(self, state: State) -> None:
        """Copy files both ways, so that this disk and Redis have every version and list."""
        names = {name for entry in state.versions for name in entry.files.values()}
        names |= {one.file for one in state.lists.values()}
        self.restock(names)
        for name in names - self.kept.names():
            if (content := self.redis.get(name)) is not None:
                self.kept.put(name, content)

    def collect(self) -> None:
        """Drop old versions and the files that nothing refers to."""
        in_redis, on_disk = self.redis.names(), self.kept.names()
        state = self.state()
        names = worth_keeping(state, self._settings.trainer, now_ms())
        kept = [entry for entry in state.versions if entry.version in names]
        old = [f"version/{entry.version}" for entry in state.versions if entry.version not in names]
        if stale := old + state.epochs[:-1]:
            self._control.write(dict.fromkeys(stale))
        wanted = {name for entry in kept for name in entry.files.values()} | state.pointer.checksums
        wanted |= state.uploads
        self.redis.remove(in_redis - wanted)
        self.kept.remove({name for name in on_disk if name.partition(".")[0] not in wanted})

    def fetch(self, name: str) -> bytes:
        content = self._from_disk(name)
        if content is None:
            content = self.redis.get(name)
        if content is None:
            raise Unavailable(f"file {name[:12]} is missing or damaged in Redis, and not on disk")
        return content

    def load(self, entry: Version, device: Device, like: Bundle | None = None) -> Bundle:
        """Fetch, check and load a version. What `like` already holds is shared with it."""
        held = {digest: like.files[name] for name, digest in like.checksums.items()} if like else {}
        try:
            files = {name: held.get(key) or self.fetch(key) for name, key in entry.files.items()}
            return Bundle.from_files(files, device, like)
        except FeedsiftError as error:
            raise type(error)(f"model {entry.version}: {error}") from error

    def _from_disk(self, name: str) -> bytes | None:
        content = self.served.get(name)
        return self.kept.get(name) if content is None else content

    def _choose(self, entry: Version) -> State:
        state = self.state()
        entry = replace(entry, at=max(now_ms(), (state.chosen_at or 0) + 1))
        return self._change(_history(entry, state, not state.held) | {"chosen": encode(entry)})

    def _change(self, records: Mapping[str, bytes | None]) -> State:
        self._control.write(records)
        state = self.sync()
        self.collect()
        return state

    def _require_files(self, entry: Version) -> None:
        names = set(entry.files.values())
        self.restock(names)
        if self.redis.lacking(names):
            raise FeedsiftError(
                f"the files of {entry.version} are neither in Redis nor on this machine; "
                "start the trainer, which restores them, and try again"
            )

    def _require_detectors(self, policy: Policy, state: State) -> None:
        served = state.detectors or first_model(self._settings, "cpu").detectors
        known = dict.fromkeys((*served, *self._settings.detectors))
        if unknown := policy.detectors - known.keys():
            raise FeedsiftError(
                f"the policy has rules or thresholds for {', '.join(sorted(unknown))}, but the "
                f"detectors are {', '.join(known)}; declare others under `detectors`"
            )


def _history(entry: Version, state: State, goes_live: bool) -> dict[str, bytes]:
    """A version's control record, with the times at which it went live."""
    served = state.served()
    known = next((other for other in served if other.version == entry.version), entry)
    live_at = known.live_at
    if goes_live:
        latest = (served[0].live_at or 0) if served else 0
        live_at = max(now_ms(), latest + 1)  # clocks differ by machine
    first = known.first_live_at or known.live_at or live_at
    return {
        f"version/{entry.version}": encode(replace(entry, live_at=live_at, first_live_at=first))
    }


def read_pointer(settings: Settings) -> Pointer:
    """What workers are told to serve, from Redis alone. Empty if nothing is published."""
    with closing(RedisStore(settings)) as store:
        raw = store.pointer()
    return decode(raw, Pointer, "the pointer in Redis") if raw else Pointer()

"""What the control topic's records say about models, the policy and the lists.

Each key has one kind of writer, so no write can undo another's:

- `chosen`: what a person last published or promoted
- `refit/<epoch>`: what the trainer of that epoch built on it; only the highest epoch counts,
  which fences off a trainer that has lost its lock and does not know yet
- `hold`: the version that a rollback holds, if any
- `version/<name>`: the history
- `policy`: the applied policy
- `policy/<time>`: the one that was replaced at that time
- `list/<name>`: a list, whose writers take turns
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import Any, Literal, TypeVar, cast

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from pydantic import ValidationError

from feedsift.errors import FeedsiftError, describe
from feedsift.models.bundle import Bundle
from feedsift.registry.list_format import ListRecord, StoredList
from feedsift.settings import Settings
from feedsift.settings.policy import Policy
from feedsift.times import now_ms
from feedsift.transport.control import Record, decode, encode

EARLIER_STARTERS = {"d112e55fe2a5"}  # the starter models of earlier releases

Status = Literal["live", "held", "next", "retired", "passed", "refused", "waiting"]
T = TypeVar("T")


class Finding(Struct, frozen=True):
    """One thing that the gate looked at. `detail` is a sentence for people."""

    check: str
    passed: bool
    detail: str


class Coverage(Struct, frozen=True):
    """Which labels a version learnt, by their offsets in the labels topic."""

    count: int = 0
    through: int = -1
    set_aside: tuple[tuple[int, int], ...] = ()  # first and last offset of each refused run
    topic_id: str | None = None  # of the topic that those offsets are in

    def within(self, topic_id: str) -> "Coverage":
        """Offsets do not carry over to a recreated or mirrored topic, so there it covers none."""
        return self if self.topic_id in (None, topic_id) else Coverage(self.count)

    def covers(self, offsets: NDArray[np.int64]) -> NDArray[np.bool_]:
        edges = [edge for first, last in self.set_aside for edge in (first, last + 1)]
        aside = np.searchsorted(edges, offsets, side="right") % 2 == 1
        return np.asarray((offsets <= self.through) & ~aside)


class Version(Struct, frozen=True):
    """One bundle. Times are epoch milliseconds; `files` maps each name to its checksum."""

    version: str
    base: str
    at: int
    detectors: tuple[str, ...]
    files: dict[str, str]
    gate: Literal["passed", "refused", "waiting"] = "passed"
    findings: tuple[Finding, ...] = ()
    labels: Coverage = Coverage()
    deep_labels: Coverage | None = None  # set when the deep model was retrained
    deep_at: int | None = None
    live_at: int | None = None  # when it last went live
    first_live_at: int | None = None
    added: dict[str, int] = {}  # for each moderator, the labels that the version before lacked
    sizes: dict[str, int] = {}  # of the files, in bytes

    @property
    def faults(self) -> str:
        """What the gate objected to, or an empty string."""
        return "; ".join(finding.detail for finding in self.findings if not finding.passed)


class Refit(Struct, frozen=True):
    head: Version
    after: int | None  # the `at` of the `chosen` record that it was fitted on


class Hold(Struct, frozen=True):
    version: Version | None


class Pointer(Struct, frozen=True):
    """What workers poll. `position` is the last control record that it reflects."""

    position: int = -1
    model: Version | None = None
    policy: str | None = None  # a checksum
    lists: dict[str, StoredList] = {}
    held: bool = False  # by a rollback

    @property
    def checksums(self) -> set[str]:
        files = set(self.model.files.values()) if self.model else set()
        files |= {one.file for one in self.lists.values()}
        return files | ({self.policy} if self.policy else set())


def checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def describe_bundle(bundle: Bundle, base: Bundle | None = None, **facts: Any) -> Version:
    sizes = {name: len(content) for name, content in bundle.files.items()}
    names = bundle.version, (base or bundle).version
    return Version(*names, now_ms(), bundle.detectors, bundle.checksums, sizes=sizes, **facts)


def plain_policy(policy: Policy) -> Any:
    """As JSON data with its sets in order, so that one policy has one checksum."""
    fields = policy.model_dump(exclude_none=True, exclude=None if policy.rules else {"rules"})
    return msgspec.to_builtins(fields, order="deterministic")


def encode_policy(policy: Policy) -> bytes:
    return encode(plain_policy(policy))


def policy_version(record: bytes) -> str:
    return checksum(record)[:12]


@lru_cache(maxsize=2)
def decode_policy(raw: bytes) -> Policy:
    try:
        return Policy.model_validate(decode(raw, dict, "the applied policy"))
    except ValidationError as error:
        raise FeedsiftError(f"the applied policy: {describe(error)}") from None


@dataclass(frozen=True)
class State:
    """`head` is the newest version that may serve; it does, unless a rollback holds another."""

    head: Version | None
    hold: Version | None
    versions: list[Version]  # newest first
    policy_record: bytes | None
    chosen_at: int | None
    epochs: list[str]  # keys of the trainers' records; the last is in force
    position: int
    lists: dict[str, StoredList] = field(default_factory=dict)
    uploads: set[str] = field(default_factory=set)  # files of lists that are being stored
    earlier_policies: dict[int, bytes] = field(default_factory=dict)  # by their end, latest first

    @property
    def serving(self) -> Version | None:
        return self.hold or self.head

    @property
    def live(self) -> str | None:
        return self.serving.version if self.serving else None

    @property
    def base(self) -> str | None:
        return self.head.base if self.head else None

    @property
    def held(self) -> bool:
        return self.hold is not None

    @property
    def detectors(self) -> tuple[str, ...]:
        return self.serving.detectors if self.serving else ()

    @property
    def policy(self) -> Policy | None:
        return decode_policy(self.policy_record) if self.policy_record else None

    def policy_in_force(self, settings: Settings) -> Policy:
        return self.policy or settings.policy

    @property
    def pointer(self) -> Pointer:
        policy = checksum(self.policy_record) if self.policy_record else None
        return Pointer(self.position, self.serving, policy, self.lists, self.held)

    def earlier_policy(self, version: str | None) -> Policy:
        """The latest replaced policy whose version has this prefix."""
        for record in self.earlier_policies.values():
            if policy_version(record).startswith(version or ""):
                return decode_policy(record)
        named = f' "{version}"' if version else ""
        raise FeedsiftError(f"no earlier policy{named} is kept; see `feedsift policy history`")

    def find(self, name: str) -> Version:
        """The version with this name, or the only one with this prefix."""
        found = [entry for entry in self.versions if name and entry.version.startswith(name)]
        if len(found) != 1:
            fault = "more than one version starts with" if found else "no version"
            raise FeedsiftError(f'{fault} "{name}"; see `feedsift models list`')
        return found[0]

    def served(self) -> list[Version]:
        """The versions that have been live, the most recent first."""
        once_live = [entry for entry in self.versions if entry.live_at is not None]
        return sorted(once_live, key=lambda entry: entry.live_at or 0, reverse=True)

    def previous(self) -> Version:
        """The version that was live before the present one."""
        served = self.served()
        names = [entry.version for entry in served]
        earlier = served[names.index(self.live) + 1 :] if self.live in names else served
        if not earlier:
            raise FeedsiftError("no earlier version to roll back to; see `feedsift models list`")
        return earlier[0]

    def live_before(self, moment: int) -> Version:
        """Of the versions that are kept, the one that last went live before then."""
        times = {
            at: entry
            for entry in self.versions
            for at in (entry.first_live_at, entry.live_at)
            if at is not None and at <= moment
        }
        if not times:
            raise FeedsiftError("no version from before then is kept; see `feedsift models list`")
        return times[max(times)]

    def rollback_target(self, name: str | None, moment: int | None) -> Version:
        """The named version, the one that was live at that moment, or else the previous one."""
        if name is not None and moment is not None:
            raise FeedsiftError("name either a version or a time")
        if name is not None:
            return self.find(name)
        return self.previous() if moment is None else self.live_before(moment)

    def predecessor(self, entry: Version) -> Version | None:
        """The latest kept version before this one whose labels were accepted."""
        earlier = (
            other
            for other in self.versions
            if other.at < entry.at
            and other.labels.through <= entry.labels.through
            and (other.gate == "passed" or other.live_at)
        )
        return next(earlier, None)

    def require_head(self) -> Version:
        if self.head is None:
            raise FeedsiftError("no model is published; see `feedsift models list`")
        return self.head

    def has_earlier_base(self, entry: Version) -> bool:
        """Whether a newer base has been published than the one this version was built on."""
        made = {one.version: one.at for one in self.versions if one.version == one.base}
        return made.get(entry.base, 0) < made.get(self.base or "", 0)

    def status(self, entry: Version) -> Status:
        if entry.version == self.live:
            return "held" if self.held else "live"
        if self.head and entry.version == self.head.version:
            return "next"
        return "retired" if entry.live_at else entry.gate

    def listing(self, limit: int | None = None, offset: int = 0) -> dict[str, Any]:
        """Plain data for `models list --json` and the console. Its `offset` is the next page's."""
        listed = self.versions[offset:][:limit]
        following = offset + len(listed)
        versions = [
            {
                "version": entry.version,
                "status": self.status(entry),
                "base": entry.base,
                "at": entry.at,
                "live_at": entry.live_at,
                "detectors": list(entry.detectors),
                "labels": entry.labels.count,
                "added": entry.added,
                "gate": entry.gate,
                "promotable": self.status(entry) in ("refused", "waiting")
                and not self.has_earlier_base(entry),
                "findings": [msgspec.to_builtins(finding) for finding in entry.findings],
            }
            for entry in listed
        ]
        return {
            "live": self.live,
            "base": self.base,
            "held": self.held,
            "newest": self.head.version if self.head else None,
            "versions": versions,
            "offset": following if following < len(self.versions) else None,
        }


@lru_cache(maxsize=8192)
def _decoded(raw: bytes, kind: Any, key: str) -> Any:
    return decode(raw, kind, f"control record {key}")


def read_state(records: Mapping[str, Record]) -> State:
    def one(key: str, kind: type[T]) -> T | None:
        found = records.get(key)
        return cast(T, _decoded(found.value, cast(Any, kind), key)) if found else None

    epochs = sorted(key for key in records if key.startswith("refit/"))
    chosen, hold = one("chosen", Version), one("hold", Hold)
    refit = one(epochs[-1], Refit) if epochs else None
    chosen_at = chosen.at if chosen else None
    history = (one(key, Version) for key in records if key.startswith("version/"))
    deciding = [key for key in ("chosen", "hold", "policy", *epochs[-1:]) if key in records]
    lists = {
        key: found for key in records if key.startswith("list/") and (found := one(key, ListRecord))
    }
    earlier = {int(key[len("policy/") :]): key for key in records if key.startswith("policy/")}
    return State(
        head=refit.head if refit and refit.after == chosen_at else chosen,
        hold=hold.version if hold else None,
        versions=sorted(filter(None, history), key=lambda entry: entry.at, reverse=True),
        policy_record=records["policy"].value if "policy" in records else None,
        chosen_at=chosen_at,
        epochs=epochs,
        position=max((records[key].offset for key in (*deciding, *lists)), default=-1),
        lists={
            key[len("list/") :]: own.current for key, own in sorted(lists.items()) if own.current
        },
        uploads={own.upload for own in lists.values() if own.upload},
        earlier_policies={at: records[earlier[at]].value for at in sorted(earlier, reverse=True)},
    )

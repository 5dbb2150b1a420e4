"""Counts each sender's and contact's posts in fixed memory, and detects waves.

Counts are kept by the hour. An hour with low scores and no wave is added to the entity's clean
history. Any other hour leaves that history unchanged, so that forging a bank's sender does not harm
the bank's reputation.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from feedsift.pipeline.digests import TOP_SCORE, Digest, Sightings
from feedsift.review.entity_counts import ESTABLISHED, TEN_MINUTES_MS
from feedsift.text.compiled import kernel, step
from feedsift.text.hashing import mix
from feedsift.text.keys import CONTACT, ROLE, SENDER, WELL_KNOWN, Keys
from feedsift.times import DAY_MS, HOUR_MS

WARM_UP_POSTS, WARM_UP_MS = 50_000, 600_000
RAISED = 0.25  # a mean score
RING_SENDERS = 20
FAN_OUT_POSTS, FAN_OUT_RECIPIENTS = 30, 10
FAN_OUT_SCORE = 0.35  # above RAISED, which an honest bulk sender would reach by chance
ESTABLISHED_SENDER = 100  # posts of a clean past; more than for a contact, as accounts are farmed
NEW = 3  # a contact with fewer posts in its past
SUDDEN = 14  # at a steady rate, odds of e^14 (a million) to one against starting so late

_WAYS, _SLOTS, _SEEN = 8, 1 << 19, 1 << 22
_BITS = 256  # for counting distinct senders or recipients, up to about 1,400
_LATEST_POSTS = 32  # the mean's window; a longer one would let old posts hide a wave
_PAST_MS = 7 * DAY_MS
_COUNTS = np.dtype(
    [
        ("first_at", "i8"),
        ("first_clock", "i8"),  # how many posts had been seen before its first
        ("hour_at", "i8"),
        ("last_at", "i8"),
        ("others", "i8", (_BITS // 64,)),
        ("bits", "i2"),  # that are set in `others`
        ("is_wave", "?"),
        ("posts", "i4"),  # in this hour
        ("mean", "f4"),
        ("past", "f4"),
        ("ten_minutes", "f4"),
        ("day", "f4"),
    ],
    align=True,
)


class Counts:
    def __init__(self, slots: int = _SLOTS) -> None:
        self.is_warm = False
        self._keys, self._table = np.zeros(slots, np.int64), np.zeros(slots, _COUNTS)
        self._changed, self._seen = np.zeros(slots, np.bool_), np.zeros(_SEEN, np.int32)
        self._clock = self._first_at = self._at = 0

    def add(self, digest: Digest) -> Sightings:
        """Returns the sightings with which entities have become waves."""
        self._at = max(self._at, digest.at)
        self._first_at = min(self._first_at or digest.at, digest.at)
        if not self.is_warm and (
            self._clock >= WARM_UP_POSTS or self._at - self._first_at >= WARM_UP_MS
        ):
            _end_hours(self._table, np.flatnonzero(self._keys), self._at)
            self.is_warm, self._changed = True, self._keys != 0
        waves = np.empty(len(digest.sightings), np.int64)
        state = self._keys, self._table, self._changed, self._seen
        clocks = self._clock, self._clock + digest.posts
        count = _count(digest.sightings, self._at, clocks, self.is_warm, *state, waves)
        self._clock += digest.posts
        return digest.sightings[waves[:count]]

    def take_changes(self, most: int) -> list[dict[str, Any]]:
        """As rows of the store's `counts`; the entities with the most posts go first."""
        slots = np.flatnonzero(self._changed)
        if len(slots) > most:
            slots = slots[np.argpartition(-self._table["day"][slots], most)[:most]]
        self._changed[slots] = False
        own = self._table[slots]
        is_calm = ~own["is_wave"] & (own["mean"] < RAISED) & (own["posts"] >= ESTABLISHED_SENDER)
        columns = {
            "slot": slots,
            "key": self._keys[slots],
            "others": np.rint(-_BITS * np.log1p(-np.minimum(own["bits"], _BITS - 1) / _BITS)),
            "clean_posts": own["past"] + own["posts"] * is_calm,
            **{name: own[name] for name in ("first_at", "last_at", "mean", "ten_minutes", "day")},
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]


@step
def _end_hour(own: Any, at: int) -> None:
    own["past"] *= math.exp((own["hour_at"] - at) / _PAST_MS)
    if not own["is_wave"] and own["mean"] < RAISED:
        own["past"] += own["posts"]
    own["hour_at"], own["posts"], own["bits"], own["is_wave"] = at, 0, 0, False
    for word in range(_BITS // 64):
        own["others"][word] = 0


@kernel
def _end_hours(table: NDArray[Any], slots: NDArray[np.intp], at: int) -> None:
    for slot in slots:
        _end_hour(table[slot], at)


@step
def _slot_of(key: int, at: int, clock: int, keys: Keys, table: NDArray[Any]) -> int:
    """The entity's slot. A new entity evicts the least active one in its bucket."""
    first = (key >> 32) % (len(keys) // _WAYS) * _WAYS
    for slot in range(first, first + _WAYS):
        if keys[slot] == key:
            return slot
    chosen, least = first, math.inf
    for slot in range(first, first + _WAYS):
        own = table[slot]
        worth = (own["day"] + own["past"]) / (1 + (at - own["last_at"]) / HOUR_MS)
        if worth < least:
            chosen, least = slot, worth
    keys[chosen], own = key, table[chosen]
    _end_hour(own, at)
    own["first_at"], own["first_clock"], own["last_at"] = at, clock, at
    own["past"] = own["day"] = own["ten_minutes"] = 0
    return chosen


@step
def _see(own: Any, at: int, score: float, other: int) -> None:
    if at - own["hour_at"] > HOUR_MS:
        _end_hour(own, at)
    if at > own["last_at"]:
        own["ten_minutes"] *= math.exp((own["last_at"] - at) / TEN_MINUTES_MS)
        own["day"] *= math.exp((own["last_at"] - at) / DAY_MS)
    own["ten_minutes"] += 1
    own["day"] += 1
    own["posts"] += 1
    own["last_at"] = at
    own["mean"] += (score - own["mean"]) / min(own["posts"], _LATEST_POSTS)
    word, bit = other % _BITS // 64, 1 << other % 64
    if other and not own["others"][word] & bit:
        own["others"][word] |= bit
        own["bits"] += 1


@step
def _is_wave(own: Any, role: int, clock: int) -> bool:
    if role == SENDER:
        fans_out = own["posts"] >= FAN_OUT_POSTS and not 0 < own["bits"] < FAN_OUT_RECIPIENTS
        return bool(fans_out and own["mean"] >= FAN_OUT_SCORE and own["past"] < ESTABLISHED_SENDER)
    if role == WELL_KNOWN or own["bits"] < RING_SENDERS or own["past"] >= ESTABLISHED:
        return False
    surprise = own["bits"] * math.log(clock / max(clock - own["first_clock"], 1))
    is_raised = own["mean"] >= RAISED
    return bool(is_raised or (role == CONTACT and own["past"] < NEW and surprise > SUDDEN))


@kernel
def _count(
    sightings: Sightings,
    at: int,
    clocks: tuple[int, int],
    is_warm: bool,
    keys: Keys,
    table: NDArray[Any],
    changed: NDArray[np.bool_],
    seen: NDArray[np.int32],
    waves: NDArray[np.int64],
) -> int:
    count = 0
    for row, one in enumerate(sightings):
        key, post, score = one["entity"], int(one["post"]), one["score"] / TOP_SCORE
        both = mix(key, post)  # the same for an edit or a redelivery, which is not counted
        if seen[(both >> 40) % len(seen)] == np.int32(both >> 8):
            continue
        seen[(both >> 40) % len(seen)] = np.int32(both >> 8)
        slot, other = _slot_of(key, at, clocks[0], keys, table), int(one["other"])
        if not other and key & ROLE != SENDER and score >= RAISED:
            other = post  # with no author, count each suspect post as a distinct sender
        own, changed[slot] = table[slot], True
        _see(own, at, score, other)
        if is_warm and not own["is_wave"] and _is_wave(own, key & ROLE, clocks[1]):
            own["is_wave"], waves[count] = True, row
            count += 1
    return count

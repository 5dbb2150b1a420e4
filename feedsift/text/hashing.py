"""One hash for all features, and a small table that is looked up without a branch."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from feedsift.text.characters import CODE, DIGIT
from feedsift.text.compiled import step

Lookup = NDArray[np.int64]  # a power of two of slots: a key's high bits, and a value in the low 8

MULTIPLIER = 0x5851F42D4C957F2D
# Seeds, which keep the kinds of key apart. Stored models depend on their order.
WORD, HOST, HOST_PART, NUMBER, SHAPE, TONE, CONTEXT, STEM, CONTACT, JOINER, TWIN = (
    (kind * MULTIPLIER) % (1 << 63) for kind in range(1, 12)
)
_ZERO, _I, _L = b"0il"
_VALUE = 0xFF
_FIRST_SLOT, _SECOND_SLOT = 47, 30  # where in a key its two slots are read
_EVICTIONS = 500


@step
def mix(state: int, value: int) -> int:
    # Unsigned, because the compiler may drop code in which a signed product overflows.
    return np.int64(np.uint64(state ^ value) * np.uint64(MULTIPLIER))  # type: ignore[return-value]


@step
def pair(first: int, second: int) -> int:
    return mix(first >> 17, second)


@step
def skeleton(cell: int) -> int:
    """A cell as features see it: as in `fold`, every digit is 0 and l is i."""
    code = cell & CODE
    return _ZERO if cell & DIGIT else _I if code == _L else code


def key_of(seed: int, text: str) -> int:
    """What `mix` makes of a text, as a signed 64-bit number."""
    for character in text:
        seed = ((seed ^ ord(character)) * MULTIPLIER) % (1 << 64)
    return _signed(seed)


def pair_of(first: int, second: int) -> int:
    """What `pair` makes of two keys."""
    return _signed(((first >> 17) ^ second) * MULTIPLIER % (1 << 64))


def _signed(key: int) -> int:
    return key - (key >> 63 << 64)


@step
def look_up(table: Lookup, key: int) -> int:
    """The key's value, or 0."""
    first = table[np.uint64((key >> _FIRST_SLOT) & (len(table) - 1))] ^ (key & ~_VALUE)
    second = table[np.uint64((key >> _SECOND_SLOT) & (len(table) - 1))] ^ (key & ~_VALUE)
    return (first if first >> 8 == 0 else 0) | (second if second >> 8 == 0 else 0)


def build_lookup(values: Mapping[int, int]) -> Lookup:
    """Cuckoo hashing: a key lies in one of its two slots. Values are from 1 to 255."""
    size = 1 << (len(values) * 9 // 4).bit_length()
    while (slots := _place(values, size)) is None:
        size *= 2
    return np.array([key & ~_VALUE | values.get(key, 0) for key in slots], np.int64)


def _place(values: Mapping[int, int], size: int) -> list[int] | None:
    slots = [0] * size
    for key in values:
        slot = -1
        for _ in range(_EVICTIONS):
            first, second = (key >> _FIRST_SLOT) % size, (key >> _SECOND_SLOT) % size
            slot = second if slot == first else first
            key, slots[slot] = slots[slot], key
            if not key:
                break
        else:
            return None
    return slots

"""The partition that Kafka's Java client gives each key, for many keys at once."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

_SEED, _MULTIPLIER, _LOW = 0x9747B28C, 0x5BD1E995, 0xFFFFFFFF


def rows_by_partition(keys: Sequence[bytes], partitions: int) -> list[list[int]]:
    lengths = np.fromiter(map(len, keys), np.int64, len(keys))
    chosen = _murmur2(np.frombuffer(b"".join(keys), np.uint8), lengths) % partitions
    return [np.flatnonzero(chosen == partition).tolist() for partition in range(partitions)]


@njit(cache=True, nogil=True)
def _murmur2(keys: NDArray[np.uint8], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    hashes, at = np.empty_like(lengths), 0
    for row in range(len(lengths)):
        state, end = _SEED ^ lengths[row], at + lengths[row]
        while at + 4 <= end:
            word = 0
            for byte in range(4):
                word |= int(keys[at + byte]) << 8 * byte
            word = word * _MULTIPLIER & _LOW
            state = (state * _MULTIPLIER ^ (word ^ word >> 24) * _MULTIPLIER) & _LOW
            at += 4
        for byte in range(end - at):
            state ^= int(keys[at + byte]) << 8 * byte
        if at < end:
            state = state * _MULTIPLIER & _LOW
        state = (state ^ state >> 13) * _MULTIPLIER & _LOW
        hashes[row], at = (state ^ state >> 15) & 0x7FFFFFFF, end
    return hashes

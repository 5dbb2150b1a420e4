"""Memory settings for a part that works through large batches."""

import ctypes
import gc
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def tune_memory() -> None:
    """Has glibc reuse large buffers rather than mmap them for each batch, and has the garbage
    collector run less often and skip the objects that are already loaded."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 64 * 2**20)
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 16 * 2**20)
    gc.freeze()
    gc.set_threshold(50_000)

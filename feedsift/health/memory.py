"""Memory settings for a part that works through large batches."""

import ctypes
import gc
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def tune_memory() -> None:
    """Else glibc maps each batch's large buffers anew, and the garbage collector visits a batch's
    objects many times over, and all that is loaded too."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 64 * 2**20)
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 16 * 2**20)
    gc.freeze()
    gc.set_threshold(50_000)

"""How loops over text are compiled, and how texts reach them."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numpy as np
from numba import njit
from numba.core import event
from numba.cpython.unsafe import numbers
from numba.extending import register_jitable
from numpy.typing import NDArray

from feedsift.text.characters import Cells

Function = TypeVar("Function", bound=Callable[..., object])
Indices = NDArray[np.int32]

leading_zeros = cast(Callable[[int], int], numbers.leading_zeros)
trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)

# Without numba's runtime a loop cannot allocate, and passing an array costs no reference count.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


class _Notice(event.Listener):
    """Tells a person at a terminal why the first run is slow. A cached kernel sends no event."""

    _is_given = False

    def on_start(self, _: event.Event) -> None:
        if not self._is_given and sys.stderr and sys.stderr.isatty():
            print("Compiling the scoring code, once.", file=sys.stderr)
        self._is_given = True

    def on_end(self, _: event.Event) -> None:
        """Listeners must define this."""


event.register("numba:compile", _Notice())


@cache
def _sources_checksum(folder: Path) -> int:
    sources = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return crc32(b"".join(map(Path.read_bytes, sources)))


def kernel(function: Function) -> Function:
    """A loop that Python calls. Its machine code is cached on disk."""
    # numba names the cache after the function, and renews it only when that one file changes.
    # It would go on serving the old code of a step from another file.
    folder = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_sources_checksum(folder):08x}"
    return cast(Function, njit(cache=True, **_OPTIONS)(function))


def step(function: Function) -> Function:
    """A function that kernels call. It is inlined, since a call would copy every array's
    descriptor."""
    return register_jitable(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def glue(function: Function) -> Function:
    """A step that mostly calls others. numba optimises a step again for each level of calls
    above it, so pasting these into their callers saves seconds of compiling."""
    return cast(Function, njit(inline="always", **_OPTIONS)(function))


def code_points(text: str) -> Cells:
    # Unlike an encoder, numpy copies code points as they are, lone surrogates too.
    return np.array([text]).view(np.int32)[: len(text)]


def packed(texts: Sequence[str]) -> tuple[Cells, NDArray[np.int64], int]:
    """All the texts' code points, each text's length, and the longest."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return code_points("".join(texts)), lengths, int(lengths.max(initial=0))


def unpacked(codes: Cells, ends: NDArray[np.int64]) -> list[str]:
    """The texts that a kernel wrote end to end."""
    bounds = [0, *ends.tolist()]
    whole = codes[: bounds[-1]].tobytes().decode("utf-32-le")
    return [whole[start:end] for start, end in pairwise(bounds)]

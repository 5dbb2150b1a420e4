"""Builds JSON verdicts from columns of bytes, which is four times as fast as encoding each."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

SCORE_DECIMALS = 4
Column = Iterable[bytes]

_STEPS = 10**SCORE_DECIMALS
_DIGITS = np.arange(_STEPS + 1)[:, None] // 10 ** np.arange(SCORE_DECIMALS, -1, -1) % 10 + ord("0")
_SCORE = np.dtype(f"S{len('0.') + SCORE_DECIMALS}")
_WRITTEN = np.insert(_DIGITS, 1, ord("."), axis=1).astype(np.uint8).view(_SCORE).ravel()
_encode = msgspec.json.Encoder().encode


def joined(*parts: bytes | Column) -> list[bytes]:
    """Concatenate the parts row by row. A part is a column, or bytes that every row has."""
    columns = [repeat(part) if isinstance(part, bytes) else part for part in parts]
    return list(map(b"".join, zip(*columns, strict=False)))


def escaped(strings: Sequence[str], utf8: list[bytes]) -> list[bytes]:
    """Each string escaped for JSON, without quotes. `utf8` is returned if none needs escaping."""
    together = "".join(strings)
    if len(_encode(together)) == len(together.encode()) + len('""'):
        return utf8
    return [_encode(string)[1:-1] for string in strings]


def score_objects(detectors: tuple[str, ...], scores: NDArray[np.float64]) -> list[bytes]:
    """Each row of scores, which lie from 0 to 1, as `{"scam":0.9800,"spam":0.9900}`."""
    template, layout, whole = _template(detectors)
    objects = bytearray(template) * len(scores)
    written = _WRITTEN.take((scores * _STEPS + 0.5).astype(np.intp))
    blanks = np.frombuffer(objects, layout)
    for column, name in enumerate(detectors):
        blanks[name] = written[:, column]
    rows: list[bytes] = np.frombuffer(objects, whole).tolist()
    return rows


@cache
def _template(detectors: tuple[str, ...]) -> tuple[bytes, np.dtype[Any], np.dtype[Any]]:
    """The JSON with a blank for each score, and two NumPy views of it: by score, and as a whole."""
    template = _encode(dict.fromkeys(detectors, msgspec.Raw(b" " * _SCORE.itemsize)))
    offsets = [template.index(_encode(name)) + len(_encode(name) + b":") for name in detectors]
    blanks = {"names": detectors, "formats": [_SCORE] * len(detectors), "offsets": offsets}
    layout = np.dtype(cast(Any, blanks | {"itemsize": len(template)}))
    return template, layout, np.dtype(f"S{len(template)}")

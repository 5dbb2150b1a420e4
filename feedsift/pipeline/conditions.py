"""Which posts of a batch meet a rule's condition."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, product, repeat
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from feedsift.pipeline.decode import Batch
from feedsift.pipeline.shape import POST_FIELDS, lenient_parser, read_path
from feedsift.settings.conditions import Comparison, Condition, Field, fields_of
from feedsift.settings.stream import PostField

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Conditions:
    """Evaluates rule conditions on batches that one model has scored."""

    def __init__(self, conditions: Iterable[Condition], detectors: Sequence[str]) -> None:
        self._detectors = detectors
        self._steps = [sorted(_required(one), key=_cost) for one in conditions]
        fields = (field for steps in self._steps for step in steps for field in fields_of(step))
        self._parse = lenient_parser(field.path for field in fields if _is_in_record(field))

    def met(self, batch: Batch, scores: NDArray[np.float64]) -> Iterator[list[int]]:
        """For each condition, its rows. Each step reads only the rows that are left."""
        columns = _Columns(batch, dict(zip(self._detectors, scores.T, strict=True)), self._parse)
        for steps in self._steps:
            rows = np.arange(len(batch))
            for step in steps:
                if len(rows):
                    holds, fits = _evaluate(step, columns, rows)
                    rows = rows[holds & fits]
            yield rows.tolist()


class _Columns:
    """A record is parsed for its own fields once, and only if a rule gets as far as them."""

    def __init__(self, batch: Batch, scores: dict[str, NDArray[np.float64]], parse: Any) -> None:
        self.scores, self._batch, self._parse = scores, batch, parse
        self._parsed: dict[int, Any] = {}
        self._all_parsed: list[Any] = []

    def values(self, field: Field, rows: Rows) -> list[Any]:
        if field.detector in self.scores:
            return cast(list[Any], self.scores[field.detector][rows].tolist())
        if field.detector:
            return [None] * len(rows)
        if _is_in_record(field):
            return read_path(field.path, self._records(rows))
        return _taken(self._batch.column(cast(PostField, field.path[0])), rows)

    def _records(self, rows: Rows) -> list[Any]:
        records = self._batch.records
        if not self._all_parsed and len(rows) > len(records) // 2:
            self._all_parsed = self._parse(records)
        if self._all_parsed:
            return _taken(self._all_parsed, rows)
        new = [row for row in rows.tolist() if row not in self._parsed]
        self._parsed.update(zip(new, self._parse([records[row] for row in new]), strict=True))
        return [self._parsed[row] for row in rows.tolist()]


def _evaluate(condition: Condition, columns: _Columns, rows: Rows) -> tuple[Mask, Mask | bool]:
    """Where it holds, and where all of its fields are there and of the right type."""
    if isinstance(condition, Comparison):
        return _compare(condition, columns, rows)
    holds, fits = _evaluate(condition.parts[0], columns, rows)
    for part in condition.parts[1:]:
        also, also_fits = _evaluate(part, columns, rows)
        holds, fits = holds | also if condition.word == "or" else holds & also, fits & also_fits
    return ~holds if condition.word == "not" else holds, fits


def _compare(comparison: Comparison, columns: _Columns, rows: Rows) -> tuple[Mask, Mask | bool]:
    test, types, left, right = comparison
    if isinstance(left, Field) and left.detector in columns.scores and type(right) is float:
        return test(columns.scores[left.detector][rows], right), True
    sides, found = zip(_side(left, columns, rows), _side(right, columns, rows), strict=True)
    fitting = [pair in types for pair in product(*found)]
    if all(fitting):
        return _mask(map(test, *sides)), True
    holds = np.zeros(len(rows), np.bool_)
    if not any(fitting):
        return holds, False
    kinds = zip(*(map(type, side) for side in sides), strict=False)
    fits = _mask(map(types.__contains__, kinds))
    holds[fits] = _mask(map(test, *(compress(side, fits.tobytes()) for side in sides)))
    return holds, fits


def _side(side: Any, columns: _Columns, rows: Rows) -> tuple[Iterable[Any], set[type]]:
    """Its value in each row, and the types among them."""
    if not isinstance(side, Field):
        return repeat(side), {type(side)}
    values = columns.values(side, rows)
    return values, set(map(type, values))


def _mask(answers: Iterable[bool]) -> Mask:
    return np.frombuffer(bytearray(answers), np.bool_)


def _taken(values: list[Any], rows: Rows) -> list[Any]:
    return values if len(rows) == len(values) else [values[row] for row in rows.tolist()]


def _required(condition: Condition) -> Iterator[Condition]:
    """The parts that must all hold."""
    if isinstance(condition, Comparison) or condition.word != "and":
        yield condition
    else:
        for part in condition.parts:
            yield from _required(part)


def _cost(condition: Condition) -> int:
    """An order for evaluation: scores first, then a post's parsed fields, then unparsed fields."""
    return max(0 if one.detector else 1 + _is_in_record(one) for one in fields_of(condition))


def _is_in_record(field: Field) -> bool:
    return not field.detector and (len(field.path) > 1 or field.path[0] not in POST_FIELDS)

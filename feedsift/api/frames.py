"""pandas and Polars frames. Neither library is imported here: a caller with a frame has loaded
it."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from feedsift.errors import FeedsiftError
from feedsift.schema import Verdict


def library_of(data: object, kind: str) -> Any:
    """The module of which `data` is a `DataFrame` or a `Series`, if any."""
    for module in filter(None, map(sys.modules.get, ("pandas", "polars"))):
        if isinstance(data, getattr(module, kind, ())):
            return module
    return None


def plain_value(value: Any) -> Any:
    """NumPy's and pandas' own types, as JSON can hold them."""
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if pandas and isinstance(value, pandas.Timestamp | pandas.Timedelta):
        return value.isoformat()
    raise TypeError(f"a value of type {type(value).__name__}")


def cells_of(column: Any) -> list[Any]:
    """With None for whatever is missing."""
    if library_of(column, "Series").__name__ == "polars":
        return list((column.fill_nan(None) if column.dtype.is_float() else column).to_list())
    cells: list[Any] = column.tolist()
    if column.dtype == object:
        cells = [plain_value(c) if isinstance(c, np.generic | np.ndarray) else c for c in cells]
    for row in np.flatnonzero(column.isna()).tolist():
        cells[row] = None
    return cells


def texts_of(column: Any) -> Iterator[Any]:
    """A spreadsheet's column of texts has blanks and numbers among them."""
    for cell in cells_of(column):
        yield "" if cell is None else str(cell) if isinstance(cell, int | float) else cell


def posts_of(frame: Any, named: dict[str, Any], size: int) -> Iterator[list[bytes]]:
    """Its columns are read as a file's are. A missing text is empty: each row gets a verdict."""
    from feedsift.connectors.files.fields import Fields
    from feedsift.connectors.files.layout import Layout
    from feedsift.connectors.files.names import NoColumn
    from feedsift.connectors.files.rows import Rows
    from feedsift.connectors.files.table import fill_from_columns

    names = list(map(str, frame.columns))
    if len(set(names)) < len(names):
        raise FeedsiftError("two columns of the frame have the same name")
    try:
        fields = Fields(names, Layout.of_columns(**named))
    except NoColumn as error:
        raise FeedsiftError(error.for_keywords()) from None
    for start in range(0, len(frame), size):
        part = getattr(frame, "iloc", frame)[start : start + size]
        columns = {str(name): cells_of(part[name]) for name in frame.columns}
        for name in fields.texts:
            columns[name] = ["" if cell is None else cell for cell in columns[name]]
        numbers = range(start + 1, start + 1 + len(part))
        rows = fill_from_columns(Rows("frame"), numbers, columns, fields)
        for problem in rows.problems:
            raise FeedsiftError(f"item {problem.line}: {problem.reason}")
        yield rows.posts


def as_frame(
    verdicts: Sequence[Verdict], detectors: Sequence[str], explain: bool, beside: Any
) -> Any:
    """The verdicts as a frame with the index of `beside`, and column names that do not clash with
    it."""
    from feedsift.connectors.files.table import verdict_columns

    columns: list[Any] = [[verdict["action"] for verdict in verdicts]]
    columns += [np.array([one["scores"][name] for one in verdicts], float) for name in detectors]
    columns += [[verdict.get("reasons", []) for verdict in verdicts]] if explain else []
    is_frame = library_of(beside, "DataFrame")
    taken = list(beside.columns) if is_frame else [beside.name]
    named = dict(
        zip(verdict_columns(detectors, ["reasons"] * explain, taken), columns, strict=True)
    )
    library = is_frame or library_of(beside, "Series")
    if library.__name__ == "pandas":
        return library.DataFrame(named, index=beside.index)
    kinds = [library.String, *[library.Float64] * len(detectors)]
    if explain:  # a rule and a span have different keys
        reason = {"rule": str, "detector": str, "text": str, "start": int, "end": int}
        kinds.append(library.List(library.Struct(reason | {"weight": float})))
    return library.DataFrame(named, schema=dict(zip(named, kinds, strict=True)))

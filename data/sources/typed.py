"""From typed values to cells. A number stays marked as one, and a time is spelled in the one way that is clear."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casebench.data.sources.cells import CellGrid, Cells, Mask, joined, to_mask
from casebench.data.sources.limits import check_cell_length, check_shape
from casebench.data.wording import encodable, quoted

INDEX = "index"
"""The name of a DataFrame's index that has none."""
LEVELS = " / "
"""Joins the parts of a column name that has several levels."""
_LARGEST_WHOLE = 2.0**63


class Column(NamedTuple):
    cells: Cells
    exact: Mask
    """The cells that were numbers, not text."""


def from_values(values: Sequence[Any], place: str) -> Column:
    """Python values, which may differ in type from row to row."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({str}, {float}):
        if kinds == {str}:
            check_cell_length(place, max(len(value or "") for value in values))
        # Half of a surrogate pair fails here, and `_spelled` replaces it.
        with suppress(UnicodeEncodeError):
            return _from_arrow(pa.array(values), place)
    # Workbooks give midnight as a bare date, also among times of day.
    clocked = any(value is not pd.NaT and isinstance(value, datetime) and value.time() != time() for value in values)
    texts = [_spelled(value, clocked) for value in values]
    check_cell_length(place, max(map(len, texts), default=0))
    numeric = {kind for kind in kinds if issubclass(kind, Real | Decimal)} - {bool}
    return Column(pa.array(texts, pa.string()), np.array([type(value) in numeric for value in values], dtype=np.bool_))


def _spelled(value: Any, clocked: bool) -> str:
    if value is None or value is pd.NaT or value is pd.NA:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_WHOLE:
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(" ") if clocked or value.tzinfo else value.date().isoformat()
    if isinstance(value, date) and clocked:
        return f"{value} 00:00:00"
    if isinstance(value, timedelta):
        return f"{value / timedelta(milliseconds=1):.4f} ms"
    return encodable(str(value))


def _from_arrow(values: Any, place: str) -> Column:
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind = values.type
    numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if pa.types.is_timestamp(kind):
        values = values.cast(pa.timestamp("us", kind.tz and "UTC"), safe=False)
        if not kind.tz and pc.all(pc.equal(values, pc.floor_temporal(values, unit="day"))).as_py():
            values = values.cast(pa.date32())
    elif not (numeric or pa.types.is_string(kind) or pa.types.is_large_string(kind)):
        return from_values(values.to_pylist(), place)
    if pa.types.is_timestamp(values.type) and kind.tz:
        cells = joined(values.cast(pa.timestamp("us")).cast(pa.string()), "Z")
    else:
        cells = values.cast(pa.string())
    if pa.types.is_float64(kind):
        # Unix times and names must not get an exponent.
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), _LARGEST_WHOLE))
        cells = pc.if_else(whole, values.cast(pa.int64(), safe=False).cast(pa.string()), cells)
    check_cell_length(place, pc.max(pc.utf8_length(cells)).as_py() or 0)
    return Column(cells.fill_null(""), to_mask(values.is_valid()) & numeric)


def named_grid(names: Sequence[str], columns: Sequence[Column]) -> CellGrid:
    return CellGrid(
        tuple(pa.concat_arrays([pa.array([n], pa.string()), c.cells]) for n, c in zip(names, columns, strict=True)),
        exact=tuple(np.concatenate([[False], column.exact]) for column in columns),
        headed=True,
        spare=frozenset({INDEX}),
    )


def grid_of(file: str, columns: dict[str, Sequence[Any]]) -> CellGrid:
    """From equally long lists of Python values, by name."""
    names = [_spelled(name, False) for name in columns]
    return named_grid(names, [from_values(values, _place(file, name)) for name, values in columns.items()])


def grid_of_rows(file: str, rows: Sequence[Sequence[Any]]) -> CellGrid:
    """From rows as a sheet has them, with the header somewhere among them."""
    width = max(map(len, rows), default=0)
    check_shape(file, len(rows), width)
    columns = [
        from_values([row[n] if n < len(row) else None for row in rows], f"{file}, column {n + 1}") for n in range(width)
    ]
    return CellGrid(tuple(column.cells for column in columns), exact=tuple(column.exact for column in columns))


def read_frame(file: str, frame: pd.DataFrame) -> CellGrid:
    check_shape(file, *frame.shape)
    names = [
        LEVELS.join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    parts = [frame.iloc[:, n] for n in range(len(names))]
    for level, given in enumerate(frame.index.names):
        name = INDEX if given is None else str(given)
        if name not in names and not (given is None and isinstance(frame.index, pd.RangeIndex)):
            names.append(name)
            parts.append(pd.Series(frame.index.get_level_values(level)))
    return named_grid(names, [_from_series(part, _place(file, name)) for name, part in zip(names, parts, strict=True)])


def _from_series(series: "pd.Series[Any]", place: str) -> Column:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if series.dtype != object:
        # Sparse and complex columns have no Arrow type.
        with suppress(pa.ArrowException, TypeError):
            return _from_arrow(pa.array(series, from_pandas=True), place)
    return from_values(series.astype(object).where(series.notna(), None).tolist(), place)


def _place(file: str, column: str) -> str:
    return f"{file}, column {quoted(column)}"

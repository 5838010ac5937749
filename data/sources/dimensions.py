"""The columns that split a metric, and from a file's rows to cubes."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from casebench.data.cubes import BLANK, Cube, Slice, make_cube
from casebench.data.errors import InputError
from casebench.data.series import ALL, Flags, Floats, SeriesKey, Times
from casebench.data.sources.cells import Indices, combined, distinct
from casebench.data.sources.names import column_list
from casebench.data.sources.roles import find_column
from casebench.data.sources.spellings import unified, without_zero_fraction
from casebench.data.sources.table import Table
from casebench.data.terms import option
from casebench.data.wording import quoted

MOST_DIMENSIONS = 12
"""Every three of them are searched together."""
_SUMMARY = re.compile(r"\(?(all|overall|(grand |sub)?totals?)\)?", re.IGNORECASE)
_NEARLY_ALL = 0.9
"""Of the records. A value with fewer is a group that happens to be called so, such as the currency ALL."""


def choose_dimensions(
    asked: Sequence[str], usual: Sequence[str], find: Callable[[str], str | None], taken: Collection[str]
) -> dict[str, str]:
    """Each dimension's column: those asked for, which must exist, else the dataset's usual ones that the file has.

    `taken` are the columns with a role. A dimension keeps the name under which the dataset knows it.
    """
    known = {column: name for name in reversed(usual) if (column := find(name))}
    columns = {column: known.get(column, name.strip()) for name in asked or usual if (column := find(name))}
    if asked and (both := [column for column in columns if column in taken]):
        raise InputError(f"{column_list(both)} cannot be a dimension and have a role too; give it one or the other")
    if len(columns) > MOST_DIMENSIONS:
        raise InputError(f"{option('dimensions')} takes at most {MOST_DIMENSIONS} columns, not {len(columns)}")
    return {name: column for column, name in columns.items() if column not in taken}


def dimension_columns(table: Table, roles: Mapping[str, str], usual: Sequence[str]) -> dict[str, str]:
    asked = table.options.dimensions
    if absent := [name for name in asked if find_column(table, name) is None]:
        remedy = f"choose from {column_list(table.columns)}"
        raise InputError(f"{table.file}: no column {quoted(absent[0])} for {option('dimensions')}; {remedy}")
    columns = choose_dimensions(asked, usual, lambda name: find_column(table, name), set(roles.values()))
    if columns and not asked:
        table.note("assumed", f"split by {column_list(columns)}, as before")
    return columns


def named_slices(table: Table, roles: Mapping[str, str], dimensions: Iterable[str]) -> tuple[list[Slice], set[str]]:
    """The slice that each row of an accompanying file names, and the columns that say so."""
    found = {name: find_column(table, name) for name in dimensions}
    columns = {name: column for name, column in found.items() if column and column not in roles.values()}
    cells = {name: table.columns[column].to_pylist() for name, column in columns.items()}
    slices: list[Slice] = [
        {name: own[row] for name, own in cells.items() if own[row] not in ("", ALL, ALL.title())}
        for row in range(len(table))
    ]
    return slices, set(columns.values())


def telling_apart(table: Table, columns: Iterable[str], slots: Indices) -> list[str]:
    """Those of `columns` that differ between rows of one slot, and do not merely number the rows."""
    found, count = [], len(pd.unique(slots))
    for column in columns if count < len(slots) else ():
        names, which = distinct(table.columns[column])
        if column not in table.unnamed and len(pd.unique(slots * len(names) + which)) > count:
            found += [column] if len(names) < len(slots) or count == 1 else []
    return found


class CellIndex:
    """Which cell each of a table's rows is in."""

    def __init__(self, table: Table, columns: Mapping[str, str]) -> None:
        self._table, self.of_row = table, np.zeros(len(table), np.int64)
        labels = {}
        for name, column in columns.items():
            texts, which = distinct(table.columns[column])
            given = [text or BLANK for text in texts.to_pylist()]
            if table.typed(column).any():
                given = list(map(without_zero_fraction, given))
            places, names = pd.factorize(np.array(unified(given), object))
            labels[name] = np.asarray(names, object), places[which]
            self.of_row = combined(self.of_row, places[which])
        leaders = np.unique(self.of_row, return_index=True)[1]
        self._named = {name: names[which[leaders]] for name, (names, which) in labels.items()}

    def copies(self, slots: Indices) -> Flags:
        """The rows that repeat an earlier one in every named column. A slot is one series at one time."""
        own = combined(slots, self.of_row)
        if own.max() + 1 < len(own):
            for column in self._table.unused(set(self._table.unnamed)):
                own = combined(own, distinct(self._table.columns[column])[1])
        return pd.Series(own).duplicated().to_numpy()

    def subtotals(self, slots: Indices, sizes: Floats) -> Flags:
        """The rows for "all" or "total" that sum up other rows of their slot."""
        summing = [
            np.array([bool(_SUMMARY.fullmatch(label)) for label in labels])[self.of_row]
            for labels in self._named.values()
        ]
        found = np.zeros(len(slots), np.bool_)
        records = np.nan_to_num(sizes)
        finest = np.bincount(slots, np.where(np.any(summing, axis=0), 0, records))
        for rows in summing:
            beside = rows & (np.bincount(slots, ~rows) > 0)[slots]
            if records[beside].sum() >= _NEARLY_ALL * finest[pd.unique(slots[beside])].sum():
                found |= beside
        return found

    def cube(self, key: SeriesKey, rows: Indices, times: Times, values: Floats, sizes: Floats, missing: Floats) -> Cube:
        """Rows of one cell and time are weighed together."""
        used, cells = np.unique(self.of_row[rows], return_inverse=True)
        named = {name: labels[used] for name, labels in self._named.items()}
        known = (None if np.isnan(numbers[rows]).all() else numbers[rows] for numbers in (sizes, missing))
        return make_cube(key, named, times[rows], cells.astype(np.int32), values[rows], *known).pooled()

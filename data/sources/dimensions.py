"""The columns that split a metric, and from a file's rows to cubes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from casebench.data.cubes import BLANK, Cube, Slice, joined, make_cube
from casebench.data.errors import InputError
from casebench.data.series import Flags, Floats, SeriesKey, Times, named
from casebench.data.sources.cells import Indices, distinct, filled
from casebench.data.sources.roles import column_list, find_column
from casebench.data.sources.table import Table
from casebench.data.terms import option
from casebench.data.wording import listed, quoted

MOST_DIMENSIONS = 12
"""Every three of them are searched together."""


def dimension_columns(table: Table, asked: Sequence[str], usual: Sequence[str]) -> dict[str, str]:
    """Each dimension's column. Those that the dataset already has apply if the file has them all."""
    if not asked:
        found = {name: find_column(table, name) for name in usual}
        if not (found and all(found.values())):
            return {}
        table.note("assumed", f"split by {column_list(found)}, as before")
        return {name: column for name, column in found.items() if column}
    columns = {}
    for name in asked:
        if (column := find_column(table, name)) is None:
            remedy = f"choose from {column_list(table.columns)}"
            raise InputError(f"{table.file}: no column {quoted(name)} for {option('dimensions')}; {remedy}")
        columns[next((each for each in usual if find_column(table, each) == column), name)] = column
    if len(columns) > MOST_DIMENSIONS:
        raise InputError(f"{option('dimensions')} takes at most {MOST_DIMENSIONS} columns, not {len(columns)}")
    return {name: column for column, name in {column: name for name, column in columns.items()}.items()}


def named_slices(table: Table, dimensions: Iterable[str]) -> tuple[list[Slice], set[str]]:
    """The slice that each row of an accompanying file names, and the columns that say so."""
    columns = {name: column for name in dimensions if (column := find_column(table, name))}
    cells = {name: table.columns[column].to_pylist() for name, column in columns.items()}
    slices = [{name: cells[name][row] for name in cells if cells[name][row]} for row in range(len(table))]
    return list(slices), set(columns.values())


class CellIndex:
    """Which cell each of a table's rows is in."""

    def __init__(self, table: Table, columns: Mapping[str, str]) -> None:
        self._table, self.of_row = table, np.zeros(len(table), np.int64)
        labels = {}
        for name, column in columns.items():
            names, which = distinct(pc.if_else(filled(table.columns[column]), table.columns[column], BLANK))
            labels[name] = np.array(names.to_pylist(), object), which
            self.of_row = pd.factorize(self.of_row * len(names) + which)[0].astype(np.int64)
        leaders = np.unique(self.of_row, return_index=True)[1]
        self._named = {name: names[which[leaders]] for name, (names, which) in labels.items()}

    def copies(self, series: Indices, times: Times) -> Flags:
        """The rows that repeat an earlier one in every column."""
        shared = pd.DataFrame({"series": series, "time": times, "cell": self.of_row}).duplicated(keep=False)
        if not shared.any():
            return shared.to_numpy()
        places = {place: distinct(column)[1] for place, column in enumerate(self._table.columns.values())}
        return pd.DataFrame(places).duplicated().to_numpy()

    def cube(self, key: SeriesKey, rows: Indices, times: Times, values: Floats, sizes: Floats) -> Cube:
        """Rows of one cell and time, which some other column must tell apart, are weighed together."""
        used, cells = np.unique(self.of_row[rows], return_inverse=True)
        named_cells = {name: labels[used] for name, labels in self._named.items()}
        known = None if np.isnan(sizes[rows]).all() else sizes[rows]
        return make_cube(key, named_cells, times[rows], cells.astype(np.int32), values[rows], known).pooled()


def overlaid(cubes: Iterable[Cube]) -> dict[SeriesKey, Cube]:
    """One for each series. A later value for a cell and time replaces an earlier one, but a blank does not."""
    by_key = defaultdict(list)
    for cube in cubes:
        by_key[cube.key].append(cube)
    return {key: parts[0] if len(parts) == 1 else _overlay(parts) for key, parts in by_key.items()}


def _overlay(parts: Sequence[Cube]) -> Cube:
    first = parts[0]
    if other := next((part for part in parts if set(part.dimensions) != set(first.dimensions)), None):
        held, given = (listed([quoted(name) for name in each.dimensions], MOST_DIMENSIONS) for each in (first, other))
        raise InputError(
            f"{named(first.key)} is split by {held}, and now by {given}; give the same {option('dimensions')} each "
            f"time, or choose another {option('dataset')}"
        )
    whole = joined(parts)
    row = whole.rows_in_order()
    # Within each cell and time the blanks go first, so that the last row is the one to keep.
    order = np.lexsort((~np.isnan(whole.values), row))
    return replace(whole.take(order[np.append(np.diff(row[order]) > 0, True)]), watched=first.watched)

"""From the rows of long and wide metrics files to series."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casebench.data.clock import readable
from casebench.data.cubes import Cube
from casebench.data.errors import InputError
from casebench.data.series import ALL, Flags, Floats, Series, SeriesKey, Times, named
from casebench.data.sources.cells import Indices, distinct, filled, matches
from casebench.data.sources.dimensions import CellIndex, combined, dimension_columns, telling_apart
from casebench.data.sources.numbers import numeric_share, read_numbers
from casebench.data.sources.records import Data, ImportOptions, Layout, Note
from casebench.data.sources.roles import METRICS, column_list, open_table
from casebench.data.sources.table import Table
from casebench.data.sources.times import read_times
from casebench.data.terms import option, passing
from casebench.data.wording import counted, listed, quoted

# A column with at least this share of numbers is a metric with mistakes in it, not a column of text.
_MOSTLY = 0.5
_COUNTERS = {"id", "index", "row", "step", "#", "year", "quarter", "month", "week", "day"}


@dataclass(frozen=True)
class Rows:
    """One series' rows as a file has them: in any order, and perhaps repeated."""

    key: SeriesKey
    times: Times
    values: Floats
    sample_sizes: Floats
    missing_rates: Floats


@dataclass(frozen=True)
class MetricsFile:
    rows: list[Rows]
    layout: Layout
    notes: list[Note]
    stem: str | None
    """The file's stem, if that names the model."""
    cubes: list[Cube]
    """In place of `rows`, if it has dimensions."""


def read_metrics(source: Data, options: ImportOptions, usual_dimensions: Sequence[str] = ()) -> MetricsFile:
    table, roles = open_table(source, METRICS, options, options.dimensions or usual_dimensions)
    if not len(table):
        raise InputError(f"{table.file}: there is a header but no rows of data; export the file again")
    dimensions = dimension_columns(table, roles, usual_dimensions)
    measured = _value_columns(table, roles, dimensions.values())
    stem = PurePath(table.file.removesuffix(".gz")).stem
    defaults = {"model": options.monitored or stem, "metric": measured[0], "segment": ALL}
    keys, series = _keys(table, roles, defaults)
    cells = CellIndex(table, dimensions) if dimensions else None
    times = read_times(table, roles["timestamp"], series if cells is None else combined(series, cells.of_row))
    sizes, missing = _sample_sizes(table, roles), _missing_rates(table, roles)
    members = np.split(np.argsort(series, kind="stable"), np.cumsum(np.bincount(series))[:-1])
    unused = table.unused({*roles.values(), *measured, *dimensions.values()})
    apart: list[str] = []
    if cells:
        slots = combined(series, times)
        kept = _cell_rows(table, cells, slots, sizes)
        members = [own[kept[own]] for own in members]
        slots = combined(slots, cells.of_row)
        if shared := int(kept.sum()) - len(pd.unique(slots[kept])):
            table.note("warning", f"{counted(shared, 'row')} with the cell and time of another, weighed together")
            apart = telling_apart(table, unused, slots)
    elif unused:
        apart = telling_apart(table, unused, combined(series, times))

    rows, cubes = [], []
    for column in measured:
        values = read_numbers(table, column, series)
        for key, own in zip(keys, members, strict=True):
            full_key = key if "metric" in roles else key._replace(metric=column)
            if cells:
                cubes.append(cells.cube(full_key, own, times, values, sizes, missing))
            else:
                rows.append(Rows(full_key, times[own], values[own], sizes[own], missing[own]))
    if cubes:
        how = "unweighted, since there is no sample size" if np.isnan(sizes).all() else "weighted by their sample sizes"
        most = counted(max(cube.size for cube in cubes), "cell")
        table.note("read", f"{most}; a total is the mean of its cells, {how}")
        _check_weights(table, cubes)

    shape = "long" if "value" in roles else "wide"
    span = f"{readable(times.min())} to {readable(times.max())}"
    table.note_read(f"{counted(len(table), 'row')}, {counted(len(rows) + len(cubes), 'series')}, {span}")
    by_stem = "model" not in roles and not options.monitored
    if by_stem:
        table.note("assumed", f"the model is named after the file; {option('monitored', 'NAME')} changes that")
    if "model" in roles and options.monitored:
        table.note("warning", f"{option('monitored')} only fills the blanks in column {quoted(roles['model'])}")
    _note_unused(table, unused, apart)
    layout = Layout(table.file, shape, tuple(table.columns), roles)
    return MetricsFile(rows, layout, table.notes, stem if by_stem else None, cubes)


def total_rows(cube: Cube) -> Rows:
    total, unknown = cube.total(), np.full(len(cube.periods), np.nan)
    sizes, missing = (unknown if each is None else each for each in (total.sample_sizes, total.missing_rates))
    return Rows(cube.key, total.times, total.values, sizes, missing)


def _cell_rows(table: Table, cells: CellIndex, slots: Indices, sizes: Floats) -> Flags:
    """The rows that count: without those whose records other rows hold too."""
    if (copies := cells.copies(slots)).any():
        table.note("assumed", f"{counted(int(copies.sum()), 'repeated row')} counted once")
    if (subtotals := cells.subtotals(slots, sizes)).any():
        table.note("warning", f"skipped a total of other cells in {table.row_list(subtotals)}")
    return ~(copies | subtotals)


def _check_weights(table: Table, cubes: Sequence[Cube]) -> None:
    sized = [(cube.sample_sizes[~np.isnan(cube.values)]) for cube in cubes if cube.sample_sizes is not None]
    if unsized := sum(int(np.isnan(each).sum()) for each in sized):
        table.note("warning", f"{counted(unsized, 'value')} without a sample size, each weighed as one record")
    if weightless := sum(int((each == 0).sum()) for each in sized):
        if not any(cube.weights.any() for cube in cubes):
            remedy = "correct them, or remove that column for an unweighted mean"
            raise InputError(f"{table.file}: every value has a sample size of 0, so there is no total; {remedy}")
        table.note("assumed", f"{counted(weightless, 'value')} with a sample size of 0, left out of the totals")


def _note_unused(table: Table, unused: Sequence[str], apart: Sequence[str]) -> None:
    """`apart` are those that tell apart rows which were taken together."""
    if empty := [name for name in unused if numeric_share(table.columns[name]) is None]:
        table.note("warning", f"left out {column_list(empty)}, without any value")
    if apart:
        remedy = passing("dimensions", quoted(apart[0])) + (", and the others too" if apart[1:] else "")
        table.note("warning", f"rows of one time differ in {column_list(apart)}; to see where a metric moved, {remedy}")
    if rest := [name for name in unused if name not in {*empty, *apart}]:
        remedy = (
            f"{option('columns', ('ROLE', 'NAME'))} gives a column a role, and {option('dimensions')} splits by one"
        )
        table.note("warning", f"did not use {column_list(rest)}; {remedy}")


def _value_columns(table: Table, roles: dict[str, str], dimensions: Iterable[str]) -> list[str]:
    """The columns of measurements. Beside a metric column there can be only one, which takes the role `value`."""
    remedy = passing("columns", ("value", "NAME"))
    if "value" in roles:
        if numeric_share(table.columns[roles["value"]]):
            return [roles["value"]]
        raise InputError(f"{table.file}: column {quoted(roles['value'])} holds no numbers; {remedy} if another does")
    free = [name for name in table.columns if name not in {*roles.values(), *dimensions, *table.unnamed, *table.spare}]
    candidates = [name for name in free if name.casefold() not in _COUNTERS]
    found = [name for name in candidates if (numeric_share(table.columns[name]) or 0) >= _MOSTLY]
    if not found:
        among = column_list(table.columns)
        raise InputError(f"{table.file}: no column of numbers to monitor among {among}; add one, or {remedy}")
    if "metric" in roles:
        if len(found) > 1:
            split = f", or name those that split the metric with {option('dimensions')}"
            raise InputError(f"{table.file}: any of {column_list(found)} could be the value; {remedy}{split}")
        roles["value"] = found[0]
        table.note("assumed", f"column {quoted(found[0])} holds the values")
    return found


def _keys(table: Table, roles: dict[str, str], defaults: dict[str, str]) -> tuple[list[SeriesKey], Indices]:
    """The file's series, and each row's position among them."""
    series = np.zeros(len(table), dtype=np.int64)
    parts = []
    for role, default in defaults.items():
        cells = table.columns[roles[role]] if role in roles else pa.repeat(default, len(table))
        blank = matches(cells, f"|{ALL}") if role == "segment" else ~filled(cells)
        if role != "segment" and blank.any():
            table.note("warning", f"no {role} is given in {table.row_list(blank)}: read as {quoted(default)}")
        parts.append(pc.if_else(blank, default, cells))
        names, which = distinct(parts[-1])
        series = pd.factorize(series * len(names) + which)[0].astype(np.int64)
    leaders = np.unique(series, return_index=True)[1]
    return [SeriesKey(*key) for key in zip(*(part.take(leaders).to_pylist() for part in parts), strict=True)], series


def _sample_sizes(table: Table, roles: dict[str, str]) -> Floats:
    if "sample_size" not in roles:
        return np.full(len(table), np.nan)
    sizes = read_numbers(table, roles["sample_size"], counts=True)
    table.refuse(roles["sample_size"], sizes < 0, "is negative; a sample size counts records")
    return sizes


def _missing_rates(table: Table, roles: dict[str, str]) -> Floats:
    if "missing_rate" not in roles:
        return np.full(len(table), np.nan)
    column = roles["missing_rate"]
    rates = read_numbers(table, column)
    if "%" in column and not matches(table.columns[column], ".*%").any():
        # A cell that a workbook shows as 5% holds 0.05.
        if table.workbook and not (rates > 1).any():
            table.note("warning", f"{quoted(column)} is read as percent cells, where 0.05 is 5%; check that it is")
        else:
            table.note("assumed", f"{quoted(column)} is in % (converted to fractions)")
            rates = rates / 100
    table.refuse(column, (rates < 0) | (rates > 1), "is not a share from 0 to 1; write 5% as 0.05 or with its sign")
    return rates


def build_series(rows: Iterable[Rows]) -> tuple[list[Series], list[Note]]:
    """Join, sort and deduplicate the rows of all files."""
    by_key = defaultdict(list)
    for part in rows:
        by_key[part.key].append(part)
    series, empty, conflicts = [], [], []
    copies = gaps = 0
    for key, parts in sorted(by_key.items()):
        built, differing, identical = _collapse(key, parts)
        absent = int(np.isnan(built.values).sum())
        if absent == len(built):
            empty.append(named(key))
            continue
        series.append(built)
        copies, gaps = copies + identical, gaps + absent
        if len(differing):
            conflicts.append(f"{named(key)} at {listed([readable(t) for t in differing[:3]], 3, len(differing))}")
    notes = []
    if gaps:
        notes.append(Note("read", f"{counted(gaps, 'observation')} without a value, kept as missing"))
    if copies:
        notes.append(Note("assumed", f"{counted(copies, 'repeated row')} with no other value counted once"))
    if conflicts:
        by_group = f"{option('columns', ('segment', 'NAME'))} or {option('dimensions')}"
        advice = f"{option('timezone')} separates a clock change, and {by_group} separates groups"
        notes.append(Note("warning", f"Averaged different values at repeated times: {listed(conflicts)}; {advice}"))
    if empty:
        notes.append(Note("warning", f"Left out {counted(len(empty), 'series')} without any value: {listed(empty)}"))
    return series, notes


def _collapse(key: SeriesKey, parts: Sequence[Rows]) -> tuple[Series, Times, int]:
    """A series, the times that had different values, and the number of other rows that were repeats."""
    times = np.concatenate([part.times for part in parts])
    fields = np.hstack([(part.values, part.sample_sizes, part.missing_rates) for part in parts])
    order = np.argsort(times, kind="stable")
    times, fields = times[order], fields[:, order]
    differing, identical = times[:0], 0
    if (np.diff(times) == 0).any():
        # Exact copies go first, and the rest is sorted, so that neither copies nor row order change an average.
        frame = pd.DataFrame(fields.T, columns=["value", "size", "missing"]).assign(time=times).drop_duplicates()
        by_time = frame.sort_values(list(frame.columns)).groupby("time")
        low, high = by_time.min(), by_time.max()
        rows_per_time = np.unique(times, return_counts=True)[1]
        conflict = (low["value"] < high["value"]).to_numpy()
        times, fields = low.index.to_numpy(np.int64), by_time.mean().where(low < high, low).to_numpy().T
        differing, identical = times[conflict], int((rows_per_time[~conflict] - 1).sum())
    values, sizes, missing = (np.array(field) for field in fields)
    return Series(key, times, values, _if_any(sizes), _if_any(missing)), differing, identical


def _if_any(numbers: Floats) -> Floats | None:
    return None if np.isnan(numbers).all() else numbers

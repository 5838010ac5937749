"""From the rows of long and wide metrics files to series."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from casebench.data.clock import readable
from casebench.data.cubes import Cube
from casebench.data.errors import InputError
from casebench.data.series import ALL, Flags, Floats
from casebench.data.sources.cells import Indices, combined, matches
from casebench.data.sources.dimensions import CellIndex, dimension_columns, telling_apart
from casebench.data.sources.joining import Rows
from casebench.data.sources.keys import constant_labels, series_keys
from casebench.data.sources.logs import refuse_log
from casebench.data.sources.names import STEPS, column_list, names_identifier, names_subject, plain_name
from casebench.data.sources.numbers import is_numeric, numeric_share, read_numbers
from casebench.data.sources.records import Data, ImportOptions, Layout, Note
from casebench.data.sources.roles import METRICS, find_column, find_roles, open_table
from casebench.data.sources.separating import separating_columns
from casebench.data.sources.table import Table
from casebench.data.sources.times import read_steps, read_times
from casebench.data.terms import option, passing
from casebench.data.windows import window_name
from casebench.data.wording import counted, listed, quoted

_NO_METRICS = {"id", "index", "row", "step", "#", "year", "quarter", "month", "week", "day", "granularity"}
# Tools mark their own bookkeeping with underscores: Splunk's _span, and the bands that W&B draws around a line.
_BOOKKEEPING = re.compile(r"_.*|.*__(MIN|MAX)|.* - _step")


@dataclass(frozen=True)
class MetricsFile:
    rows: list[Rows]
    layout: Layout
    notes: list[Note]
    stem: str | None
    """The file's stem, if that names the model."""
    cubes: list[Cube]
    """In place of `rows`, if it has dimensions."""
    numbered: bool
    """Whether its times stand for numbered steps."""
    unused: Sequence[str]
    constants: Mapping[str, str]
    """The unused columns that have one name in every row, and may tell this file's series from another's."""

    def all_notes(self) -> list[Note]:
        if not (unused := [name for name in self.unused if name not in self.layout.apart]):
            return self.notes
        remedy = (
            f"{option('columns', ('ROLE', 'NAME'))} gives a column a role, and {option('dimensions')} splits by one"
        )
        return [*self.notes, Note("warning", f"{self.layout.file}: did not use {column_list(unused)}; {remedy}")]


def read_metrics(
    source: Data, options: ImportOptions, usual_dimensions: Sequence[str] = (), usual_apart: Sequence[str] = ()
) -> MetricsFile:
    table = open_table(source, METRICS, options, options.dimensions or usual_dimensions)
    if not any(find_column(table, name) for name in usual_dimensions):
        refuse_log(table)
    roles = find_roles(table, METRICS, options.dimensions or usual_dimensions)
    if not len(table):
        raise InputError(f"{table.file}: there is a header but no rows of data; export the file again")
    dimensions = dimension_columns(table, roles, usual_dimensions)
    taken = {*roles.values(), *dimensions.values()}
    usual = [column for name in usual_apart if (column := find_column(table, name)) and column not in taken]
    measured = _value_columns(table, roles, [*dimensions.values(), *usual])
    stem = PurePath(table.file.removesuffix(".gz")).stem
    defaults = {"model": options.monitored or stem, "metric": measured[0], "segment": ALL}
    keys, series = series_keys(table, roles, defaults, usual)
    cells = CellIndex(table, dimensions) if dimensions else None
    steps = read_steps(table, roles["timestamp"])
    visitors = series if cells is None else combined(series, cells.of_row)
    times = read_times(table, roles["timestamp"], visitors) if steps is None else steps

    taken = {*roles.values(), *usual}
    free = [name for name in table.columns if name not in taken]
    found = [] if cells else separating_columns(table, free, measured, series, times)
    if found:
        measured = [name for name in measured if name not in found]
        keys, series = series_keys(table, roles, defaults, [*usual, *found])
        # The hour that clocks repeat is told apart within each series.
        times = read_times(table, roles["timestamp"], series) if options.timezone and steps is None else times
    _note_apart(table, usual, found)
    sizes, missing = _sample_sizes(table, roles), _missing_rates(table, roles)
    members = np.split(np.argsort(series, kind="stable"), np.cumsum(np.bincount(series))[:-1])
    unused = table.unused({*roles.values(), *measured, *dimensions.values(), *usual, *found})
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
    for column, values in _measurements(table, measured, series):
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
    spelled = readable if steps is None else window_name
    span = f"{spelled(times.min())} to {spelled(times.max())}"
    table.note_read(f"{counted(len(table), 'row')}, {counted(len(rows) + len(cubes), 'series')}, {span}")
    by_stem = "model" not in roles and not options.monitored
    if by_stem:
        table.note("assumed", f"the model is named after the file; {option('monitored', 'NAME')} changes that")
    if "model" in roles and options.monitored:
        table.note("warning", f"{option('monitored')} only fills the blanks in column {quoted(roles['model'])}")
    unused = _note_unused(table, unused, apart)
    layout = Layout(table.file, shape, tuple(table.columns), roles, tuple(sorted([*usual, *found])))
    constants, notes = {} if cells else constant_labels(table, unused), list(table.notes)
    return MetricsFile(rows, layout, notes, stem if by_stem else None, cubes, steps is not None, unused, constants)


def _measurements(table: Table, columns: Sequence[str], series: Indices) -> Iterator[tuple[str, Floats]]:
    """Each column's numbers. What holds for many columns is said once, after the last."""
    alike = defaultdict(list)
    for column in columns:
        own = replace(table, notes=[])
        yield column, read_numbers(own, column, series)
        for note in own.notes:
            before, name, after = note.text.removeprefix(f"{table.file}: ").partition(quoted(column))
            alike[note.level, before, after].append(name)
    for (level, before, after), names in alike.items():
        table.note(level, f"{before}{'each of ' if names[1:] else ''}{listed(names)}{after}")


def _note_apart(table: Table, usual: Sequence[str], found: Sequence[str]) -> None:
    if usual:
        table.note("assumed", f"the segments are named by {column_list(usual)}, as before")
    if found:
        remedy = passing("dimensions", quoted(found[0])) + (", and the others too" if found[1:] else "")
        what = f"the series differ in {column_list(found)}, so each is a segment"
        table.note("assumed", f"{what}; to monitor their total and see where it moved, {remedy}")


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


def _note_unused(table: Table, unused: Sequence[str], apart: Sequence[str]) -> list[str]:
    """`apart` are those that tell apart rows which were taken together. Returns the rest, of which nothing is said."""
    if empty := [name for name in unused if numeric_share(table.columns[name]) is None]:
        table.note("warning", f"left out {column_list(empty)}, without any value")
    if apart:
        remedy = passing("dimensions", quoted(apart[0])) + (", and the others too" if apart[1:] else "")
        table.note("warning", f"rows of one time differ in {column_list(apart)}; to see where a metric moved, {remedy}")
    said = {*empty, *apart}
    return [name for name in unused if name not in said]


def _value_columns(table: Table, roles: dict[str, str], dimensions: Iterable[str]) -> list[str]:
    """The columns of measurements. Beside a metric column there can be only one, which takes the role `value`."""
    remedy = passing("columns", ("value", "NAME"))
    if "value" in roles:
        if numeric_share(table.columns[roles["value"]]):
            return [roles["value"]]
        raise InputError(f"{table.file}: column {quoted(roles['value'])} holds no numbers; {remedy} if another does")
    taken = {*roles.values(), *dimensions, *table.unnamed, *table.spare}
    counters = _NO_METRICS | set(STEPS if plain_name(roles["timestamp"]) in STEPS else ())
    candidates = [name for name in table.columns if name not in taken and name.casefold() not in counters]
    found = [name for name in candidates if is_numeric(table.columns[name])]
    found = [name for name in found if not _BOOKKEEPING.fullmatch(name)] or found
    if not found:
        among = column_list(table.columns)
        raise InputError(f"{table.file}: no column of numbers to monitor among {among}; add one, or {remedy}")
    if "metric" in roles:
        found = [name for name in found if not (names_subject(name) or names_identifier(name))] or found
        if len(found) > 1:
            split = f", or name those that split the metric with {option('dimensions')}"
            raise InputError(f"{table.file}: any of {column_list(found)} could be the value; {remedy}{split}")
        roles["value"] = found[0]
        table.note("assumed", f"column {quoted(found[0])} holds the values")
    return found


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

"""Common layouts, brought to one row per time with the time in one column. A layout is one function in `_STEPS`."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from casebench.data.sources import names
from casebench.data.sources.cells import Cells, filled, groups, joined, matches
from casebench.data.sources.dates import looks_like_dates, month_of, names_period
from casebench.data.sources.names import column_list, named_like, plain_name
from casebench.data.sources.table import Table
from casebench.data.sources.typed import INDEX
from casebench.data.wording import counted, quoted

_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[-+][\d:]+)?)?"
# As JSON, as Spark prints a window, and as ISO 8601 and pandas write an interval.
_INTERVALS = (
    rf"""\{{.*["']start["'] ?: ?["'](?P<start>{_DATE})["'].*\}}""",
    rf"[\[{{(]?(?P<start>{_DATE})(?:/|, ?| - | – | to ){_DATE}[\]}})]?",
)
_TIME_NAMES = ("timestamp", "datetime", "date", "time", "ts", "ds", "datum", "period")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SMALL = r"\d\d?"


def reshaped(table: Table, time: str | None, kept: Collection[str], *, metrics: bool) -> Table:
    """`time` is the column that was chosen for the times, and `kept` are those chosen for anything else."""
    for step in _STEPS if metrics else _STEPS[1:]:
        free = [name for name in table.columns if name not in kept]
        table = step(table, free, time) if len(table) else table
    return table


def _periods_across(table: Table, free: list[str], time: str | None) -> Table:
    """One column for each period: `Jan-26`, or `Jan` and `Q1` beside a column of years."""
    year = named_like(free, names.YEARS)
    periods, unit = [name for name in free if names_period(name)], "period"
    if year and not periods and not named_like(free, ["q5"]):
        months = [name for name in free if month_of(name.casefold())]
        quarters = [name for name in free if re.fullmatch("[Qq][1-4]", name)]
        periods, unit = max((months, "month"), (quarters, "quarter"), key=lambda found: len(found[0]))
        periods = periods if len(periods) > 1 else []
    across = set(periods)
    rest = [name for name in table.columns if name not in across]
    # A table of cohorts has periods across and a time of its own.
    if not periods or time in rest or named_like(rest, (*_TIME_NAMES, *names.MONTHS, *names.QUARTERS, *names.WEEKS)):
        return table
    if rest and looks_like_dates(table.columns[rest[0]]):
        return table
    periods = [name for name in periods if filled(table.columns[name]).any()] or periods
    value = "value" if "value" not in rest else "value of the period"
    row, period = np.tile(np.arange(len(table)), len(periods)), np.repeat(np.arange(len(periods)), len(table))
    headings = pa.array(periods, pa.string()).take(period)
    columns = {name: table.columns[name].take(row) for name in rest}
    columns |= {unit: headings, value: pa.concat_arrays([table.columns[name] for name in periods])}
    exact = {name: table.typed(name)[row] for name in rest} | {value: np.concatenate([*map(table.typed, periods)])}
    roles = {"timestamp": unit, "value": value}
    labels = [name for name in rest if name in table.unnamed or name == INDEX or plain_name(name) == "name"]
    if labels == rest and rest:
        roles["metric"] = rest[-1]
    table.note("assumed", f"the periods run across {counted(len(periods), 'column')}, from {quoted(periods[0])}")
    return replace(table, columns=columns, rows=table.rows[row], exact=exact, roles=roles, headings={value: headings})


def _parts_apart(table: Table, free: list[str], time: str | None) -> Table:
    """A year, and a quarter, a week or a month and perhaps a day. The finest part's column takes the whole date."""

    def part(spellings: Collection[str], pattern: str) -> str | None:
        name = named_like(free, sorted(spellings))
        fitting = matches(table.columns[name], pattern).sum() if name else 0
        return name if name and 2 * fitting > filled(table.columns[name]).sum() else None

    year = part(names.YEARS, r"(fy ?)?\d{4}([-/]\d\d)?|fy ?\d\d")
    if not year or any(looks_like_dates(table.columns[name]) for name in free if name != year):
        return table
    years = table.columns[year]
    fiscal = plain_name(year).startswith("f") or bool(matches(years, "fy.*").any())
    month = None if fiscal else part(names.MONTHS, rf"{_SMALL}|\pL{{3,}}\.?")
    day = month and part(names.DAYS, _SMALL)
    week = None if fiscal else part(names.WEEKS, rf"(k?w ?)?{_SMALL}")
    quarter = part({*names.QUARTERS, "period"}, "q ?[1-4]") or part(names.QUARTERS, "[1-4]")
    if month and day:
        finest, dates = day, joined(years, "-", table.columns[month], "-", table.columns[day])
    elif week:
        finest, dates = week, joined(years, "-W", _digits(table.columns[week]))
    elif month:
        finest, dates = month, joined(years, "-", table.columns[month])
    elif quarter:
        lead = pc.replace_substring_regex(years, r"(?i)^(fy ?)?", "FY", max_replacements=1) if fiscal else years
        finest, dates = quarter, joined(lead, " Q", _digits(table.columns[quarter]))
    else:
        return table
    parts = [name for name in (year, quarter, month, week, day) if name]
    if time not in (None, finest):
        return table
    # A blank part must not pass for a longer period.
    for name in (year, finest, month if month and day else finest):
        table.refuse(name, ~filled(table.columns[name]), "should be part of a date; fill it in")
    table.note("assumed", f"the columns {column_list(parts)} together give the date")
    columns = {name: cells for name, cells in table.columns.items() if name not in parts or name == finest}
    return replace(table, columns=columns | {finest: dates}, roles={**table.roles, "timestamp": finest})


def _digits(cells: Cells) -> Cells:
    return pc.replace_substring_regex(cells, r"^\pL* ?", "")


def _numbered_periods(table: Table, free: list[str], time: str | None) -> Table:
    """`2025.2` is February, unless its column is one of quarters or weeks."""
    for name in free:
        plain, cells = plain_name(name), table.columns[name]
        if plain in names.WEEKS:
            letter, count = "W", r"[0-5]?\d"
        elif plain in names.QUARTERS or name == time or plain in _TIME_NAMES:
            letter, count = "Q", "[1-4]"
        else:
            continue
        for pattern in (rf"{_YEAR}[-.,/ ]?(?P<n>{count})", rf"(?P<n>{count})[-./ ]{_YEAR}"):
            if not matches(cells[:1], pattern).all() or not filled((part := groups(cells, pattern))["n"]).all():
                continue
            # Under another name, only a year that ends at 4 and is followed by the next shows them to be quarters.
            ended = matches(part["n"], "4").any() and len(part["year"].unique()) > 1
            if plain in names.QUARTERS | names.WEEKS or ended:
                table.note("assumed", f"{quoted(name)} holds {'weeks' if letter == 'W' else 'quarters'}")
                table.columns[name] = joined(part["year"], f"-{letter}", part["n"])
    return table


def _intervals(table: Table, free: list[str], time: str | None) -> Table:
    """A window with a start and an end in one cell."""
    firsts = pa.concat_arrays([pa.array([], pa.string()), *(table.columns[name][:1] for name in free)])
    for pattern in _INTERVALS:
        for place in np.flatnonzero(matches(firsts, pattern)):
            cells = table.columns[name := free[place]]
            starts = groups(cells, pattern)["start"]
            table.columns[name] = pc.if_else(filled(starts), starts, cells)
            table.note("assumed", f"a window in {quoted(name)} is dated by its start")
    return table


_STEPS: tuple[Callable[[Table, list[str], str | None], Table], ...] = (
    _periods_across,
    _parts_apart,
    _numbered_periods,
    _intervals,
)
"""Each returns a table of another layout as it is. The first is for metrics alone."""

"""From cells to moments: dates with or without a clock and a zone, epochs and spreadsheet day numbers."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from casebench.data.clock import DAY, HOUR, MINUTE, SECOND, from_iso
from casebench.data.series import Times
from casebench.data.sources.cells import Cells, Indices, Mask, distinct, filled, first, groups, integers, matches
from casebench.data.sources.dates import FIRST_YEAR, LAST_YEAR, Day, parse_day
from casebench.data.sources.names import STEPS, plain_name
from casebench.data.sources.table import Table
from casebench.data.sources.zones import offset_of, to_utc
from casebench.data.terms import option, passing
from casebench.data.windows import FIRST_WINDOW
from casebench.data.wording import quoted

_REMEDY = "is not a date or time; write it like 2026-03-02 or 2026-03-02 09:30"
_MOMENT = (
    r"'?(?P<day>.*?)(?:[t\s,_]+(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"(?:\s*(?P<half>[ap])\.?m\b\.?)?(?:\s*(?P<zone>[^\s\d].*?))?(?P<year>\s\d{4})?)?"
)
_PACKED = r"^((?:19|20)\d{6})t?(\d\d)(\d\d)(\d\d)(\D.*)?$"
# Nine digits start in 1973. Each finer unit has three digits more, so a number's length tells its unit.
_EPOCH = r"(?P<whole>\d{9,10}|\d{12,13}|\d{15,16}|\d{18}|[1-8]\d{18})(?:[.,](?P<fraction>\d+))?"
# Spreadsheets count days from 1899-12-30. These are 1982 to 2064.
_SERIAL = r"[3-5]\d{4}([.,]\d+)?"
_SERIAL_OF_1970 = 25_569
_WHOLE_DAY = r"\d{4}-\d\d-\d\d|\d{8}|\d{5}|[^:]*\d[-/. ]+\w+[-/., ]+\d+|\w+\.? \d+\w*,? \d{4}"
_STEP = r"\d{1,8}(\.0)?"
# A step takes a day of the calendar, which ends with the year 9999.
_LAST_STEP = 2_000_000
_EARLIEST, _LATEST = from_iso(f"{FIRST_YEAR}-01-01"), from_iso(f"{LAST_YEAR + 1}-01-01")


def read_times(table: Table, column: str, series: Indices | None = None, *, ends: bool = False) -> Times:
    """A column as moments in UTC. `series` tells rows of different series apart, for the hour that clocks repeat.

    With `ends`, a day or a longer period stands for its last moment.
    """
    cells = table.columns[column]
    table.refuse(column, ~filled(cells), "should be a time; fill it in, or delete the row")
    times, local = _read_iso(cells) or _read_numbers(table, column) or _read_spelled(table, column)
    table.refuse(column, (times < _EARLIEST) | (times >= _LATEST), _REMEDY)
    timed = bool((times % DAY).any())
    if ends:
        # Before the zone is applied, since the clocks may change within the period.
        times = times + _to_last_moment(table, column)
    if not local.any() or re.search(r"(?<![a-z])(utc|gmt)\W*$", column.casefold()):
        return times
    if table.options.timezone:
        return to_utc(table, times, local, series, table.options.timezone)
    remedy = f"{option('timezone')} changes that"
    if not local.all():
        table.note("warning", f"no zone is given in {table.row_list(local)}: read as UTC; {remedy}")
    elif timed:
        table.note("assumed", f"times without a zone are UTC; {remedy}")
    return times


def read_steps(table: Table, column: str) -> Times | None:
    """The times that stand for a column of numbered steps; None for any other. It is named so, or was chosen."""
    cells = table.columns[column]
    whole = matches(cells[:1000], _STEP)
    # A column of years may be chosen too.
    chosen = table.options.columns.get("timestamp") and matches(cells[:1000], r"\d{1,3}(\.0)?").any()
    if whole.mean() <= 0.5 or not (plain_name(column) in STEPS or chosen):
        return None
    table.refuse(column, ~matches(cells, _STEP), "is not the number of a step; write a whole number from 0")
    steps = integers(pc.replace_substring(cells, ".0", ""))
    table.refuse(column, steps > _LAST_STEP, f"is beyond step {_LAST_STEP:,}; count in thousands, or add the times")
    table.note("assumed", f"there are no times, so each number in {quoted(column)} is a window")
    return FIRST_WINDOW + steps * DAY


def _to_last_moment(table: Table, column: str) -> Times:
    cells = table.columns[column]
    periods = np.array(
        [parse_day(text, table.options.fiscal_year_start).period for text in cells.to_pylist()], dtype=np.int64
    )
    days = np.maximum(periods, matches(cells, _WHOLE_DAY))
    if (days == 1).any():
        table.note("assumed", "an end without a time of day includes that whole day")
    if periods.any():
        table.note("assumed", "an end that is a week, month, quarter or year includes all of it")
    return np.where(days > 0, days * DAY - 1, 0)


def _read_iso(cells: Cells) -> tuple[Times, Mask] | None:
    """The quick way, for a column that is ISO 8601 throughout."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            kind = pa.timestamp("us", zone)
            # Arrow parses on after a failure, slowly, so one cell goes first.
            pc.cast(cells[:1], kind)
            return np.array(pc.cast(cells, kind).cast(pa.int64()), dtype=np.int64), np.full(len(cells), zone is None)
    return None


def _read_numbers(table: Table, column: str) -> tuple[Times, Mask] | None:
    cells = table.columns[column]
    if matches(cells, _SERIAL).all():
        table.note("assumed", f"{quoted(column)} holds a spreadsheet's day numbers")
        days = np.asarray(pc.cast(pc.replace_substring(cells, ",", "."), pa.float64())) - _SERIAL_OF_1970
        return np.rint(days * (DAY // SECOND)).astype(np.int64) * SECOND, np.ones(len(cells), dtype=np.bool_)
    # Twelve digits that start with this century's years are a packed date, not milliseconds in 1976.
    if not matches(cells, _EPOCH).all() or matches(cells, r"20\d{8}|20\d{10}").all():
        return None
    part = groups(cells, _EPOCH)
    whole = integers(part["whole"])
    per_second = 1000 ** (np.asarray(pc.utf8_length(part["whole"]), dtype=np.int64) // 3 - 3)
    table.note("assumed", f"{quoted(column)} holds Unix times")
    seconds, rest = np.divmod(whole, per_second)
    micros = (rest * SECOND + _microseconds(part["fraction"])) // per_second
    return seconds * SECOND + micros, np.zeros(len(cells), dtype=np.bool_)


def _microseconds(fraction: Cells) -> Times:
    return integers(pc.utf8_rpad(pc.utf8_slice_codeunits(fraction, 0, 6), 6, "0"))


def _read_spelled(table: Table, column: str) -> tuple[Times, Mask]:
    texts, which = distinct(table.columns[column])
    texts = pc.replace_substring_regex(pc.utf8_lower(texts), r"^(20\d{10})$", r"\100")
    part = groups(pc.replace_substring_regex(texts, _PACKED, r"\1 \2:\3:\4\5"), _MOMENT)

    spellings, spelling = distinct(pc.binary_join_element_wise(part["day"], part["year"], ""))
    days = _read_days(table, column, spellings.to_pylist(), spelling[which])

    hour, minute, second = (integers(part[name]) for name in ("hour", "minute", "second"))
    halved = filled(part["half"])
    past_midnight = hour * HOUR + minute * MINUTE + second * SECOND > DAY
    table.refuse(column, (past_midnight | (minute > 59) | (second > 60) | (halved & (hour > 12)))[which], _REMEDY)
    hour = np.where(halved, hour % 12 + 12 * matches(part["half"], "p"), hour)
    clock = hour * HOUR + minute * MINUTE + second * SECOND + _microseconds(part["fraction"])

    zones, zone = distinct(part["zone"])
    offsets = [offset_of(name) if name else 0 for name in zones.to_pylist()]
    unknown = np.array([offset is None for offset in offsets])[zone][which]
    remedy = f"write it like +01:00, or remove it and {passing('timezone')}"
    table.refuse(column, unknown, f"has a zone that is unknown or has several meanings; {remedy}")
    return days + (clock - np.array(offsets, dtype=np.int64)[zone])[which], ~filled(part["zone"])[which]


def _read_days(table: Table, column: str, texts: list[str], which: Indices) -> Times:
    """Each row's midnight. `texts` are the different spellings, and `which` is each row's."""
    days = [parse_day(text, table.options.fiscal_year_start) for text in texts]
    table.refuse(column, np.array([not (day.day_first or day.month_first) for day in days])[which], _REMEDY)
    _check_fiscal(table, column, days, which)
    if any(day.period for day in days):
        table.note("assumed", f"a week, month, quarter or year in {quoted(column)} is dated by its first day")
    only_day_first = np.array([day.month_first is None for day in days])[which]
    only_month_first = np.array([day.day_first is None for day in days])[which]
    differ = np.array([day.day_first != day.month_first for day in days])[which]

    day_first = table.options.day_first
    either_order = f"{passing('day_first', True)} or {option('day_first', False)}"
    if day_first is None and _year_may_lead(texts, days):
        remedy = f"write years with four digits or, if the year is last, {either_order}"
        raise table.error(column, 0, f"could have the year first or last; {remedy}")
    if day_first is not None:
        given = option("day_first", day_first)
        wrong = only_month_first if day_first else only_day_first
        table.refuse(column, wrong, f"does not fit {given}; correct it, or change the option")
    elif differ.any():
        # Dates with points have the day first wherever they are written.
        dotted = np.array([text.count(".") >= 2 for text in texts])[which]
        day_first = bool(only_day_first.any() or (dotted[differ].all() and not only_month_first.any()))
        if day_first:
            table.refuse(column, only_month_first, "has the month first, unlike other rows; write all dates one way")
        elif not only_month_first.any():
            either = days[which[first(differ)]]
            readings = f"{either.month_first:%B} or {either.day_first:%B}"
            raise table.error(column, first(differ), f"could be {readings}; {either_order}")
        table.note("assumed", f"dates in {quoted(column)} have the {'day' if day_first else 'month'} first")
    chosen: list[date | None] = [day.day_first if day_first else day.month_first for day in days]
    return np.array(chosen, dtype="datetime64[D]").astype(np.int64)[which] * DAY


def _check_fiscal(table: Table, column: str, days: list[Day], which: Indices) -> None:
    by_name = plain_name(column) == "fiscalquarter"
    fiscal = np.array([day.fiscal or (by_name and day.period > 31) for day in days], dtype=np.bool_)[which]
    if not table.options.fiscal_year_start:
        remedy = f"{passing('fiscal_year_start', 'MONTH')} with the month in which that starts, from 1 to 12"
        table.refuse(column, fiscal, f"is in a fiscal year; {remedy}")
    elif fiscal.any():
        example, day = quoted(table.columns[column][first(fiscal)].as_py()), days[which[first(fiscal)]].day_first
        table.note("assumed", f"a fiscal year is named after the year in which it ends, so {example} starts on {day}")


def _year_may_lead(texts: list[str], days: list[Day]) -> bool:
    """Whether dates such as 26-03-01 may be ISO dates with a short year: they have its dashes, or read that way they
    follow each other in a fraction of the time."""
    leading = [day.year_first for day in days if day.year_first]
    if not days or len(leading) < len(days):
        return False
    trailing = [last for day in days if (last := day.day_first or day.month_first)]
    return all("-" in text for text in texts) or 2 * (max(leading) - min(leading)) < max(trailing) - min(trailing)

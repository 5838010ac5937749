"""Which of a file's other columns tell its series apart, so that none are averaged or interleaved.

Such a column has values that last, and that run side by side. An ID or a comment that differs in every row does not
last, and a version that takes over from another does not run beside it.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from casebench.data.errors import InputError
from casebench.data.series import Floats, Times
from casebench.data.sources.cells import Indices, combined, distinct, matches
from casebench.data.sources.dates import looks_like_dates
from casebench.data.sources.logs import FEWEST_ROWS, refuse_crowded
from casebench.data.sources.names import POSITIONS, column_list, names_identifier, names_subject, plain_name
from casebench.data.sources.numbers import is_numeric
from casebench.data.sources.table import Table
from casebench.data.terms import option, passing
from casebench.data.wording import quoted

MOST_SEGMENTS = 1_000
"""More are only made when asked for."""
_LASTING = 4 / 3
"""Rows per value."""
_SETTLED = 0.9
"""Of the repeats. A column that separates fewer may do so by chance, unless nearly every time has all its values."""
_FULL, _SPARSE = 0.8, 0.3
_RETURNS = 0.1
"""Of a series' steps: how often the rows go back to a value that they had left."""
_STEADY, _JITTER = 0.7, 0.2
_BURST = 10
"""The mean interval over the usual one. Nights and weekends make it about 4."""
_WEEKDAY = r"(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"


class _Grouping:
    """A table's rows, grouped into series. A slot is one series at one time."""

    def __init__(self, series: Indices, times: Times) -> None:
        self.series, self.times = series, times
        self.count = int(series.max()) + 1

    @cached_property
    def slots(self) -> Indices:
        return combined(self.series, self.times)

    @cached_property
    def repeats(self) -> int:
        return len(self.slots) - int(self.slots.max()) - 1

    @cached_property
    def lengths(self) -> Indices:
        """How many times each series has."""
        return np.bincount(self.series[np.unique(self.slots, return_index=True)[1]])

    @cached_property
    def steps(self) -> tuple[Indices, Indices]:
        """The pairs of rows that follow each other in a series."""
        order = np.lexsort((self.times, self.series))
        within = np.diff(self.series[order]) == 0
        return order[:-1][within], order[1:][within]

    def split(self, values: Indices) -> "_Grouping":
        return _Grouping(combined(self.series, values), self.times)

    def parents(self, finer: "_Grouping") -> Indices:
        return self.series[np.unique(finer.series, return_index=True)[1]]

    def fullness(self, finer: "_Grouping") -> float:
        """The share of these series' times at which their parts in `finer` have a row."""
        return float(finer.lengths.sum() / self.lengths[self.parents(finer)].sum())

    def steady(self, *, in_bursts: bool) -> bool:
        """Whether the series report at even intervals. Each counts alike, however few its rows."""
        before, after = self.steps
        gaps = pd.Series(self.times[after] - self.times[before], dtype=float)
        by_series = gaps.groupby(owner := self.series[after])
        usual = by_series.transform("median")
        even = ((gaps - usual).abs() <= _JITTER * usual) & (by_series.transform("size") > 1)
        if not in_bursts:
            even &= _BURST * usual >= by_series.transform("mean")
        return bool(even.groupby(owner).mean().sum() > _STEADY * self.count)

    def unrest(self, values: Floats) -> float:
        before, after = self.steps
        return float(pd.Series(np.abs(values[after] - values[before])).mean())


def separating_columns(
    table: Table, free: Sequence[str], measured: Sequence[str], series: Indices, times: Times
) -> list[str]:
    """Those of `free` that split `series` further. Whole numbers that would be `measured` can be among them."""
    start = rows = _Grouping(series, times)
    conflicts = _conflicts(table, measured, start)
    labels, numbers = _candidates(table, free, set(measured), bool(conflicts and start.lengths.max() > 2))
    chosen: list[str] = []
    if conflicts:
        rows, chosen, sure = _split_repeats(start, labels, 0)
        finer, numbered, _ = _split_repeats(rows, numbers, _FULL)
        if _settles(start, finer, [*chosen, *numbered]) and not {*labels, *numbered} >= set(measured):
            rows, chosen = finer, [*chosen, *numbered]
        settled = _settles(start, rows, chosen)
        left = rows if settled or sure else start
        refuse_crowded(table, _conflicts(table, measured, left), len(left.slots) - left.repeats)
        if not (settled or sure):
            raise _refusal(table, chosen, "but that does not sort them into series")
    if others := [name for name in labels if name not in chosen]:
        values = _rough_numbers(table, next(name for name in measured if name not in labels and name not in chosen))
        for name in sorted(others, key=lambda name: not names_subject(name)):
            if _interleaved(rows, finer := rows.split(labels[name]), name, values):
                rows, chosen = finer, [*chosen, name]
    if (most := int(np.bincount(start.parents(rows)).max()) if chosen else 0) > MOST_SEGMENTS:
        raise _refusal(table, chosen, f"which would make {most:,} segments")
    return chosen


def _refusal(table: Table, columns: Sequence[str], problem: str) -> InputError:
    return InputError(
        f"{table.file}: rows of one series differ in {column_list(columns)}, {problem}; to monitor their total, "
        f"{passing('dimensions', quoted(columns[0]))}{' and the others' if columns[1:] else ''}, or give the column "
        f"that names the series as {option('columns', ('segment', 'NAME'))}"
    )


def _conflicts(table: Table, measured: Sequence[str], rows: _Grouping) -> int:
    """How many rows have the time of an earlier one, and other values."""
    if not rows.repeats:
        return 0
    shared = np.bincount(rows.slots)[rows.slots] > 1
    slots = contents = rows.slots[shared]
    for name in measured:
        contents = combined(contents, distinct(table.columns[name].filter(shared))[1])
    return len(pd.unique(contents)) - len(pd.unique(slots))


def _candidates(
    table: Table, free: Sequence[str], measured: set[str], repeated: bool
) -> tuple[dict[str, Indices], dict[str, Indices]]:
    """Each row's value in the columns of names or IDs and, where times are `repeated`, in other whole numbers."""
    labels: dict[str, Indices] = {}
    numbers: dict[str, Indices] = {}
    # Something must be left to measure.
    enough = not all(names_subject(name) or names_identifier(name) for name in measured) and len(measured) > 1
    for name in free:
        named = names_subject(name) or names_identifier(name)
        if plain_name(name) in POSITIONS or (name in measured and not (enough and (named or repeated))):
            continue
        values, which = distinct(table.columns[name])
        if len(values) == 1 or looks_like_dates(values) or matches(values, _WEEKDAY).all():
            continue
        if name not in measured and (named or not is_numeric(values)):
            labels[name] = which
        elif matches(values, r"\d+(\.0)?").all() and name not in table.unnamed | table.spare:
            (labels if named else numbers)[name] = which
    return labels, numbers if repeated else {}


def _split_repeats(
    rows: _Grouping, candidates: dict[str, Indices], fullness: float
) -> tuple[_Grouping, list[str], bool]:
    """By one column after another, with those columns and whether each is beyond doubt."""
    chosen, sure = [], True
    while rows.repeats and (best := _best_for_repeats(rows, candidates, fullness)):
        finer = rows.split(candidates[best])
        chosen.append(best)
        rows, sure = finer, sure and (names_subject(best) or rows.fullness(finer) >= _FULL)
    return rows, chosen, sure


def _settles(start: _Grouping, rows: _Grouping, columns: Sequence[str]) -> bool:
    """Enough columns together separate any rows, but into scraps."""
    return rows.repeats <= (1 - _SETTLED) * start.repeats and (len(columns) < 2 or start.fullness(rows) >= _SPARSE)


def _best_for_repeats(rows: _Grouping, candidates: dict[str, Indices], fullness: float) -> str | None:
    """Numbers that nothing marks as names need some `fullness`, or they are measurements that happen to differ."""
    ranks = {}
    for name, values in candidates.items():
        finer = rows.split(values)
        if finer.repeats < rows.repeats and _side_by_side(rows, finer, name) and rows.fullness(finer) >= fullness:
            ranks[name] = finer.repeats, not names_subject(name), finer.count, not names_identifier(name)
    return min(ranks, key=ranks.__getitem__, default=None)


def _side_by_side(rows: _Grouping, finer: _Grouping, name: str) -> bool:
    if rows.lengths.max() == 1:
        # At a single time nothing lasts, and a crowd of IDs is more likely one of records.
        return names_subject(name) or not names_identifier(name) or finer.count < FEWEST_ROWS
    if len(finer.series) < _LASTING * finer.count:
        return False
    # The rows beside each series' longest part: most of them must share their time with another part.
    longest = pd.Series(finer.lengths).groupby(rows.parents(finer)).max().sum()
    shared = rows.repeats - finer.repeats
    return names_subject(name) or bool(shared > 1 and 2 * shared >= finer.lengths.sum() - longest)


def _interleaved(rows: _Grouping, finer: _Grouping, name: str, values: Floats) -> bool:
    """Whether the parts take turns, and are series in a way that the whole is not. A status takes turns too."""
    before, after = rows.steps
    moved = (finer.series[before] != finer.series[after]) & (rows.times[before] != rows.times[after])
    returns = int(moved.sum()) - (finer.count - rows.count)
    if returns < max(2, 0 if names_subject(name) else _RETURNS * len(before)):
        return False
    signs = names_subject(name) + finer.steady(in_bursts=True)
    if signs == 1:
        return not rows.steady(in_bursts=False) or 2 * finer.unrest(values) < rows.unrest(values)
    return signs == 2


def _rough_numbers(table: Table, column: str) -> Floats:
    """Without regard to units, which are only checked once the series are known."""
    digits = pc.replace_substring(pc.replace_substring_regex(table.columns[column], r"[^-\d.,eE]", ""), ",", ".")
    return np.asarray(pd.to_numeric(digits.to_pandas(), errors="coerce").astype(float), dtype=np.float64)

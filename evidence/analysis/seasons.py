"""Repeating patterns. A cycle counts only if other cycles predict each one better than a flat line does."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from casebench.data import clock
from casebench.data.series import Floats, Times
from casebench.evidence.analysis.robust import clipped, median, spread, tamed

MIN_SKILL = 0.2
"""The share of variance that a cycle must predict out of sample before it is taken off the series."""
_CALENDAR = (("day", clock.DAY), ("week", clock.WEEK), ("year", clock.YEAR))
_MAX_CYCLES = 60
_MAX_CELLS = 200_000
_ECHO = 0.35
"""Autocorrelation at which a lag that is no calendar cycle is tried as one."""
_LISTED_CYCLES = 8


@dataclass(frozen=True, eq=False)
class Season:
    name: str
    length: int
    """Points in one cycle."""
    skill: float
    pattern: Floats
    """What the cycle adds to each point; NaN where no other cycle covers it."""
    earlier: Floats
    """Deviation from the level of its time at this point of each earlier cycle, latest first."""


@dataclass(frozen=True, eq=False)
class _Grid:
    """Where each point falls: cycle 0 and phase 0 hold the last one."""

    name: str
    length: int
    cycle: Times
    phase: Times


def find_seasons(times: Times, values: Floats, step: int) -> list[Season]:
    """Every cycle that the history is long enough to test, the most skilful first. `times` are the local clock's."""
    found = (_fit(grid, values) for grid in _grids(times, values, step))
    return sorted((season for season in found if season), key=lambda season: -season.skill)


def _grids(times: Times, values: Floats, step: int) -> Iterator[_Grid]:
    # In the hour that a clock repeats, an earlier point can show a later time.
    age = np.rint((times[-1] - np.minimum.accumulate(times[::-1])[::-1]) / step).astype(np.int64)
    names = {round(span / step): name for name, span in _CALENDAR}
    echo = _echo(age, values)
    if echo and all(abs(echo - length) > length * 0.03 for length in names):
        names[echo] = clock.duration(echo * step)
    for length, name in names.items():
        if 3 <= length <= _MAX_CELLS // 3 and age[0] >= 1.5 * length:
            yield _Grid(name, length, age // length, age % length)
    if step == clock.DAY and age[0] >= 85:
        yield _month_grid(times)


def _month_grid(times: Times) -> _Grid:
    """Months differ in length, so the second half of each is counted back from its end."""
    days = times.astype("datetime64[us]").astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    since_start = (days - months).astype(np.int64)
    until_end = (months + np.timedelta64(1, "M") - days).astype(np.int64)
    position = months.astype(np.int64) * 31 + np.where(since_start < 15, since_start, 31 - until_end)
    age = position[-1] - position
    return _Grid("month", 31, age // 31, age % 31)


def _echo(age: Times, values: Floats) -> int | None:
    """The first strong peak of the autocorrelation."""
    if not 18 <= age[0] < _MAX_CELLS:
        return None
    regular = np.zeros(age[0] + 1)
    deviations = values - median(values)
    regular[age] = clipped(deviations, 6 * spread(deviations))
    regular -= regular.mean()
    power = np.abs(np.fft.rfft(regular, 1 << (2 * len(regular)).bit_length())) ** 2
    covariance = np.fft.irfft(power)[: len(regular) // 3 + 2]
    if covariance[0] <= 0:
        return None
    likeness = covariance / covariance[0]
    rise = likeness - np.minimum.accumulate(likeness)
    candidates = np.where(rise >= _ECHO, likeness, 0.0)
    lag = int(candidates.argmax())
    return lag if candidates[lag] >= _ECHO and lag < len(likeness) - 1 else None


def _fit(grid: _Grid, values: Floats) -> Season | None:
    cycles = int(min(grid.cycle[0] + 1, _MAX_CYCLES, _MAX_CELLS // grid.length))
    used = grid.cycle < cycles
    table = np.full((cycles, grid.length), np.nan)
    table[grid.cycle[used], grid.phase[used]] = values[used]
    filled = np.count_nonzero(~np.isnan(table), axis=1)
    whole = np.flatnonzero(filled >= 0.7 * filled.max())
    if len(whole) < 1 or cycles < 2:
        return None
    # Cycle 0 holds the movement in question, so it never predicts another, nor sets a level if others can.
    whole = whole[whole > 0] if len(whole) > 2 else whole
    table -= _levels(table, whole).reshape(table.shape)
    donors = table[1:]
    predicted = np.tile(_medians(donors), (cycles, 1))
    if cycles <= 12:
        for cycle in range(1, cycles):
            predicted[cycle] = _medians(np.delete(donors, cycle - 1, axis=0))
    else:
        # Odd cycles predict even ones and the reverse: as fair as leaving one out, in two medians.
        predicted[1::2], predicted[2::2] = _medians(donors[1::2]), _medians(donors[::2])
    judged = ~np.isnan(table + predicted)
    judged[0, : max(1, grid.length // 8)] = False
    if np.count_nonzero(judged) < 6:
        return None
    pattern = np.full(len(values), np.nan)
    pattern[used] = predicted[grid.cycle[used], grid.phase[used]]
    earlier = donors[:_LISTED_CYCLES, 0]
    skill = _skill(table[judged], predicted[judged])
    return Season(grid.name, grid.length, skill, pattern, earlier[~np.isnan(earlier)])


def _levels(table: Floats, whole: Times) -> Floats:
    """A line through the cycles' medians. It is carried on past the oldest, or growth would look like a cycle."""
    centres, medians = (whole + 0.5) * table.shape[1] - 0.5, _medians(table[whole].T)
    ages = np.arange(table.size)
    rate = median(np.diff(medians) / np.diff(centres)) if len(whole) > 1 else 0.0
    levels: Floats = np.interp(ages, centres, medians - rate * centres) + rate * ages
    return levels


def _medians(table: Floats) -> Floats:
    """Column medians that skip NaN, without np.nanmedian's cost and warnings."""
    if not len(table):
        return np.full(table.shape[1], np.nan)
    ordered = np.sort(table, axis=0)
    counts = np.count_nonzero(~np.isnan(table), axis=0)
    columns = np.arange(table.shape[1])
    middle: Floats = (ordered[np.maximum(counts - 1, 0) // 2, columns] + ordered[counts // 2, columns]) / 2
    return middle


def _skill(actual: Floats, predicted: Floats) -> float:
    # A wide clip: a narrow yearly peak is itself an outlier, and has to count.
    bound = 8 * spread(tamed(actual)) or np.inf
    before = clipped(actual - median(actual), bound)
    errors = actual - predicted
    after = clipped(errors - median(errors), bound)
    total = float(before @ before)
    return 1 - float(after @ after) / total if total else 0.0

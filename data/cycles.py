"""The same time on earlier days and weeks, by the local clock."""

from bisect import bisect_left
from datetime import timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from casebench.data import clock
from casebench.data.series import Floats, Series, Times

CYCLES = {"daily": (clock.DAY, 7), "weekly": (clock.WEEK, 3)}
"""The length of each, and how many earlier ones make its pattern."""
GOOD_GUIDE = 0.5
"""Earlier cycles count as a pattern when they miss by less than this share of what one level misses by."""
_ZONED_YEARS = (-70, 230)
"""Counted from 1970. Outside them clocks stay as they were."""


def local(times: Times, zone: str | None) -> Times:
    """What a clock in the zone shows."""
    return times + _offsets(times, zone)


def shifted(times: Times, by: Times | int, zone: str | None) -> Times:
    """The moments at which the local clock showed `by` less."""
    wall = local(times, zone) - by
    return wall - _offsets(wall - _offsets(times - by, zone), zone)


def same_time_earlier(series: Series, times: Times, backs: Times, step: Times | int, zone: str | None) -> Floats:
    """One row for each of `backs`, which are whole days. NaN where the series has no value within half a step."""
    wanted = shifted(times, backs, zone)
    slack = np.minimum(step // 2, np.minimum(backs // 20, 8 * clock.HOUR))
    # A series that is recorded by UTC and reports less than hourly cannot follow a change of the clocks.
    slack = np.maximum(slack, np.minimum(step // 2, clock.HOUR)) if zone else slack
    nearest = np.minimum(series.times.searchsorted(wanted - slack), len(series) - 1)
    return np.where(np.abs(series.times[nearest] - wanted) <= slack, series.values[nearest], np.nan)


def same_day_earlier(times: Times, values: Floats, wanted: slice, months: int, zone: str | None) -> Floats:
    """Of daily values, one row for each earlier month. Months differ in length, so their second half counts back."""
    days = (local(times, zone) // clock.DAY).astype("datetime64[D]")
    own = days[wanted].astype("datetime64[M]")
    anchors = own + (days[wanted] - own >= np.timedelta64(15, "D")).astype("timedelta64[M]")
    earlier = anchors - np.arange(1, months + 1).astype("timedelta64[M]")[:, None] + (days[wanted] - anchors)
    places = days.searchsorted(earlier)
    return np.where(days[places] == earlier, values[places], np.nan)


def middle(rows: Floats, fewest: int) -> Floats:
    """The median of each column that has enough values."""
    counts = len(rows) - np.isnan(rows).sum(axis=0)
    ordered, columns = np.sort(rows, axis=0), np.arange(rows.shape[1])
    found = (ordered[(counts - 1) // 2, columns] + ordered[counts // 2, columns]) / 2
    return np.where(counts >= fewest, found, np.nan)


def _offsets(times: Times, zone: str | None) -> Times | int:
    if zone is None or zone.casefold() == "utc" or not times.size:
        return 0
    first, last = np.clip(np.array([times.min(), times.max()]) // clock.YEAR, *_ZONED_YEARS).tolist()
    starts, offsets = np.concatenate([_changes(zone, year) for year in range(first, last + 1)]).T
    found: Times = offsets[np.maximum(starts.searchsorted(times, side="right") - 1, 0)]
    return found


@cache
def _changes(zone: str, year: int) -> Times:
    """Rows of a moment and the offset from then on."""

    def offset(moment: int) -> int:
        ahead = clock.to_datetime(moment).astimezone(ZoneInfo(zone)).utcoffset() or timedelta()
        return ahead // timedelta(microseconds=1)

    start, end = year * clock.YEAR, (year + 1) * clock.YEAR
    changes = [(start, offset(start))]
    for week in range(start, end, clock.WEEK):
        minutes = range(week, min(week + clock.WEEK, end) + 1, clock.MINUTE)
        if offset(minutes[-1]) != changes[-1][1]:
            moment = minutes[bisect_left(minutes, True, key=lambda each: offset(each) != changes[-1][1])]
            changes.append((moment, offset(moment)))
    return np.array(changes, dtype=np.int64)

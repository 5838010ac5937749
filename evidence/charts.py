"""What the chart of a case shows. The Case page and the case file only draw it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from casebench.data.series import Event, Series, Times
from casebench.evidence.analysis.view import CaseView

BAND_SIGMAS = 2
_FEWEST_POINTS, _MOST_POINTS = 180, 2000
"""Enough to judge what is usual, and few enough to tell the points apart."""
_MOST_NOTES = 30


@dataclass(frozen=True)
class Band:
    """Over values with no expectation, `low` meets `high` and `expected` is NaN."""

    times: Times
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    expected: NDArray[np.float64]


@dataclass(frozen=True)
class Picture:
    """`notes` are those on the case's model, whichever metric they name, oldest first."""

    rows: Series
    band: Band | None
    notes: list[Event]


def picture_of(view: CaseView) -> Picture:
    """It holds nothing from after the case's `as_of`."""
    if not len(rows := window(view)):
        return Picture(rows, None, [])
    start, case = int(rows.times[0]), view.case
    notes = [e for e in view.world.events if start <= e.time <= case.as_of and e.scope.model in (None, case.key.model)]
    return Picture(rows, _band(view, start), sorted(notes, key=lambda note: note.time)[-_MOST_NOTES:])


def window(view: CaseView) -> Series:
    """The rows to draw: the whole movement with room before it, and two earlier cycles where there are any."""
    wanted = _FEWEST_POINTS
    if analysis := view.analysis:
        wanted = max(wanted, 2 * analysis.move.periods, *(season.length * 9 // 4 for season in analysis.seasons))
    return view.rows.take(slice(-min(wanted, _MOST_POINTS), None))


def _band(view: CaseView, start: int) -> Band | None:
    if (analysis := view.analysis) is None:
        return None
    part = slice(max(analysis.settled_at, int(analysis.times.searchsorted(start))), None)
    expected = analysis.expected[part]
    reach = BAND_SIGMAS * analysis.move.usual.spread * analysis.noise_scale[part]
    # Values that no other cycle covers have no expectation. The band closes there, and does not bridge them.
    times = analysis.times[part]
    after = np.flatnonzero(np.diff(view.series.times.searchsorted(times)) > 2) + 1
    at, ends = np.repeat(after, 2), np.column_stack([after - 1, after]).ravel()
    line = np.insert(expected, at, np.nan)
    times, expected = np.insert(times, at, times[ends]), np.insert(expected, at, expected[ends])
    reach = np.insert(reach, at, 0)
    return Band(times, expected - reach, expected + reach, line)


def around(series: Series, start: int, end: int | None) -> Series:
    """The rows from `start` to `end`, or to the latest, with room on both sides."""
    first, last = series.times.searchsorted([start, series.times[-1] if end is None else end])
    room = max(_FEWEST_POINTS // 2, int(last - first))
    return thinned(series.take(slice(max(0, first - room), last + room + 1)))


def thinned(rows: Series, most: int = _MOST_POINTS) -> Series:
    """If there are too many to draw, each stretch's extremes."""
    if len(rows) <= most or not len(rows := rows.observed()):
        return rows
    stretches = np.array_split(np.arange(len(rows)), min(len(rows), most // 2))
    extremes = [part[pick(rows.values[part])] for part in stretches for pick in (np.argmin, np.argmax)]
    return rows.take(np.unique([*extremes, len(rows) - 1]))

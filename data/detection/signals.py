"""Signs that something happened. Each judges a point by the points before it alone, so more data changes nothing.

Nearly all ask one question of some summary of the latest points: is it outside everything that this summary has been
before, by a margin? That needs no model of the noise, and so it learns what is usual for a spiky series.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from casebench.data import clock
from casebench.data.detection import trailing
from casebench.data.series import Floats, Series

MIN_HISTORY = 5
"""Few enough that twelve quarterly points can be judged in their second half."""
MEMORY = 8064
"""Four weeks of five-minute data."""
EXTREME_CHANCE = 0.0005
"""How often a point of pure noise may pass for an extreme: 3.5σ on a long history, and more on a short one."""
WINDOWS = (7, 17, 65)
"""Odd, so that a median is one of the points."""
EXTREME_MARGIN, LEVEL_MARGIN, SHAPE_MARGIN = 0.01, 0.05, 0.5
"""By how much of its earlier range a summary must break its record."""
_FEW_WINDOWS = 6.0
"""The margin grows by this over the number of windows seen, since a short history shows only part of the range."""
_GOOD_GUIDE = 0.5
"""Earlier cycles count as a pattern when they miss by less than this share of what the mean misses by."""
_ROUNDING = 1e-9
_RECENT_POINTS = 200
_SECOND_SPREADS = 4.0
"""Widths of the middle 60% of recent values: about seven standard deviations."""

_EXTREME = ("a value far above the usual range", "a value far below the usual range")

Directions = NDArray[np.int64]
"""Per point: 1 for unusually high, -1 for unusually low, else 0."""


class Sign(NamedTuple):
    directions: Directions
    high: str
    low: str


def new_extreme(series: Series, material: float) -> Iterator[Sign]:
    values = series.values
    directions = _records(values, 1, EXTREME_MARGIN, 0.0, MIN_HISTORY, widen=False)
    for point in np.flatnonzero(directions):
        earlier = values[max(0, point - MEMORY) : point]
        limit = stdtrit(len(earlier) - 1, 1 - EXTREME_CHANCE / 2) * math.sqrt(1 + 1 / len(earlier))
        if abs(values[point] - earlier.mean()) <= max(limit * earlier.std(ddof=1), material):
            directions[point] = 0
    yield Sign(directions, *_EXTREME)


def second_extreme(series: Series, material: float) -> Iterator[Sign]:
    """One earlier incident must not hide the next: a spike is a habit only from its third time."""
    values = series.values
    directions = _records(values, 1, 1.0, material, 2 * MIN_HISTORY, widen=False, memory=2 * MIN_HISTORY)
    for point in np.flatnonzero(directions):
        recent = np.sort(values[max(0, point - _RECENT_POINTS) : point])
        low, level, high = recent[[len(recent) // 5, len(recent) // 2, -1 - len(recent) // 5]]
        away = values[point] - level
        if high > low and abs(away) > _SECOND_SPREADS * (high - low):
            reached = np.flatnonzero((values[max(0, point - MEMORY) : point] - level) / away > 0.5)
            if not (np.diff(reached) > MIN_HISTORY).any():
                continue
        directions[point] = 0
    yield Sign(directions, *_EXTREME)


def level_change(series: Series, material: float) -> Iterator[Sign]:
    for window in WINDOWS:
        levels = trailing.median(series.values, window)
        said = f"the last {window} values lie well {{}} any earlier level"
        yield Sign(
            _records(levels, window, LEVEL_MARGIN, material, 2 * window), said.format("above"), said.format("below")
        )


def variance_change(series: Series, material: float) -> Iterator[Sign]:
    jumps = np.abs(np.diff(series.values, prepend=np.nan))
    floor = 1e-3 * trailing.mean(jumps, MEMORY, 1) + 1e-300
    for window in WINDOWS[1:]:
        scatter = trailing.mean(jumps, window, window)
        wilder = _records(scatter, window, SHAPE_MARGIN, material, 2 * window) > 0
        # A fall is judged on a log scale, where a series that freezes stands out from one that is merely quiet.
        calmer = _records(np.log(np.maximum(scatter, 0) + floor), window, 2 * SHAPE_MARGIN, 0.0, 2 * window) < 0
        directions = wilder.astype(np.int64) - (calmer & (material == 0))
        yield Sign(directions, "the values scatter more than ever before", "the values have almost stopped moving")


def broken_pattern(series: Series, material: float) -> Iterator[Sign]:
    """Against the same time on the three days or weeks before, for as long as those have been a good guide."""
    values = series.values
    for name, cycle in (("daily", clock.DAY), ("weekly", clock.WEEK)):
        errors = values - _same_time_earlier(series, cycle)
        plain = values - trailing.mean(values, MEMORY, 1) + 0 * errors
        missed, varied = (trailing.delayed(trailing.mean(np.abs(part), MEMORY, 14), 1) for part in (errors, plain))
        follows = missed < _GOOD_GUIDE * varied
        if not follows.any():
            continue
        said = f"the series is far {{}} its {name} pattern"
        for window in (1, *WINDOWS[:2]):
            level = trailing.median(errors, window)
            directions = _records(level, window, SHAPE_MARGIN, material, max(21, 3 * window)) * follows
            yield Sign(directions, said.format("above"), said.format("below"))


SIGNALS: tuple[Callable[[Series, float], Iterator[Sign]], ...] = (
    new_extreme,
    second_extreme,
    level_change,
    broken_pattern,
    variance_change,
)
"""When several fire at once, the first gives the reason."""


def _records(
    summary: Floats, window: int, margin: float, material: float, fewest: int, widen: bool = True, memory: int = MEMORY
) -> Directions:
    """Where a summary of `window` points leaves the range of those that share no point with it."""
    earlier = trailing.delayed(summary, window)
    seen = trailing.count(earlier, memory)
    if seen.max() < fewest:
        return np.zeros(len(summary), dtype=np.int64)
    highest = np.where(seen >= fewest, trailing.highest(earlier, memory), np.nan)
    lowest = -trailing.highest(-earlier, memory)
    share = margin + (_FEW_WINDOWS * window / np.maximum(seen, 1) if widen else 0.0)
    beyond = np.maximum(share * (highest - lowest), _ROUNDING * np.abs(highest))
    middle = (highest + lowest) / 2
    high, low = summary > highest + beyond, summary < lowest - beyond
    directions: Directions = (high.astype(np.int64) - low) * (np.abs(summary - middle) >= material)
    return directions


def _same_time_earlier(series: Series, cycle: int) -> Floats:
    """The median of three earlier cycles; NaN where one is missing, or the points are too far apart to show a cycle."""
    times = series.times
    gaps = np.diff(times, prepend=times[0] - cycle)
    earlier = []
    for back in (1, 2, 3):
        wanted = times - back * cycle
        nearest = times.searchsorted(wanted - gaps // 2)
        found = (np.abs(times[nearest] - wanted) <= np.minimum(gaps // 2, cycle // 20)) & (gaps <= cycle // 2)
        earlier.append(np.where(found, series.values[nearest], np.nan))
    middle: Floats = np.median(earlier, axis=0)
    return middle

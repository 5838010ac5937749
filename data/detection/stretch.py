"""The end of a series: the points to judge, and as much history as their judgement rests on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casebench.data import clock, cycles
from casebench.data.detection import trailing
from casebench.data.detection.pace import Pace, pace_of
from casebench.data.series import Floats, Series, Times

LEVEL_POINTS = 201
_USEFUL_GUIDE = 0.8
_MONTHS = 4
_MONTHLY_PEAK = 6.0
"""Median deviations: about four standard deviations."""
_SUMMARY_POINTS = 130
"""Twice the longest window that a signal sums up."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """`series` has no missing values. Its points from `first` on are judged just as they are in the whole series."""

    series: Series
    first: int = 0
    material: float = 0.0
    zone: str | None = None

    @cached_property
    def pace(self) -> Pace:
        return pace_of(self.series.times)

    @property
    def guide_points(self) -> int:
        """Over how many points a pattern must have been a good guide."""
        return self.pace.memory // 4

    @cached_property
    def start(self) -> int:
        """Where `times` and `values` begin in the series."""
        return max(0, self.first - self.pace.memory - self.guide_points - LEVEL_POINTS - _SUMMARY_POINTS)

    @cached_property
    def judged(self) -> slice:
        """Of `times` and `values`."""
        return slice(self.first - self.start, None)

    @cached_property
    def count(self) -> int:
        """Of the judged points."""
        return len(self.series) - self.first

    @cached_property
    def times(self) -> Times:
        return self.series.times[self.start :]

    @cached_property
    def values(self) -> Floats:
        return self.series.values[self.start :]

    @cached_property
    def level(self) -> Floats:
        return trailing.delayed(trailing.median_so_far(self.values, LEVEL_POINTS), 1)

    @cached_property
    def patterns(self) -> dict[str, Floats]:
        """By cycle, what earlier ones lead one to expect. NaN where the points are too far apart to show it."""
        gaps = np.diff(self.times, prepend=self.times[0])
        found = {}
        for name, (cycle, count) in cycles.CYCLES.items():
            close = gaps <= cycle // 2
            if close[1:].any() and self.times[-1] - self.series.times[0] >= 2 * cycle:
                backs = cycle * np.arange(1, count + 1)[:, None]
                earlier = cycles.same_time_earlier(self.series, self.times, backs, np.where(close, gaps, 0), self.zone)
                found[name] = np.where(close, cycles.middle(earlier, 3), np.nan)
        return found

    @cached_property
    def misses(self) -> dict[str, Floats]:
        """By cycle, what its pattern has lately missed by, as a share of what the level has."""
        found = {}
        for name, pattern in self.patterns.items():
            errors = np.abs(self.values - pattern)
            missed = trailing.mean(errors, self.guide_points, 14)
            varied = trailing.mean(np.abs(self.values - self.level) + 0 * errors, self.guide_points, 14)
            found[name] = trailing.delayed(missed / np.where(varied > 0, varied, np.nan), 1) + 0 * errors
        return found

    @cached_property
    def deviations(self) -> Floats:
        """From the best guide so far: a pattern, or else the level."""
        expected, best = self.level, np.full(len(self.values), _USEFUL_GUIDE)
        for name, pattern in self.patterns.items():
            expected, best = np.where(self.misses[name] < best, pattern, expected), np.fmin(best, self.misses[name])
        return np.where(np.isnan(expected), 0.0, self.values - expected)

    @cached_property
    def monthly_peaks(self) -> Floats:
        """For the judged points of daily data, how far this day stood out in three of the last four months; else 0."""
        if not 0.9 < self.pace.step / clock.DAY < 1.1:
            return np.zeros(self.count)
        earlier = cycles.same_day_earlier(self.times, self.deviations, self.judged, _MONTHS, self.zone)
        noise = trailing.median_so_far(np.abs(self.deviations), 91)[self.judged]
        _, low, high, _ = np.sort(np.nan_to_num(earlier), axis=0)
        least = np.maximum(_MONTHLY_PEAK * noise, self.material)
        return np.where((low > least) | (high < -least), (low + high) / 2, 0.0)

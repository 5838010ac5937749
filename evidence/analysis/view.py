"""A world as it stood at a case's `as_of`, with the analysis that several builders share.

`rows`, `series` and `companion` end at `as_of`. `world` does not: a builder that reads it must cut it there itself.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casebench.data import clock
from casebench.data.cases import Case
from casebench.data.cycles import local
from casebench.data.series import Floats, Series, Times, World
from casebench.data.windows import DRIFT
from casebench.evidence.analysis.movement import MIN_POINTS, Move, held_move
from casebench.evidence.analysis.robust import early_part, median
from casebench.evidence.analysis.seasons import MIN_SKILL, Season, find_seasons
from casebench.evidence.analysis.trends import established_trend, settled_level_start

HISTORY_POINTS = 20_000
"""Enough for ten weeks at five minutes; it bounds the cost of a case on a long series."""
COMPARED_POINTS = 300
_LARGEST_Z = 9999.0
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Analysis:
    """The observed points, split into what was to be expected and what was not."""

    times: Times
    values: Floats
    pattern: Floats
    """Seasons and an established trend."""
    noise_scale: Floats
    seasons: tuple[Season, ...]
    """Those that `pattern` includes."""
    tested_seasons: tuple[Season, ...]
    trend: float
    settled_at: int
    """Index at which the current usual level begins."""
    may_count: bool
    """False for a log's rates and means. A share that goes from 0 to 1 is not one event more."""

    @cached_property
    def adjusted(self) -> Floats:
        """Without the rounding error of the subtraction, which would pass for noise in an exact line or cycle."""
        rest, error = self.values - self.pattern, _ROUNDING * self.magnitude
        level = median(rest)
        return np.where(np.abs(rest - level) > error, rest, level if abs(level) > error else 0.0)

    @cached_property
    def magnitude(self) -> float:
        return float(np.abs(self.values).max())

    @cached_property
    def move(self) -> Move:
        return held_move(self.adjusted[self.settled_at :], self.noise_scale[self.settled_at :], self.may_count)

    @cached_property
    def expected(self) -> Floats:
        return self.pattern + self.move.usual.level

    @cached_property
    def deviations(self) -> Floats:
        """In standard deviations. Points from before the current level are measured from their own."""
        away = self.adjusted - self.move.usual.level
        if self.settled_at:
            away[: self.settled_at] -= median(away[: self.settled_at])
        return away / self.noise_scale / self.move.usual.spread

    @property
    def moved_periods(self) -> int:
        """The length of the held move, or 1 where the last point alone stands out more."""
        return self.move.periods if abs(self.move.score) >= abs(self.deviations[-1]) else 1

    @property
    def direction(self) -> float:
        """Of the movement over `moved_periods`: 1 or -1."""
        return math.copysign(1, self.move.change if self.moved_periods > 1 else self.deviations[-1])


@dataclass(frozen=True, eq=False)
class Companion:
    """Another series at the case's own times, both without the case's pattern where they share it."""

    series: Series
    values: Floats
    noise_scale: Floats
    own: Floats


class CaseView:
    def __init__(self, world: World, case: Case) -> None:
        self.world = world
        self.case = case
        self.rows = world.by_key[case.key].until(case.as_of, HISTORY_POINTS)
        self.series = self.rows.observed()
        self.rule = world.rule_for(case.key)

    @cached_property
    def step(self) -> int:
        """The usual time between rows."""
        gaps = np.diff(self.rows.times[-500:])
        typical = int(median(gaps.astype(np.float64))) if len(gaps) else clock.DAY
        uneven = (clock.MONTH, clock.QUARTER, clock.YEAR)
        return next((span for span in uneven if abs(typical - span) < span * 0.08), max(typical, 1))

    @cached_property
    def analysis(self) -> Analysis | None:
        """None when the history is too short to say what is usual."""
        return _analyse(self.series, self.step, self.world.timezone) if len(self.series) >= MIN_POINTS else None

    def amount(self, value: float) -> float | None:
        """A value in the metric's unit, to about a hundredth of its noise."""
        if not math.isfinite(value):
            return None
        if self.analysis is None:
            return float(f"{value:.6g}")
        noise = min(self.analysis.move.usual.spread, self.analysis.magnitude or 1)
        return round(float(value), 2 - math.floor(math.log10(noise))) + 0.0

    def companion(self, other: Series) -> Companion | None:
        """None unless `other` has values at enough of the case's times, and at one of the last two."""
        analysis = self.analysis
        known = other.until(self.case.as_of, 4 * COMPARED_POINTS).observed()
        if analysis is None or len(known) < MIN_POINTS:
            return None
        recent = slice(max(analysis.settled_at, len(analysis.times) - COMPARED_POINTS), None)
        times = analysis.times[recent]
        nearest = np.minimum(known.times.searchsorted(times - self.step // 2), len(known) - 1)
        matched = np.abs(known.times[nearest] - times) <= self.step // 2
        if np.count_nonzero(matched) < MIN_POINTS or not matched[-2:].any():
            return None
        aligned = known.take(nearest[matched])
        values = _without(analysis.pattern[recent][matched], aligned.values)
        return Companion(aligned, values, noise_scale(aligned), analysis.adjusted[recent][matched])


def z(score: float) -> float:
    """A number of standard deviations, as evidence reports it."""
    return round(max(-_LARGEST_Z, min(float(score), _LARGEST_Z)), 2) + 0.0


def noise_scale(series: Series) -> Floats:
    """Sampling error grows as the square root of a shortfall in records; a surplus is not trusted to shrink it."""
    sizes = series.sample_sizes
    if sizes is None or np.isnan(sizes).all():
        return np.ones(len(series))
    typical = median(early_part(sizes[~np.isnan(sizes)]))
    return np.sqrt(np.fmax(typical / np.maximum(sizes, 1.0), 1.0))


def _without(pattern: Floats, values: Floats) -> Floats:
    """Take off as much of `pattern` as the earlier part of `values` follows."""
    early = len(values) * 4 // 5
    shape = pattern[:early] - pattern[:early].mean()
    if not (energy := float(shape @ shape)):
        return values
    return values - pattern * (float(shape @ values[:early]) / energy)


def _analyse(series: Series, step: int, zone: str | None) -> Analysis:
    times, values, scale = series.times, series.values, noise_scale(series)
    pattern = np.zeros(len(values))
    tested = candidates = find_seasons(local(times, zone), values, step)
    seasons: list[Season] = []
    while candidates and len(seasons) < 2:
        best = candidates[0]
        covered = ~np.isnan(best.pattern)
        if best.skill < MIN_SKILL or not covered[-1] or np.count_nonzero(covered) < 2 * MIN_POINTS:
            candidates = candidates[1:]
            continue
        seasons.append(best)
        times, values, scale = times[covered], values[covered], scale[covered]
        pattern = (pattern + best.pattern)[covered]
        candidates = [s for s in find_seasons(local(times, zone), values - pattern, step) if s.length != best.length]
    settled_at = settled_level_start(values - pattern)
    trend = established_trend((values - pattern)[settled_at:])
    pattern[settled_at:] += trend
    per_period = float(trend[-1] - trend[-2])
    may_count = series.sampling_errors is None or series.sample_sizes is None
    return Analysis(times, values, pattern, scale, tuple(seasons), tuple(tested), per_period, settled_at, may_count)


def is_feature_drift(series: Series) -> bool:
    return series.sampling_errors is not None and series.key.metric.startswith(DRIFT)

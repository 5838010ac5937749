"""How far the end of a series lies from what was usual before it, and how often that has happened.

Steps and ramps of every length are fitted by generalised least squares against first-order autocorrelated noise,
so a series that wanders needs a larger move than one that does not. `noise_scale` widens the noise of single
points, which is how a small sample is allowed for.
"""

import math
from dataclasses import dataclass

import numpy as np

from casebench.data.series import Floats
from casebench.evidence.analysis.robust import CLIP, are_counts, clipped, correlation, median, spread

MIN_POINTS = 6
"""Five earlier points are the fewest from which a spread means anything."""
_LONGEST_MOVE = 0.6
"""A move spans at most this share of the history; the rest defines what is usual."""
_SHORTEST_RAMP = 5
_RAMP_MARGIN = 1.0
"""Squared standard errors by which a ramp must beat a step; steps are the commoner cause."""
_HELD = 0.6
"""A window whose median is under this share of its mean owes its size to a few wild points."""
_FLAT_NOISE = 1e-3
"""The least noise granted to a constant series, as a share of its level."""
_MOSTLY_FLAT = 0.8
_COUNT_NOISE = 0.7
"""The least noise of a count that is mostly zero: one event more or less says little."""
_PRIOR_MEMORY, _PRIOR_POINTS = 0.2, 10
"""A short history says little about its autocorrelation, so the estimate starts from a mild one."""
_WANDER = 0.15
"""Every real level wanders, by about this share of the noise. Without it, any slight move is sure once it is long."""
_PEAKS = 5


@dataclass(frozen=True)
class Usual:
    level: float
    spread: float
    memory: float
    """Correlation of each point with the one before."""
    points: int
    flat: bool = False
    """Most values are the same, so `spread` is that of the whole series, with its move."""


@dataclass(frozen=True)
class Move:
    """The last `periods` points against those before."""

    periods: int
    gradual: bool
    change: float
    """In the metric's unit: the size of a step, or how far a ramp has come."""
    error: float
    """The standard error of `change`."""
    usual: Usual

    @property
    def score(self) -> float:
        return self.change / self.error


@dataclass(frozen=True)
class Precedents:
    """The mean of a window in standard deviations, against separate earlier windows of the same length."""

    now: float
    same_way: tuple[float, ...]
    other_way: tuple[float, ...]
    as_large: int


def usual(values: Floats, noise_scale: Floats, whole: Floats, may_count: bool = True) -> Usual:
    """`whole` is the series that `values` come from. Unless it `may_count` events, whole numbers in it are chance."""
    level = median(values)
    deviations = (values - level) / noise_scale
    count = len(values)
    if np.count_nonzero(np.abs(deviations) <= abs(level) * 1e-12) >= _MOSTLY_FLAT * count:
        least = abs(level) * _FLAT_NOISE or (_COUNT_NOISE if may_count and are_counts(whole) else 0.0)
        return Usual(level, max(float(whole.std()), least) or _FLAT_NOISE, 0.0, count, flat=True)
    size = spread(deviations)
    bounded = clipped(deviations, CLIP * size)
    memory = 0.0
    if count >= 12:
        memory = correlation(bounded[1:], bounded[:-1])
        # The sample autocorrelation is biased low by about (1 + 3r) / n.
        memory += (1 + 3 * memory) / count
        memory = min(max((count * memory + _PRIOR_POINTS * _PRIOR_MEMORY) / (count + _PRIOR_POINTS), 0.0), 0.98)
    return Usual(level + float(bounded.mean()), size, memory, count)


def held_move(values: Floats, noise_scale: Floats, may_count: bool = True) -> Move:
    """The step or ramp, two points or longer, that best fits the end of a series."""
    count, whole = len(values), values
    longest = max(2, min(int(count * _LONGEST_MOVE), count - MIN_POINTS + 1))
    early = max(count // 2, MIN_POINTS - 2)
    first_guess = usual(values[:early], noise_scale[:early], whole, may_count)
    deviations = (values[-longest - 1 :] - first_guess.level) / noise_scale[-longest - 1 :]
    # The last point is judged on its own as well. Here a leap in it must not bend a step into a ramp.
    leap, bound = deviations[-1] - deviations[-2], CLIP * first_guess.spread
    deviations[-1] = deviations[-2] + clipped(leap, bound)
    if abs(leap) > 2 * bound:
        deviations[-1], values = deviations[-2], np.append(values[:-1], values[-2])
    periods, gradual = _best_fit(deviations, first_guess.memory)
    window = deviations[-periods:]
    if abs(_typical(window)) < _HELD * abs(float(window.mean())):
        periods, gradual = _best_fit(clipped(deviations, CLIP * first_guess.spread), first_guess.memory)
    before = usual(values[:-periods], noise_scale[:-periods], whole, may_count)
    return _move_from(before, values, noise_scale, periods, gradual)


def move_over(values: Floats, noise_scale: Floats, periods: int, gradual: bool = False) -> Move:
    """The step or ramp over the last `periods` points."""
    return _move_from(usual(values[:-periods], noise_scale[:-periods], values), values, noise_scale, periods, gradual)


def _move_from(before: Usual, values: Floats, noise_scale: Floats, periods: int, gradual: bool) -> Move:
    window = values[-periods:] - before.level
    memory = before.memory
    shape = np.arange(1, periods + 1) / periods if gradual else np.ones(periods)
    if not gradual and periods > 1:
        centre = _typical(window)
        away, bound = window - centre, CLIP * before.spread
        window = centre + np.where(np.abs(away) > 2 * bound * noise_scale[-periods:], 0.0, clipped(away, bound))
    weights = shape / noise_scale[-periods:] ** 2
    change = float(weights @ window / (weights @ shape))
    # Variance of that weighted mean under autocorrelation, and of the level that it is measured from.
    inflation = (1 + memory) / (1 - memory)
    own = 1 + (inflation - 1) * _share_of_long_run(periods, memory)
    of_level = min(inflation / before.points, 1.0) + _WANDER**2
    variance = own / float(weights @ shape) + of_level * (2.25 if gradual else 1.0)
    return Move(periods, gradual, change, before.spread * math.sqrt(variance), before)


def precedents(deviations: Floats, periods: int, skip: int = 0) -> Precedents:
    """Compare the last `periods` deviations with earlier ones, leaving out the last `skip` as the same episode."""
    now = float(deviations[-periods:].mean())
    gap = max(1, min(12, len(deviations) // 150))
    history = deviations[: -max(periods, skip, gap)]
    if len(history) < periods:
        return Precedents(now, (), (), 0)
    sums = np.concatenate(([0.0], history.cumsum()))
    sign = math.copysign(1, now)
    means = (sums[periods:] - sums[:-periods]) * (sign / periods)
    reach = max(gap, periods)
    reached = np.flatnonzero(means >= abs(now))
    as_large = int(np.count_nonzero(np.diff(reached) > reach)) + 1 if len(reached) else 0
    return Precedents(
        now,
        tuple(sign * peak for peak in _peaks(means, reach)),
        tuple(-sign * peak for peak in _peaks(-means, reach)),
        as_large,
    )


def _typical(window: Floats) -> float:
    """The median; of two points the nearer to zero, since one of two is not a level."""
    return float(min(window, key=abs)) if len(window) == 2 else median(window)


def _share_of_long_run(periods: int, memory: float) -> float:
    """How much of the long-run variance inflation a mean of `periods` points has: 0 for one point, 1 for many."""
    return 1 - (1 - memory**periods) / (periods * (1 - memory))


def _best_fit(deviations: Floats, memory: float) -> tuple[int, bool]:
    """The wandering of the level decides which stretch is meant, and the plain fit decides its start and its shape."""
    news = (deviations[1:] - memory * deviations[:-1])[::-1]
    length = np.arange(1.0, len(news) + 1)
    fresh = 1 - memory
    sums = news.cumsum()
    step_norm = 1 + fresh**2 * (length - 1)
    step = (news + fresh * (sums - news)) ** 2 / step_norm
    surest = 2 + int((step / (1 + step_norm * _WANDER**2 / (1 - memory**2)))[1:].argmax())
    reach = min(len(news), 4 * (surest + _SHORTEST_RAMP))
    best_step = 1 + int(step[1:reach].argmax())
    if reach < _SHORTEST_RAMP:
        return best_step + 1, False
    triangle = length * (length + 1) / 2
    ramp_norm = fresh**2 * triangle * (2 * length + 1) / 3 + 2 * fresh * memory * triangle + memory**2 * length
    ramp = (fresh * sums.cumsum() + memory * sums) ** 2 / ramp_norm
    best_ramp = _SHORTEST_RAMP - 1 + int(ramp[_SHORTEST_RAMP - 1 : reach].argmax())
    left_over = max(float(news @ news) - float(ramp[best_ramp]), 0.0) / len(news)
    if ramp[best_ramp] > step[best_step] + _RAMP_MARGIN * left_over:
        return best_ramp + 1, True
    return best_step + 1, False


def _peaks(values: Floats, reach: int) -> list[float]:
    """The highest separate excursions. One lasts until the series has stayed under half its peak for `reach`."""
    left = values.copy()
    peaks: list[float] = []
    while len(peaks) < _PEAKS:
        top = int(left.argmax())
        peak = float(left[top])
        if peak <= 0:
            break
        peaks.append(peak)
        start = end = top
        while start > 0 and left[start - 1] > peak / 2:
            start -= 1
        while end < len(left) - 1 and left[end + 1] > peak / 2:
            end += 1
        left[max(0, start - reach) : end + reach + 1] = 0
    return peaks

"""Signs that something happened. Each judges a point by the points before it alone, so more data changes nothing."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from casebench.data.series import Floats

Directions = NDArray[np.int64]
"""Per point: 1 for unusually high, -1 for unusually low, else 0."""

# Few enough that twelve quarterly points can be judged in their second half.
MIN_HISTORY = 5
# Enough to hold several days of five-minute data, so that daily peaks count as usual.
MEMORY = 1000
# How often a point of pure noise may pass for an extreme: 3.5σ on a long history, and more on a short one.
EXTREME_CHANCE = 0.0005
# A shift too small for one point to show must last this many points, each this many deviations out.
SHIFT_POINTS = 5
SHIFT_SIGMAS = 2.0
# Differences this small, relative to the level, are rounding.
_ROUNDING = 1e-9


def _baseline(values: Floats, gap: int) -> tuple[Floats, Floats]:
    """The mean and deviation of the history that ends `gap` points before each point."""
    history = pd.Series(values).shift(gap).rolling(MEMORY, min_periods=MIN_HISTORY)
    mean = history.mean().to_numpy()
    return mean, np.maximum(history.std().to_numpy(), _ROUNDING * np.abs(mean))


def _directions(high: NDArray[np.bool_], low: NDArray[np.bool_]) -> Directions:
    return high.astype(np.int64) - low


def new_extreme(values: Floats) -> Directions:
    """Far from the mean and beyond everything in memory, so a spiky series' usual spikes stop counting."""
    mean, deviation = _baseline(values, 1)
    seen = np.clip(np.arange(len(values)), MIN_HISTORY, MEMORY)
    freedom = np.arange(1, seen.max() + 1)
    limit = stdtrit(freedom, 1 - EXTREME_CHANCE / 2)[seen - 2] * np.sqrt(1 + 1 / seen) * deviation
    history = pd.Series(values).shift(1).rolling(MEMORY, min_periods=MIN_HISTORY)
    high = (values > mean + limit) & (values > history.max().to_numpy())
    low = (values < mean - limit) & (values < history.min().to_numpy())
    return _directions(high, low)


def lasting_shift(values: Floats) -> Directions:
    """Several points in a row on one side of the earlier level, further out than any earlier such stretch."""
    mean, deviation = _baseline(values, SHIFT_POINTS)
    stretch = pd.Series(values).rolling(SHIFT_POINTS)
    floor, ceiling = stretch.min(), stretch.max()
    highest = floor.shift(SHIFT_POINTS).rolling(MEMORY, min_periods=MIN_HISTORY).max().to_numpy()
    lowest = ceiling.shift(SHIFT_POINTS).rolling(MEMORY, min_periods=MIN_HISTORY).min().to_numpy()
    high = floor.to_numpy() > np.maximum(mean + SHIFT_SIGMAS * deviation, highest + deviation)
    low = ceiling.to_numpy() < np.minimum(mean - SHIFT_SIGMAS * deviation, lowest - deviation)
    return _directions(high, low)


SIGNALS: tuple[tuple[Callable[[Floats], Directions], str], ...] = (
    (new_extreme, "Detected: a value far {side} the usual range"),
    (lasting_shift, f"Detected: {SHIFT_POINTS} values in a row well {{side}} the earlier level"),
)
"""Each signal with its reason in plain words. When several fire at once, the first gives the reason."""

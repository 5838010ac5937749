"""Statistics of the points up to and including each point. NaN is no value."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from casebench.data.series import Floats


def delayed(values: Floats, points: int) -> Floats:
    return np.concatenate((np.full(points, np.nan), values))[: len(values)]


def count(values: Floats, window: int) -> Floats:
    return _total((~np.isnan(values)).astype(np.float64), window)


def mean(values: Floats, window: int, fewest: int) -> Floats:
    seen = count(values, window)
    return _total(np.where(np.isnan(values), 0.0, values), window) / np.where(seen >= fewest, seen, np.nan)


def highest(values: Floats, window: int) -> Floats:
    if window >= len(values):
        return np.fmax.accumulate(values)
    known = np.where(np.isnan(values), -np.inf, values)
    found = maximum_filter1d(known, window, mode="constant", cval=-np.inf, origin=(window - 1) // 2)
    return np.where(found > -np.inf, found, np.nan)


def median(values: Floats, window: int) -> Floats:
    """Of an odd number of points, none of them NaN."""
    if window > len(values):
        return np.full(len(values), np.nan)
    found = median_filter(np.where(np.isnan(values), 0.0, values), window, origin=window // 2)
    return np.where(count(values, window) == window, found, np.nan)


def _total(values: Floats, window: int) -> Floats:
    sums = values.cumsum()
    sums[window:] = sums[window:] - sums[:-window]
    return sums

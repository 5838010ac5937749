"""Statistics of the points up to and including each point. NaN is no value."""

import numpy as np
import scipy  # It loads its parts on first use, which spares a run that detects nothing.

from casebench.data.series import Flags, Floats, Times


def delayed(values: Floats, points: int) -> Floats:
    return np.concatenate((np.full(points, np.nan), values))[: len(values)]


def total(values: Floats | Flags, window: int) -> Floats:
    sums = values.cumsum(dtype=np.float64)
    sums[window:] = sums[window:] - sums[:-window]
    return sums


def count(values: Floats, window: int) -> Floats:
    return total(~np.isnan(values), window)


def mean(values: Floats, window: int, fewest: int) -> Floats:
    seen = count(values, window)
    return total(np.where(np.isnan(values), 0.0, values), window) / np.where(seen >= fewest, seen, np.nan)


def highest(values: Floats, window: int, first: int = 0) -> Floats:
    """For the points from `first` on."""
    if window >= len(values):
        return np.fmax.accumulate(values)[first:]
    if len(values) - first <= window <= first + 1:
        # All these windows hold the point `first`: each is a part up to it and a part from it.
        before = np.fmax.accumulate(values[first - window + 1 : first + 1][::-1])[::-1]
        return np.fmax(before[: len(values) - first], np.fmax.accumulate(values[first:]))
    found, width = values.copy(), 1
    while width < window:
        step = min(width, window - width)
        found[step:] = np.fmax(found[step:], found[:-step])
        width += step
    return found[first:]


def median(values: Floats, window: int) -> Floats:
    """Of an odd number of points, none of them NaN."""
    if window == 1:
        return values
    if window > len(values):
        return np.full(len(values), np.nan)
    missing = np.isnan(values)
    found: Floats = scipy.ndimage.median_filter(np.where(missing, 0.0, values), window, origin=window // 2)
    found[: window - 1] = np.nan
    return np.where(total(missing, window) > 0, np.nan, found) if missing.any() else found


def median_so_far(values: Floats, window: int) -> Floats:
    """As `median`, and of all points so far while there are fewer."""
    neutral = np.tile([-np.inf, np.inf], window // 2)
    found: Floats = scipy.ndimage.median_filter(np.concatenate((neutral, values)), window, origin=window // 2)[
        window - 1 :
    ]
    return found


def run(flags: Flags) -> Times:
    """How many points running have been flagged."""
    places = np.arange(len(flags))
    return places - np.maximum.accumulate(np.where(flags, -1, places))

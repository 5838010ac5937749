"""Location and spread that a few wild points cannot move."""

import math

import numpy as np

from casebench.data.series import Floats

CLIP = 3.0
"""Points further out than this many standard deviations count as if they lay there."""
_MAD_TO_SD, _P80_TO_SD, _MEAN_TO_SD = 1.4826, 0.7803, 1.2533


def median(values: Floats) -> float:
    # Several times faster than np.median on the short arrays that dominate here.
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def early_part(values: Floats) -> Floats:
    """The first three quarters, which say what is typical even after a fault that has lasted a while."""
    return values[: max(1, len(values) * 3 // 4)]


def clipped(values: Floats, bound: float) -> Floats:
    return np.minimum(np.maximum(values, -bound), bound)


def spread(deviations: Floats) -> float:
    """A standard deviation about zero. It is zero only for a constant, so rounded and mostly-flat series have one."""
    sizes = np.sort(np.abs(deviations))
    count = len(sizes)
    rough = max(sizes[count // 2] * _MAD_TO_SD, sizes[(count - 1) * 4 // 5] * _P80_TO_SD)
    if rough <= sizes[-1] * 1e-9:
        return float(sizes.mean()) * _MEAN_TO_SD
    bounded = np.minimum(sizes, CLIP * rough)
    return math.sqrt(float(bounded @ bounded) / max(count - 1, 1))


def tamed(values: Floats) -> Floats:
    """Deviations from the median, with outliers pulled in."""
    deviations = values - median(values)
    return clipped(deviations, CLIP * spread(deviations))


def correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    scale = math.sqrt(float(first @ first)) * math.sqrt(float(second @ second))
    return float(first @ second) / scale if scale else 0.0


def slope(values: Floats) -> float:
    """Change per point: the median over pairs that lie half the series apart."""
    half = len(values) // 2
    return median(values[-half:] - values[:half]) / (len(values) - half)


def run_length(values: "np.ndarray[tuple[int, ...], np.dtype[np.generic]]") -> int:
    """How many values at the end equal the last."""
    different = np.flatnonzero(values != values[-1])
    return len(values) - 1 - int(different[-1]) if len(different) else len(values)


def are_counts(values: Floats) -> bool:
    return bool(values[-1] % 1 == 0 and values.min() >= 0 and (values == np.rint(values)).all())


def count_score(before: Floats, counts: Floats) -> float:
    """The normal deviation that is as rare as these counts are at the earlier rate: the signed root of the Poisson
    deviance, with half an event allowed for on either side."""
    total, expected = float(counts.sum()), (float(before.sum()) + 0.5) / len(before) * len(counts)
    if abs(total - expected) <= 0.5:
        return 0.0
    total -= math.copysign(0.5, total - expected)
    return math.copysign(math.sqrt(2 * (total * math.log(total / expected) - total + expected)), total - expected)

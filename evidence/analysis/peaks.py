"""The present against the peaks of the history, in several views of a series. Nothing here has a unit.

The history is cut into blocks, and each block has a peak. Ranks among those peaks mean the same on a smooth series
and a spiky one, and a past incident takes only the top few.
"""

import math
from dataclasses import dataclass

import numpy as np

from casebench.data import clock
from casebench.data.cycles import middle
from casebench.data.series import Floats, Times

LARGEST_RATIO = 100.0
NEARLY = 0.8
"""A peak counts as high as the present from this share of it."""
_EARLIER_DAYS, _EARLIER_CYCLES = 5, 7
_SAME_TIME = 30 * clock.MINUTE
_MOST_CELLS = 400_000
_ONSET_POINTS = 30


@dataclass(frozen=True)
class PeakRatios:
    """The size of a view now, over the peaks that its earlier blocks had in the same direction."""

    over_largest: float
    over_upper_quartile: float
    over_median: float
    share_as_high: float
    tail: float
    """A large peak over a small one, in either direction: high on a series that bursts."""
    periods_since: int | None
    """Since it was last nearly as high."""


def block_periods(points: int) -> int:
    return max(1, round(math.sqrt(points) / 2))


def peak_ratios(view: Floats, now: float, episode: int) -> PeakRatios:
    """`episode` is how many of the last points belong to the present, and so are no precedent for it."""
    block = block_periods(len(view))
    skipped = min(max(episode, min(block, 12) // 2), len(view) * 3 // 5)
    history, size = view[: len(view) - skipped] * (1 if now >= 0 else -1), abs(now)
    blocks = history[len(history) % block :].reshape(-1, block)
    highs = blocks.max(axis=1)
    peaks, either = np.sort(highs)[::-1], np.sort(np.maximum(highs, -blocks.min(axis=1)))[::-1]
    # A view that never went this way still has a scale.
    least = max(size / LARGEST_RATIO, 0.3 * float(np.abs(history).mean()), 1e-300)
    count = len(peaks)
    large, small = float(either[count // 5]), float(either[count * 7 // 10])
    reached = np.flatnonzero(history >= NEARLY * size)
    return PeakRatios(
        over_largest=size / max(float(peaks[0]), least),
        over_upper_quartile=size / max(float(peaks[count // 4]), least),
        over_median=size / max(float(peaks[count // 2]), least),
        share_as_high=int(np.count_nonzero(peaks >= NEARLY * size)) / count,
        tail=large / max(small, large / 30) if large > 1e-9 * size else 1.0,
        periods_since=len(view) - 1 - int(reached[-1]) if len(reached) else None,
    )


def excursion_periods(deviations: Floats) -> int:
    """For how long it has been more than half as far out as now."""
    nearer = np.flatnonzero(deviations * np.sign(deviations[-1]) <= abs(deviations[-1]) / 2)
    return max(1, len(deviations) - 1 - int(nearer[-1])) if len(nearer) else len(deviations)


def at_onset(view: Floats, excursion: int, direction: float = 0.0) -> float:
    """A view of change shows an excursion as it begins: its largest value since, in the `direction` if one is given."""
    recent = view[-min(excursion, _ONSET_POINTS) :]
    return float(recent[(recent * direction if direction else np.abs(recent)).argmax()])


def trailing_mean(values: Floats, width: int) -> Floats:
    sums = values.cumsum()
    sums[width:] -= sums[:-width].copy()
    return np.asarray(sums / width)


def off_local_level(values: Floats, width: int, lag: int) -> Floats:
    """Each value minus the mean of the `width` that ended `lag` before it."""
    padded = np.concatenate((np.full(width + lag, values[0]), values))
    return values - trailing_mean(padded, width)[width:-lag]


def off_earlier_days(times: Times, values: Floats, step: int) -> Floats | None:
    """Each value minus the median at its time of earlier days, for those that have one. None if the last has none."""
    per_day, places = round(clock.DAY / step), np.rint((times - times[0]) / step).astype(np.int64)
    if per_day < 2 or places[-1] < 1.3 * per_day or places.max() + _EARLIER_DAYS * per_day > _MOST_CELLS:
        return None
    places = np.maximum(places, 0)
    grid = np.full(places.max() + 1 + _EARLIER_DAYS * per_day, np.nan)
    grid[places + _EARLIER_DAYS * per_day] = values
    gaps = values - middle(np.array([grid[places + day * per_day] for day in range(_EARLIER_DAYS)]), 1)
    known = gaps[~np.isnan(gaps)]
    return None if np.isnan(gaps[-1]) or len(known) < 8 else known


def over_earlier_cycles(times: Times, away: Floats, step: int, cycle: int) -> list[float]:
    """The last value over the peak around its time in each earlier cycle, smallest first. Jobs often run late."""
    if step > cycle // 2:
        return []
    near = max(step if cycle == clock.DAY else 0, _SAME_TIME)
    moments = times[-1] - cycle * np.arange(1, _EARLIER_CYCLES + 1)
    starts, ends = times.searchsorted(moments - near), times.searchsorted(moments + near, side="right")
    size, sign = abs(float(away[-1])), np.sign(away[-1])
    peaks = (float((away[start:end] * sign).max()) for start, end in zip(starts, ends, strict=True) if end > start)
    return sorted(size / max(peak, size / 10, 1e-300) for peak in peaks)

"""What a series would have gone on doing, judged by its points before some moment."""

from dataclasses import dataclass, replace

import numpy as np

from casebench.data import clock, cycles
from casebench.data.series import Floats, Series, Times

POINTS = 200
_NORMAL_TAIL = 1.645
"""Nine in ten normal values lie within this many standard deviations."""
_WIDEST_TAIL = 4.0
"""A tail beyond this many standard deviations of the bulk is an earlier incident."""
_TREND_POINTS = 24
_TREND_WOBBLE = 0.05
"""A trend that is carried forward adds this share of its rise to the spread."""
_USEFUL_GUIDE = 0.75


@dataclass(frozen=True, eq=False)
class Projection:
    past: Series
    step: int
    zone: str | None
    level: float = 0.0
    slope: float = 0.0
    """Per microsecond."""
    cycle: str | None = None
    spread: float = 1.0
    busy: float = -np.inf
    """With a cycle, the middle of its swing."""
    spikes: float = 0.0
    """How far out it went in each third of its recent past, in spreads."""

    def expected(self, times: Times) -> Floats:
        line: Floats = self.level + self.slope * (times - self.past.times[-1])
        if self.cycle is None:
            return line
        pattern = self.pattern(times)
        return np.where(np.isnan(pattern), line, pattern)

    def pattern(self, times: Times) -> Floats:
        assert self.cycle is not None
        length, count = cycles.CYCLES[self.cycle]
        skipped = np.maximum(times - self.past.times[-1] - 1, 0) // length
        backs = length * (skipped + np.arange(1, count + 1)[:, None])
        earlier = cycles.same_time_earlier(self.past, times, backs, self.step, self.zone)
        return cycles.middle(earlier + self.slope * backs, 1)

    def spreads(self, times: Times) -> Floats:
        rise: Floats = self.slope * np.maximum(times - self.past.times[-1], 0)
        return np.hypot(self.spread, _TREND_WOBBLE * rise)


def fit_projection(past: Series, step: int, zone: str | None) -> Projection:
    """`past` has at least one value, and no missing ones."""
    # Of frequent data, points spread over three days: a few hours cannot tell a cycle from a trend.
    span = max(POINTS, 3 * clock.DAY // step) if past.times[-1] - past.times[0] >= 2 * clock.DAY else POINTS
    stride = max(1, min(span, len(past)) // POINTS)
    rows = np.arange(len(past) - 1, max(-1, len(past) - 1 - span), -stride)[::-1]
    times, values = past.times[rows], past.values[rows]
    slope = _slope(times, values)
    flat = values - slope * (times - times[-1])
    best = plain = Projection(past, step, zone, median(flat), slope)
    errors = level_errors = flat - plain.level
    share = _USEFUL_GUIDE
    for name, (length, _) in cycles.CYCLES.items():
        if step <= length // 2 and times[-1] - past.times[0] >= 2 * length:
            pattern = replace(plain, cycle=name).pattern(times)
            known = ~np.isnan(pattern)
            missed = (values - pattern)[known]
            if 2 * len(missed) >= len(values) and _miss(missed) < share * (varied := _miss(level_errors[known])):
                swing = (pattern - slope * (times - times[-1]))[known]
                share, errors = _USEFUL_GUIDE * _miss(missed) / varied, missed
                best = replace(plain, cycle=name, busy=float(swing.min() + swing.max()) / 2)
    if best is plain and stride > 1 and not slope:
        best = replace(plain, level=median(past.values[-POINTS:]))
    sizes = np.sort(np.abs(errors))
    bulk, tail = 1.4826 * sizes[len(sizes) // 2], sizes[len(sizes) * 9 // 10] / _NORMAL_TAIL
    spread = max(bulk, min(tail, _WIDEST_TAIL * bulk) if bulk else tail) or errors.std()
    spread = float(spread if spread > 1e-9 * abs(best.level) else 1e-3 * abs(best.level) or 1e-3)
    # Of every point, since a stride can step over all the spikes of an hourly job.
    recent = past.take(slice(-span, None))
    missed = np.abs(recent.values - best.expected(recent.times))
    spikes = min(float(third.max(initial=0)) for third in np.array_split(missed, 3))
    return replace(best, spread=spread, spikes=spikes / spread)


def median(values: Floats) -> float:
    """Several times as fast as NumPy's on a few points."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _miss(errors: Floats) -> float:
    """Between a mean and a median: deaf enough to a past incident, and not deaf to a weekend."""
    return float(np.sqrt(np.abs(errors)).mean()) ** 2


def _slope(times: Times, values: Floats) -> float:
    """Of a trend that was there all along: it rises alike from each third of the points to the next."""
    if len(values) < _TREND_POINTS:
        return 0.0
    third = len(values) // 3
    parts = [slice(start, start + third) for start in (0, third, len(values) - third)]
    levels, middles = [median(values[part]) for part in parts], [int(times[part][third // 2]) for part in parts]
    early, late = levels[1] - levels[0], levels[2] - levels[1]
    if early * late <= 0 or not 0.4 < late / early < 2.5:
        return 0.0
    slope = (early + late) / (middles[2] - middles[0])
    flat = values - slope * (times - times[-1])
    error = 2.6 * median(np.abs(flat - median(flat))) / third**0.5
    return slope if abs(early + late) > 4 * error else 0.0

"""Follow a series from one moment on, against what was usual before its movement began."""

from dataclasses import dataclass

import numpy as np

from casebench.data.detection import trailing
from casebench.data.detection.limits import outside
from casebench.data.detection.pace import Pace
from casebench.data.detection.projection import POINTS, Projection, fit_projection, median
from casebench.data.series import Flags, Floats, Rule, Series

AWAY = 3.0
"""Spreads from what was expected at which a value is not a usual one."""
_LEANING = 0.75
"""Spreads by which values may still lean the movement's way, on average, when they count as back."""
_LEFT_OVER = 0.1
"""The share of a large movement that may be left when it counts as back."""
_STRAY = 0.2
"""The share of values that may be unusual in a series that is back."""
_LIKE_A_SPIKE = 1.2
"""A value within this multiple of a spiky series' usual spikes does not keep its trouble open."""
_STUCK_POINTS = 4


@dataclass(frozen=True, eq=False)
class Excursion:
    """The arrays run from `start` to `closed`, or as far as the series was followed. Places count in the series."""

    start: int
    step: int
    sizes: Floats
    """Distances from what was expected, in spreads."""
    held: Floats
    """The distance that the series has kept for two of its last three points."""
    stuck: Flags
    telling: Flags
    """False in the quiet hours of a cycle, when a usual value proves nothing."""
    spread: float
    back: int | None
    closed: int | None


def usual_step(series: Series, here: int) -> int:
    gaps = np.diff(series.times[max(0, here - POINTS) : here + 1])
    return int(median(gaps.astype(np.float64))) if len(gaps) else 1


def follow(series: Series, here: int, end: int, rule: Rule | None, zone: str | None) -> Excursion:
    """From the point `here` to before `end` at most. `series` has no missing values."""
    step = usual_step(series, here)
    projection = fit_projection(series.take(slice(max(1, here))), step, zone)
    start = _onset(series, here, projection, rule)
    if here - start > 2 and start > 0:
        projection = fit_projection(series.take(slice(start)), step, zone)
    points = 2 * Pace(step).calm + 32
    while True:
        course = _course(series.take(slice(start, min(end, here + points))), start, here - start, projection, rule)
        if course.closed is not None or here + points >= end:
            return course
        points *= 10


def _onset(series: Series, here: int, projection: Projection, rule: Rule | None) -> int:
    recent = series.take(slice(max(0, here - POINTS), here + 1))
    sizes = (recent.values - projection.expected(recent.times)) / projection.spread
    # The stretch that most exceeds half of what counts as away, as a cumulative sum would find it.
    leaning = np.minimum(sizes * np.sign(sizes[-1]), AWAY) - AWAY / 2
    leaning = np.where(outside(recent.values, rule), AWAY / 2, leaning)
    moved = int(np.append(0.0, np.where(leaning < 0, 2 * leaning, leaning)[-2::-1].cumsum()).argmax())
    same = trailing.run(np.append(False, recent.values[1:] == recent.values[:-1]))
    frozen = int(same[-1]) if same[-1] >= _STUCK_POINTS and same[-1] < len(recent) - 1 else 0
    return here - max(moved, frozen)


def _course(part: Series, start: int, here: int, projection: Projection, rule: Rule | None) -> Excursion:
    calm, expected = Pace(projection.step).calm, projection.expected(part.times)
    signed = (part.values - expected) / projection.spreads(part.times)
    sizes = np.abs(signed)
    before, earlier = np.append(sizes[0], sizes[:-1]), np.append([0.0, 0.0], sizes[:-2])[: len(sizes)]
    held = np.maximum(np.minimum(sizes, before), np.minimum(np.maximum(sizes, before), earlier))
    held[:2] = np.minimum(sizes, before)[:2]
    stuck, breached = _stuck(part.values, projection.past.values[-POINTS:]), outside(part.values, rule)
    left_over = _LEFT_OVER * np.maximum.accumulate(held)
    away = sizes > np.maximum(max(AWAY, _LIKE_A_SPIKE * projection.spikes), left_over)
    swing = expected - projection.slope * (part.times - projection.past.times[-1])
    telling = away | breached | (swing >= min(projection.busy, swing[here] - AWAY * projection.spread))
    places = here + np.flatnonzero(telling[here:])
    side = np.sign(signed[: here + 1].sum())
    leaning = np.clip(side * signed - left_over, -AWAY, AWAY)[places]
    troubled = (away | stuck | breached)[places]
    settled = (trailing.total(away[places], calm) < _STRAY * calm) & (trailing.total(leaning, calm) < _LEANING * calm)
    plain = away & (held > np.maximum(2 * AWAY, np.maximum.accumulate(held) / 2))
    settled &= (trailing.total((stuck | breached | plain)[places], calm) == 0) & ~troubled
    settled[:calm] = False
    back = closed = None
    if settled.any():
        last = int(settled.argmax())
        first = last - calm + 1 + int(troubled[last - calm + 1 : last + 1].argmin())
        back, closed = start + int(places[first]), start + int(places[last])
    kept = slice(None if closed is None else closed - start + 1)
    return Excursion(
        start, projection.step, sizes[kept], held[kept], stuck[kept], telling[kept], projection.spread, back, closed
    )


def _stuck(values: Floats, earlier: Floats) -> Flags:
    """Repeating one value for twice as long as the series did before."""
    longest = int(trailing.run(earlier[1:] == earlier[:-1]).max(initial=0)) + 1
    if 2 * longest > len(earlier):
        return np.zeros(len(values), dtype=np.bool_)
    return trailing.run(np.append(False, values[1:] == values[:-1])) >= max(_STUCK_POINTS, 2 * longest)

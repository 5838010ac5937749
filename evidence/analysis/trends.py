"""Changes so old or so steady that they have become part of what is usual."""

import math

import numpy as np

from casebench.data.series import Floats
from casebench.evidence.analysis.movement import usual
from casebench.evidence.analysis.robust import median, slope, spread, tamed

_SETTLED_POINTS = 20
"""A level that has held this long, and for over half the history, is the series' usual level."""
_COMPOUND_RANGE = 1.3
"""Over a narrower range than this, compound growth cannot be told from a straight line."""
_SHORT, _STRAIGHT = 16, 0.5
"""A shorter history has a trend only if its rises differ by less than this share of one."""


def settled_level_start(values: Floats) -> int:
    """Where the series last stepped to a level that has since become its usual one; else 0."""
    count = len(values)
    latest = min(count - _SETTLED_POINTS, count // 2 - 1)
    if latest < 4:
        return 0
    sums = (values - values.mean()).cumsum()[:latest]
    sizes = np.arange(1, latest + 1)
    split = 1 + int((sums**2 / (sizes * (count - sizes))).argmax())
    if split < 3:
        return 0
    before, after = values[:split], values[split : 2 * split + _SETTLED_POINTS]
    step = median(after) - median(before)
    near = max(3, split // 6)
    abrupt = abs(median(after[:near]) - median(before[-near:])) >= 0.7 * abs(step)
    if abrupt and abs(step) > 2.5 * spread(after - median(after)):
        return split + settled_level_start(values[split:])
    return 0


def established_trend(values: Floats) -> Floats:
    """The steady or compound growth that a series has had from its start, as a change from there; else zeros.

    A slope that begins later is a movement, not a trend.
    """
    position = np.arange(len(values), dtype=np.float64)
    curves: list[Floats] = []
    if steady := _lasting_slope(values):
        curves.append(steady * position)
    if values.min() > 0 and values.max() > _COMPOUND_RANGE * values.min() and (rate := _lasting_slope(np.log(values))):
        growth = np.exp(rate * position)
        curves.append(median(values / growth) * (growth - 1))
    early = len(values) * 4 // 5
    return min(curves, key=lambda curve: spread(tamed((values - curve)[:early]))) if curves else np.zeros(len(values))


def _lasting_slope(values: Floats) -> float:
    count = len(values)
    if count < _SHORT:
        rises = np.diff(values[:-1])
        return median(rises) if np.ptp(rises) < _STRAIGHT * abs(median(rises)) else 0.0
    overall = slope(values[: count * 9 // 10])
    third = count // 3
    parts = (slope(values[:third]), slope(values[third : 2 * third]))
    if not overall or not all(0.5 <= part / overall <= 2 for part in parts):
        return 0.0
    early, rest = values[: 2 * third], values - overall * np.arange(count)
    around = usual(tamed(rest[: len(early)]), np.ones(len(early)), rest)
    error = around.spread * math.sqrt(12 / len(early) ** 3 * (1 + around.memory) / (1 - around.memory))
    return overall if abs(slope(early)) > 4 * error else 0.0

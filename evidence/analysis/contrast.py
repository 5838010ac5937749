"""Each cell of a cube in its latest periods, against what was usual for that cell before."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casebench.data.cubes import Cube
from casebench.data.series import Flags, Floats

_REFERENCE_PERIODS = 28
_PRIOR_SHARE = 0.02
"""A cell's usual value is drawn towards the total's by this share of a typical cell's weight, so none is exactly 0."""
_OFFSET = 10
"""In ranges. Far from zero, the likelihood of a count is that of a normal value."""


@dataclass(frozen=True, eq=False)
class Contrast:
    """Each array has one entry for each cell. A `sum` is a weight times a mean."""

    cube: Cube
    weight_now: Floats
    sum_now: Floats
    weight_before: Floats
    sum_before: Floats
    usual: Floats
    origin: float
    sign: int
    """Measured from `origin` in this direction, no value is negative, and each varies about as a count does."""
    dispersion: float
    """How many times more than a count it varies."""

    @cached_property
    def observed(self) -> Floats:
        return self.sign * (self.sum_now - self.origin * self.weight_now)

    @cached_property
    def expected(self) -> Floats:
        return self.sign * (self.usual - self.origin) * self.weight_now

    def now(self, cells: Flags) -> float | None:
        return _mean(self.sum_now, self.weight_now, cells)

    def before(self, cells: Flags) -> float | None:
        """What its cells would give at their usual values, in their present mix."""
        return _mean(self.usual * self.weight_now, self.weight_now, cells)

    def within(self, cells: Flags) -> float:
        """What these cells add to the total by moving."""
        return float((self.sum_now - self.usual * self.weight_now)[cells].sum() / self.weight_now.sum())

    @cached_property
    def by_mix(self) -> Floats:
        """What each cell adds to the total by gaining or losing weight."""
        before = self.weight_before / self.weight_before.sum()
        added: Floats = (self.weight_now / self.weight_now.sum() - before) * (self.usual - self.usual @ before)
        return added

    @cached_property
    def everything(self) -> Flags:
        return np.ones(self.cube.size, np.bool_)

    @property
    def change(self) -> float:
        return self.within(self.everything) + float(self.by_mix.sum())

    def surprise(self, cells: Flags, background: float = 1.0) -> float:
        """Signed, and in the measure of `observed`."""
        return float(surprise(self.observed[cells].sum(), background * self.expected[cells].sum()) / self.dispersion)

    def ratio(self, cells: Flags) -> float:
        """Observed over expected."""
        least = self.dispersion / 2
        return float((self.observed[cells].sum() + least) / (self.expected[cells].sum() + least))


def surprise(observed: Floats, expected: Floats) -> Floats:
    """The log likelihood ratio of a count, with the sign of its excess."""
    ratio = np.maximum(observed, 1e-300) / np.maximum(expected, 1e-300)
    return np.sign(observed - expected) * np.maximum(observed * np.log(ratio) - (observed - expected), 0.0)


def contrast(cube: Cube, periods: int, expected_change: float = 0.0) -> Contrast | None:
    """The last `periods` against those before. `expected_change` is what a season adds to them. None without both."""
    if len(cube.periods) <= periods:
        return None
    start = cube.periods[-periods]
    cube = cube.between(int(cube.periods[-periods - max(_REFERENCE_PERIODS, periods) :][0]), int(cube.periods[-1]))
    weights, first = cube.weights, int(cube.times.searchsorted(start))
    values = np.nan_to_num(cube.values)
    (weight_before, sum_before), (weight_now, sum_now) = (
        [
            np.bincount(cube.cells[rows], each[rows], cube.size).astype(np.float64)
            for each in (weights, weights * values)
        ]
        for rows in (slice(first), slice(first, None))
    )
    if not (weight_before.any() and weight_now.any()):
        return None
    level, prior = sum_before.sum() / weight_before.sum(), _PRIOR_SHARE * np.median(weight_before[weight_before > 0])
    low, high = float(values[weights > 0].min()), float(values[weights > 0].max())
    origin, sign = (1.0, -1) if low >= 0 and high <= 1 and level > 0.5 else (0.0, 1)
    if low < 0 or level == origin:
        origin = origin - sign * (high - low or 1.0) / _OFFSET if low >= 0 else low - _OFFSET * (high - low or 1.0)
    usual = (sum_before + prior * level) / (weight_before + prior)
    found = Contrast(cube, weight_now, sum_now, weight_before, sum_before, usual, origin, sign, 1.0)
    seasonal = max(1 + expected_change / (level - origin), 0.01)
    return replace(found, usual=origin + (usual - origin) * seasonal, dispersion=_dispersion(found, first))


def _dispersion(found: Contrast, rows: int) -> float:
    """Of the median period, so that an earlier incident does not hide this one."""
    cube, before = found.cube, slice(rows)
    weights, cells = cube.weights[before], cube.cells[before]
    usual, values = found.usual[cells], np.nan_to_num(cube.values[before])
    scale = np.abs(usual - found.origin)
    # A row is part of its own cell's mean, which hides that share of its distance.
    free = (weights > 0) * (1 - weights / np.maximum(found.weight_before[cells], 1e-300))
    period = cube.periods.searchsorted(cube.times[before])
    squares, degrees = np.bincount(period, weights * (values - usual) ** 2 / scale), np.bincount(period, free)
    measured = float(np.median(squares[degrees > 1e-9] / degrees[degrees > 1e-9])) if (degrees > 1e-9).any() else 0.0
    return max(measured, 1e-6 * float(scale.mean() * weights.mean()))


def _mean(sums: Floats, weights: Floats, cells: Flags) -> float | None:
    return float(sums[cells].sum() / weight) if (weight := weights[cells].sum()) else None

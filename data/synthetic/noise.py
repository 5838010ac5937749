"""Noise, and the smallest change that can be seen through it."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from casebench.data.series import Floats

LONGEST_HISTORY = 260
_WARM_UP = 16
_REALISATIONS = 200
_PERCENTILE = 95
_MARGIN = 1.5
"""A change must stand this far clear of what chance gives before missing it is the agent's fault."""


@dataclass(frozen=True)
class Noise:
    """First-order autoregressive noise of variance one. `tails` is Student's degrees of freedom; None is normal."""

    memory: float
    tails: int | None

    def draw(self, rng: np.random.Generator, rows: int, length: int) -> Floats:
        shape = (rows, length + _WARM_UP)
        if self.tails is None:
            shocks = rng.standard_normal(shape)
        else:
            shocks = rng.standard_t(self.tails, shape) * (1 - 2 / self.tails) ** 0.5
        # Four doublings give the recursion's first 16 terms without a loop over time.
        for lag in (1, 2, 4, 8) if self.memory else ():
            shocks[:, lag:] += self.memory**lag * shocks[:, :-lag]
        return shocks[:, _WARM_UP:] * float(np.sqrt(1 - self.memory**2))

    def detection_limit(self, length: int, run: int) -> float:
        """The smallest shift of the last `run` of `length` points that shows, in standard deviations."""
        sums = _quiet_sums(self)
        before, whole = sums[length - run - 1], sums[length - 1]
        apparent = np.abs((whole - before) / run - before / (length - run))
        rank = _REALISATIONS * _PERCENTILE // 100
        return _MARGIN * float(np.partition(apparent, rank)[rank])


@cache
def _quiet_sums(noise: Noise) -> Floats:
    """Running sums of anomaly-free series, one per column. Exams use hashed seeds, so none shares this one."""
    return noise.draw(np.random.default_rng(0), _REALISATIONS, LONGEST_HISTORY).cumsum(axis=1).T.copy()

"""How many points make a while. That depends on how often a series reports."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casebench.data import clock
from casebench.data.series import Times

MIN_HISTORY = 5
"""Few enough that twelve quarterly points can be judged in their second half."""


@dataclass(frozen=True)
class Pace:
    step: int

    @cached_property
    def memory(self) -> int:
        """How far back a point is compared."""
        return self._points(4 * clock.WEEK, 1344, 8064)

    @cached_property
    def habit(self) -> int:
        """How far back an excursion counts towards what is usual: long enough to hold a weekly one."""
        return self._points(8 * clock.DAY, 1344, 8064)

    @cached_property
    def calm(self) -> int:
        """How long a series must be back before its trouble is over."""
        return self._points(4 * clock.HOUR, 5, 48)

    @cached_property
    def lasting(self) -> int:
        """From when on a movement is no passing one."""
        return self._points(clock.DAY, 14, 288)

    def _points(self, span: int, fewest: int, most: int) -> int:
        return min(max(span // self.step, fewest), most)


def pace_of(times: Times) -> Pace:
    """From the first points alone, so that later ones never change it."""
    gaps = sorted(np.diff(times[: MIN_HISTORY + 1]).tolist())
    return Pace(gaps[len(gaps) // 2] if gaps else clock.DAY)

"""How often a series reports, and so when a value is missing."""

from typing import NamedTuple

import numpy as np

from casebench.data import clock
from casebench.data.series import Times

_RECENT = 2000
_FEWEST_WEEKS = 3
_MISSED = 1.6
"""Times the usual gap. Months differ in length, and a day in which the clocks change is longer."""
_FREQUENT_STEPS = 3.5


class Rhythm(NamedTuple):
    step: int
    pause: int
    """The longest gap of an ordinary week, such as a night or a weekend."""

    @property
    def overdue_after(self) -> int:
        """A longer gap has missed a value or, in data that comes many times a day, several."""
        missed = int(_MISSED * self.pause)
        return missed if self.step >= clock.DAY else max(missed, int(_FREQUENT_STEPS * self.step))


def rhythm_of(times: Times) -> Rhythm:
    """A single time counts as daily."""
    if len(times) < 2:
        return Rhythm(clock.DAY, clock.DAY)
    gaps = np.diff(times)
    step = int(np.median(gaps[-_RECENT:]))
    if step > 2 * clock.DAY:
        return Rhythm(step, step)
    cycle = clock.WEEK if times[-1] - times[0] >= _FEWEST_WEEKS * clock.WEEK else clock.DAY
    starts = np.flatnonzero(np.diff(times[:-1] // cycle, prepend=-(2**62)))
    longest = np.sort(np.maximum.reduceat(gaps, starts))
    return Rhythm(step, max(step, int(longest[(len(longest) - 1) // 2])))

"""Where a series crosses its owner's limits: once for each breach."""

from typing import NamedTuple

import numpy as np

from casebench.data.detection import trailing
from casebench.data.detection.pace import pace_of
from casebench.data.detection.projection import median
from casebench.data.series import Flags, Floats, Rule, Series, Times

_RECENT = 40
"""Within this many calm periods, each earlier breach adds one such period to the wait for the next."""
_LONGEST_WAIT = 8
_PLAIN = 5.0
"""Median deviations: over three standard deviations."""


class Breach(NamedTuple):
    point: int
    reason: str
    lasts: bool
    """At the end of the series."""


class _Limit(NamedTuple):
    side: int
    value: float
    warning: bool

    def crossed(self, values: Floats) -> Flags:
        return values > self.value if self.side > 0 else values < self.value


def outside(values: Floats, rule: Rule | None, warnings: bool = True) -> Flags:
    found = np.zeros(len(values), dtype=np.bool_)
    for limit in _limits(rule):
        if warnings or not limit.warning:
            found |= limit.crossed(values)
    return found


def lately_outside(series: Series, rule: Rule | None) -> bool:
    """Whether a breach can still last at the end of a series without missing values."""
    return bool(outside(series.values[-pace_of(series.times).calm :], rule).any())


def breaches(series: Series, rule: Rule | None) -> list[Breach]:
    """In a series without missing values. A warning is dropped while the limit behind it is crossed as well."""
    if rule is None:
        return []
    calm, found = pace_of(series.times).calm, []
    covered = {side: np.zeros(len(series), dtype=np.bool_) for side in (-1, 1)}
    for limit in _limits(rule):
        crossed = limit.crossed(series.values)
        if not crossed.any():
            continue
        running = trailing.run(crossed)
        name = f"{'upper' if limit.side > 0 else 'lower'} {'warning ' if limit.warning else ''}limit of {limit.value:g}"
        what = "the value is" if rule.periods == 1 else f"{rule.periods} values running are"
        reason = f"{what} {'above' if limit.side > 0 else 'below'} the {name}"
        found += [
            Breach(point, reason, lasts)
            for point, lasts in _openings(series.values, running, rule.periods, calm)
            if not covered[limit.side][point]
        ]
        covered[limit.side] = running >= rule.periods
    return sorted(found)


def _openings(values: Floats, running: Times, periods: int, calm: int) -> list[tuple[int, bool]]:
    """A breach ends after `calm` points inside. Soon after others, one that is only the series' usual scatter around
    the limit opens a case when it has held that long."""
    crossings = np.flatnonzero(running)
    inside = np.diff(crossings, prepend=-np.inf) - 1
    firsts = np.flatnonzero(inside >= calm)
    found: list[tuple[int, bool]] = []
    earlier: list[int] = []
    ended = -np.inf
    for points in np.split(crossings, firsts[1:]):
        due = points[running[points] >= periods]
        if not len(due):
            continue
        recent = sum(points[0] - each <= _RECENT * calm for each in earlier[-_LONGEST_WAIT:])
        if points[0] - ended <= calm * (1 + recent) and recent > 1:
            before = values[max(0, points[0] - _RECENT * calm) : points[0]]
            level = median(before)
            plain = np.abs(values[due] - level) > _PLAIN * median(np.abs(before - level))
            due = due[plain | (running[due] >= periods + calm - 1)]
        earlier.append(int(points[0]))
        ended = points[-1]
        found += [(int(point), bool(ended >= len(running) - calm)) for point in due[:1]]
    return found


def _limits(rule: Rule | None) -> list[_Limit]:
    if rule is None:
        return []
    given = ((-1, rule.lower, False), (1, rule.upper, False), (-1, rule.warn_lower, True), (1, rule.warn_upper, True))
    return [_Limit(side, value, warning) for side, value, warning in given if value is not None]

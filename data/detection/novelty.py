"""How far each point goes beyond what its series is in the habit of doing.

The measure is the third largest earlier excursion. So one or two past incidents, however long or large, are left out of
the baseline, while the spikes of a spiky series are in it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casebench.data.detection import trailing
from casebench.data.detection.stretch import Stretch
from casebench.data.series import Flags, Floats, Times

HABIT = 3
HELD_POINTS = 5
_FLOOR = 2.5
"""Typical deviations: about 1.6 standard deviations of plain noise. It matters where excursions are few."""
_ROUNDING = 1e-9
_LARGEST = 1000.0


@dataclass(frozen=True, eq=False)
class Novelty:
    """Of the judged points, signed, as a multiple of the habit. 0 where the history is too short to tell."""

    point: Floats
    held: Floats
    """Of the median of the latest points."""
    judged: Flags
    """Where the history is long enough."""

    @cached_property
    def size(self) -> Floats:
        return np.maximum(np.abs(self.point), np.abs(self.held))


def novelty(stretch: Stretch) -> Novelty:
    point, usual = _against_habit(stretch, 1, 0.0)
    # Values as large as the usual spikes come close together now and then, by chance.
    held, _ = _against_habit(stretch, HELD_POINTS, usual / HELD_POINTS**0.5)
    judged = np.arange(stretch.first, len(stretch.series)) >= HABIT * _reach(stretch)
    return Novelty(point * judged, held * judged, judged)


def _reach(stretch: Stretch) -> int:
    """Excursions this close together are one."""
    return max(2 * HELD_POINTS, stretch.pace.calm)


def _against_habit(stretch: Stretch, window: int, least: Floats | float) -> tuple[Floats, Floats]:
    """The median of the latest deviations as a multiple of its habit, and that habit."""
    memory = stretch.pace.habit
    away = trailing.median(stretch.deviations, window)
    away = np.where(np.isnan(away), 0.0, away)
    points, now = np.arange(stretch.judged.start, len(away)), away[stretch.judged]
    # A mean of fourth roots is nearly as deaf to incidents as a median.
    roots = trailing.total(np.sqrt(np.sqrt(np.abs(away))), memory)[stretch.judged]
    floor = np.maximum(_FLOOR * (roots / np.minimum(points + 1, memory)) ** 4, least)
    habit = np.where(now > 0, _habit(stretch, away, points), _habit(stretch, -away, points))
    usual = np.maximum(habit, floor)
    known = np.abs(now) > np.maximum(stretch.material, _ROUNDING * np.abs(stretch.values[stretch.judged]))
    return np.where(known, now, 0.0) / np.where(known, np.maximum(usual, np.abs(now) / _LARGEST), 1.0), usual


def _habit(stretch: Stretch, away: Floats, points: Times) -> Floats:
    """An excursion is a run above zero. It counts once it has stayed the highest within reach on both sides."""
    reach, above = _reach(stretch), np.concatenate(([False], away > 0, [False]))
    edges = np.flatnonzero(above[1:] != above[:-1])
    starts, known_at = edges[::2], edges[1::2] - 1 + reach
    if not (over := int(known_at.searchsorted(len(away)))):
        return np.zeros(len(points))
    peaks, starts, known_at = np.maximum.reduceat(away, starts)[:over], starts[:over], known_at[:over]
    nearby = trailing.highest(away, reach)
    alone = np.flatnonzero(((peaks >= nearby[starts - 1]) | (starts == 0)) & (peaks >= nearby[known_at]))
    # Equal peaks, as of counts, can lie closer together. The first of each block stands for them.
    alone = alone[_differs((starts[alone] + stretch.start) // reach)]
    peaks, starts, known_at = peaks[alone], starts[alone], known_at[alone]
    oldest, newest = starts.searchsorted(points - stretch.pace.habit), known_at.searchsorted(points, side="right")
    changes = _differs(oldest + newest)
    places = oldest[changes, None] + np.arange(max(HABIT, int((newest - oldest).max())))
    remembered = np.append(peaks, 0.0)[np.where(places < newest[changes, None], places, -1)]
    top = np.sort(remembered, axis=1)[:, -HABIT:]
    # A series that has left its level only once or twice is granted half of that.
    smallest = np.where(top > 0, top, top[:, -1:]).min(axis=1)
    habits: Floats = np.where(top[:, 0] > 0, smallest, smallest / 2)[changes.cumsum() - 1]
    return habits


def _differs(numbers: Times) -> Flags:
    """From the one before."""
    return np.concatenate(([True], numbers[1:] != numbers[:-1]))[: len(numbers)]

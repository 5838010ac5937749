"""What the other metrics of a model say about a moment: several that move a little are evidence, one of many is not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from casebench.data.detection import trailing
from casebench.data.detection.novelty import HABIT, Novelty
from casebench.data.detection.stretch import Stretch
from casebench.data.series import Flags, Floats, Times

NEAR_POINTS = 3
"""Metrics move together when they do so within this many points."""
_FEWEST = 3
_CHANCE = 0.0001
"""How often so many unrelated metrics may go beyond their habits at once."""
_WAYS = 6
"""A metric can go beyond its habit in two directions, and at any of the near points."""
_PLAIN = 2.0
"""At this multiple of their habits, metrics with a long history count even if they usually move alike."""
_LIKENESS_POINTS = 200
_LEFT_OUT = 8
"""The latest points, in which the metrics are alike because of the movement itself."""
_LEADING = 1.4
"""The multiple of its habit that the metric which moved most must reach."""
_MANY = 5
_LONE = 1.0
"""Among many metrics, a lone flag must reach this multiple of the habit for each e-fold of their number."""


@dataclass(frozen=True, eq=False)
class Company:
    """For each judged point of one series."""

    moved: Times
    """How many metrics began to move, where this one leads them; else 0."""
    credible: Flags
    """Whether a flag of its own counts."""


def companies(stretches: Sequence[Stretch], novelties: Sequence[Novelty]) -> list[Company]:
    """Of one model's metrics."""
    sizes = [each.size for each in novelties]
    own = [stretch.times[stretch.judged] for stretch in stretches]
    times = np.unique(np.concatenate(own))
    places = [times.searchsorted(each) for each in own]
    metrics, moved, plain, seen, leader = np.zeros((5, len(times)), np.int64)
    largest = np.zeros(len(times))
    near = [trailing.highest(size, NEAR_POINTS) for size in sizes]
    for number, (stretch, size, at) in enumerate(zip(stretches, sizes, places, strict=True)):
        latest = own[number].searchsorted(times, side="right") - 1
        present = (latest >= 0) & (times - own[number][latest] < stretch.pace.step)
        metrics += present
        seen = np.maximum(seen, present * np.minimum(latest + stretch.first, stretch.pace.habit))
        moved += present & (near[number][latest] > 1)
        plain += present & (near[number][latest] > _PLAIN) & (latest + stretch.first >= _LIKENESS_POINTS)
        leader[at[size > largest[at]]] = number
        largest[at] = np.maximum(largest[at], size)
    several = plain >= _FEWEST
    doubtful = np.flatnonzero(~several & (moved >= _FEWEST) & (largest >= _LEADING))
    for point in doubtful[_rare(moved[doubtful], metrics[doubtful], seen[doubtful])]:
        several[point] = _beyond_chance(stretches, near, int(times[point]), int(metrics[point]))
    led = np.flatnonzero(several & (largest >= _LEADING))
    calm = np.array([each.pace.calm * each.pace.step for each in stretches])[leader[led]]
    opens = np.zeros(len(times), dtype=np.bool_)
    opens[led[np.diff(times[led], prepend=-np.inf) > calm]] = True
    needed = np.where(several | (metrics < _MANY), 0.0, _LONE * np.log(metrics))
    return [
        Company(moved[at] * (opens[at] & (leader[at] == number)), (new.size >= needed[at]) | ~new.judged)
        for number, (new, at) in enumerate(zip(novelties, places, strict=True))
    ]


def _beyond_chance(stretches: Sequence[Stretch], near: Sequence[Floats], time: int, metrics: int) -> bool:
    """Whether more metrics moved than chance allows. Those that have always moved alike count as one."""
    histories, seen = [], []
    for stretch, sizes in zip(stretches, near, strict=True):
        latest = int(stretch.times.searchsorted(time, side="right")) - 1
        judged = latest - stretch.judged.start
        if judged >= 0 and time - stretch.times[latest] < stretch.pace.step and sizes[judged] > 1:
            histories.append(stretch.deviations[: latest - _LEFT_OUT][-_LIKENESS_POINTS:])
            seen.append(min(latest + stretch.start, stretch.pace.habit))
    points = min(map(len, histories))
    rows = np.array([each[-points:] for each in histories])
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    likeness = np.maximum(((rows @ rows.T) ** 2).sum(axis=1) - (len(rows) - 1) / points, 1.0)
    distinct = round(float((1 / likeness).sum()))
    return distinct >= _FEWEST and bool(_rare(distinct, metrics - len(rows) + distinct, min(seen)))


def _rare(moved: Times | int, metrics: Times | int, seen: Times | int) -> Flags:
    """For unrelated metrics whose habits rest on `seen` points."""
    return np.asarray(scipy.special.bdtrc(moved - 1, metrics, np.minimum(1.0, _WAYS * HABIT / seen)) < _CHANCE)

"""A movement is weakest on its first day, so a series that is still away is looked at again, a few times."""

from collections.abc import Iterator

import numpy as np

from casebench.data import clock
from casebench.data.detection import trailing
from casebench.data.detection.course import AWAY, follow
from casebench.data.detection.pace import Pace
from casebench.data.detection.stretch import Stretch
from casebench.data.series import Rule

_GROWN = 2.0
_MOSTLY = 0.75
_LATER = 4
"""The second look at a movement that merely lasts comes this many times as late as the first."""


def horizon(pace: Pace) -> int:
    """For how many points after a case its movement is followed."""
    return max(128, _LATER * pace.lasting + 1)


def second_looks(stretch: Stretch, here: int, end: int, rule: Rule | None) -> Iterator[tuple[int, str]]:
    """Points after the case at `here` and before `end`, each with its reason."""
    series, pace = stretch.series, stretch.pace
    course = follow(series, here, min(end, here + horizon(pace)), rule, stretch.zone)
    now = here - course.start
    held, values = course.held, series.values[course.start :][: len(course.held)]
    jumped = np.append(False, course.stuck[:-1] & (np.abs(np.diff(values)) > AWAY * course.spread))
    away = (np.minimum(held, course.sizes) > AWAY) & (held * course.spread >= stretch.material)
    mostly = trailing.total(away, pace.lasting) > _MOSTLY * trailing.total(course.telling, pace.lasting)
    seen, last, due = max(float(course.sizes[now]), AWAY), now, [now + pace.lasting, now + _LATER * pace.lasting]
    for point in np.flatnonzero(jumped | away).tolist():
        if point <= now:
            continue
        if jumped[point]:
            reason = "the value has jumped after being stuck"
        elif held[point] >= _GROWN * seen and point - last >= max(2, pace.calm // 4):
            reason = "the movement has at least doubled"
        elif due and point >= due[0] and point - last >= pace.lasting and mostly[point]:
            span = int(series.times[course.start + point] - series.times[here])
            reason = f"the series is still away after {_roughly(span)}"
            due = [each for each in due if each > point]
        else:
            continue
        seen, last = max(seen, float(course.sizes[point])), point
        yield course.start + point, reason


def _roughly(span: int) -> str:
    unit = next((unit for unit in (clock.DAY, clock.HOUR, clock.MINUTE) if span >= unit), 1)
    said = clock.duration(span // unit * unit)
    return said if said[0].isdigit() else f"one {said}"

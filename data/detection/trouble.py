"""How long the movement behind a case lasts, and how it stands in the latest data."""

from dataclasses import dataclass

from casebench.data import clock
from casebench.data.detection import trailing
from casebench.data.detection.course import Excursion, follow, usual_step
from casebench.data.detection.limits import outside
from casebench.data.detection.pace import Pace
from casebench.data.detection.projection import POINTS, median
from casebench.data.series import Rule, Series

_SILENT_STEPS = 3
_WORSE = 1.2
"""A movement is growing when its latest part is this many times the part before, and clearly above the noise."""
_WORSE_ERRORS = 3.5


@dataclass(frozen=True)
class Trouble:
    """Sizes are distances from what was usual before it, in spreads of that. More data never moves `closed_at`."""

    since: int
    step: int
    """The usual time between the series' values."""
    until: int | None
    """When it was back. None while it lasts."""
    closed_at: int | None
    """When it had been back for long enough to say so."""
    size: float
    """The largest that it has held."""
    worsening: bool
    past_limit: bool
    """It has crossed the owner's limit."""
    latest: float = 0.0
    """The largest that it has held in its last day, or last few values. 0 once it is over."""
    stayed: bool = False
    """It ended not by coming back, but because its level became the usual one."""


def trouble_at(series: Series, as_of: int, rule: Rule | None, timezone: str | None = None) -> Trouble:
    """Of a case on any series, detected or not. `since` and `step` rest on nothing after `as_of`.

    A level that has lasted for all that detection remembers is the usual one, unless it is past a limit.
    """
    series = series.observed()
    times, values = series.times, series.values
    here = int(times.searchsorted(as_of, side="right")) - 1
    step = usual_step(series, max(here, 0))
    if here < 0 or (here and as_of - times[here] > _SILENT_STEPS * step):
        back = int(times[here + 1]) if here + 1 < len(times) else None
        return Trouble(as_of if here < 0 else int(times[here]), step, back, back, 0.0, False, False)
    pace = Pace(step)
    end = min(len(series), here + pace.memory)
    course = follow(series, here, end, rule, timezone)
    back, closed = course.back, course.closed
    if closed is None and end < len(series):
        inside = trailing.run(~outside(values[end - pace.calm + 1 :], rule)) >= pace.calm
        if inside.any():
            closed = end - pace.calm + 1 + int(inside.argmax())
            back = closed - pace.calm + 1
    until, closed_at = (None if place is None else int(times[place]) for place in (back, closed))
    latest = 0.0 if closed else float(course.held[-(pace.lasting if step < clock.DAY else pace.calm) :].max())
    stayed = course.closed is None and closed == end
    size = max(float(course.held.max()), float(course.sizes[here - course.start]))
    worsening = closed is None and end == len(series) and _growing(course, pace)
    crossed = rule and trailing.run(outside(values[course.start : closed], rule, warnings=False)).max() >= rule.periods
    return Trouble(int(times[course.start]), step, until, closed_at, size, worsening, bool(crossed), latest, stayed)


def _growing(course: Excursion, pace: Pace) -> bool:
    """The latest part is the worst, and clearly worse than the one before. Parts span whole days once they can."""
    sizes = course.sizes[course.telling]
    if len(sizes) < 4:
        return False
    length = min(max(2, len(sizes) // 4), max(POINTS // 2, 2 * pace.lasting))
    daily = pace.lasting * pace.step <= 2 * clock.DAY
    if daily and len(course.sizes) >= 2 * pace.lasting:
        length = max(1, length // pace.lasting) * pace.lasting
        sizes = course.sizes
    parts = [median(sizes[end - length : end]) for end in range(len(sizes), length - 1, -length)[:12]]
    needed = max((_WORSE - 1) * parts[1], _WORSE_ERRORS * (2 / min(length, 12)) ** 0.5)
    return parts[0] >= max(parts) and parts[0] - parts[1] > needed and median(sizes[-3:]) >= (0 if daily else parts[1])

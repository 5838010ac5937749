"""Where values stopped coming."""

import numpy as np

from casebench.data import clock, cycles
from casebench.data.detection import trailing
from casebench.data.detection.episodes import Detection
from casebench.data.detection.novelty import HABIT
from casebench.data.detection.pace import MIN_HISTORY, pace_of
from casebench.data.series import Series, Times

_SILENCE = 3.5
"""A silence is news once it is this many times the usual gap."""
_BLOCK = 32
_NIGHT, _WEEKEND = 20 * clock.HOUR, 3 * clock.DAY
_FRIDAY = 1
"""Days of the week count from Thursday, 1970-01-01."""


def silences(series: Series, until: int, zone: str | None = None, since: int | None = None) -> list[Detection]:
    """`until` is a time up to which other data is known to have arrived. Gaps that ended before `since` are skipped."""
    times = series.observed().times
    memory = pace_of(times).memory
    first = max(MIN_HISTORY, 0 if since is None else int(times.searchsorted(since)) - 1)
    start = max(0, first - HABIT * _BLOCK)
    following = np.diff(times[start:], append=until).astype(np.float64)
    # The usual gap is at least the shortest of three blocks' longest, which rules out nearly every point at once.
    longest = trailing.highest(following, _BLOCK)
    least = np.min([trailing.delayed(longest, 1 + back * _BLOCK) for back in range(HABIT)], axis=0)
    found = []
    for point in (start + np.flatnonzero(~(following <= _SILENCE * least))).tolist():
        if point < first:
            continue
        last, gaps = int(times[point]), np.diff(times[max(0, point - memory) : point + 1])
        wait = int(_SILENCE * np.partition(gaps, -HABIT)[-HABIT])
        if following[point - start] <= wait:
            continue
        wait = max(wait, _regular(times[: point + 1], wait, zone))
        waits = {wait: "Detected: the data stopped"}
        if (record := int(gaps.max())) + (step := int(np.median(gaps))) > wait:
            waits[record + record // 10 + step] = "Second look: the data has stopped for longer than ever before"
        found += [Detection(last + each, reason) for each, reason in waits.items() if following[point - start] > each]
    return found


def _regular(times: Times, wait: int, zone: str | None) -> int:
    """How long a silence after the last time may be a night or a weekend, which a young series has yet to show."""
    last, age = times[-1:], int(times[-1] - times[0])
    weekday = int(cycles.local(last, zone)[0]) // clock.DAY % 7
    allowed = 0
    if age < clock.WEEK:
        breaks = np.flatnonzero(np.diff(times) > wait)
        unbroken = (times[np.append(breaks, -1)] - times[np.append(0, breaks + 1)]).max()
        allowed = _WEEKEND if weekday in (_FRIDAY, _FRIDAY + 1) else _NIGHT if unbroken < clock.DAY else 0
    for cycle in (clock.DAY, clock.WEEK):
        after = int(times.searchsorted(cycles.shifted(last + min(wait, cycle // 2), cycle, zone)[0]))
        if 0 < after < len(times) and (gap := int(times[after] - times[after - 1])) < cycle:
            allowed = max(allowed, int(_SILENCE * gap))
    return allowed

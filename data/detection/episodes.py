"""From flagged points and breaches to one detection per episode, with its second looks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from casebench.data.detection import trailing
from casebench.data.detection.limits import breaches
from casebench.data.detection.novelty import Novelty, novelty
from casebench.data.detection.pace import MIN_HISTORY, pace_of
from casebench.data.detection.second_looks import horizon, second_looks
from casebench.data.detection.signals import RECURRENCE, SIGNALS, UNSIZED_SIGNALS, WINDOWS, Sign, recurrence
from casebench.data.detection.stretch import Stretch
from casebench.data.detection.together import NEAR_POINTS, Company, companies
from casebench.data.series import Rule, Series

# An episode ends after a quiet stretch of a tenth of the history so far, within these bounds. The lower keeps one step
# from being found as an extreme and again as a level; the upper is eight hours of five-minute data.
_QUIET_SHARE = 10
_QUIET_POINTS = (WINDOWS[0], 96)


@dataclass(frozen=True)
class Detection:
    """`as_of` is the first moment at which it could be seen."""

    as_of: int
    reason: str


@dataclass(frozen=True, eq=False)
class Watched:
    """A series without missing values, and how it is to be examined."""

    series: Series
    rule: Rule | None = None
    material: float = 0.0
    """A change smaller than this, in the metric's unit, is never a case, however significant."""
    since: int | None = None
    """Earlier detections are not wanted. None wants none at all: the series only bears witness for the others."""


def movements(series: Series, material: float = 0.0) -> list[Detection]:
    """Of one series on its own. Appending data never moves or removes one."""
    series = series.observed()
    return detect([Watched(series, None, material, int(series.times[0]))], None)[0] if len(series) else []


def detect(group: Sequence[Watched], zone: str | None) -> list[list[Detection]]:
    """For each of several metrics that are judged together. The work grows with the points that are wanted."""
    needed = [_needed_from(one.series, one.since) for one in group if one.since is not None]
    if not needed:
        return [[] for _ in group]
    stretches = {}
    for one in group:
        first = max(0, int(one.series.times.searchsorted(min(needed))) - NEAR_POINTS)
        stretches[one] = Stretch(one.series, min(first, len(one.series) - 1), one.material, zone)
    novelties = {one: novelty(stretch) for one, stretch in stretches.items()}
    around = companies(list(stretches.values()), list(novelties.values()))
    return [
        [] if one.since is None else _detections(one, stretches[one], _starts(stretches[one], novelties[one], company))
        for one, company in zip(group, around, strict=True)
    ]


def breach_detections(series: Series, rule: Rule | None, *, lasting: bool) -> list[Detection]:
    """In a series without missing values: all, or only those that are not over at its end."""
    return [
        Detection(int(series.times[each.point]), f"Detected: {each.reason}")
        for each in breaches(series, rule)
        if each.lasts or not lasting
    ]


def _needed_from(series: Series, since: int) -> int:
    """A second look goes back to a case, and that to the flags before it."""
    pace = pace_of(series.times)
    back = horizon(pace) + _QUIET_POINTS[1] + 2 * pace.calm + NEAR_POINTS
    return int(series.times[max(0, int(series.times.searchsorted(since)) - back)])


def _starts(stretch: Stretch, new: Novelty, company: Company) -> dict[int, str]:
    """The first point of each episode, with its reason."""
    if len(stretch.series) <= MIN_HISTORY or math.isinf(stretch.material):
        return {}
    signals = SIGNALS if company.credible.any() else UNSIZED_SIGNALS
    signs = [*(sign for signal in signals for sign in signal(stretch)), recurrence(new)]
    size = np.where(new.judged, new.size, np.inf)
    raised = np.array([(s.directions != 0) & (size >= s.least) & (company.credible | (not s.sized)) for s in signs])
    due = np.abs(stretch.deviations[stretch.judged] - stretch.monthly_peaks) < np.abs(stretch.monthly_peaks) / 2
    flagged = np.flatnonzero((raised.any(axis=0) | (company.moved > 0)) & ~due)
    quiet = np.diff(flagged, prepend=-np.inf)
    fresh = np.zeros(len(new.size), dtype=np.bool_)
    fresh[flagged[quiet > np.clip((flagged + stretch.first) // _QUIET_SHARE, *_QUIET_POINTS)]] = True
    # Flags linger after an episode, as its points pass through the longer windows. They must not hide a plain new one.
    plain = flagged[new.size[flagged] >= RECURRENCE]
    calm = max(stretch.pace.calm, _QUIET_POINTS[0])
    fresh[plain[(np.diff(plain, prepend=-np.inf) > calm) & (trailing.total(fresh, calm + 1)[plain] == 0)]] = True
    starts = {}
    for point in np.flatnonzero(fresh).tolist():
        if raised[:, point].any():
            starts[point + stretch.first] = _said(signs[raised[:, point].argmax()], point)
        else:
            starts[point + stretch.first] = f"{company.moved[point]} metrics moved together, and this one most"
    return starts


def _said(sign: Sign, point: int) -> str:
    return sign.high if sign.directions[point] > 0 else sign.low


def _detections(one: Watched, stretch: Stretch, starts: dict[int, str]) -> list[Detection]:
    times = one.series.times
    wanted = int(times.searchsorted(one.since or 0))
    starts = starts | {each.point: each.reason for each in breaches(one.series, one.rule)}
    found = {point: f"Detected: {reason}" for point, reason in starts.items()}
    # Each case takes over the following of its series from the one before.
    points = sorted(starts)
    for here, end in zip(points, [*points[1:], len(times)], strict=False):
        if min(end, here + horizon(stretch.pace)) > wanted and here >= MIN_HISTORY:
            found |= {point: f"Second look: {why}" for point, why in second_looks(stretch, here, end, one.rule)}
    return [Detection(int(times[point]), found[point]) for point in sorted(found) if point >= wanted]

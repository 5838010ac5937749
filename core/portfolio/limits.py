"""A series against its owner's limits."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from casebench.data.detection import trailing
from casebench.data.detection.limits import outside
from casebench.data.detection.pace import pace_of
from casebench.data.rhythm import rhythm_of
from casebench.data.series import Rule, Series, SeriesKey

LimitState = Literal["no_limit", "within", "warning", "past_limit"]
LIMIT_STATES: tuple[LimitState, ...] = get_args(LimitState)
"""The worst last."""


@dataclass(frozen=True)
class BreachSpan:
    """From the first value past a limit to the first that stayed inside. `back` is None if the data ends outside."""

    key: SeriesKey
    start: int
    last: int
    back: int | None
    length: int
    """While it lasts, up to when the next value was due."""
    values: int
    """How many were outside."""
    worst: float
    limit: float


def has_limits(rule: Rule | None) -> bool:
    return rule is not None and {rule.lower, rule.upper, rule.warn_lower, rule.warn_upper} != {None}


def limit_state(series: Series, rule: Rule | None) -> LimitState:
    """Of its last value. One that is past a limit, but not yet for as many periods as the rule asks, is a warning."""
    if rule is None or not has_limits(rule):
        return "no_limit"
    last = series.values[-rule.periods :]
    if len(last) == rule.periods and outside(last, rule, warnings=False).all():
        return "past_limit"
    return "warning" if outside(last[-1:], rule).any() else "within"


def breach_spans(series: Series, rule: Rule | None) -> list[BreachSpan]:
    """In a series without missing values. As for cases, a short return inside the limit does not end a breach."""
    if rule is None:
        return []
    times, values, found = series.times, series.values, []
    for side, limit in ((-1, rule.lower), (1, rule.upper)):
        if limit is None or not (crossed := side * values > side * limit).any():
            continue
        running, points = trailing.run(crossed), np.flatnonzero(crossed)
        for own in np.split(points, np.flatnonzero(np.diff(points) > pace_of(times).calm) + 1):
            if running[own].max() >= rule.periods:
                back = int(times[own[-1] + 1]) if own[-1] + 1 < len(times) else None
                worst = side * float((side * values[own]).max())
                start, last = int(times[own[0]]), int(times[own[-1]])
                length = (last + rhythm_of(times).step if back is None else back) - start
                found.append(BreachSpan(series.key, start, last, back, length, len(own), worst, limit))
    return sorted(found, key=lambda each: each.start)

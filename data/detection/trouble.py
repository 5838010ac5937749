"""How long the movement behind a case lasts, and how it stands in the latest data."""

from dataclasses import dataclass

import numpy as np

from casebench.data.series import Rule, Series

_BASELINE_POINTS = 200
_AWAY = 2.5
"""Spreads from the level at which a value is not a usual one."""
_QUIET_POINTS = 5
_WORSE = 1.5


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


def trouble_at(series: Series, as_of: int, rule: Rule | None) -> Trouble:
    """Of a case on any series, detected or not. `since` and `step` rest on nothing after `as_of`."""
    series = series.observed()
    times, values = series.times, series.values
    here = max(0, int(times.searchsorted(as_of, side="right")) - 1)
    gaps = np.diff(times[max(0, here - _BASELINE_POINTS) : here + 1])
    step = int(np.median(gaps)) if len(gaps) else 1
    if as_of - times[here] > 3 * step:
        back = int(times[here + 1]) if here + 1 < len(times) else None
        return Trouble(int(times[here]), step, back, back, 0.0, False, False)
    before = values[max(0, here - _BASELINE_POINTS) : max(1, here)]
    level = float(np.median(before))
    spread = 1.4826 * float(np.median(np.abs(before - level))) or float(before.std()) or 1e-3 * abs(level) or 1.0
    sizes = (values - level) / spread * (1 if values[here] >= level else -1)
    outside = np.zeros(len(values), dtype=np.bool_)
    if rule:
        outside |= values < (-np.inf if rule.lower is None else rule.lower)
        outside |= values > (np.inf if rule.upper is None else rule.upper)
    away = (sizes > _AWAY) | outside
    start = here - int(np.argmin(away[:here][::-1])) if here else 0
    recently = np.convolve(away[here:], np.ones(_QUIET_POINTS, dtype=np.int64))[: len(away) - here]
    calm = np.flatnonzero(recently[_QUIET_POINTS:] == 0)
    end = here + _QUIET_POINTS + int(calm[0]) if len(calm) else None
    held = sizes[start:end]
    worsening = end is None and len(held) > 3 and np.median(held[-3:]) > _WORSE * np.median(held[: len(held) // 2])
    until, closed_at = (None, None) if end is None else (int(times[end - _QUIET_POINTS + 1]), int(times[end]))
    return Trouble(
        int(times[start]), step, until, closed_at, float(held.max()), bool(worsening), bool(outside[start:end].any())
    )

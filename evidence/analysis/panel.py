"""A quick look at every series of a group, so that the ones that moved can be measured properly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from casebench.data.series import Flags, Floats, Series, Times
from casebench.evidence.analysis.movement import MIN_POINTS
from casebench.evidence.analysis.robust import CLIP
from casebench.evidence.analysis.view import COMPARED_POINTS, CaseView

_WINDOWS = (1, 3, 8, 24)
_BASELINE_POINTS = 96


@dataclass(frozen=True, eq=False)
class Panel:
    """The series that have values at enough of the case's times. Scores are moves over their standard errors."""

    series: list[Series]
    during: Floats
    """Signed, over the periods of the case's own move."""
    strongest: Floats
    """The size of the highest score over any of several lengths."""


def panel_of(view: CaseView, others: Sequence[Series]) -> Panel:
    analysis = view.analysis
    assert analysis is not None
    points = min(len(analysis.times) - analysis.settled_at, COMPARED_POINTS, analysis.moved_periods + _BASELINE_POINTS)
    times, periods = analysis.times[-points:], min(analysis.moved_periods, points // 2)
    table = np.array([_at(each, times, view.step, view.case.as_of) for each in others]).reshape(-1, points)
    known = ~np.isnan(table)
    usable = (known.sum(axis=1) >= MIN_POINTS) & known[:, -2:].any(axis=1) & known[:, :-periods].any(axis=1)
    deviations = _deviations(table[usable], known[usable], analysis.pattern[-points:], periods)
    before = np.clip(deviations[:, :-periods], -CLIP, CLIP)
    memory = np.clip((before[:, 1:] * before[:, :-1]).sum(axis=1) / ((before**2).sum(axis=1) + 1e-9), 0, 0.95)

    def scores(length: int) -> Floats:
        inflation = np.minimum((1 + memory) / (1 - memory), length)
        found: Floats = deviations[:, -length:].mean(axis=1) / np.sqrt(inflation / length + 1 / before.shape[1])
        return found

    during = scores(periods)
    strongest = np.abs([during, *(scores(length) for length in _WINDOWS if length <= points // 2)]).max(axis=0)
    return Panel([each for each, kept in zip(others, usable, strict=True) if kept], during, strongest)


def _at(series: Series, times: Times, step: int, as_of: int) -> Floats:
    """NaN where it has no value within half a step."""
    end = int(series.times.searchsorted(as_of, side="right"))
    if series.times[max(0, end - len(times)) : end].tobytes() == times.tobytes():
        return series.values[end - len(times) : end]
    nearest = np.minimum(series.times.searchsorted(times - step // 2), end - 1)
    matched = (nearest >= 0) & (np.abs(series.times[nearest] - times) <= step // 2)
    return np.where(matched, series.values[nearest], np.nan)


def _deviations(table: Floats, known: Flags, pattern: Floats, periods: int) -> Floats:
    """In each row's own spread, without as much of the case's `pattern` as it follows. A gap counts as no move."""
    early, filled = known[:, :-periods], np.where(known, table, 0.0)
    means = filled[:, :-periods].sum(axis=1, keepdims=True) / early.sum(axis=1, keepdims=True)
    rest, shape = np.where(known, table - means, 0.0), pattern - pattern[:-periods].mean()
    if energy := float(shape[:-periods] @ shape[:-periods]):
        rest -= np.outer(rest[:, :-periods] @ shape[:-periods] / energy, shape) * known
    rest = (rest - np.sort(rest[:, :-periods], axis=1)[:, [early.shape[1] // 2]]) * known
    sizes = np.sort(np.abs(rest[:, :-periods]), axis=1)
    spreads = sizes[:, (early.shape[1] - 1) * 4 // 5] / 1.2816
    least = np.abs(means[:, 0]) * 1e-9 + 1e-300
    # As for the case's own series, one that is mostly constant gets the spread of all its values.
    spreads = np.where(spreads > least, spreads, np.maximum(rest.std(axis=1), 1e6 * least))
    deviations: Floats = rest / spreads[:, None]
    return deviations

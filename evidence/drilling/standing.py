"""How one series stands in its latest periods, against its own history."""

from typing import NamedTuple

import numpy as np

from casebench.evidence.analysis.movement import MIN_POINTS, move_over, precedents
from casebench.evidence.analysis.view import CaseView, z


class Standing(NamedTuple):
    """All but `now` are None where the history is too short."""

    now: float | None = None
    usual: float | None = None
    size: float | None = None
    score: float | None = None
    earlier_peak: float | None = None


def standing(view: CaseView, start: int) -> Standing:
    series, analysis = view.series, view.analysis
    if not (periods := int(np.count_nonzero(series.times >= start))):
        return Standing()
    now = float(series.values[-periods:].mean())
    if analysis is None or len(analysis.times) - periods < MIN_POINTS - 1:
        return Standing(now)
    move = move_over(analysis.adjusted, analysis.noise_scale, periods)
    deviations = (analysis.adjusted - move.usual.level) / analysis.noise_scale / move.usual.spread
    earlier = precedents(deviations, periods)
    peak = max(map(abs, earlier.same_way + earlier.other_way), default=0.0)
    usual = move.usual.level + float(analysis.pattern[-periods:].mean())
    return Standing(now, usual, z(move.change / move.usual.spread), z(move.score), z(peak))


def rounded(value: float | None, digits: int = 4) -> float | None:
    return None if value is None or not np.isfinite(value) else float(f"{value:.{digits}g}") + 0.0

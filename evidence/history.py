"""Builders that set the latest values against the series' own past: baseline, seasons and recovery."""

import math

import numpy as np

from casebench.data import clock
from casebench.data.series import Floats
from casebench.evidence.analysis.movement import MIN_POINTS, Precedents, precedents
from casebench.evidence.analysis.robust import median, slope
from casebench.evidence.analysis.view import Analysis, CaseView, z
from casebench.evidence.items import UNAVAILABLE, Values

_CLEAR_MOVE = 4.0
"""Standard errors from which a held move is an episode of its own, and so no precedent for its last point."""
_RECOVERY_POINTS = 24
_SPREAD_POINTS = 10


def historical_baseline(view: CaseView) -> Values:
    if (analysis := view.analysis) is None:
        return _too_short(view)
    move, usual, deviations = analysis.move, analysis.move.usual, analysis.deviations
    away = float(analysis.values[-1] - analysis.expected[-1])
    episode = move.periods if abs(move.score) >= _CLEAR_MOVE else 1
    values: Values = {
        "expected_value": view.amount(analysis.expected[-1]),
        "usual_spread": view.amount(usual.spread),
        "baseline_points": usual.points,
        "autocorrelation": round(usual.memory, 2),
        "trend_per_period": float(f"{analysis.trend:.3g}"),
        "level_settled_at": clock.to_iso(analysis.times[analysis.settled_at]) if analysis.settled_at else None,
        "latest_change": view.amount(away),
        "latest_z": z(away / usual.spread),
        "latest_allowing_for_sample_z": z(deviations[-1]),
        **_precedent_fields("latest", precedents(deviations, 1, skip=episode)),
        "move_shape": "ramp" if move.gradual else "step",
        "move_started_at": clock.to_iso(analysis.times[-move.periods]),
        "move_periods": move.periods,
        "move_change": view.amount(move.change),
        "move_change_error": view.amount(move.error),
        "move_size_z": z(move.change / usual.spread),
        "move_score_z": z(move.score),
    }
    held = precedents(deviations, move.periods)
    return values | {"move_mean_z": z(held.now)} | _precedent_fields("move", held) | _within_move(analysis)


def seasonality(view: CaseView) -> Values:
    if (analysis := view.analysis) is None:
        return _too_short(view)
    tested = [season for season in analysis.tested_seasons if len(season.earlier)]
    if not tested:
        return {UNAVAILABLE: "The history is too short to cover this point of a day, week or year twice."}
    # With no cycle strong enough to adjust for, show the one in which this point has most reliably stood out.
    shown = analysis.seasons[0] if analysis.seasons else max(tested, key=lambda season: _agreed(season.earlier))
    seasonal = sum(float(season.pattern[-1]) for season in analysis.seasons)
    noise = analysis.move.usual.spread
    return {
        "cycle": shown.name,
        "variance_predicted": round(max(shown.skill, 0.0), 2),
        "baseline_adjusted_for": [season.name for season in analysis.seasons],
        "seasonal_change": view.amount(seasonal),
        "seasonal_change_z": z(seasonal / noise),
        "change_now": view.amount(float(analysis.values[-1] - analysis.expected[-1]) + seasonal),
        "earlier_cycles": len(shown.earlier),
        "change_in_earlier_cycles": [view.amount(change) for change in shown.earlier],
    }


def recovery(view: CaseView) -> Values:
    if (analysis := view.analysis) is None:
        return _too_short(view)
    looked_at = max(3, min(_RECOVERY_POINTS, len(analysis.values) // 3))
    recent = analysis.deviations[-looked_at:]
    furthest = int(np.abs(recent).argmax())
    peak, since = float(recent[furthest]), looked_at - 1 - furthest
    away = recent * math.copysign(1, peak) > abs(peak) / 2
    back = looked_at - 1 - int(np.flatnonzero(away)[-1]) if away.any() else since
    now = median(recent[-min(back, 3) :]) if back else float(recent[-1])
    return {
        "periods_examined": looked_at,
        "furthest_value": view.amount(analysis.values[-1 - since]),
        "furthest_at": clock.to_iso(analysis.times[-1 - since]),
        "furthest_z": z(peak),
        "periods_since_furthest": since,
        "periods_beyond_half_way": int(away.sum()),
        "periods_back": back,
        "remaining_z": z(now),
        "share_returned": round(min(max(1 - now / peak, 0.0), 1.0), 2) if peak else 0.0,
    }


def _too_short(view: CaseView) -> Values:
    count = len(view.series)
    return {UNAVAILABLE: f"Too few values: {count}, where {MIN_POINTS} are needed.", "points": count}


def _precedent_fields(prefix: str, found: Precedents) -> Values:
    return {
        f"{prefix}_earlier_as_large": found.as_large,
        f"{prefix}_earlier_peaks_z": [z(peak) for peak in found.same_way],
        f"{prefix}_earlier_opposite_peaks_z": [z(peak) for peak in found.other_way],
    }


def _within_move(analysis: Analysis) -> Values:
    """Whether the last point and the recent scatter fit the move that they are part of."""
    move, deviations = analysis.move, analysis.deviations
    rest = deviations[-move.periods : -1]
    level = median(rest[-12:])
    if move.gradual:
        level += slope(rest) * (len(rest[-12:]) + 1) / 2
    values: Values = {"latest_beyond_move_z": z((deviations[-1] - level) / math.sqrt(1 + 1.5 / len(rest)))}
    values |= _end_of_move(deviations[-move.periods :], move.change)
    return values | _scatter(deviations)


def _scatter(deviations: Floats) -> Values:
    """Jumps from point to point, in blocks. The three largest of a block are left out: one excursion makes them."""
    if len(deviations) < 3 * _SPREAD_POINTS:
        return {}
    jumps = np.abs(np.diff(deviations))
    blocks = jumps[len(jumps) % _SPREAD_POINTS :].reshape(-1, _SPREAD_POINTS)
    scatter = np.sort(blocks, axis=1)[:, :-3].mean(axis=1)
    earlier = scatter[: -max(1, min(len(scatter) // 3, 4))]
    if not (typical := median(earlier)):
        return {}
    return {
        "recent_scatter_ratio": z(scatter[-1] / typical),
        "highest_earlier_scatter_ratio": z(earlier.max() / typical),
    }


def _agreed(changes: Floats) -> float:
    """How large a change three cycles in four reached, in the same direction, weighted by their number."""
    ordered = np.sort(changes * math.copysign(1, median(changes)))
    return float(ordered[len(ordered) // 4]) * math.sqrt(len(ordered))


def _end_of_move(window: Floats, direction: float) -> Values:
    """Split the move where its last part falls furthest short of the part before: a sign that it is over."""
    count = len(window)
    late = np.arange(1, count)
    sums = window[::-1].cumsum()
    late_means, early_means = sums[:-1] / late, (sums[-1] - sums[:-1]) / (count - late)
    scores = (early_means - late_means) * math.copysign(1, direction) / np.sqrt(1 / late + 1 / (count - late))
    best = int(scores.argmax())
    return {
        "move_last_part_periods": best + 1,
        "move_last_part_z": z(late_means[best]),
        "move_first_part_z": z(early_means[best]),
        "move_fall_back_score_z": z(scores[best]),
    }

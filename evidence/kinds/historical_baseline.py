"""The latest value and the held move, against what is usual and against their precedents."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from casebench.data import clock
from casebench.data.series import Floats
from casebench.evidence.analysis.movement import Precedents, precedents
from casebench.evidence.analysis.robust import are_counts, count_score, median, slope
from casebench.evidence.analysis.view import Analysis, CaseView, z
from casebench.evidence.items import Values
from casebench.evidence.kinds.kind import POINTS, Chart, EvidenceKind, Field, too_short
from casebench.evidence.kinds.topics import (
    ERROR,
    HISTORY,
    MOVE,
    OPPOSITE,
    PART,
    PAST,
    SPREAD,
    USUALLY,
    words,
)

_CLEAR_MOVE = 4.0
"""Standard errors from which a held move is an episode of its own, and so no precedent for its last point."""
_SPREAD_POINTS = 10
_SMALL_COUNT = 10
"""Above this mean, counts scatter much as a normal law says."""
_COUNT = words(r"count|poisson|event")
_SCATTER = words(r"scatter|nois|volatil|var[iy]|jump|swing|choppy")
_EXPECTED = USUALLY + r"|(?:(?:the|an|its) expected(?: value| level)?|an? baseline) #|# (?:was |is )?expected\b"
_MEMORY = words(r"correlat|memory|persist")
_TREND = words(r"trend|per |slope|each|every")
_BEYOND = words(
    r"beyond (?:the|that|its)|rest of|further|top of|fits|adds|its move|in line with|from the (?:move|step|ramp|new)"
)
_FIELDS = {
    "expected_value": Field(
        "amount",
        "Expected value",
        "The usual level, with seasons and an established trend",
        role="level",
        against=("lower_limit", "upper_limit"),
        called=_EXPECTED,
    ),
    "usual_spread": Field(
        "amount",
        "Usual spread (1σ)",
        "The standard deviation of the usual noise",
        SPREAD,
        against=("expected_value",),
    ),
    "mostly_constant": Field("flag", "Mostly constant", "If so, the spread is that of all values, with the move"),
    "sample_sizes_vary": Field("flag", "Sample sizes vary", "If so, sample-adjusted figures differ from plain ones"),
    "expected_is_steady": Field("flag", "Expected value is steady", "It follows no season and no trend"),
    "history_started_at": Field("time", "Start of the history examined", "Precedents are sought from then on"),
    "baseline_points": Field("periods", "Values behind the baseline", "Those at this level, before the move", HISTORY),
    "autocorrelation": Field("correlation", "Autocorrelation", "Of each usual value with the one before", _MEMORY),
    "trend_per_period": Field(
        "amount", "Trend per period", "An established one, which is expected", _TREND, role="change"
    ),
    "level_settled_at": Field("time", "At its current usual level since", "Null if it never had another"),
    "latest_change": Field(
        "amount",
        "Latest value minus expected",
        "Negative below it",
        role="change",
        against=("expected_value", "expected_changes"),
    ),
    "latest_z": Field("sigma", "Latest value, distance from expected", "Not adjusted for sample size"),
    "latest_allowing_for_sample_z": Field(
        "sigma", "That distance, allowing for sample size", "Less on a small sample", adjusted=True
    ),
    "latest_earlier_as_large": Field("count", "Earlier values as far out", "Separate episodes, the same way", PAST),
    "latest_earlier_peaks_z": Field(
        "sigma",
        "Furthest earlier values, same direction",
        "Single values, the furthest first",
        PAST,
        adjusted=True,
        ranked=True,
    ),
    "latest_earlier_opposite_peaks_z": Field(
        "sigma", "Furthest earlier values, other direction", "Signed", PAST + OPPOSITE, adjusted=True, ranked=True
    ),
    "move_shape": Field("word", "Shape of the move", "The step or ramp that best fits the end of the series"),
    "move_started_at": Field("time", "Start of the move", "The time of its first value"),
    "move_periods": Field("periods", "Periods in the move", "Two or more, up to now", MOVE),
    "move_mean_value": Field(
        "amount",
        "Mean value during the move",
        "A plain mean",
        MOVE,
        role="level",
        against=("move_mean_expected", "lower_limit", "upper_limit"),
        called="(?:averaged|averages|averaging|an average) #",
    ),
    "move_mean_expected": Field(
        "amount",
        "Mean expected value during the move",
        "A plain mean",
        MOVE,
        role="level",
        called=_EXPECTED,
    ),
    "move_held_throughout": Field(
        "flag", "The move held throughout", "Each value was over half as far out as the mean"
    ),
    "move_change": Field(
        "amount",
        "Size of the move",
        "A step's height, or how far a ramp has come, without spikes",
        MOVE,
        adjusted=True,
        role="change",
        against=("expected_value", "expected_changes"),
        noise=("move_change_error", "usual_spread"),
    ),
    "move_change_error": Field("amount", "Standard error of that size", "Allowing for autocorrelation", ERROR),
    "move_size_z": Field(
        "sigma", "Size of the move, against usual noise", "The size over the usual spread", MOVE, adjusted=True
    ),
    "move_score_z": Field(
        "score", "Strength of the move, against its error", "Up to about 3 by chance", MOVE, adjusted=True
    ),
    "move_mean_z": Field(
        "sigma", "Mean distance from expected during the move", "Negative below it", MOVE, adjusted=True
    ),
    "move_earlier_as_large": Field("count", "Earlier moves as large", "Of the same length and direction", PAST),
    "move_earlier_peaks_z": Field(
        "sigma", "Largest earlier moves, same direction", "Means of the same length", PAST, adjusted=True, ranked=True
    ),
    "move_earlier_opposite_peaks_z": Field(
        "sigma", "Largest earlier moves, other direction", "Signed means", PAST + OPPOSITE, adjusted=True, ranked=True
    ),
    "latest_beyond_move_z": Field(
        "sigma", "Latest value, distance from the rest of the move", "0 if it fits", _BEYOND, adjusted=True
    ),
    "move_last_part_periods": Field("periods", "Move last part periods", "The end that falls furthest short", PART),
    "move_last_part_z": Field("sigma", "Move last part", "Its mean distance from expected", PART, adjusted=True),
    "move_first_part_z": Field(
        "sigma",
        "Move first part",
        "The mean distance from expected before that end",
        PART,
        adjusted=True,
    ),
    "move_fall_back_score_z": Field(
        "score",
        "Move fall back score",
        "How surely the end fell short",
        words("back|short|fad|revers|return|break|recover"),
        adjusted=True,
        role="size",
    ),
    "recent_scatter_ratio": Field("ratio", "Recent scatter, as a multiple of usual", "From point to point", _SCATTER),
    "highest_earlier_scatter_ratio": Field(
        "ratio", "Highest earlier scatter, as a multiple of usual", "Of any block", _SCATTER
    ),
    "latest_as_count_z": Field("score", "Latest value, judged as a count", "As rare as this normal deviation", _COUNT),
    "move_as_count_z": Field("score", "The move, judged as a count", "Only for small counts of events", _COUNT),
    "points": POINTS,
}


def _build(view: CaseView) -> Values:
    if (analysis := view.analysis) is None:
        return too_short(view)
    move, usual, deviations = analysis.move, analysis.move.usual, analysis.deviations
    away = float(analysis.values[-1] - analysis.expected[-1])
    episode = move.periods if abs(move.score) >= _CLEAR_MOVE else 1
    moved, expected = analysis.values[-move.periods :], analysis.expected[-move.periods :]
    mean_away = float((moved - expected).mean())
    values: Values = {
        "expected_value": view.amount(analysis.expected[-1]),
        "usual_spread": view.amount(usual.spread),
        "mostly_constant": usual.flat,
        "sample_sizes_vary": bool(analysis.noise_scale.max() > 1.001),
        "expected_is_steady": not (analysis.seasons or analysis.trend),
        "history_started_at": clock.to_iso(analysis.times[0]),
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
        "move_mean_value": view.amount(moved.mean()),
        "move_mean_expected": view.amount(expected.mean()),
        "move_held_throughout": bool(((moved - expected) * np.sign(mean_away) > abs(mean_away) / 2).all()),
        "move_change": view.amount(move.change),
        "move_change_error": view.amount(move.error),
        "move_size_z": z(move.change / usual.spread),
        "move_score_z": z(move.score),
    }
    held = precedents(deviations, move.periods)
    values |= {"move_mean_z": z(held.now)} | _precedent_fields("move", held)
    return values | _within_move(analysis) | _as_counts(analysis)


def _as_counts(analysis: Analysis) -> Values:
    """Empty unless the series is small whole numbers that scatter as events do. A gauge, such as replicas, does not."""
    values, periods = analysis.values, analysis.move.periods
    before = values[:-periods]
    counts = analysis.may_count and are_counts(values)
    if analysis.seasons or not counts or (mean := float(before.mean())) > _SMALL_COUNT:
        return {}
    if float(before.var()) < mean / 2 and median(before) > 0:
        return {}
    return {
        "latest_as_count_z": z(count_score(values[:-1], values[-1:])),
        "move_as_count_z": z(count_score(before, values[-periods:])),
    }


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


def _chart(values: Mapping[str, Any]) -> Chart | None:
    peaks = values["move_earlier_peaks_z"]
    labels = ["This move", *(f"Earlier move {place}" for place in range(1, len(peaks) + 1))]
    return Chart(labels, [values["move_mean_z"], *peaks], "From expected (σ)", 0) if peaks else None


KIND = EvidenceKind("historical_baseline", "Baseline and precedents", _build, _FIELDS, "get_baseline", chart=_chart)

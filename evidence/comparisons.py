"""Builders that set the series beside others: its segments, its model's other metrics, and other models.

Each reports parallel lists, one entry per compared series, the largest movement first.
"""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from casebench.data.series import ALL, Floats, Series
from casebench.evidence.analysis.movement import Move, held_move, move_over, precedents
from casebench.evidence.analysis.robust import correlation, tamed
from casebench.evidence.analysis.view import CaseView, Companion, z
from casebench.evidence.items import UNAVAILABLE, Scalar, Values
from casebench.evidence.sampling import is_feature_drift

_MEASURED = 64
_MEASURED_PEERS = 16
_LISTED = 12
_Row = tuple[float, dict[str, Scalar]]


def segment_comparison(view: CaseView) -> Values:
    """`gap_*` describe the segment minus the case's series, in which all that they share cancels."""
    key = view.case.key
    others = (s for s in view.world.by_model[key.model] if s.key.metric == key.metric and s.key != key)

    def measure(other: Companion) -> _Row:
        gap, gap_fields = _strongest(other.values - other.own, other.noise_scale)
        own = move_over(other.values, other.noise_scale, gap.periods, gap.gradual)
        sizes = other.series.sample_sizes
        size = None if sizes is None or np.isnan(sizes[-1]) else round(float(sizes[-1]))
        fields = {"segments": other.series.key.segment, **_own_fields(other, own), "sample_sizes": size, **gap_fields}
        return min(abs(gap.score), abs(own.score)), fields

    return _table(view, others, measure, _MEASURED, "No other segment of this metric has recent data.")


def related_metrics(view: CaseView) -> Values:
    """`gap_*` describe the part of the other metric that the case's metric does not predict."""
    key = view.case.key
    others = (s for s in view.world.by_model[key.model] if s.key.segment == key.segment and s.key != key)
    # Data quality reports on the features, which would crowd out the metrics here.
    others = (s for s in others if not is_feature_drift(s))

    def measure(other: Companion) -> _Row:
        early = max(5, len(other.values) * 2 // 3)
        # Differences, so that two unrelated trends do not look related.
        ours, theirs = tamed(np.diff(other.own[:early])), tamed(np.diff(other.values[:early]))
        linked = correlation(ours, theirs)
        weight = float(ours @ theirs) / float(ours @ ours) if linked else 0.0
        gap, gap_fields = _strongest(other.values - weight * other.own, other.noise_scale)
        own = move_over(other.values, other.noise_scale, gap.periods, gap.gradual)
        fields = {"metrics": other.series.key.metric, **_own_fields(other, own), "correlations": round(linked, 2)}
        return abs(gap.score), fields | gap_fields

    return _table(view, others, measure, _MEASURED, "No other metric of this model has recent data.")


def peer_models(view: CaseView) -> Values:
    """The same metric on other models' whole populations, over the periods of the case's own movement."""
    key = view.case.key
    same_metric = view.world.by_metric[key.metric]
    others = (s for s in same_metric if s.key.model != key.model and s.key.segment == ALL)

    def measure(other: Companion) -> _Row:
        assert view.analysis is not None
        move = move_over(other.values, other.noise_scale, min(view.analysis.moved_periods, len(other.values) // 2))
        return abs(move.score), {"models": other.series.key.model, **_own_fields(other, move)}

    return _table(view, others, measure, _MEASURED_PEERS, "No other model has recent data for this metric.")


def _table(
    view: CaseView, others: Iterable[Series], measure: Callable[[Companion], _Row], most: int, when_empty: str
) -> Values:
    if view.analysis is None:
        return {UNAVAILABLE: "The series is too short to compare with others."}
    companions = islice(filter(None, map(view.companion, others)), most)
    rows = sorted(map(measure, companions), key=lambda row: -row[0])
    if not rows:
        return {UNAVAILABLE: when_empty}
    listed = [fields for _, fields in rows[:_LISTED]]
    return {"compared": len(rows)} | {name: [fields[name] for fields in listed] for name in listed[0]}


def _own_fields(other: Companion, move: Move) -> dict[str, Scalar]:
    return {
        "latest_values": float(f"{other.series.values[-1]:.5g}"),
        "periods": move.periods,
        "changes": float(f"{move.change:.3g}"),
        "sizes_z": z(move.change / move.usual.spread),
        "scores_z": z(move.score),
    }


def _strongest(values: Floats, noise_scale: Floats) -> tuple[Move, dict[str, Scalar]]:
    """The held move or the last point alone, whichever stands out more, with its largest precedent."""
    held = held_move(values, noise_scale)
    latest = (values[-1] - held.usual.level) / noise_scale[-1] / held.usual.spread
    move = held if abs(held.score) >= abs(latest) else move_over(values, noise_scale, 1)
    deviations = (values - move.usual.level) / noise_scale / move.usual.spread
    found = precedents(deviations, move.periods)
    largest = max(map(abs, found.same_way + found.other_way), default=0.0)
    return move, {
        "gap_scores_z": z(move.score),
        "gap_means_z": z(found.now),
        "gap_latest_z": z(deviations[-1]),
        "gap_earlier_peaks_z": z(largest),
    }

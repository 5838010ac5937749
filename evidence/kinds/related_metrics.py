"""The model's other metrics."""

import numpy as np

from casebench.data.windows import DRIFT, MISSING
from casebench.evidence.analysis.movement import move_over
from casebench.evidence.analysis.robust import correlation, tamed
from casebench.evidence.analysis.view import CaseView, Companion
from casebench.evidence.items import Values
from casebench.evidence.kinds.comparing import GAPS, Row, compared, comparison, own_fields, strongest_gap
from casebench.evidence.kinds.kind import Field
from casebench.evidence.kinds.topics import (
    words,
)

_FIELDS = {
    "metrics": Field("series", "Metric", "Of the same model and segment"),
    "correlations": Field(
        "correlation",
        "Usual correlation",
        "Of its changes with those of the case's metric",
        words(r"correlat|\br ?=|track|link|together"),
    ),
}


def _build(view: CaseView) -> Values:
    key = view.case.key
    others = (s for s in view.world.by_model[key.model] if s.key.segment == key.segment and s.key != key)
    # Data quality reports on the features, which would crowd out the metrics here.
    others = (s for s in others if s.sampling_errors is None or not s.key.metric.startswith((DRIFT, MISSING)))

    def measure(other: Companion) -> Row:
        early = max(5, len(other.values) * 2 // 3)
        # Differences, so that two unrelated trends do not look related.
        ours, theirs = tamed(np.diff(other.own[:early])), tamed(np.diff(other.values[:early]))
        linked = correlation(ours, theirs)
        weight = float(ours @ theirs) / float(ours @ ours) if linked else 0.0
        gap, gap_fields = strongest_gap(other.values - weight * other.own, other.noise_scale)
        own = move_over(other.values, other.noise_scale, gap.periods, gap.gradual)
        fields = {"metrics": other.series.key.metric, **own_fields(other, own), "correlations": round(linked, 2)}
        return abs(gap.score), fields | gap_fields

    return compared(view, others, measure, "No other metric of this model has recent data.")


KIND = comparison(
    "related_metrics",
    "Related metrics",
    _build,
    _FIELDS | GAPS,
    topic=words(r"related|metrics|measures|companion|other metric"),
    source="series:{model}/*/{segment}",
    shows=("metric_contradiction",),
    legend="The gap is the part of the other metric that this case's metric does not predict.",
)

"""The other segments of the same metric."""

import numpy as np

from casebench.evidence.analysis.movement import move_over
from casebench.evidence.analysis.view import CaseView, Companion
from casebench.evidence.items import Values
from casebench.evidence.kinds.comparing import GAPS, Row, compared, comparison, own_fields, strongest_gap
from casebench.evidence.kinds.kind import Field

_FIELDS = {
    "segments": Field("series", "Segment", "The whole population is called all"),
    "sample_sizes": Field("count", "Records", "Behind its latest value"),
}


def _build(view: CaseView) -> Values:
    key = view.case.key
    others = (s for s in view.world.by_model[key.model] if s.key.metric == key.metric and s.key != key)

    def measure(other: Companion) -> Row:
        gap, gap_fields = strongest_gap(other.values - other.own, other.noise_scale)
        own = move_over(other.values, other.noise_scale, gap.periods, gap.gradual)
        sizes = other.series.sample_sizes
        size = None if sizes is None or np.isnan(sizes[-1]) else round(float(sizes[-1]))
        fields = {"segments": other.series.key.segment, **own_fields(other, own), "sample_sizes": size, **gap_fields}
        return min(abs(gap.score), abs(own.score)), fields

    return compared(view, others, measure, "No other segment of this metric has recent data.")


KIND = comparison(
    "segment_comparison",
    "Other segments",
    _build,
    _FIELDS | GAPS,
    source="series:{model}/{metric}/*",
    shows=("segment_failure",),
    legend="The gap is the segment minus this case's series.",
)

"""The other segments of the same metric."""

import numpy as np

from casebench.data import clock
from casebench.data.series import ALL
from casebench.evidence.analysis.movement import move_over, precedents
from casebench.evidence.analysis.view import CaseView, Companion, z
from casebench.evidence.items import UNAVAILABLE, Values
from casebench.evidence.kinds.comparing import GAPS, Row, compared, comparison, own_fields, strongest_gap
from casebench.evidence.kinds.kind import Field
from casebench.evidence.kinds.topics import (
    SAMPLE,
    words,
)

_WHOLE = words(r"whole|overall|population|total|portfolio|aggregate|\bbook\b|model-wide|all segments")
_FIELDS = {
    "segments": Field("series", "Segment", "Of the same model and metric"),
    "sample_sizes": Field("count", "Records", "Behind its latest value", SAMPLE),
    "started_at": Field("time", "Since", "The start of its move"),
    "whole_change": Field(
        "amount",
        "Change in the whole population",
        "Over the periods of this segment's move",
        _WHOLE,
        adjusted=True,
        role="change",
        against=("expected_value",),
    ),
    "whole_score_z": Field("score", "Strength of that change", "Over its standard error", _WHOLE, adjusted=True),
    "whole_earlier_as_large": Field(
        "count", "Earlier moves as large in the whole", "Of that length and direction", _WHOLE
    ),
}


def _build(view: CaseView) -> Values:
    key = view.case.key
    others = (s for s in view.world.by_model[key.model] if s.key.metric == key.metric)

    def measure(other: Companion) -> Row:
        gap, gap_fields = strongest_gap(other.values - other.own, other.noise_scale)
        own = move_over(other.values, other.noise_scale, gap.periods, gap.gradual)
        sizes = other.series.sample_sizes
        size = None if sizes is None or np.isnan(sizes[-1]) else round(float(sizes[-1]))
        fields = {"segments": other.series.key.segment, **own_fields(other, own), "sample_sizes": size, **gap_fields}
        return min(abs(gap.score), abs(own.score)), fields | {
            "started_at": clock.to_iso(other.series.times[-gap.periods])
        }

    parts = (each for each in others if each.key.segment not in (key.segment, ALL))
    values, whole = compared(view, parts, measure, "No other segment of this metric has recent data."), _whole(view)
    return whole | {"compared": 0} if whole and UNAVAILABLE in values else values | whole


def _whole(view: CaseView) -> Values:
    """Empty unless the case is on a segment, and the whole population has recent data."""
    key, analysis = view.case.key, view.analysis
    whole = view.world.by_key.get(key._replace(segment=ALL)) if key.segment != ALL else None
    if analysis is None or whole is None or (other := view.companion(whole)) is None:
        return {}
    move = move_over(other.values, other.noise_scale, min(analysis.moved_periods, len(other.values) // 2))
    deviations = (other.values - move.usual.level) / other.noise_scale / move.usual.spread
    return {
        "whole_change": float(f"{move.change:.3g}"),
        "whole_score_z": z(move.score),
        "whole_earlier_as_large": precedents(deviations, move.periods).as_large,
    }


KIND = comparison(
    "segment_comparison",
    "Other segments",
    _build,
    _FIELDS | GAPS,
    topic=words(r"\b(?:segment|channel|region|cohort|group|tier|customer type|sibling)s?\b"),
    source="series:{model}/{metric}/*",
    shows=("segment_failure",),
    legend="The gap is the segment minus this case's series.",
)

"""What the series did at the same point of earlier cycles."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from casebench.data.series import Floats
from casebench.evidence.analysis.robust import median
from casebench.evidence.analysis.view import CaseView, z
from casebench.evidence.items import UNAVAILABLE, Values
from casebench.evidence.kinds.kind import POINTS, Chart, EvidenceKind, Field, too_short
from casebench.evidence.kinds.topics import (
    SEASON,
)

_FIELDS = {
    "cycle": Field("word", "Cycle", "The one that predicts best, or in which this point has most stood out"),
    "variance_predicted": Field("share", "Share of variation that the cycle predicts", "Out of sample"),
    "baseline_adjusted_for": Field("word", "Baseline adjusted for", "The cycles that the expected value includes"),
    "seasonal_change": Field(
        "amount",
        "Change that the season explains",
        "What those cycles add to this point",
        role="change",
        against=("expected_value",),
    ),
    "seasonal_change_z": Field("sigma", "That change, against usual noise", "Over the usual spread"),
    "change_now": Field("amount", "Change now", "The latest value, from its level without the season", role="change"),
    "earlier_cycles": Field("count", "Earlier cycles", "Those listed"),
    "change_in_earlier_cycles": Field(
        "amount", "Change in earlier cycles", "At this point of each, the latest first", role="change"
    ),
    "points": POINTS,
}


def _build(view: CaseView) -> Values:
    if (analysis := view.analysis) is None:
        return too_short(view)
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


def _agreed(changes: Floats) -> float:
    """How large a change three cycles in four reached, in the same direction, weighted by their number."""
    ordered = np.sort(changes * math.copysign(1, median(changes)))
    return float(ordered[len(ordered) // 4]) * math.sqrt(len(ordered))


def _chart(values: Mapping[str, Any]) -> Chart | None:
    earlier = values["change_in_earlier_cycles"]
    labels = [*(f"Earlier cycle {place}" for place in range(1, len(earlier) + 1)), "Now"]
    return Chart(labels, [*earlier, values["change_now"]], "Change", len(earlier)) if earlier else None


KIND = EvidenceKind(
    "seasonality",
    "Earlier seasons",
    _build,
    _FIELDS,
    "get_baseline",
    shows=("seasonality", "masked_shift"),
    topic=SEASON,
    chart=_chart,
)
